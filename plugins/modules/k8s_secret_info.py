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
    support: none
author:
- The ferrokube project (!UNKNOWN)
description:
- Read the values of a Secret, decoded.
- >-
  The task fails if the Secret is missing. The values are for C(register), and Ansible's
  own output has a mask in their place.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_secret_info
options:
  name:
    description:
    - The Secret's name.
    required: true
    type: str
  namespace:
    description:
    - The Secret's namespace. The default is the kubeconfig context's.
    type: str
  wait:
    default: false
    description:
    - Wait until the Secret exists.
    type: bool
  wait_keys:
    aliases:
    - wait_for
    default: []
    description:
    - >-
      Wait until each of these keys has a value, as when a controller fills in C(tls.crt).
      Implies C(wait).
    elements: str
    type: list
  wait_sleep:
    default: 5
    description:
    - The seconds between polls, for an account that may not watch.
    type: int
  wait_timeout:
    default: 120
    description:
    - The seconds after which the wait fails.
    type: int
short_description: Read the values of a Secret, decoded
"""

EXAMPLES = r"""
- name: Read the database's password
  ferrokube.core.k8s_secret_info:
    namespace: shop
    name: database
  register: database  # The password is database.data.DB_PASSWORD.

- name: Wait until cert-manager has issued a certificate
  ferrokube.core.k8s_secret_info:
    namespace: shop
    name: web-tls
    wait_keys: [tls.crt]
    wait_timeout: 300
  register: certificate
"""

RETURN = r"""
binary_data:
  description:
  - The values that are not UTF-8, in base64.
  returned: success
  type: dict
data:
  description:
  - The values that are text, decoded.
  returned: success
  type: dict
result:
  description:
  - The Secret without its C(data), for its C(type) and its C(metadata).
  returned: success
  type: dict
"""
