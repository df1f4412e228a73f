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
- Create, update and delete Kubernetes objects of any kind.
- >-
  Every definition is read and every kind is looked up before the first write. Writes stop
  at the first failure, and what was done until then is reported with it.
extends_documentation_fragment:
- ferrokube.core.connection
- ferrokube.core.source
- ferrokube.core.wait
module: k8s
options:
  allow_data_loss:
    default: false
    description:
    - "Let C(prune) and C(recreate) delete what takes data with it: a Namespace, a CRD, a volume, a claim, or
       a StatefulSet that deletes its claims. Without this, such a task fails before its first write."
    type: bool
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  append_hash:
    default: false
    description:
    - >-
      Add a hash of its C(data) to the name of a ConfigMap or Secret, so that new data gives a
      new object.
    type: bool
  apply:
    default: false
    description:
    - "Work as C(kubectl apply) does: remove what an earlier apply set and this one leaves out, and keep what
       others set."
    - "Without C(apply) or C(force) the object is patched: what the task does not mention stays, and C(null)
       removes a field."
    type: bool
  continue_on_error:
    default: false
    description:
    - >-
      Go on after an object fails, and succeed. Each failure becomes a warning, and the
      C(error) of its object's result.
    type: bool
  delete_all:
    aliases:
    - all
    default: false
    description:
    - >-
      With C(absent), a C(kind) and neither a name nor a definition, delete every object of the
      kind in the namespace.
    type: bool
  delete_options:
    description:
    - How C(absent) deletes.
    suboptions:
      gracePeriodSeconds:
        description:
        - The seconds that the object is given to end by itself; 0 deletes it at once.
        type: int
      preconditions:
        description:
        - Fail unless the object still has these values.
        suboptions:
          resourceVersion:
            description:
            - The object's C(metadata.resourceVersion).
            type: str
          uid:
            description:
            - The object's C(metadata.uid).
            type: str
        type: dict
      propagationPolicy:
        choices:
        - Foreground
        - Background
        - Orphan
        description:
        - >-
          Whether what the object owns is deleted before it, after it, or not at all. The default
          is after it.
        type: str
    type: dict
  force:
    default: false
    description:
    - Replace the object, as C(kubectl replace) does. C(apply) wins over this.
    type: bool
  generate_name:
    description:
    - Create an object whose name is this prefix and five random characters.
    type: str
  hidden_fields:
    description:
    - >-
      Fields to leave out of the result and the diff, such as C(metadata.managedFields),
      C(spec.containers[0].env) or C(metadata.annotations[example.com/key]). A change to these alone is
      reported only if it shows in C(metadata.managedFields), as a new key does.
    elements: str
    type: list
  ignore_fields:
    default: []
    description:
    - >-
      Fields that are written when the object is created, and then left to others in every way
      of updating, such as C(spec.replicas) under an autoscaler.
    - "C(*) stands for any key or index, as in C(spec.template.spec.containers[*].image). A key with a dot
       goes in brackets: C(metadata.annotations[example.com/key])."
    elements: str
    type: list
  kind:
    description:
    - The object's kind, or its plural, singular or short name. A definition's own C(kind) wins.
    type: str
  label_selectors:
    description:
    - Pass over definitions whose labels do not match all of these.
    - >-
      With C(patched), C(restarted) or C(absent), a C(kind) and no name, act on the objects
      that match.
    elements: str
    type: list
  merge_type:
    choices:
    - merge
    - strategic-merge
    description:
    - >-
      The kinds of patch to try, in order. C(strategic-merge) merges the lists of built-in
      kinds by key, and C(merge) replaces lists whole. The default is the first for built-in kinds
      and the second for custom resources. C(merge) follows C(strategic-merge) only where the
      server does not support that.
    - Cannot be given with C(apply).
    elements: str
    type: list
  name:
    description:
    - The object's name. A definition's own name wins.
    - Cannot be given with C(generate_name).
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
  prune:
    description:
    - >-
      Make the task's objects the set of this name, and delete its members that are no longer
      listed.
    - >-
      The set is recorded in a Secret of this name in C(namespace). Nothing is pruned after a
      failure. A task is refused that would prune what an earlier one of the run has listed, or in
      a loop what another item may list. With C(absent), the whole set is deleted, or all of it
      that C(label_selectors) matches.
    - Cannot be given with C(subresource).
    type: str
  recreate:
    default: false
    description:
    - >-
      Where the server refuses a change because a field is immutable, delete the object and
      create it anew. Without C(apply) or C(force) it keeps what the task does not mention. A dry
      run first shows that the new object is valid. If the task fails after the deletion, C(result)
      is the whole old object, whatever C(hidden_fields) says.
    type: bool
  server_side_apply:
    description:
    - With C(apply), let the server merge and record who owns each field.
    suboptions:
      field_manager:
        description:
        - The name under which the server records these fields.
        required: true
        type: str
      force_conflicts:
        default: false
        description:
        - >-
          Take fields that another manager holds. Those of earlier plain writes by this collection,
          by kubernetes.core or by C(kubectl apply) are taken in any case.
        type: bool
    type: dict
  state:
    choices:
    - present
    - created
    - patched
    - restarted
    - absent
    default: present
    description:
    - >-
      C(present) creates or updates the object, C(created) only creates it, C(patched) only
      updates it, and C(absent) deletes it.
    - >-
      C(restarted) gives a Deployment, a StatefulSet or a DaemonSet new Pods, as C(kubectl
      rollout restart) does.
    type: str
  subresource:
    choices:
    - status
    description:
    - Write the definition's C(status), and nothing else, to an object that exists.
    type: str
  template:
    description:
    - "A Jinja template of a manifest, on the controller: a path, a dictionary, or a list of these."
    - >-
      A dictionary has C(path), and may have C(variable_start_string), C(variable_end_string),
      C(block_start_string), C(block_end_string), C(trim_blocks), C(lstrip_blocks) and
      C(newline_sequence), as in C(ansible.builtin.template).
    - Cannot be given with C(resource_definition).
    - Cannot be given with C(src).
    type: raw
  validate:
    description:
    - Check every definition against its schema before the first write.
    - >-
      Without this, a field that the cluster does not know fails the task. With it, that is for
      C(fail_on_error) to say.
    suboptions:
      fail_on_error:
        default: false
        description:
        - >-
          Fail on a fault, before any write. Otherwise each fault is a warning, and the server
          drops an unknown field.
        type: bool
      only:
        default: false
        description:
        - Stop after the check, and write nothing. Built-in kinds then need no cluster.
        type: bool
      strict:
        default: true
        description:
        - Count a field that the cluster's schema does not know as a fault, unless it is null.
        type: bool
      version:
        description:
        - >-
          The Kubernetes version that the definitions are meant for. The built-in schemas are of
          one version, and a warning names it if this differs.
        type: str
    type: dict
short_description: Create, update and delete Kubernetes objects of any kind
"""

EXAMPLES = r"""
- name: Create a namespace
  ferrokube.core.k8s:
    kind: Namespace
    name: shop

- name: Apply a manifest and wait for its rollout
  ferrokube.core.k8s:
    namespace: shop
    src: shop.yaml
    apply: true
    wait: true

- name: Apply a template, sixteen objects at a time
  ferrokube.core.k8s:
    namespace: shop
    template: tenants.yaml.j2
    parallel: 16

- name: Change one field and remove another, if the object exists
  ferrokube.core.k8s:
    state: patched
    kind: ConfigMap
    name: settings
    namespace: shop
    definition:
      data:
        colour: green
        retired: null

- name: Delete Jobs by label, with their Pods
  ferrokube.core.k8s:
    state: absent
    kind: Job
    namespace: shop
    label_selectors: [purpose=migration]
    delete_options:
      propagationPolicy: Background

- name: Label every node of one pool, and take another label away
  ferrokube.core.k8s:
    state: patched
    kind: Node
    label_selectors: [pool=blue]
    definition:
      metadata:
        labels:
          tier: web
          draining: null

- name: Apply a folder, and delete what has since been taken out of it
  ferrokube.core.k8s:
    namespace: shop
    src: manifests/
    apply: true
    prune: shop
    wait_ready: true

- name: Run a Job again when its template has changed, and show why if it fails
  block:
    - name: Run it
      ferrokube.core.k8s:
        namespace: shop
        src: [migration-settings.yaml, migration-job.yaml]
        recreate: true
        wait: true
  rescue:
    - name: Show its Pods, their last log lines and recent warnings
      ansible.builtin.debug:
        var: ansible_failed_result.diagnosis

- name: Create a Secret once, and never overwrite it
  ferrokube.core.k8s:
    state: created
    kind: Secret
    name: session
    namespace: shop
    definition:
      stringData:
        key: "{{ lookup('ansible.builtin.password', '/dev/null') }}"

- name: Restart a Deployment, and wait for its new Pods
  ferrokube.core.k8s:
    state: restarted
    kind: Deployment
    name: web
    namespace: shop
    wait: true

- name: Set the status of a custom resource
  ferrokube.core.k8s:
    api_version: example.com/v1
    kind: Backup
    name: nightly
    namespace: shop
    subresource: status
    definition:
      status:
        phase: Verified

- name: Look for misspelt fields, with no cluster
  ferrokube.core.k8s:
    src: manifests/
    validate:
      fail_on_error: true
      only: true

- name: Apply a tree of folders, and leave the replicas to the autoscaler
  ferrokube.core.k8s:
    namespace: shop
    src: manifests/
    recursive: true
    apply: true
    ignore_fields: [spec.replicas]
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
pruned:
  description:
  - >-
    With C(prune), the members that were deleted because they are no longer listed. A Secret
    comes without its data.
  elements: dict
  returned: when it applies
  type: list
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
