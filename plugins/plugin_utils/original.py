# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs another collection's module with the action plugin that it has borrowed from kubernetes.core.

The switch redirects those plugins to ours, but its copy of kubernetes.core still holds their files.
"""

from __future__ import annotations

import importlib
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

Json = dict[str, Any]
PACKAGE = "ansible_collections.kubernetes.core.plugins.action"


def run(action: ActionBase, name: str, task_vars: Json) -> Json:
    borrowed = _plugin(name)(
        task=action._task,
        connection=action._connection,
        play_context=action._play_context,
        loader=action._loader,
        templar=action._templar,
        shared_loader_obj=action._shared_loader_obj,
    )
    try:
        return dict(borrowed.run(task_vars=task_vars))
    finally:
        borrowed.cleanup()


def _plugin(name: str) -> Any:
    # Older releases have the one file k8s_info, and redirect the other names to it.
    for module in (f"{PACKAGE}.{name}", f"{PACKAGE}.k8s_info"):
        try:
            return importlib.import_module(module).ActionModule
        except ModuleNotFoundError as error:
            if not module.startswith(str(error.name)):
                raise
    raise AnsibleActionFail(
        f"This module needs the action plugin kubernetes.core.{name}, which the switch lacks. "
        "Install kubernetes.core, and run the playbook ferrokube.core.drop_in again."
    )
