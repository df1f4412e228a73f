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
notes:
- >-
  B(Lists.) The lists of built-in kinds merge by Kubernetes' own keys at any depth, such as
  containers and C(env) by name and mounts by path. A custom resource's lists are replaced
  whole, as is every list with C(merge_type=merge). A variable that C(env) lists twice is left
  once by a definition that gives it once.
- >-
  B(Ports.) Ports match by name, or else by number and protocol. A port that matches
  nothing stays, except a Service's only port where it or the new one has no name. When a Service's
  port gets a new number, its C(nodePort) stays, and its C(targetPort) follows only if it
  equalled the old number.
- >-
  B(Unions.) Choosing another member of a union drops the old one. That holds for a
  volume's source, for C(value) and C(valueFrom), for a probe's handler, and for C(rollingUpdate)
  under C(Recreate).
- >-
  B(Directives and nulls.) A patch that holds C($patch) or another strategic-merge
  directive goes to the server as it is. A patch and an apply leave a field that is C(null) out of a
  new object.
- >-
  B(Apply.) Where an C(apply) leaves out a whole mapping or list, such as C(labels) or
  C(env), the entries of other field managers stay. Only a part that means nothing without what
  the apply set goes whole, such as a probe without its handler.
- >-
  B(Large objects.) C(apply) shares kubectl's last-applied annotation. For an object that
  is too large for it, the annotation holds the keys without their values, which is enough to
  remove a field later. If even the keys do not fit, they are compressed into an annotation
  of this collection's. If that does not fit either, the task is refused.
- >-
  B(A first server-side apply) takes over from a client-side one, whether that was made by
  this collection, by kubernetes.core or by kubectl, and needs no C(force_conflicts) for its
  fields. It removes the last-applied annotation. It also removes the fields that the
  annotation lists and the definition lacks, unless another field manager has since taken them, as
  an autoscaler takes C(replicas).
- >-
  B(A server-side apply of only a part of an object) removes nothing, although kubectl's
  would. An apply counts as partial if it has C(state=patched), if it lacks a field that the
  kind requires, or if it sets less than a third of the earlier apply's fields. A list counts
  as one field there, and labels do not count.
- >-
  B(Ignored fields.) An index in C(ignore_fields) counts in the definition's list. The live
  item is found by its merge key, in a custom resource by its C(name), and otherwise by the
  same index. An item that the live list lacks is written whole. A recreated object keeps the
  old one's values, and the last-applied annotation leaves the fields out. A path that is a
  slip for a field of a built-in kind, such as C(spec.replica), fails the task.
- B(Aggregated ClusterRoles.) Their C(rules) are left to the cluster, which gathers them.
- >-
  B(An object that is being deleted) is created anew once it is gone, by C(state=present)
  and C(state=created). The task fails if that takes longer than C(wait_timeout). A definition
  that removes a finalizer is written to the object as it is.
- >-
  B(A new CRD.) An object whose CRD has just been written or changed waits until the server
  uses that CRD. If an earlier task wrote it, the account must be allowed to list and get
  CRDs.
- >-
  B(Stages.) With C(parallel), objects are written in five stages. First come Namespaces
  and CRDs. Second come ServiceAccounts, roles, quotas and classes. Third come ConfigMaps,
  Secrets, Services, PersistentVolumes, PersistentVolumeClaims and bindings. Fourth come
  workloads and all other kinds. Last come webhooks, admission policies and APIServices. A deletion
  takes the stages in reverse, and the results keep document order.
- >-
  B(Warnings.) The server's warnings become the task's. With several objects, each entry of
  C(result.results) has its own in C(warnings).
- B(Hidden fields) are hidden in the last-applied annotation too.
- >-
  B(Prune sets.) The members of a set carry the label C(applyset.kubernetes.io/part-of). A
  Secret of the set's name that is anything else, or that another tool manages, is refused.
  An empty list of definitions is refused too. A run that is cut off is completed by the next.
- >-
  B(What counts as a member.) An object that C(label_selectors) passes over still counts as
  listed. One that is listed under another API group than before is the same member. One
  onto which a controller has copied the label, such as a Service's Endpoints, is no member. A
  recorded kind that the cluster does not serve just now stays in the record, so that its
  members are found later.
- >-
  B(One set's name in several namespaces.) A task without C(namespace) has its set recorded
  in the context's namespace. Suppose that a role with C(prune=web) runs once for the
  namespace C(a), and then for C(b). The second run does not prune the objects in C(a). It makes
  the set C(web.in.b) beside the first, with a warning. That happens whenever neither the
  task's namespaces nor the set's include all of the other's. To move a set's objects to another
  namespace, give the task the C(namespace) of the record.
- >-
  B(Pruning in a loop.) A task in a loop, its own or an include's, prunes only if each item
  has a set of its own. That is so if C(prune), C(namespace), C(kubeconfig), C(context),
  C(host), C(delegate_to) or the C(environment) that stands in for one comes out otherwise for
  every other item. To find that out, the C(loop) is templated again. With C(with_items) and
  its kin, it is enough that one of them depends on the item. A value that reaches the task
  through C(set_fact) does not count, and neither does a namespace inside the definitions.
- >-
  B(Pruning in several tasks.) A task is refused that would prune what an earlier task of
  the run has listed, even one that failed. So a C(rescue) that applies an older version must
  do without C(prune). An C(async) task first runs once in check mode, which tells the later
  tasks what it lists. Hosts count as separate runs while they work at the same time, so give
  them the same definitions or sets of their own.
- >-
  B(Pruning in runs that overlap.) A run that changes a set enters itself in the record,
  with the members that it will delete. A second run goes ahead, unless one of the two would
  delete what the other lists. A run renews its entry every 30 s. The entry of a run that was
  killed counts for 180 s more, except on the same Linux machine, which can tell that the
  process has ended.
- >-
  B(What is recreated.) With C(apply) or C(force), the new object is the definition. With a
  patch, it is the old object with the patch, less what the cluster gave to that one object,
  such as a Job's selector or a Pod's node.
- >-
  B(If a recreation fails) after the deletion, C(result) holds the whole old object, so a
  C(rescue) can put it back. Ansible shows none of that result if the task has
  C(hidden_fields). From just before the deletion until the new object exists, the old one is also in a file
  C(deleted-KIND-*) among the host's temporary files, with mode 0600. That file stays if the
  task fails or is killed, and the message names it.
- >-
  B(Deleting.) What an object owns, such as a Job's Pods, is deleted after it, unless
  C(delete_options.propagationPolicy) is C(Orphan). A deletion under a kind that the cluster lacks
  fails if the object exists under another version, or under a kind or a group that is spelt
  much the same. Otherwise it warns, since the kind may have been uninstalled.
- >-
  B(Patching by label.) With C(state=patched), C(label_selectors), a C(kind) and one
  definition without a name, each object that matches gets that patch. One that stops matching
  before its turn is passed over, and no match at all is a warning. The task or the kubeconfig's
  context must name the namespace, if the kind has one. An empty C(name) is refused, and so
  are C(force) and a client-side C(apply), which would strip each match.
- >-
  B(Folders.) Hidden files and folders are left out, and a folder without a manifest is
  refused. C(recursive) follows links to folders, and takes the files in the order of their
  paths, as kubectl does.
- >-
  B(Unknown fields.) The cluster's own schema decides, so the fields of a later Kubernetes
  pass. An unknown field that is C(null) is passed over. With C(validate) and without
  C(fail_on_error), such a field is a warning and the server drops it, but a server-side apply still
  fails. Where no schema shows the fault, as in an object that a CRD declares without
  fields, the server refuses the write at its turn.
- >-
  B(Validation.) C(validate) also checks types, required fields, choices and ranges. It
  checks built-in kinds before it connects, and custom resources by the cluster's schema. With
  C(only) it stops there. Built-in kinds then need no cluster, which is asked only about a
  field that Kubernetes 1.34 lacks.
- >-
  B(Check mode.) Where the same task would first create an object's namespace, CRD or
  ServiceAccount, the server cannot judge the object, and the result is the definition itself. Its
  fields are still checked, by a dry run in the context's namespace or against the task's
  CRD.
- >-
  B(OpenShift.) A Project that the account may not create is asked for by a ProjectRequest.
  A ProjectRequest whose project exists changes nothing.
- >-
  B(Ansible operators.) An operator's proxy answers reads from a cache. A task that writes
  reads each object past it, by the dry run of an empty patch. A list cannot be read that
  way, so a prune may leave a new member to its next run.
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
