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
- Make a ConfigMap from values, files and folders, and keep it so.
- >-
  The ConfigMap gets the keys that C(kubectl create configmap) would give it. A file that
  is not UTF-8 goes to C(binaryData). A key that an earlier task set goes once it is no longer
  listed, and those that others have added stay. A task without C(data), C(from_files) and
  C(from_env_files) leaves the keys as they are.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.keys
module: k8s_config_map
notes:
- >-
  B(Which keys go.) The annotation C(ferrokube/keys) records the keys to which a task has
  given a value, and only those are removed when they are no longer listed. An object without
  that record loses no key. The first task adds the record, which does not count as a change.
  C(exclusive) leaves exactly the listed keys, which with an empty C(data) is none.
- >-
  B(A task that lists no keys) leaves them alone. That includes one whose lists of files
  are empty, or whose C(data) has only nulls.
- >-
  B(Files.) A file in C(from_files) gives its bytes as they are. In C(key=path), a C(=)
  after a slash is part of the path. A folder gives each file in it, hidden ones too, and none
  of its subfolders. Unlike kubectl, it follows links to files.
- >-
  B(Env files) are UTF-8. A byte order mark, CRLF, blank lines and comment lines make no
  difference. Quotes, spaces and C(#) after the C(=) are part of the value. Unlike kubectl, a
  task may have env files beside other keys, reads lines of more than 64 KB, and refuses a
  file whose lines end in CR alone.
- >-
  B(Refusals.) The task fails before any write for a key that is given two values, for a
  key that the server does not allow, and for values of more than 1 MB together. It also fails
  for a source that gives no key, since that would empty the object. Such are a folder
  without a file, a link that leads nowhere, an empty env file, a line whose variable is not set,
  and an empty C(data) that would remove a key.
- >-
  B(Hashes.) C(k8s) and the filter C(k8s_config_resource_name) have kubernetes.core's hash,
  which ignores C(binaryData). It agrees with this one where there is some data, none of it
  is in C(binaryData), and a ConfigMap's is ASCII without C(<), C(>) and C(&).
- >-
  B(Recreating.) C(recreate) is refused in a task that lists no keys or generates some. If
  the creation failed after the deletion, those values would be lost.
options: {}
short_description: Make a ConfigMap from values, files and folders, and keep it so
"""

EXAMPLES = r"""
- name: Keep a folder, one more file and a setting in a ConfigMap
  ferrokube.core.k8s_config_map:
    namespace: shop
    name: web
    from_files:
      - conf
      - nginx.conf=proxy/production.conf
    data:
      mode: fast

- name: Give each version of the settings a name of its own, for a Deployment to use as settings.name
  ferrokube.core.k8s_config_map:
    namespace: shop
    name: settings
    from_env_files: [shop.env]
    append_hash: true
    immutable: true
  register: settings
"""

RETURN = r"""
diff:
  description:
  - In diff mode, the ConfigMap before and after as YAML.
  returned: when it applies
  type: raw
method:
  description:
  - "How it was written: C(create), C(update), C(recreate) or C(delete)."
  returned: when it applies
  type: str
name:
  description:
  - The ConfigMap's name, with the hash of C(append_hash).
  returned: success
  type: str
result:
  description:
  - The ConfigMap as the server holds it, or the server's answer to its deletion.
  returned: success
  type: dict
"""
