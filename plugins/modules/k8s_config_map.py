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
