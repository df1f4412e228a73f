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
- Create or edit a kubeconfig file.
- >-
  Entries and fields that the task does not mention stay; comments do not. The file is
  written only if its content changes, and then in one step, with mode 0600. No cluster is
  contacted.
extends_documentation_fragment: []
module: kubeconfig
options:
  clusters:
    description:
    - Clusters to add, update or remove.
    elements: dict
    suboptions:
      behavior:
        choices:
        - merge
        - replace
        - keep
        - remove
        default: merge
        description:
        - >-
          What becomes of an entry that has this name already. C(merge) sets the given fields and
          leaves the rest, C(replace) leaves only the given fields, C(keep) leaves it as it is, and
          C(remove) deletes it.
        type: str
      cluster:
        description:
        - How to reach it. Fields beyond these are written as given.
        suboptions:
          certificate-authority:
            description:
            - A PEM file of the authorities that the server's certificate is checked against.
            type: str
          certificate-authority-data:
            description:
            - The content of such a file, in base64.
            type: str
          insecure-skip-tls-verify:
            description:
            - Whether to accept any certificate.
            type: bool
          proxy-url:
            description:
            - The URL of a proxy.
            type: str
          server:
            description:
            - The URL of the API server.
            type: str
          tls-server-name:
            description:
            - The name that the server's certificate must bear, if not that in C(server).
            type: str
        type: dict
      name:
        description:
        - The entry's name.
        required: true
        type: str
    type: list
  contexts:
    description:
    - Contexts to add, update or remove.
    elements: dict
    suboptions:
      behavior:
        choices:
        - merge
        - replace
        - keep
        - remove
        default: merge
        description:
        - >-
          What becomes of an entry that has this name already. C(merge) sets the given fields and
          leaves the rest, C(replace) leaves only the given fields, C(keep) leaves it as it is, and
          C(remove) deletes it.
        type: str
      context:
        description:
        - What it joins. Fields beyond these are written as given.
        suboptions:
          cluster:
            description:
            - The name of a cluster.
            type: str
          namespace:
            description:
            - The namespace for requests that name none.
            type: str
          user:
            description:
            - The name of a user.
            type: str
        type: dict
      name:
        description:
        - The entry's name.
        required: true
        type: str
    type: list
  current_context:
    description:
    - The context to make the current one.
    type: str
  dest:
    description:
    - Where to write the outcome, in place of what is there. The default is C(path).
    type: path
  path:
    description:
    - The kubeconfig to start from. It need not exist.
    required: true
    type: path
  preferences:
    default: {}
    description:
    - Settings to merge into the file's C(preferences).
    type: dict
  users:
    description:
    - Users to add, update or remove.
    elements: dict
    suboptions:
      behavior:
        choices:
        - merge
        - replace
        - keep
        - remove
        default: merge
        description:
        - >-
          What becomes of an entry that has this name already. C(merge) sets the given fields and
          leaves the rest, C(replace) leaves only the given fields, C(keep) leaves it as it is, and
          C(remove) deletes it.
        type: str
      name:
        description:
        - The entry's name.
        required: true
        type: str
      user:
        description:
        - How to sign in. Fields beyond these are written as given.
        suboptions:
          auth-provider:
            description:
            - An authentication provider, as C(name) and C(config).
            type: dict
          client-certificate:
            description:
            - A PEM file with a client certificate.
            type: str
          client-certificate-data:
            description:
            - The content of such a file, in base64.
            type: str
          client-key:
            description:
            - A PEM file with the certificate's key.
            type: str
          client-key-data:
            description:
            - The content of such a file, in base64.
            type: str
          exec:
            description:
            - A credential plugin, as C(apiVersion), C(command), C(args) and C(env).
            type: dict
          password:
            description:
            - The password that goes with C(username).
            type: str
          token:
            description:
            - A bearer token.
            type: str
          username:
            description:
            - The user for HTTP basic authentication.
            type: str
        type: dict
    type: list
short_description: Create or edit a kubeconfig file
"""

EXAMPLES = r"""
- name: Add a cluster, and switch to it
  ferrokube.core.kubeconfig:
    path: ~/.kube/config
    clusters:
      - name: shop
        cluster:
          server: https://shop.example.com:6443
          certificate-authority: /etc/shop/ca.crt
    users:
      - name: deployer
        user:
          token: "{{ deployer_token }}"
    contexts:
      - name: shop
        context:
          cluster: shop
          user: deployer
    current_context: shop

- name: Write a copy without the administrator
  ferrokube.core.kubeconfig:
    path: ~/.kube/config
    dest: ~/.kube/for-ci
    users:
      - name: admin
        behavior: remove
"""

RETURN = r"""
dest:
  description:
  - The file that holds it.
  returned: success
  type: str
diff:
  description:
  - In diff mode, the file before and after, with credentials masked.
  returned: when it applies
  type: dict
gid:
  description:
  - The number of its group.
  returned: when it applies
  type: int
group:
  description:
  - The name of its group.
  returned: when it applies
  type: str
kubeconfig:
  description:
  - The whole configuration, with credentials and embedded certificates masked.
  returned: success
  type: dict
mode:
  description:
  - The file's permissions, in octal.
  returned: when it applies
  type: str
msg:
  description:
  - Whether the file had to be written.
  returned: success
  type: str
owner:
  description:
  - The name of its owner.
  returned: when it applies
  type: str
size:
  description:
  - The file's size in bytes.
  returned: when it applies
  type: int
state:
  description:
  - Always C(file).
  returned: when it applies
  type: str
uid:
  description:
  - The number of the file's owner.
  returned: when it applies
  type: int
"""
