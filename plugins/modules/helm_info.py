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
- Read a Helm release and its history, or list releases.
- Releases are read from the cluster, so helm need not be installed.
extends_documentation_fragment:
- ferrokube.core.helm_connection
module: helm_info
notes:
- >-
  B(Lists.) The entries of C(releases) and C(history) are those of C(helm list) and C(helm
  history). The module reads 50 revisions at a time, and at most 200,000.
options:
  all_namespaces:
    default: false
    description:
    - List the releases of every namespace, whatever C(release_namespace) says.
    type: bool
  get_all_values:
    default: false
    description:
    - Return the chart's defaults too, beneath the values that the release was given.
    type: bool
  history:
    default: false
    description:
    - Return the revisions of the release too, whatever its state.
    type: bool
  release_name:
    aliases:
    - name
    description:
    - The name of the release. Without it, the releases are listed.
    type: str
  release_namespace:
    aliases:
    - namespace
    description:
    - >-
      The namespace of the release, which C(release_name) needs. A list is by default of the
      kubeconfig context's.
    type: str
  release_state:
    default: []
    description:
    - >-
      The states in which a release counts, of C(deployed), C(failed), C(pending),
      C(superseded), C(uninstalled), C(uninstalling) and C(all). Without any, the first two.
    - >-
      The states are those of the release's newest revision. C(superseded) alone finds the
      revision before that.
    elements: str
    type: list
short_description: Read a Helm release and its history, or list releases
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

- name: List the releases of the whole cluster
  ferrokube.core.helm_info:
    all_namespaces: true
  register: cluster

- name: Read the revisions of a release
  ferrokube.core.helm_info:
    name: shop
    namespace: shop
    history: true
  register: past
"""

RETURN = r"""
history:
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
    description:
      description:
      - helm's words for how it came about, or for why it failed.
      returned: success
      type: str
    revision:
      description:
      - The number of the revision.
      returned: success
      type: int
    status:
      description:
      - Such as C(deployed), C(superseded) or C(failed).
      returned: success
      type: str
    updated:
      description:
      - When it was deployed, in RFC 3339.
      returned: success
      type: str
  description:
  - With C(history), the revisions that are kept, the oldest first.
  elements: dict
  returned: when it applies
  type: list
releases:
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
  description:
  - >-
    Without C(release_name), the releases in such a state, sorted by name. They come without
    values and manifests.
  elements: dict
  returned: when it applies
  type: list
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
