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
- Read the log of a Pod, or wait for a line in it.
- "Given a workload or a selector, it reads one Pod: the one that C(kubectl logs) would, which is a ready one
   if there is any. C(all_pods) reads them all."
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_log
notes:
- >-
  B(Which Pod.) A workload stands for the Pods that it owns, and a Service for all that it
  selects. Of those, a scheduled Pod comes first. Next, one that is running or has finished
  comes before one whose phase is unknown, and that before a pending one. Then one that is not
  terminating is preferred, then one that has been ready for longer, then one that has
  restarted more often, and last the older. All but the rule for terminating Pods are those of
  C(kubectl logs).
- >-
  B(Which container.) An annotation C(kubectl.kubernetes.io/default-container) that names
  none of the Pod's containers fails the task. If the Pod has only one container, it gets a
  warning instead.
- >-
  B(Several logs.) With C(all_containers) or C(all_pods), a container that has not started,
  or under C(previous) has no earlier run, is left out with a warning. If all are left out,
  the task fails.
- >-
  B(Waiting for a line.) C(wait_for) follows the log from its beginning, or from where
  C(tail_lines) or C(since_seconds) say. Its syntax is that of Rust's regex crate. The log is
  read anew when a container restarts, a connection is cut, or C(request_timeout) passes without
  an answer. A C(Retry-After) of the server's is obeyed.
- >-
  B(Which Pods are waited for.) A Pod that is terminating is left out, and so is one that
  has failed in a workload that replaces it. A named Pod that has ended without the line fails
  the task at once. With C(all_containers), the line may be in any container of a Pod. With
  C(all_pods), it must be in as many Pods as the workload has replicas, less those that a
  partition holds back. For a Job or a selector, it must be in those that exist.
- >-
  B(Revisions.) Under C(OnDelete), a changed template leaves no Pod of the current revision
  until you delete one. Where the account may not list a workload's revisions, its Pods
  count once its status shows them all as updated. So do those of a custom workload that has
  C(status.updatedReplicas). A Service and C(label_selectors) have no revision.
options:
  all_containers:
    description:
    - >-
      Read the init, main and ephemeral containers, one after the other. One that has no log is
      left out with a warning.
    type: bool
  all_pods:
    default: false
    description:
    - Read every Pod of the workload or the selector, and return C(logs) in the place of C(log).
    type: bool
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  container:
    description:
    - >-
      The container to read. The default is the one that the Pod's annotation
      C(kubectl.kubernetes.io/default-container) names, or else its only one; with C(all_pods) or C(wait_for), its
      first.
    - Cannot be given with C(all_containers).
    type: str
  kind:
    default: Pod
    description:
    - "The kind of the object that C(name) names: a Pod, or any kind that selects Pods, such as a Deployment
       or a Job."
    type: str
  label_selectors:
    default: []
    description:
    - Read a Pod whose labels match all of these, in place of a named object.
    elements: str
    type: list
  name:
    description:
    - The object's name. Of a workload, only the Pods that it owns are read.
    type: str
  namespace:
    description:
    - The object's namespace. The default is the kubeconfig context's.
    type: str
  previous:
    default: false
    description:
    - Read the container's previous run.
    type: bool
  since_seconds:
    description:
    - Read only the lines of this many last seconds.
    type: str
  tail_lines:
    description:
    - Read only this many last lines; 0 reads all.
    type: int
  wait_for:
    description:
    - >-
      Follow the log until a line matches this regular expression, in every Pod that is read.
      The log ends with that line.
    - >-
      Pods that have not started are waited for, and with C(all_pods) those that a workload has
      yet to make. Of a workload, only the Pods of its current revision count. The expression
      has no look-around and no backreferences.
    type: str
  wait_timeout:
    default: 120
    description:
    - The seconds after which C(wait_for) fails, with what it has read in the result.
    type: int
short_description: Read the log of a Pod, or wait for a line in it
"""

EXAMPLES = r"""
- name: Read the last lines of one Pod of a Deployment
  ferrokube.core.k8s_log:
    kind: Deployment
    name: web
    namespace: shop
    tail_lines: 100
  register: web

- name: Read why a worker crashed
  ferrokube.core.k8s_log:
    namespace: shop
    label_selectors: [tier=worker]
    previous: true
  register: crash

- name: Wait until every Pod of a Deployment says that it listens
  ferrokube.core.k8s_log:
    kind: Deployment
    name: web
    namespace: shop
    all_pods: true
    wait_for: '^listening on port \d+'
    wait_timeout: 60
  register: started
"""

RETURN = r"""
log:
  description:
  - The log, unless C(all_pods) is set. Bytes that are not UTF-8 become U+FFFD.
  returned: when it applies
  type: str
log_lines:
  description:
  - C(log), split at each newline. After a final newline comes an empty entry.
  elements: str
  returned: when it applies
  type: list
logs:
  contains:
    container:
      description:
      - The container's name.
      returned: success
      type: str
    log:
      description:
      - The container's log.
      returned: success
      type: str
    pod:
      description:
      - The Pod's name.
      returned: success
      type: str
  description:
  - >-
    With C(all_pods), an entry for each container that was read, in the order of the Pods'
    names.
  elements: dict
  returned: when it applies
  type: list
"""
