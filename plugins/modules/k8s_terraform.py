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
