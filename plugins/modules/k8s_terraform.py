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
- >-
  Turn a Terraform configuration into the Kubernetes objects and Helm releases that
  Terraform would create.
- >-
  It needs no cluster, no Terraform and no network. Modules from a registry or from git are
  read from where C(init) installed them. Values that only an apply would give fail the task
  until C(state_file) or C(values) supplies them. So do the fields under C(ignore_changes)
  that the configuration sets, and the version of a release that has none.
extends_documentation_fragment: []
module: k8s_terraform
notes:
- >-
  B(Variables.) From the weakest to the strongest, they come from the default, C(TF_VAR_*),
  C(terraform.tfvars), C(*.auto.tfvars), C(var_files) and C(vars). C(provider) also chooses
  the configurations of C(helm) and C(kubectl) with the same alias.
- >-
  B(What is skipped.) C(skipped_resources) has other providers' resources, what an option
  skips, releases that C(helm) cannot carry over whole, token and signing requests, and the
  six patch types. Each also gets a warning. The key is not called C(skipped), since Ansible
  would read that as a task that did not run.
- >-
  B(Vaulted files.) On the controller, a vaulted file is opened if C(path), C(var_files) or
  C(state_file) names it, or if it lies directly in the root module's folder. Any other
  vaulted file that is read fails the task.
- >-
  B(Missing values.) A value from a data source, from another provider, from the server, or
  from C(timestamp), C(plantimestamp), C(uuid) or C(bcrypt) is missing, and C(try) does not
  hide that. What no object needs may be unknown or unset, and so may a resource without
  instances. Where a missing value is a key or a C(count), the values behind it show only once it
  is supplied.
- >-
  B(The keys of values.) A key of C(values) may also name a whole object, such as
  C(module.app.data.aws_region.this), a module's output, a function such as V(timestamp(\)), or the
  name that C(generate_name) gave, such as C(kubernetes_job.once.metadata[0].name). A key that
  nothing reads fails the task if it names what a converted resource sets, or what
  C(state_file) lacks, as a misspelt one does. Any other gets a warning.
- >-
  B(The state) is one of version 4 or the output of C(terraform show -json), of at most 64
  MB. For a state that OpenTofu encrypts, use C(tofu show -json). Most of a state has no
  types. A collection of strings counts as a list or a map of strings, and a list counts as a set
  in C(for_each). In a C(for) or a C(dynamic) block, the key of a set's member is therefore
  its index.
- >-
  B(Where the state disagrees.) If another provider's resource sets a string, a number or a
  bool and the state differs, the value is missing. Either the state is out of date, or the
  provider spells the value otherwise.
- >-
  B(Where the state wins), with a warning. It does for an entry of a map, such as an
  annotation or a Secret's key, that is made with C(timestamp), C(uuid) or C(bcrypt). It also does
  for an unset attribute, such as C(target_port) or C(image_pull_policy), where it has
  another value than the server would choose now, since Terraform goes on sending that too.
  Addresses, node ports and replica counts are left to the cluster.
- >-
  B(Attributes under ignore_changes.) An attribute, a key of a map or an item of a list
  that the configuration sets is the state's. A key that the state lacks is left out. If the
  state has an item of another C(name) at that index, it is a missing value. What the
  configuration does not set is not sent, but where the provider has a default, the state's value is
  sent if there is one.
- >-
  B(Blocks under ignore_changes.) A block that the configuration has is the state's blocks
  of that name, whole. A state has 0 or C(false) for much that is unset, so read the diff.
  C(all) does the same for each attribute and block of the resource. The name and the
  namespace, as a part of C(metadata) or C(all), are the configuration's unless the state has another.
  A part of a C(kubernetes_manifest) is that part of the state's C(object).
- >-
  B(Releases under ignore_changes.) An argument of a C(helm_release) or a
  C(kubectl_manifest) is the state's. The release's values, or C(yaml_body), are missing if the state shows
  that others have changed them. It does not show a change to a value of C(set_sensitive). A
  null drops those values from the release.
- >-
  B(What no state holds) is a missing value under C(ignore_changes). That is C(data_wo),
  C(set_wo), and a Secret's entry that is not UTF-8. A field that a C(kubectl_manifest) both
  sets and lists in C(ignore_fields) is always missing, such as
  C(kubectl_manifest.web.yaml_body.spec.replicas).
- >-
  B(Modules.) C(.terraform/modules/modules.json), or that file under C(TF_DATA_DIR), says
  where registry and git modules are read from. One that was installed for another C(source)
  or C(version) fails the task. One without objects or releases is evaluated only as far as
  its outputs are needed. C(skip_modules) takes addresses without instance keys, and refuses
  one that names no module.
- >-
  B(A release's values.) Both the blocks of the Helm provider's version 2 and the lists of
  its version 3 are read. C(values), C(set), C(set_list), C(set_sensitive) and C(set_wo) are
  merged in that order into C(release_values). C(set_values) repeats the whole numbers from
  C(set), which a chart would otherwise see as floats. A release that lacks a value, or is
  wrong, fails the task unless C(skip_releases) is true.
- >-
  B(A release's chart.) C(repository) and C(chart) become C(chart_ref), and
  C(chart_repo_url) for an HTTP repository. A local chart gets its absolute path. C(version) becomes
  C(chart_version), and a range stays a range. If it is unset, it is the state's or a missing value,
  but a path, a URL and an OCI tag or digest need none.
- >-
  B(A release's other arguments.) C(name) and C(namespace) become C(release_name) and
  C(release_namespace). C(wait), C(timeout), C(max_history) (as C(history_max)) and
  C(reset_values) are always set, since the defaults differ. C(disable_webhooks) becomes C(disable_hook),
  and C(postrender) becomes C(post_renderer). C(atomic), C(cleanup_on_fail),
  C(create_namespace), C(dependency_update), C(reuse_values), C(skip_crds), C(take_ownership) and
  C(wait_for_jobs) keep their names.
- >-
  B(Arguments that are left out) do not change what is installed. They are C(description),
  C(devel), C(disable_crd_hooks), C(keyring), C(lint), C(render_subchart_notes), C(replace)
  and C(upgrade_install).
- >-
  B(A release is skipped) if it sets any other argument, such as C(verify),
  C(force_update), C(recreate_pods), C(disable_openapi_validation), C(pass_credentials) or a
  C(repository_*), or if its post-renderer has C(args).
- >-
  B(The kubectl provider.) A C(kubectl_manifest) gives the first document of its
  C(yaml_body), in C(override_namespace), its own namespace or C(default). The data sources
  C(kubectl_file_documents), C(kubectl_path_documents) and C(kubectl_filename_list) are computed, and
  the others need the state.
- >-
  B(Names and types.) A name matches the API field that is spelt the same but for case and
  underscores, or its plural. Map keys stay as they are written. The field's schema decides
  the value's type. Each object of the Kubernetes provider is checked against the schema of
  Kubernetes 1.34, and of a custom resource only the metadata is. The API version is the latest
  stable one, except that C(horizontal_pod_autoscaler_v1) stays C(autoscaling/v1). The old
  Ingress gets C(defaultBackend), C(service) and a C(pathType).
- >-
  B(The provider's habits.) Input that the provider ignores is left out with a warning,
  such as an empty C(storage_class_name) in a PersistentVolumeClaim, or C(data_wo) without a
  revision. The provider's defaults are written where they change the stored object, such as
  C(automountServiceAccountToken). Sets are in the provider's order, since another would restart
  Pods. C(computed_fields) are sent as the configuration has them, as Terraform sends them
  at each update. A StatefulSet's C(min_ready_seconds) is set, with a warning, although the
  provider sends it only from its second apply.
- >-
  B(The language.) The module knows variables with types, V(optional(\)) and validation,
  locals, C(count), C(for_each), C(lifecycle.enabled), C(dynamic), C(for), splats, templates,
  preconditions, override files, and C(.tf.json) and C(.tofu) files. Numbers have Terraform's
  precision, strings are in NFC, and a null or an empty collection keeps its type. The
  workspace is that of C(TF_WORKSPACE), or the one that is selected in the folder. Line ends and
  byte order marks count where Terraform keeps them, so a heredoc in a file with CRLF has CRLF.
- >-
  B(Functions.) Those of Terraform 1.15 and OpenTofu 1.11 are there, except C(rsadecrypt),
  and so are the three of the Kubernetes provider. C(base64gzip) gives other bytes, which
  unpack to the same text, and warns. C(issensitive) and C(ephemeralasnull) are refused where
  the argument cannot be traced to variables through locals, templates and written objects.
  C(textencodebase64) and C(textdecodebase64) know ASCII, ISO-8859-1, UTF-16, and the encodings
  of the WHATWG standard by their main names.
- >-
  B(Expressions.) A few odd ones fail on one side alone, and then C(try) and C(can) take
  another turn. C(false && 1) fails in Terraform, and C(-1[*]) here. Infinity is refused, as in
  C(1 / 0). In a conditional, a string in one result converts a number or a bool in the
  other. Where that could show, as in C(jsonencode), the result that is not taken must be known
  too.
- >-
  B(It is not a validator.) An API field that the provider lacks is accepted, the outputs
  of the root module are not evaluated, and provisioners are not run.
- >-
  B(Size.) A configuration may take 20 million steps, and have 100,000 instances of a
  block, 32 levels of modules, a string of 16 MB, and 100 repeated keys in a file.
options:
  dest:
    description:
    - >-
      A YAML file to write the objects to. Only its owner may read it if it holds a Secret or a
      sensitive value.
    type: path
  path:
    description:
    - The folder of the root module, or one C(.tf) or C(.tf.json) file.
    required: true
    type: path
  provider:
    description:
    - "The provider configuration to convert where there are several: C(kubernetes) for the default one, or
       C(kubernetes.ALIAS). It chooses those of C(helm) and C(kubectl) with the same alias too, and the
       resources of the others are skipped."
    type: str
  skip_modules:
    description:
    - >-
      Modules to leave out, installed or not, by their addresses without instance keys, such as
      C(module.vpc) or C(module.app.module.dns). Any other module that is not installed fails
      the task.
    elements: str
    type: list
  skip_releases:
    default: false
    description:
    - >-
      Skip each C(helm_release), so that nothing needs to be supplied for it. Otherwise a
      release that is wrong, or lacks a value, fails the task.
    type: bool
  state_file:
    description:
    - >-
      The state, as C(terraform state pull) or C(terraform show -json) prints it. It supplies
      the values that come from an apply, a data source or another provider, and the fields under
      C(ignore_changes). They count as sensitive. Refresh it first, so that it has what others
      have set.
    type: path
  values:
    description:
    - >-
      Such values by reference, such as C(random_password.db.result). They beat the
      configuration and the state, and count as sensitive. A null leaves out an ignored field, or an
      argument for which a release would be skipped.
    type: dict
  var_files:
    description:
    - C(.tfvars) or C(.tfvars.json) files. A later one wins.
    elements: path
    type: list
  vars:
    description:
    - >-
      Values of variables. They outrank C(var_files), C(*.auto.tfvars), C(terraform.tfvars) and
      C(TF_VAR_*), in that order.
    type: dict
short_description: >-
  Turn a Terraform configuration into the Kubernetes objects and Helm releases that
  Terraform would create
"""

EXAMPLES = r"""
- name: Convert a Terraform configuration, with its state
  ferrokube.core.k8s_terraform:
    path: infra/
    state_file: infra/terraform.tfstate
    vars:
      env: prod
  register: converted

- name: Apply its objects
  ferrokube.core.k8s:
    definition: "{{ converted.resources }}"

- name: Install its Helm releases
  ferrokube.core.helm: "{{ item }}"
  loop: "{{ converted.releases }}"
  loop_control:
    label: "{{ item.release_name }}"

- name: Convert one cluster's objects once, and keep them as YAML
  ferrokube.core.k8s_terraform:
    path: infra/
    var_files: [infra/prod.tfvars]
    provider: kubernetes.east
    skip_modules: [module.vpc]
    values:
      aws_db_instance.main.address: db.example.com
    dest: files/east.yaml
"""

RETURN = r"""
addresses:
  description:
  - The addresses of all that was converted, for C(terraform state rm).
  elements: str
  returned: success
  type: list
releases:
  description:
  - >-
    For each C(helm_release), the arguments of the module C(helm), each after those that it
    depends on. Secrets are in them as they are.
  elements: dict
  returned: success
  type: list
resources:
  description:
  - The objects, each after those that it depends on. Secrets are in it as they are.
  elements: dict
  returned: success
  type: list
skipped_resources:
  contains:
    address:
      description:
      - The resource's address in Terraform.
      returned: success
      type: str
    reason:
      description:
      - Why it was left out.
      returned: success
      type: str
  description:
  - The resources and modules that gave no object or release. They stay with Terraform.
  elements: dict
  returned: success
  type: list
"""
