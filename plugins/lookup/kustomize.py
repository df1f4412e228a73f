# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The lookup `kustomize`."""

from __future__ import annotations

DOCUMENTATION = r"""
name: kustomize
short_description: Build a kustomization
description:
  - Runs C(kustomize build) on the controller, or C(kubectl kustomize) if only kubectl is installed.
  - The program gets the C(environment) of the play, block and task, and over that O(environment).
author:
  - The ferrokube project (!UNKNOWN)
options:
  _terms:
    description: Folders to build, each as O(dir).
    type: list
    elements: str
  dir:
    description:
      - The folder that holds C(kustomization.yaml), or a git URL that kustomize understands.
      - A relative path starts where Ansible was started.
    type: str
    default: .
  binary_path:
    description: The program to run. Its name must hold C(kustomize) or C(kubectl).
    type: str
  opt_dirs:
    description: Folders in which to look for the program, before those of E(PATH).
    type: list
    elements: str
  enable_helm:
    description: Let the kustomization render Helm charts.
    type: bool
    default: false
  environment:
    description: Variables to set for the program, as a dictionary or as C(NAME=value) pairs apart by spaces.
    type: raw
    default: {}
"""

EXAMPLES = r"""
- name: Apply an overlay
  ferrokube.core.k8s:
    definition: "{{ lookup('ferrokube.core.kustomize', dir=playbook_dir ~ '/overlays/production') }}"
    apply: true
"""

RETURN = r"""
_list:
  description: One text for each folder, which holds its objects as YAML documents.
  type: list
  elements: str
"""

# ansible-test wants the documentation before the imports.
# ruff: noqa: E402
import shlex
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.jinja_plugins import refuse_unknown_options, run_lookup

OPTIONS = ("dir", "binary_path", "opt_dirs", "enable_helm", "environment")


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **options: Any) -> list[str]:
        refuse_unknown_options(options, OPTIONS)
        if terms and options.get("dir") is not None:
            raise AnsibleLookupError(
                "The lookup kustomize takes its folder as dir or as an unnamed argument, not both."
            )
        self.set_options(direct={name: value for name, value in options.items() if value is not None})
        resolved = {name: self.get_option(name) for name in OPTIONS}
        resolved["environment"] = _parse_environment(resolved["environment"])
        folders = terms or [resolved["dir"]]
        requests = [{"lookup": resolved | {"dir": folder}} for folder in folders]
        return [run_lookup(self, variables, "kustomize", request)["manifest"] for request in requests]


def _parse_environment(given: object) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(name): str(value) for name, value in given.items()}
    try:
        return dict(pair.split("=", 1) for pair in shlex.split(str(given)))
    except ValueError:
        raise AnsibleLookupError("environment must be a dictionary, or NAME=value pairs apart by spaces.") from None
