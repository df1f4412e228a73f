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
- Add a chart repository to helm's list, or remove one.
- "Of a repository that is there, what the task gives is changed if it differs, and what it omits stays. No
   cluster is contacted: the options for one only reach helm's plugins."
extends_documentation_fragment:
- ferrokube.core.helm_connection
module: helm_repository
options:
  force_update:
    aliases:
    - force
    default: false
    description:
    - >-
      Write the repository anew and fetch its index, which is always a change. Another URL
      under the name needs this.
    type: bool
  insecure_skip_tls_verify:
    aliases:
    - skip_tls_certs_check
    description:
    - Do not check the repository's certificate. That of a new repository is checked.
    type: bool
  pass_credentials:
    description:
    - Send these also to other hosts that the repository names. A new repository does not.
    type: bool
  repo_name:
    aliases:
    - name
    description:
    - The name by which charts refer to it.
    required: true
    type: str
  repo_password:
    aliases:
    - password
    description:
    - The password that goes with C(repo_username).
    type: str
  repo_state:
    aliases:
    - state
    choices:
    - present
    - absent
    default: present
    description:
    - C(present) adds it, and C(absent) removes it.
    type: str
  repo_url:
    aliases:
    - url
    description:
    - Its URL. C(present) needs it.
    type: str
  repo_username:
    aliases:
    - username
    description:
    - The user for HTTP basic authentication.
    type: str
short_description: Add a chart repository to helm's list, or remove one
"""

EXAMPLES = r"""
- name: Add a repository that needs a password
  ferrokube.core.helm_repository:
    name: shop
    url: https://charts.example.com
    username: deploy
    password: "{{ chart_password }}"

- name: Remove it
  ferrokube.core.helm_repository:
    name: shop
    state: absent
"""

RETURN = r"""
changed:
  description:
  - Whether the task changed anything.
  returned: success
  type: bool
command:
  description:
  - The command line of helm, without values and passwords.
  returned: success
  type: str
rc:
  description:
  - Its exit code.
  returned: success
  type: int
repo_name:
  description:
  - The repository's name.
  returned: success
  type: str
repo_url:
  description:
  - Its URL, without a final slash and a password.
  returned: success
  type: str
stderr:
  description:
  - Its warnings and errors.
  returned: success
  type: str
stdout:
  description:
  - What helm printed; empty where it did not run.
  returned: success
  type: str
"""
