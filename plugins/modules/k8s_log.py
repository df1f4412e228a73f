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
