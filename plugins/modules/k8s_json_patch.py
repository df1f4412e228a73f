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
- ferrokube.core.wait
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
      Fields to leave out of the result and the diff. A change to these alone is reported only
      if it shows in C(metadata.managedFields), as a new key does.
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
