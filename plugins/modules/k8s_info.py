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
- Read Kubernetes objects of any kind.
- >-
  With C(wait), it follows the selected objects as they come and go, until there is one and
  all are ready. If there is none by the timeout, a plain C(wait) succeeds with an empty
  list, and any other fails.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.wait
module: k8s_info
notes:
- >-
  B(A kind with its group), such as C(deployments.apps), is read in that group's preferred
  version, as by kubectl. C(deployments.v1.apps) names the version too.
- >-
  B(An unknown kind) gives C(api_found=false). If the cluster has a kind that is spelt much
  the same, a warning names that one, and a task with C(wait_absent) fails.
- >-
  B(Check mode) does not wait for C(wait_absent). It returns the objects that no earlier
  task would delete, with a warning.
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
    - Read only objects whose fields match all of these, such as C(status.phase=Running).
    elements: str
    type: list
  hidden_fields:
    description:
    - >-
      Fields to leave out of each object, such as C(metadata.managedFields) or
      C(spec.containers[0].env).
    elements: str
    type: list
  kind:
    description:
    - >-
      The kind to read, or its plural, singular or short name. Its group may follow, as in
      C(deployments.apps).
    required: true
    type: str
  label_selectors:
    default: []
    description:
    - >-
      Read only objects whose labels match all of these, such as C(app=web) or V(tier in
      (a,b\)).
    elements: str
    type: list
  metadata_only:
    default: false
    description:
    - Read nothing of each object but its C(metadata).
    type: bool
  name:
    description:
    - The name of the one object to read.
    type: str
  namespace:
    description:
    - >-
      The namespace to read. The default is all of them, or with C(name) the kubeconfig
      context's.
    type: str
  wait_absent:
    default: false
    description:
    - >-
      Wait until nothing matches, for at most C(wait_timeout). A failure names what stays, and
      has it in C(resources).
    type: bool
short_description: Read Kubernetes objects of any kind
"""

EXAMPLES = r"""
- name: Read one Service
  ferrokube.core.k8s_info:
    kind: Service
    name: web
    namespace: shop
  register: web

- name: Wait until an application's Pods are ready
  ferrokube.core.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=web]
    wait: true

- name: List the pending Pods of every namespace
  ferrokube.core.k8s_info:
    kind: Pod
    field_selectors: [status.phase=Pending]
    metadata_only: true
  register: pending

- name: Wait until a claim is bound
  ferrokube.core.k8s_info:
    kind: PersistentVolumeClaim
    name: data
    namespace: shop
    wait_fields:
      - path: .status.phase
        value: Bound

- name: Wait until the old release's Pods are gone
  ferrokube.core.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=legacy]
    wait_absent: true

- name: Name a kind with its group, as kubectl does
  ferrokube.core.k8s_info:
    kind: certificates.cert-manager.io
    namespace: shop
"""

RETURN = r"""
api_found:
  description:
  - Whether the cluster knows the kind.
  returned: success
  type: bool
diagnosis:
  description:
  - "After a failed wait: the object's C(kind), C(namespace), C(name) and C(state), the likeliest C(cause),
     its C(finalizers), its unready C(pods) (C(name), C(container), C(reason), C(message), C(exit_code),
     C(log)) and recent warning C(events)."
  returned: when it applies
  type: dict
msg:
  description:
  - Which kind the cluster does not know.
  returned: when it applies
  type: str
reason:
  description:
  - >-
    The HTTP reason with which the server refused a request, such as C(Conflict) or
    C(Forbidden).
  returned: when it applies
  type: str
resources:
  description:
  - The objects.
  elements: dict
  returned: success
  type: list
"""
