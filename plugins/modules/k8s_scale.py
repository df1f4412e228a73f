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
- Set the number of replicas of a workload.
- >-
  It works on any kind with a scale subresource, custom resources included, and sets the
  parallelism of a Job.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.source
module: k8s_scale
options:
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  continue_on_error:
    default: false
    description:
    - >-
      Go on after an object fails, and succeed. Each failure becomes a warning, and the
      C(error) of its object's result.
    type: bool
  current_replicas:
    description:
    - Scale only an object that has this many replicas now.
    type: int
  kind:
    description:
    - The object's kind, or its plural, singular or short name. A definition's own C(kind) wins.
    type: str
  label_selectors:
    default: []
    description:
    - >-
      Scale only objects whose labels match all of these. Without a name, scale every object
      that matches in the namespace, which the task or its context must name.
    elements: str
    type: list
  name:
    description:
    - The object's name. A definition's own name wins.
    type: str
  namespace:
    description:
    - >-
      The object's namespace. A definition's own namespace wins. The default is the kubeconfig
      context's.
    type: str
  parallel:
    default: 1
    description:
    - How many objects are written at a time.
    - >-
      With 1 they are written in document order, and each is waited for before the next. With
      more they are written in stages (Namespaces and CRDs first, webhooks last, and the reverse
      for deletion) and then waited for together.
    type: int
  replicas:
    description:
    - The number of replicas to end with.
    required: true
    type: int
  resource_version:
    description:
    - Scale only an object that has this C(metadata.resourceVersion) now.
    type: str
  wait:
    default: true
    description:
    - After scaling a Deployment or a StatefulSet, wait until that many replicas are ready.
    type: bool
  wait_sleep:
    default: 5
    description:
    - The seconds between polls, for an account that may not watch.
    type: int
  wait_timeout:
    default: 20
    description:
    - The seconds after which a wait fails.
    type: int
short_description: Set the number of replicas of a workload
"""

EXAMPLES = r"""
- name: Run three replicas, and wait until they are ready
  ferrokube.core.k8s_scale:
    kind: Deployment
    name: web
    namespace: shop
    replicas: 3
    wait_timeout: 120

- name: Stop every worker that runs one replica
  ferrokube.core.k8s_scale:
    kind: Deployment
    namespace: shop
    label_selectors: [tier=worker]
    current_replicas: 1
    replicas: 0
"""

RETURN = r"""
changed:
  description:
  - Whether this task altered an object.
  returned: success
  type: bool
diagnosis:
  description:
  - "After a failed wait: the object's C(kind), C(namespace), C(name) and C(state), the likeliest C(cause),
     its C(finalizers), its unready C(pods) (C(name), C(container), C(reason), C(message), C(exit_code),
     C(log)) and recent warning C(events)."
  returned: when it applies
  type: dict
diff:
  description:
  - In diff mode, the object before and after as YAML; a list of these for several objects.
  returned: when it applies
  type: raw
duration:
  description:
  - The seconds spent waiting.
  returned: when it applies
  type: int
error:
  description:
  - >-
    Why this object failed, as C(msg) and the server's C(reason), where the task went on or
    has several objects.
  returned: when it applies
  type: dict
method:
  description:
  - "How the object was written: C(create), C(update), C(apply), C(replace), C(recreate) or C(delete)."
  returned: when it applies
  type: str
msg:
  description:
  - Why the object was passed over.
  returned: when it applies
  type: str
reason:
  description:
  - >-
    The HTTP reason with which the server refused a request, such as C(Conflict) or
    C(Forbidden).
  returned: when it applies
  type: str
result:
  description:
  - The object as the server holds it, or the server's answer to its deletion.
  - "For several objects it has one key, C(results): a list in document order, whose entries have the keys
     described here."
  returned: success
  type: dict
results:
  description:
  - For several objects, an entry for each, with C(changed) and C(result).
  elements: dict
  returned: when it applies
  type: list
warnings:
  description:
  - In an entry of C(results), the warnings that are about its object.
  elements: str
  returned: when it applies
  type: list
"""
