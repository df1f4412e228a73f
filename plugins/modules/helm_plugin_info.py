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
- List helm's plugins.
extends_documentation_fragment:
- ferrokube.core.helm_connection
module: helm_plugin_info
options:
  plugin_name:
    description:
    - List only the plugin of this name.
    type: str
short_description: List helm's plugins
"""

EXAMPLES = r"""
- name: Look for a plugin
  ferrokube.core.helm_plugin_info:
    plugin_name: greet
  register: found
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
plugin_list:
  description:
  - >-
    Each with its C(name) and C(version). Helm 3 adds C(description), and Helm 4 C(type),
    C(apiversion), C(provenance) and C(source).
  elements: dict
  returned: success
  type: list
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
