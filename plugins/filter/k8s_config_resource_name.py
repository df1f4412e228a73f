# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The filter `k8s_config_resource_name`."""

from __future__ import annotations

from collections.abc import Callable

from ..plugin_utils.jinja_plugins import run_filter

DOCUMENTATION = r"""
name: k8s_config_resource_name
short_description: The name that append_hash gives a ConfigMap or a Secret
description:
  - Appends the hash of the object's data to its name, as M(ferrokube.core.k8s) does with C(append_hash).
author:
  - The ferrokube project (!UNKNOWN)
options:
  _input:
    description: The definition of a ConfigMap or a Secret, with a C(metadata.name).
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Show the name for a workload to refer to
  ansible.builtin.debug:
    msg: "{{ settings | ferrokube.core.k8s_config_resource_name }}"
  vars:
    settings:
      kind: ConfigMap
      metadata:
        name: settings
      data:
        colour: green
"""

RETURN = r"""
_value:
  description: The name with its hash.
  type: str
"""


def k8s_config_resource_name(resource: object) -> str:
    return str(run_filter("hashed_name", {"hashed_object": resource})["name"])


class FilterModule:
    def filters(self) -> dict[str, Callable[[object], str]]:
        return {"k8s_config_resource_name": k8s_config_resource_name}
