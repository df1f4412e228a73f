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
- Apply a JSON patch (RFC 6902) to an object.
- >-
  The patch is applied whole or not at all, and never twice. For a merge patch, use the
  module C(k8s).
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_json_patch
options:
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  hidden_fields:
    default: []
    description:
    - >-
      Fields to leave out of the result and the diff. A change to these alone is not reported
      as one.
    elements: str
    type: list
  kind:
    description:
    - The object's kind, or its plural, singular or short name.
    required: true
    type: str
  name:
    description:
    - The object's name.
    required: true
    type: str
  namespace:
    description:
    - The object's namespace. The default is the kubeconfig context's.
    type: str
  patch:
    description:
    - The operations, each with C(op), C(path), and the C(value) or C(from) that it needs.
    elements: dict
    required: true
    type: list
  wait:
    default: false
    description:
    - Wait until the object has rolled out, or is gone.
    - >-
      Deployments, StatefulSets and DaemonSets follow the rules of C(kubectl rollout status); a
      Pod must be ready and a Job complete. Other kinds return at once. A failed Job or Pod, or
      a passed progress deadline, fails at once.
    type: bool
  wait_condition:
    description:
    - With C(wait), wait for this entry of C(status.conditions) in place of the rollout.
    suboptions:
      reason:
        description:
        - The reason that it must give.
        type: str
      status:
        choices:
        - "True"
        - "False"
        - Unknown
        default: "True"
        description:
        - The status that it must have.
        type: str
      type:
        description:
        - The condition's type, such as C(Available). If it is empty, C(wait_condition) is ignored.
        type: str
    type: dict
  wait_fields:
    description:
    - >-
      Wait until all of these fields exist, or have their values, in place of the rollout.
      Implies C(wait).
    elements: dict
    suboptions:
      path:
        description:
        - A JSONPath as C(kubectl wait) takes it, such as C(.status.phase).
        required: true
        type: str
      value:
        description:
        - The value to wait for. Without it the field need only exist.
        type: raw
    type: list
  wait_ready:
    default: false
    description:
    - "Wait until the object is really usable, whatever its kind: a claim bound, a LoadBalancer given an
       address, a custom resource C(Ready) at its current generation. Implies C(wait)."
    type: bool
  wait_sleep:
    default: 5
    description:
    - The seconds between polls, for an account that may not watch.
    type: int
  wait_timeout:
    default: 120
    description:
    - The seconds after which a wait fails.
    type: int
short_description: Apply a JSON patch (RFC 6902) to an object
"""

EXAMPLES = r"""
- name: Change one container's image, and wait for the rollout
  ferrokube.core.k8s_json_patch:
    kind: Deployment
    namespace: shop
    name: web
    patch:
      - op: test
        path: /spec/template/spec/containers/0/name
        value: web
      - op: replace
        path: /spec/template/spec/containers/0/image
        value: nginx:1.29
    wait: true
"""

RETURN = r"""
diff:
  description:
  - In diff mode, the object before and after as YAML.
  returned: when it applies
  type: raw
duration:
  description:
  - The seconds spent waiting.
  returned: when it applies
  type: int
error:
  description:
  - The HTTP status with which the server refused.
  returned: when it applies
  type: int
result:
  description:
  - The object after the patch.
  returned: success
  type: dict
"""
