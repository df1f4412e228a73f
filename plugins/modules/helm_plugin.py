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
- Install, update and remove a plugin of helm's.
- "No cluster is contacted: the options for one only reach the plugin's own hooks."
extends_documentation_fragment:
- ferrokube.core.helm_connection
module: helm_plugin
notes:
- >-
  B(What is a change.) The task changes something if the plugin is missing, if it is not of
  the one exact C(plugin_version), or if C(latest) has brought new files. A failed change of
  version leaves the old plugin. C(latest) fails for a plugin that is missing. Forks take
  turns at helm's plugins.
- B(Check mode) counts on a change for C(latest), and only warns of a missing plugin.
- >-
  B(A login in the plugin's URL) does not reach helm for an archive, which the task
  downloads and serves to helm on loopback. git gets it from a private file, of which the plugin's
  C(.git) keeps a copy for updates.
options:
  keyring:
    description:
    - With C(present), the public keys to check the signature against. It needs Helm 4.
    type: path
  plugin_name:
    description:
    - The plugin's name. C(latest) and C(absent) need it.
    - Cannot be given with C(plugin_path).
    type: str
  plugin_path:
    description:
    - A folder, an archive or a URL. C(present) needs it.
    type: str
  plugin_version:
    description:
    - >-
      With C(present), a version or a range. One exact version takes the place of any other
      that is installed.
    type: str
  state:
    choices:
    - absent
    - present
    - latest
    default: present
    description:
    - >-
      C(present) installs the plugin, C(latest) updates an installed one from where it came,
      and C(absent) removes it.
    - Check mode cannot tell what an update would bring, and reports a change.
    type: str
  verify:
    default: true
    description:
    - Check the plugin's signature, as Helm 4 does for an archive. Helm 3 checks none.
    type: bool
short_description: Install, update and remove a plugin of helm's
"""

EXAMPLES = r"""
- name: Install one version of a plugin
  ferrokube.core.helm_plugin:
    plugin_path: https://git.example.com/tools/helm-greet
    plugin_version: 1.2.0
    verify: false

- name: Remove it
  ferrokube.core.helm_plugin:
    plugin_name: greet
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
msg:
  description:
  - >-
    What was done or found. As in kubernetes.core, C(Plugin already exists) comes with an
    C(rc) of 1.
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
