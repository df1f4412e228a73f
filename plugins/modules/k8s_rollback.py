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
- Roll a Deployment, a DaemonSet or a StatefulSet back to its previous revision.
- As with C(kubectl rollout undo), a second rollback returns to where the first began.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_rollback
options:
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  field_selectors:
    default: []
    description:
    - Roll back only workloads whose fields match all of these.
    elements: str
    type: list
  kind:
    description:
    - The workload's kind, or its plural, singular or short name.
    type: str
  label_selectors:
    default: []
    description:
    - Roll back only workloads whose labels match all of these.
    elements: str
    type: list
  name:
    description:
    - The workload's name. Without it, every workload that the selectors match is rolled back.
    type: str
  namespace:
    description:
    - The workload's namespace. The default is the kubeconfig context's.
    type: str
short_description: Roll a Deployment, a DaemonSet or a StatefulSet back to its previous revision
"""

EXAMPLES = r"""
- name: Undo the last rollout
  ferrokube.core.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web

- name: Undo it for every StatefulSet of one tier
  ferrokube.core.k8s_rollback:
    kind: StatefulSet
    namespace: shop
    label_selectors:
      - tier=storage
"""

RETURN = r"""
diff:
  description:
  - In diff mode, each workload before and after as YAML.
  elements: raw
  returned: when it applies
  type: list
rollback_info:
  contains:
    body:
      description:
      - The patch.
      returned: when it applies
      type: raw
    changed:
      description:
      - Whether it was rolled back. One without an earlier revision is not.
      returned: success
      type: bool
    method:
      description:
      - How it was written, which is C(patch).
      returned: when it applies
      type: str
    resources:
      description:
      - The workload after the patch.
      returned: when it applies
      type: dict
  description:
  - An entry for each workload.
  elements: dict
  returned: success
  type: list
"""
