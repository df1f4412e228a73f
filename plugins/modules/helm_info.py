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
- Read a Helm release.
- The release is read from the cluster, so helm need not be installed.
extends_documentation_fragment:
- ferrokube.core.helm_connection
module: helm_info
options:
  get_all_values:
    default: false
    description:
    - Return the chart's defaults too, beneath the values that the release was given.
    type: bool
  release_name:
    aliases:
    - name
    description:
    - The name of the release.
    required: true
    type: str
  release_namespace:
    aliases:
    - namespace
    description:
    - The namespace of the release.
    required: true
    type: str
  release_state:
    default: []
    description:
    - >-
      The states in which the release counts, of C(deployed), C(failed), C(pending),
      C(superseded), C(uninstalled), C(uninstalling) and C(all). Without any, the first two.
    - >-
      The states are those of the release's newest revision. C(superseded) alone finds the
      revision before that.
    elements: str
    type: list
short_description: Read a Helm release
"""

EXAMPLES = r"""
- name: Read a release, with its chart's defaults
  ferrokube.core.helm_info:
    name: shop
    namespace: shop
    get_all_values: true
  register: release

- name: Find out whether an upgrade was cut off
  ferrokube.core.helm_info:
    name: shop
    namespace: shop
    release_state: [pending]
  register: stuck
"""

RETURN = r"""
status:
  contains:
    app_version:
      description:
      - The version of the application in the chart.
      returned: success
      type: str
    chart:
      description:
      - The chart's name and version, such as C(web-1.0.0).
      returned: success
      type: str
    hooks:
      description:
      - The release's hooks.
      elements: dict
      returned: success
      type: list
    manifest:
      description:
      - The release's objects, as they were rendered.
      elements: dict
      returned: success
      type: list
    name:
      description:
      - The release's name.
      returned: success
      type: str
    namespace:
      description:
      - The release's namespace.
      returned: success
      type: str
    notes:
      description:
      - The chart's notes, under the heading C(NOTES:); empty if it has none.
      returned: success
      type: str
    release_values:
      description:
      - The values that it was given.
      returned: success
      type: dict
    revision:
      description:
      - The number of its newest revision, as text.
      returned: success
      type: str
    status:
      description:
      - Such as C(deployed), C(failed) or C(uninstalled).
      returned: success
      type: str
    updated:
      description:
      - When it was deployed.
      returned: success
      type: str
    values:
      description:
      - The same as C(release_values), under its deprecated name.
      returned: success
      type: dict
  description:
  - The release, if there is one in such a state.
  returned: when it applies
  type: dict
"""
