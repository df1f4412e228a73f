# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The lookup `terraform`."""

from __future__ import annotations

DOCUMENTATION = """
name: terraform
short_description: The Kubernetes objects that a Terraform configuration would create
description:
  - Converts each configuration on the controller, as M(ferrokube.core.k8s_terraform) does.
  - It needs no cluster, no Terraform and no network. What gives no object is named in a warning, and so is
    each C(helm_release), which only the module converts.
  - It reads C(TF_VAR_*) from the C(environment) of its play, block and task too.
options:
  _terms:
    description: Folders of root modules, or single C(.tf) or C(.tf.json) files, found in Ansible's search path.
    type: list
    elements: str
    required: true
  vars:
    description: Values of variables. They outrank every other source.
    type: dict
  var_files:
    description: C(.tfvars) or C(.tfvars.json) files, vaulted or not, in Ansible's search path. A later one wins.
    type: list
    elements: str
  state_file:
    description:
      - The state, vaulted or not, for the values that come from an apply, a data source or another provider, and for
        the fields under C(ignore_changes). Refresh it first, so that it has what others have set.
    type: str
  values:
    description: Such values by reference. They beat the configuration and the state.
    type: dict
  provider:
    description: The provider configuration to convert where there are several, such as V(kubernetes.east).
    type: str
  skip_modules:
    description:
      - Modules to leave out, installed or not, by their addresses without instance keys, such as V(module.vpc).
      - Any other module that is not installed fails the lookup.
    type: list
    elements: str
"""

EXAMPLES = """
- name: Apply what a Terraform configuration describes
  ferrokube.core.k8s:
    definition: "{{ query('ferrokube.core.terraform', 'infra', vars={'env': 'prod'}) }}"
"""

RETURN = """
_list:
  description: The objects, each after those that it depends on.
  type: list
  elements: dict
"""

# ansible-test wants the documentation before the imports.
# ruff: noqa: E402
import os
from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils import ansible_internals
from ..plugin_utils.binary import Json
from ..plugin_utils.controller_files import readable_files
from ..plugin_utils.jinja_plugins import refuse_unknown_options, run_lookup
from ..plugin_utils.vault import carried

OPTIONS = ("vars", "var_files", "state_file", "values", "provider", "skip_modules")


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Json | None = None, **kwargs: Any) -> list[Json]:
        refuse_unknown_options(kwargs, OPTIONS)
        self.set_options(direct=kwargs)
        options = {name: self.get_option(name) for name in OPTIONS}
        options["var_files"] = [self._find(path, variables) for path in options["var_files"] or []]
        if options["state_file"]:
            options["state_file"] = self._find(options["state_file"], variables)
        paths = [self._find(term, variables) for term in terms]
        folder = ansible_internals.playbook_folder(self)
        objects = []
        for path in paths:
            files: dict[str, str] = {}
            for named in filter(None, [path, *options["var_files"], options["state_file"]]):
                files |= readable_files(named)
            request = options | {"path": path, "skip_releases": True, "_ferrokube_files": carried(self._loader, files)}
            objects += run_lookup(self, variables, "k8s_terraform", request, folder)["resources"]
        return objects

    def _find(self, path: str, variables: Json | None) -> str:
        """The file in Ansible's search path. A path that is not found stays, for the binary to report."""
        expanded = os.path.expanduser(str(path))
        found = self.find_file_in_search_path(variables or {}, "files", expanded, ignore_missing=True)
        return str(found or path)
