# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  annotations:
    description:
    - Annotations to set. Others stay, and C(null) removes one.
    type: dict
  append_hash:
    default: false
    description:
    - >-
      Add a hash of the keys to the name, as C(kubectl create --append-hash) does, so that new
      data gives a new object. The result has the whole C(name). Objects of earlier hashes stay.
    type: bool
  data:
    description:
    - >-
      Keys with their values, as plain text. A number or a boolean becomes the text that JSON
      has for it. C(null) removes a key, whoever set it.
    type: dict
  exclusive:
    default: false
    description:
    - "Remove every key that the task does not list: also those that others have added, and generated ones."
    type: bool
  from_env_files:
    description:
    - >-
      Files of C(KEY=value) lines, found as C(from_files) are. As in kubectl, quotes are part
      of a value, and a line without C(=) takes the variable of its name.
    elements: str
    type: list
  from_files:
    description:
    - >-
      Files whose names are the keys; folders, which give their files and links to files; or
      C(key=path).
    - >-
      On a local connection a path is looked for as C(ansible.builtin.copy) does, and may be
      vaulted. On any other it is a path on the host.
    elements: str
    type: list
  immutable:
    description:
    - Have the server refuse every later change of the keys.
    type: bool
  labels:
    description:
    - Labels to set. Others stay, and C(null) removes one.
    type: dict
  name:
    description:
    - The object's name.
    required: true
    type: str
  namespace:
    description:
    - The object's namespace. The default is the kubeconfig context's.
    type: str
  recreate:
    default: false
    description:
    - >-
      Where the server refuses a change because of C(immutable) or a Secret's type, delete the
      object and create it anew.
    type: bool
  state:
    choices:
    - present
    - absent
    default: present
    description:
    - Whether the object is to exist.
    type: str
"""
