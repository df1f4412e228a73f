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
- Create, update and delete a Service.
- >-
  An option that is omitted changes nothing. The options beat the definition, which may
  hold one Service.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.source
- ferrokube.core.wait
module: k8s_service
options:
  apply:
    default: false
    description:
    - "Work as C(kubectl apply) does: remove what an earlier apply set and this one leaves out, and keep what
       others set."
    - "Without C(apply) or C(force) the object is patched: what the task does not mention stays, and C(null)
       removes a field."
    type: bool
  force:
    default: false
    description:
    - Replace the object, as C(kubectl replace) does. C(apply) wins over this.
    type: bool
  merge_type:
    choices:
    - json
    - merge
    - strategic-merge
    description:
    - >-
      The kinds of patch to try, in order. C(strategic-merge), the default, merges the ports,
      and C(merge) replaces them. C(json) is an old name that works as C(merge) does.
    - Cannot be given with C(apply).
    elements: str
    type: list
  name:
    description:
    - The Service's name.
    required: true
    type: str
  namespace:
    description:
    - The Service's namespace.
    required: true
    type: str
  ports:
    description:
    - >-
      The ports, as in C(spec.ports). Each matches a live port by name, or else by number and
      protocol. Live ports that match none stay, unless C(apply), C(force) or the C(merge) type
      removes them.
    elements: dict
    type: list
  recreate:
    default: false
    description:
    - >-
      Where the server refuses a change because a field is immutable, delete the object and
      create it anew. Without C(apply) or C(force) it keeps what the task does not mention. A dry
      run first shows that the new object is valid. If the task fails after the deletion, C(result)
      is the whole old object, whatever C(hidden_fields) says.
    type: bool
  selector:
    description:
    - The labels of the Pods that receive the traffic.
    type: dict
  state:
    choices:
    - present
    - absent
    default: present
    description:
    - Whether the Service is to exist.
    type: str
  type:
    choices:
    - ClusterIP
    - NodePort
    - LoadBalancer
    - ExternalName
    description:
    - How the Service is reached. A new one is C(ClusterIP) unless this says otherwise.
    type: str
short_description: Create, update and delete a Service
"""

EXAMPLES = r"""
- name: Expose Pods inside the cluster
  ferrokube.core.k8s_service:
    name: web
    namespace: shop
    selector:
      app: web
    ports:
      - name: http
        port: 80
        targetPort: 8080

- name: Open it on every node, leaving its selector and ports as they are
  ferrokube.core.k8s_service:
    name: web
    namespace: shop
    type: NodePort

- name: Make a headless Service
  ferrokube.core.k8s_service:
    name: db
    namespace: shop
    selector:
      app: db
    definition:
      spec:
        clusterIP: None

- name: Get a load balancer, and wait for its address
  ferrokube.core.k8s_service:
    name: web
    namespace: shop
    type: LoadBalancer
    wait_ready: true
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
warnings:
  description:
  - In an entry of C(results), the warnings that are about its object.
  elements: str
  returned: when it applies
  type: list
"""
