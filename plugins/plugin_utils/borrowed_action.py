# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs another collection's module with the action plugin that it has borrowed from kubernetes.core.

The switch (playbooks/drop_in.yml) redirects those plugins to ours, but its copy of kubernetes.core still holds their
files.
"""

from __future__ import annotations

import importlib
from typing import cast

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from . import ansible_internals
from .binary import Json

PACKAGE = "ansible_collections.kubernetes.core.plugins.action"


def run(action: ActionBase, name: str, task_vars: Json) -> Json:
    """Hands the task of `action` to the action plugin `name` of kubernetes.core."""
    borrowed = ansible_internals.new_action_like(action, _action_class(name))
    try:
        return dict(borrowed.run(task_vars=task_vars))
    finally:
        borrowed.cleanup()


def _action_class(name: str) -> type[ActionBase]:
    # Older releases of kubernetes.core have the one file k8s_info, and redirect the other names to it.
    for module in (f"{PACKAGE}.{name}", f"{PACKAGE}.k8s_info"):
        try:
            return cast(type[ActionBase], importlib.import_module(module).ActionModule)
        except ModuleNotFoundError as error:
            # A library that the plugin imports may be what is missing.
            if not module.startswith(str(error.name)):
                raise
    raise AnsibleActionFail(
        f"This module needs the action plugin kubernetes.core.{name}, which the switch lacks. "
        "Install kubernetes.core, and run the playbook ferrokube.core.drop_in again."
    )
