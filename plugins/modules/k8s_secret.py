#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts its result and changes nothing.
    support: full
  diff_mode:
    description: Shows what it changes.
    support: full
author:
- The ferrokube project (!UNKNOWN)
description:
- >-
  Make a Secret from values, files, a certificate, a registry's login, new passwords or
  another Secret, and keep it so.
- >-
  It gets the keys that C(kubectl create secret) would give it. A key to which an earlier
  task gave a value goes once it is no longer listed. A generated key, and those that others
  have added, stay. A task with no option that lists keys leaves them as they are. No value is
  in the result, the diff or a message, unless C(reveal) asks for them.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.keys
module: k8s_secret
notes:
- >-
  B(Keys, files and hashes) follow the notes of M(ferrokube.core.k8s_config_map). The keys
  that the cluster gives a ServiceAccount's token are left alone.
- >-
  B(Generated keys) come from the system's random source. Of two runs that race, both end
  with the first one's value. To make a new one, first remove the key with C(null). In check
  mode, a value that is yet to be generated is a stand-in that is never stored.
- >-
  B(Certificates.) The key in C(tls) must be that of the first certificate, unencrypted,
  and RSA, EC or Ed25519. A byte order mark is dropped.
- >-
  B(Copies.) C(from_secret) reads its source at each run, so a key that the source has lost
  goes from the copy too. A source that is missing fails the task before any write. The
  other options may add keys, and may not give one of the source's another value.
options:
  from_secret:
    description:
    - >-
      Another Secret of the cluster, whose keys and type are copied. Its labels and annotations
      are not.
    suboptions:
      keys:
        description:
        - Copy these keys alone, and not the type.
        elements: str
        type: list
      name:
        description:
        - The name of the Secret to copy.
        required: true
        type: str
      namespace:
        description:
        - Its namespace. The default is that of the copy.
        type: str
    type: dict
  generate:
    description:
    - >-
      Keys that get 32 random letters and digits if they are missing or empty, and otherwise
      keep their values. Such a key stays when it is no longer listed, until C(data) gives it as
      C(null).
    elements: str
    type: list
  registry:
    description:
    - The login with which Pods pull images, for the key C(.dockerconfigjson).
    suboptions:
      password:
        description:
        - The user's password or token.
        required: true
        type: str
      server:
        description:
        - The registry's host, as it stands in the names of its images.
        required: true
        type: str
      username:
        description:
        - The user.
        required: true
        type: str
    type: dict
  reveal:
    default: false
    description:
    - >-
      Return the values, in C(data), for C(register). Ansible's own output has a mask in their
      place. A task that gives nothing to write only reads, and fails if the Secret is missing.
    type: bool
  tls:
    description:
    - >-
      A certificate and its private key, for the keys C(tls.crt) and C(tls.key). They must
      belong together.
    - Cannot be given with C(registry).
    suboptions:
      cert:
        description:
        - "The certificate, and after it its chain: PEM text, or a path as in C(from_files)."
        required: true
        type: str
      key:
        description:
        - The private key, in the same way.
        required: true
        type: str
    type: dict
  type:
    description:
    - >-
      The Secret's type. The default is that of C(tls), C(registry) or C(from_secret). Without
      those, a new one is C(Opaque).
    type: str
short_description: >-
  Make a Secret from values, files, a certificate, a registry's login, new passwords or
  another Secret, and keep it so
"""

EXAMPLES = r"""
- name: Make the database's password once
  ferrokube.core.k8s_secret:
    namespace: shop
    name: database
    data:
      user: shop
    generate: [password]

- name: Read it, as database.data.password
  ferrokube.core.k8s_secret:
    namespace: shop
    name: database
    reveal: true
  register: database

- name: Remove one key, and leave the others
  ferrokube.core.k8s_secret:
    namespace: shop
    name: database
    data:
      old-password: null

- name: Store a certificate
  ferrokube.core.k8s_secret:
    namespace: shop
    name: web-tls
    tls:
      cert: shop.crt
      key: shop.key

- name: Let Pods pull from a private registry
  ferrokube.core.k8s_secret:
    namespace: shop
    name: pull
    registry:
      server: registry.example
      username: shop
      password: "{{ registry_token }}"

- name: Copy a registry's login from another namespace
  ferrokube.core.k8s_secret:
    namespace: shop
    name: registry
    from_secret:
      namespace: platform
      name: registry
"""

RETURN = r"""
binary_data:
  description:
  - With C(reveal), its values that are not UTF-8, in base64.
  returned: when it applies
  type: dict
data:
  description:
  - With C(reveal), its values that are text, decoded.
  returned: when it applies
  type: dict
diff:
  description:
  - In diff mode, the Secret before and after as YAML, with its values masked.
  returned: when it applies
  type: raw
method:
  description:
  - "How it was written: C(create), C(update), C(recreate) or C(delete)."
  returned: when it applies
  type: str
name:
  description:
  - The Secret's name, with the hash of C(append_hash).
  returned: success
  type: str
result:
  description:
  - >-
    The Secret as the server holds it but without its C(data), or the server's answer to its
    deletion. If C(recreate) fails after the deletion, it is the whole old Secret.
  returned: success
  type: dict
"""
