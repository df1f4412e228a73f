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
- Add taints to a node, or remove them.
- A taint is known by its key and its effect.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_taint
options:
  name:
    description:
    - The node's name.
    required: true
    type: str
  replace:
    default: false
    description:
    - If the node lacks one of C(taints), they take the place of all that it has.
    type: bool
  state:
    choices:
    - present
    - absent
    default: present
    description:
    - Whether the node is to have the taints.
    type: str
  taints:
    description:
    - The taints.
    elements: dict
    required: true
    suboptions:
      effect:
        choices:
        - NoSchedule
        - NoExecute
        - PreferNoSchedule
        description:
        - What it does to a Pod that does not tolerate it. A removal without it covers every effect.
        type: str
      key:
        description:
        - The taint's key.
        required: true
        type: str
      time_added:
        aliases:
        - timeAdded
        description:
        - The time to record with a taint that is added or updated.
        type: str
      value:
        description:
        - The taint's value, which plays no part in a removal.
        type: str
    type: list
short_description: Add taints to a node, or remove them
"""

EXAMPLES = r"""
- name: Reserve a node
  ferrokube.core.k8s_taint:
    name: worker-3
    taints:
      - key: dedicated
        value: batch
        effect: NoSchedule

- name: Release it
  ferrokube.core.k8s_taint:
    name: worker-3
    state: absent
    taints:
      - key: dedicated
"""

RETURN = r"""
diff:
  description:
  - In diff mode, the taints before and after as YAML.
  returned: when it applies
  type: raw
result:
  description:
  - >-
    The node, with its field names in snake case and null for each unset field. Empty after a
    removal.
  returned: success
  type: dict
"""
