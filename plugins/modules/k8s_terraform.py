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
  until C(state_file) or C(values) supplies them.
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
  skip_releases:
    description:
    - >-
      Skip each C(helm_release), so that nothing needs to be supplied for it. If C(false), or
      unset beside C(state_file), a release that cannot be converted fails the task. If both are
      unset it gets a warning, and the result has no C(releases).
    type: bool
  state_file:
    description:
    - >-
      The state, as C(terraform state pull) or C(terraform show -json) prints it. It supplies
      the values that come from an apply, a data source or another provider, and they count as
      sensitive. The configuration beats it.
    type: path
  values:
    description:
    - >-
      Such values by reference, such as C(random_password.db.result). They beat the
      configuration and the state, and count as sensitive.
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
    depends on. Secrets are in them as they are. See C(skip_releases) for when it is absent.
  elements: dict
  returned: when it applies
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
      - Its address in Terraform.
      returned: success
      type: str
    reason:
      description:
      - Why it was left out.
      returned: success
      type: str
  description:
  - The resources and modules that gave no object.
  elements: dict
  returned: success
  type: list
"""
