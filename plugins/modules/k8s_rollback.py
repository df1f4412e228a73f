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
- Roll a Deployment, a DaemonSet or a StatefulSet back to an earlier revision.
- >-
  As with C(kubectl rollout undo), a second rollback without C(revision) returns to where
  the first began.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.wait
module: k8s_rollback
notes:
- >-
  B(Missing workloads and revisions.) A named workload that does not exist fails the task.
  If one of the task's workloads lacks the revision, none is changed, and the message lists
  the revisions that exist.
- >-
  B(A second run.) A rollback gives the revision a new number. A Deployment remembers the
  old one, so a second run with C(revision) changes nothing. A StatefulSet or a DaemonSet does
  not, and refuses the second run.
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
  revision:
    description:
    - >-
      The revision to return to, as C(kubectl rollout history) numbers them. The default, and
      0, is the previous one.
    type: int
short_description: Roll a Deployment, a DaemonSet or a StatefulSet back to an earlier revision
"""

EXAMPLES = r"""
- name: Undo the last rollout
  ferrokube.core.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web

- name: Return to a known revision, and wait until it has rolled out
  ferrokube.core.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web
    revision: 3
    wait: true

- name: Undo the last rollout of every StatefulSet of one tier
  ferrokube.core.k8s_rollback:
    kind: StatefulSet
    namespace: shop
    label_selectors:
      - tier=storage
"""

RETURN = r"""
diagnosis:
  description:
  - "After a failed wait: the object's C(kind), C(namespace), C(name) and C(state), the likeliest C(cause),
     its C(finalizers), its unready C(pods) (C(name), C(container), C(reason), C(message), C(exit_code),
     C(log)) and recent warning C(events)."
  returned: when it applies
  type: dict
diff:
  description:
  - In diff mode, each workload before and after as YAML.
  elements: raw
  returned: when it applies
  type: list
duration:
  description:
  - The seconds spent waiting.
  returned: when it applies
  type: int
reason:
  description:
  - >-
    The HTTP reason with which the server refused a request, such as C(Conflict) or
    C(Forbidden).
  returned: when it applies
  type: str
rollback_info:
  contains:
    body:
      description:
      - The patch.
      returned: when it applies
      type: raw
    changed:
      description:
      - >-
        Whether it was rolled back. One without an earlier revision is not, nor one that is at
        C(revision) already.
      returned: success
      type: bool
    method:
      description:
      - How it was written, which is C(patch).
      returned: when it applies
      type: str
    resources:
      description:
      - The workload after the patch and the wait, if it had a revision to return to.
      returned: when it applies
      type: dict
  description:
  - An entry for each workload.
  elements: dict
  returned: success
  type: list
"""
