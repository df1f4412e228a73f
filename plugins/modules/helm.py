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
- Install, upgrade and remove a Helm release.
- >-
  helm renders and writes, so the release is an ordinary one. It is upgraded only if its
  chart, its values or the work of its post-renderer have changed, or if it is not in the state
  C(deployed). What the chart reads from the cluster, and objects that were edited by hand,
  start no upgrade; C(drift) finds and repairs those.
extends_documentation_fragment:
- ferrokube.core.helm_connection
- ferrokube.core.helm_values
module: helm
notes:
- >-
  B(What counts as a change.) A comment in C(Chart.yaml) or C(values.yaml) is no edit. For
  a chart that is named as C(repository/name), a newer version is seen only after
  C(update_repo_cache). A pinned version that is published a second time with other contents goes
  unseen. Adding or dropping a post-renderer is a change, and so is another result of it.
- >-
  B(Other policies.) C(force) runs helm each time, as C(upgrade=always) does.
  C(upgrade=never) fails for a release that has failed.
- >-
  B(What an unchanged release costs.) Each revision that the module writes has the label
  C(ferrokube/inputs), with a digest of its chart. So a local or a pinned chart costs one read,
  and no helm. A version that may move also costs a read of the repository's index or of the
  chart's URL, and in a registry a C(helm pull). C(dependency_update) also costs a C(helm
  dependency update), and a C(post_renderer) a render, or a few if the first differs.
- >-
  B(A release that helm wrote) holds its own chart, so a local chart without subcharts
  costs one read too. A remote chart, or one with subcharts, costs a download or a render once.
  The module then puts its label on the revision's Secret, though not in check mode. That is
  no new revision, and is not reported as a change.
- >-
  B(Where a render decides.) A release keeps neither its subcharts nor its post-renderer.
  For those, C(helm template) renders the chart as a first install, with the server's version
  and APIs and with no C(lookup). A difference counts only in a field that neither the
  cluster, the clock nor chance can reach, or that the post-renderer adds. Any other difference
  that two new renders share gets a warning, and so does a render that fails. A post-renderer
  that stamps today's date, or a checksum of what C(lookup) has found, makes each run a change.
- >-
  B(Waiting for an unchanged release.) The module waits until its Deployments,
  StatefulSets, DaemonSets, ReplicaSets and Pods have rolled out, and with C(wait_for_jobs) until its
  Jobs are complete. A workload that is missing fails the task at once, and C(drift=repair) or
  C(upgrade=always) brings it back. A Job with C(ttlSecondsAfterFinished) may be gone. Check
  mode does not wait.
- >-
  B(What is no drift.) A field that the manifest does not set is no drift, such as a
  default or a key that others have added. Neither is a list, a text or a Secret's key that it
  leaves empty for the cluster to fill in, such as C(caBundle). Neither are the server's
  spelling, such as C(500m) for C(0.5), hooks, and a missing Job that has C(ttlSecondsAfterFinished).
  What a webhook rewrites is told by a dry run of the repair, so an account that may not
  C(patch) gets it reported.
- >-
  B(Repairs.) A repair is refused if another release has taken one of the objects over. If
  the task upgrades the release too, the upgrade is the repair, so no object returns to the
  old revision on its way to the new one. Helm 4 then takes the edited fields by force, unless
  a field under C(ignore_fields) was edited too. An upgrade writes those fields as any other.
- >-
  B(CRDs.) C(crds=upgrade) waits until the CRDs are served, and shows them in the diff. It
  does so for an unchanged release too, and so fetches a remote chart at each run. It keeps
  the C(caBundle) of a conversion webhook. If a CRD would lose a version in its
  C(status.storedVersions), the task fails before its first write. C(skip_crds) leaves C(crds) out
  altogether.
- >-
  B(Failures.) Every failure has C(command), C(stdout), C(stderr) and C(rc), also where
  helm did not run. C(stderr) then has helm's words for the fault. A task that fails reports a
  change if it has left a new revision or a CRD. A release that ends pending is a failure.
- >-
  B(Cut-offs.) Ansible's C(timeout), Ctrl-C, SIGTERM and the limit of C(async) reach helm
  as SIGTERM. It records the failure, and with C(atomic) rolls back, even after Ansible has
  ended. On the controller, a task's C(timeout) waits up to 10 s for that. Over ssh, a task's
  C(timeout) does not end the module, so helm may go on to the end of its work. An uninstall
  that is cut off stays C(uninstalling) until the task runs again.
- >-
  B(The order of values) is helm's. C(values_files) come first, then C(values), and then
  the C(set_values) of the types C(json), C(raw), C(string) and C(file). C(reuse_values) and
  C(reset_then_reuse_values) keep the last revision's values, unless C(reset_values) is true
  too.
- >-
  B(Files of values) are read by helm's rules of YAML, so C(y) is true there. One may be a
  URL, or one that a plugin of helm's fetches, such as C(secrets://...), and that plugin gets
  the task's cluster and namespace. Helm 4 adds a line break to a file that ends within a
  block of text, and Helm 3 does not. A release that has either reading is unchanged.
- >-
  B(Raw entries) of C(set_values) are first unquoted as by a shell, as in kubernetes.core.
  So write C(title="two words"), and C(a\\.b=1) for a key with a dot. helm makes a float of
  every other number, so that 10000000 renders as C(1e+07), and only a raw entry gives an
  integer.
- >-
  B(Variables.) An entry of C(set_values) with a C($NAME) whose variable is set is refused.
  Use the lookup C(env) for the variable, or give the text in C(values). The path of a
  C(file) entry is expanded.
- >-
  B(How secrets reach helm.) Values and the cluster's credentials reach it in private
  files, which go when the task and helm have both ended. The password of a repository or a
  registry, and a login or a token in a URL, reach it by its standard input or in a private file.
  Only the whole numbers of raw entries are passed by C(--set), which alone can type them, and
  C(command) shows a mask for them.
- >-
  B(What is masked.) Every text among the values that has four characters or more is masked
  in C(stderr), and when helm fails in C(msg) and C(stdout). The diff and the diagnosis mask
  the values of the release's Secrets, and those under keys that end in C(password),
  C(token), C(secret), C(key) and the like. The kinds and names of objects stay readable.
- >-
  B(Vaulted files.) On a local connection, any file that an option names may be vaulted, be
  it values, a C(file) entry, a kubeconfig, a certificate, a key, a keyring or a chart's
  archive. On a managed host such a file is refused. The files within a chart's folder reach
  helm as they are.
- >-
  B(Check mode) renders by a dry run, which does not show whether the server would refuse
  an object. It fails for a missing namespace or kind, unless an earlier task or the chart
  brings that.
- >-
  B(Which cluster.) The options come first, then their C(K8S_AUTH_*) variables, then
  C(HELM_KUBE*), then a kubeconfig, and last a Pod's ServiceAccount. helm is given exactly the
  server, the proxy and the user that the module has read as. Of C(proxy_headers), it can send
  only C(proxy_basic_auth).
- >-
  B(A wrapper) in C(binary_path) may bring its own kubeconfig, as that of MicroK8s does. If
  the task has no cluster, it reads the wrapper's. If it has one, the task may name no
  credential and no user to act as, and the wrapper must lead to the same cluster, which the uid
  of the namespace C(kube-system) shows.
- >-
  B(Storage drivers.) Releases in Secrets and ConfigMaps are read directly, with the task's
  C(retries). helm is asked for them under any other C(HELM_DRIVER), and where a wrapper's
  kubeconfig cannot be read. Then every run takes a render, and C(recover_pending) cannot be
  used. With such a wrapper and no C(kubeconfig), CRDs are left to helm, and C(drift),
  C(crds=upgrade) and the wait for an unchanged release fail.
- >-
  B(Repositories that are down.) C(update_repo_cache) and C(dependency_update) fail if a
  repository that the chart needs cannot be updated. Any other repository gets a warning, and
  under Helm 4 fails the task too.
options:
  atomic:
    default: false
    description:
    - Wait, and undo an install or an upgrade that fails.
    type: bool
  chart_ca_cert:
    description:
    - >-
      A PEM file of the authorities that the certificate of the chart's server is checked
      against.
    type: path
  chart_ref:
    description:
    - "The chart: a folder, an archive, a URL, C(oci://...), C(repository/name), or a name in
       C(chart_repo_url). C(present) needs it."
    type: path
  chart_repo_url:
    description:
    - The URL of a repository that need not have been added.
    type: str
  chart_version:
    description:
    - A version or a range. Without it, the release follows the newest version.
    type: str
  cleanup_on_fail:
    default: false
    description:
    - Delete the objects that a failed upgrade has created. Not with C(replace).
    type: bool
  crds:
    choices:
    - create
    - upgrade
    default: create
    description:
    - >-
      What to do with the folder C(crds) of the chart and its enabled subcharts. C(create) adds
      the CRDs that the cluster lacks. C(upgrade) also applies those that differ, before the
      release and even if that is unchanged.
    - No CRD is ever deleted, and one that would drop a stored version is refused.
    type: str
  create_namespace:
    default: false
    description:
    - Create the namespace if it is missing.
    type: bool
  dependency_update:
    aliases:
    - dep_up
    default: false
    description:
    - Run C(helm dependency update) on the chart's folder first. Check mode does it on a copy.
    type: bool
  disable_hook:
    default: false
    description:
    - Run none of the chart's hooks.
    type: bool
  drift:
    choices:
    - ignore
    - report
    - repair
    default: ignore
    description:
    - >-
      What to do about objects of a deployed release that were edited or deleted by hand.
      C(report) lists them in the result C(drift). C(repair) also patches or recreates them, with no
      new revision.
    - Only what the release's manifest sets is compared.
    type: str
  force:
    default: false
    description:
    - Upgrade even if nothing has changed, and replace each object in place of patching it.
    - Cannot be given with C(force_conflicts).
    - Cannot be given with C(server_side).
    type: bool
  force_conflicts:
    default: false
    description:
    - >-
      Take fields that another manager holds, such as one that was edited by hand. It needs
      Helm 4.
    type: bool
  history_max:
    description:
    - How many revisions helm keeps; 0 for all.
    type: int
  ignore_fields:
    default: []
    description:
    - >-
      Fields of any object that are no drift and are never repaired, such as C(spec.replicas)
      under an autoscaler. C(*) stands for any key or index, as in
      C(spec.template.spec.containers[*].image).
    elements: str
    type: list
  insecure_skip_tls_verify:
    aliases:
    - skip_tls_certs_check
    default: false
    description:
    - >-
      Do not check the certificate of the chart's server. For the cluster's, see
      C(validate_certs).
    type: bool
  plain_http:
    default: false
    description:
    - Reach the chart's registry by plain HTTP.
    type: bool
  post_renderer:
    description:
    - >-
      A program that helm passes the rendered objects through. Under Helm 4, also the name of
      such a plugin.
    type: str
  purge:
    default: true
    description:
    - With C(absent), remove the release's history too.
    type: bool
  recover_pending:
    default: false
    description:
    - >-
      Deploy over a release that has been pending or uninstalling for longer than C(timeout).
      It is recorded as failed first.
    type: bool
  release_name:
    aliases:
    - name
    description:
    - The name of the release.
    required: true
    type: str
  release_namespace:
    aliases:
    - namespace
    description:
    - The namespace of the release.
    required: true
    type: str
  release_state:
    aliases:
    - state
    choices:
    - present
    - absent
    default: present
    description:
    - C(present) installs or upgrades the release, and C(absent) uninstalls it.
    type: str
  replace:
    default: false
    description:
    - Install anew under the name of a release that was uninstalled or has failed.
    - Cannot be given with C(history_max).
    type: bool
  repo_password:
    aliases:
    - chart_repo_password
    description:
    - The password that goes with C(repo_username).
    type: str
  repo_username:
    aliases:
    - chart_repo_username
    description:
    - The user for the chart's server. For the cluster's, see C(username).
    type: str
  reset_then_reuse_values:
    default: false
    description:
    - >-
      Keep the values of the last revision beneath those of the task, over the new chart's
      defaults.
    type: bool
  reset_values:
    description:
    - >-
      Drop the values of the last revision. That is the default, unless C(reuse_values) or
      C(reset_then_reuse_values) is set. With C(false) alone they stay if the task has no values.
    type: bool
  reuse_values:
    description:
    - Keep the values and the chart's defaults of the last revision beneath those of the task.
    type: bool
  server_side:
    choices:
    - auto
    - "true"
    - "false"
    description:
    - >-
      Whether the server merges the objects. C(auto) keeps the way of the last revision.
      C(true) needs Helm 4.
    type: str
  skip_crds:
    default: false
    description:
    - >-
      Leave out the chart's folder C(crds). Otherwise an upgrade too creates the CRDs that the
      cluster lacks.
    type: bool
  skip_schema_validation:
    default: false
    description:
    - Do not check the values against the chart's schema.
    type: bool
  take_ownership:
    default: false
    description:
    - Take over objects that exist and are no part of the release.
    type: bool
  timeout:
    description:
    - >-
      How long helm waits for each hook and for the objects, such as C(90s) or C(10m). Its
      default is C(5m).
    type: str
  update_repo_cache:
    default: false
    description:
    - >-
      Run C(helm repo update) first, also in check mode. The task fails if the chart's own
      repository cannot be updated.
    type: bool
  upgrade:
    choices:
    - changed
    - always
    - never
    default: changed
    description:
    - >-
      When to upgrade a release that is installed. C(changed) does it if the chart, the values
      or the post-renderer's work differ. C(always) does it each time, and so follows what the
      chart reads with C(lookup). C(never) only installs, and fails for a release that has failed.
    type: str
  wait:
    default: false
    description:
    - >-
      Wait until the release's objects are ready, or those of a removal are gone. Of an
      unchanged release the workloads are waited for, and one that is missing fails the task.
    type: bool
  wait_for_jobs:
    default: false
    description:
    - Wait, also for Jobs to complete.
    type: bool
  wait_timeout:
    description:
    - The same as C(timeout), but only for a task that waits.
    - Cannot be given with C(timeout).
    type: str
short_description: Install, upgrade and remove a Helm release
"""

EXAMPLES = r"""
- name: Install a chart of one version, and undo an upgrade that does not get ready
  ferrokube.core.helm:
    name: shop
    namespace: shop
    create_namespace: true
    chart_ref: web
    chart_repo_url: https://charts.example.com
    chart_version: 1.4.2
    values:
      replicas: 2
    atomic: true
    timeout: 3m

- name: Deploy a chart from a folder, with values in layers
  ferrokube.core.helm:
    name: shop
    namespace: shop
    chart_ref: charts/web
    values_files: [values/common.yaml, values/production.yaml]
    set_values:
      - value: image.tag={{ version }}
        value_type: string

- name: Run helm each time, so that the release follows what its chart reads with lookup
  ferrokube.core.helm:
    name: mirror
    namespace: shop
    chart_ref: charts/mirror
    upgrade: always

- name: Keep a release as its chart has it, with its CRDs, and leave the replicas to an autoscaler
  ferrokube.core.helm:
    name: shop
    namespace: shop
    chart_ref: charts/web
    drift: repair
    ignore_fields: [spec.replicas]
    crds: upgrade
    recover_pending: true

- name: Remove a release
  ferrokube.core.helm:
    name: shop
    namespace: shop
    state: absent
    wait: true
"""

RETURN = r"""
changed:
  description:
  - Whether the task changed anything.
  returned: success
  type: bool
command:
  description:
  - The command line of helm, without values and passwords.
  returned: success
  type: str
diagnosis:
  description:
  - "After a failed wait: the object's C(kind), C(namespace), C(name) and C(state), the likeliest C(cause),
     its C(finalizers), its unready C(pods) (C(name), C(container), C(reason), C(message), C(exit_code),
     C(log)) and recent warning C(events)."
  returned: when it applies
  type: dict
diff:
  description:
  - In diff mode, C(prepared) holds the changes of each object as text, with Secrets masked.
  returned: when it applies
  type: dict
drift:
  contains:
    api_version:
      description:
      - The object's group and version.
      returned: success
      type: str
    fields:
      description:
      - The paths of the fields that differ.
      elements: str
      returned: success
      type: list
    kind:
      description:
      - The object's kind.
      returned: success
      type: str
    name:
      description:
      - The object's name.
      returned: success
      type: str
    namespace:
      description:
      - The object's namespace; empty for a kind that has none.
      returned: success
      type: str
    state:
      description:
      - C(missing) or C(modified).
      returned: success
      type: str
  description:
  - >-
    With C(drift), the objects that were not as the release's manifest has them, before any
    repair or upgrade.
  elements: dict
  returned: when it applies
  type: list
rc:
  description:
  - helm's exit code.
  returned: success
  type: int
reason:
  description:
  - >-
    The HTTP reason with which the server refused a request, such as C(Conflict) or
    C(Forbidden).
  returned: when it applies
  type: str
status:
  contains:
    app_version:
      description:
      - The version of the application in the chart.
      returned: success
      type: str
    chart:
      description:
      - The chart's name and version, such as C(web-1.0.0).
      returned: success
      type: str
    name:
      description:
      - The release's name.
      returned: success
      type: str
    namespace:
      description:
      - The release's namespace.
      returned: success
      type: str
    release_values:
      description:
      - The values that it was given.
      returned: success
      type: dict
    revision:
      description:
      - The number of its newest revision, as text.
      returned: success
      type: str
    status:
      description:
      - Such as C(deployed), C(failed) or C(uninstalled).
      returned: success
      type: str
    updated:
      description:
      - When it was deployed.
      returned: success
      type: str
    values:
      description:
      - The same as C(release_values), under its deprecated name.
      returned: success
      type: dict
  description:
  - The release after the task; null if there is none.
  - >-
    In check mode it has C(release_values) and C(values) alone, each with the stored values
    as C(current) and the stored status as C(declared).
  returned: success
  type: dict
stderr:
  description:
  - helm's warnings and errors.
  returned: success
  type: str
stdout:
  description:
  - What helm printed; empty where it did not run.
  returned: success
  type: str
"""
