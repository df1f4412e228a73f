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
- Read the log of a Pod.
- "Given a workload or a selector, it reads one Pod: the one that C(kubectl logs) would, which is a ready one
   if there is any."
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
      C(kubectl.kubernetes.io/default-container) names, or else its only one.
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
    - The object's name.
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
short_description: Read the log of a Pod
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
"""

RETURN = r"""
log:
  description:
  - The log. Bytes that are not UTF-8 become U+FFFD.
  returned: success
  type: str
log_lines:
  description:
  - The log, split at each newline. After a final newline comes an empty entry.
  elements: str
  returned: success
  type: list
"""
