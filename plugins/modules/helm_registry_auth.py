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
- Log helm in to an OCI registry, or out.
- A login that helm has already is not tried again.
extends_documentation_fragment: []
module: helm_registry_auth
notes:
- >-
  B(What is a change.) The task changes something if helm has no login, or another. A
  stored login is not tried against the registry. Forks take turns at helm's logins.
options:
  binary_path:
    description:
    - The helm to run, of version 3 or 4. Without it, the one on C(PATH).
    type: path
  ca_file:
    description:
    - A PEM file of the authorities that the registry's certificate is checked against.
    type: path
  cert_file:
    description:
    - A PEM file with a client certificate.
    type: path
  host:
    aliases:
    - registry_url
    description:
    - The registry's host, and its port if it has one. A scheme and a path are dropped.
    required: true
    type: str
  insecure:
    default: false
    description:
    - Do not check the registry's certificate.
    type: bool
  key_file:
    description:
    - A PEM file with the client certificate's key.
    type: path
  password:
    aliases:
    - repo_password
    description:
    - The password or the token that goes with C(username).
    type: str
  plain_http:
    default: false
    description:
    - Reach the registry by plain HTTP.
    type: bool
  state:
    choices:
    - present
    - absent
    default: present
    description:
    - C(present) logs in, and C(absent) logs out.
    type: str
  username:
    aliases:
    - repo_username
    description:
    - The user.
    type: str
short_description: Log helm in to an OCI registry, or out
"""

EXAMPLES = r"""
- name: Log in to a registry
  ferrokube.core.helm_registry_auth:
    host: registry.example.com
    username: deploy
    password: "{{ registry_token }}"

- name: Log out
  ferrokube.core.helm_registry_auth:
    host: registry.example.com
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
  - helm's exit code.
  returned: success
  type: int
stderr:
  description:
  - helm's warnings and errors.
  returned: success
  type: str
stdout:
  description:
  - What helm printed; empty where it did not run.
  returned: success
  type: str
"""
