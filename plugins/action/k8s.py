# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action plugin of every module: prepares controller-side inputs, and runs the binary where the task says."""

from __future__ import annotations

import os

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

# Ansible's main process loads this file once, through the action of a module's own name, and its workers inherit it.
# What a worker imports is compiled anew for each task, so only what few tasks need is imported on demand.
from ..plugin_utils import (
    ansible_internals,
    binary,
    controller_files,
    display,
    host_cache,
    local_become,
    shell_secrets,
    templates,
)
from ..plugin_utils.binary import Json
from ..plugin_utils.module_table import MODULES

# The switch, playbooks/drop_in.yml, redirects the names with this prefix to ours.
SWITCHED_PREFIX = "kubernetes.core."
# The binary says the same of the files that it reads.
UNLESS_WRITTEN = "A real run fails unless an earlier task writes it."


class ActionModule(ActionBase):
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        if borrowed := self._borrowed_action():
            from ..plugin_utils import borrowed_action

            return borrowed_action.run(self, borrowed, task_vars)

        result: Json = super().run(tmp, task_vars)
        try:
            args = self._binary_args(task_vars)
        except templates.MissingTemplateError as missing:
            warning = f"{missing} does not exist, so the task is not checked. {UNLESS_WRITTEN}"
            return result | {"changed": True, "msg": f"{missing} does not exist", "warnings": [warning]}
        if prune_options := _options_with_role(args, "prune"):
            from ..plugin_utils import prune_ledger

            result |= prune_ledger.run(
                self, args, prune_options[0], task_vars, lambda complete: self._run_binary(complete, task_vars)
            )
        else:
            result |= self._run_binary(args, task_vars)
        return display.with_masking_instructions(self, result, task_vars)

    def _borrowed_action(self) -> str | None:
        """The action plugin of kubernetes.core that the task's module asked for, if that module is not ours."""
        # Our modules name this plugin themselves, so it is reached through the switch only where it is borrowed.
        switched = [name for name in ansible_internals.action_redirects(self) if name.startswith(SWITCHED_PREFIX)]
        if switched and not ansible_internals.resolved_module(self._task).startswith("ferrokube.core."):
            return switched[-1].removeprefix(SWITCHED_PREFIX)
        return None

    def _binary_args(self, task_vars: Json) -> Json:
        """The task's arguments, with templates rendered, files found, and the context added."""
        args = binary.to_json_types(self._task.args) | {"_ferrokube_module": self._module_name()}
        # Only the diff depends on the switch, so other tasks are spared the search for their module.
        if self._task.diff and self._is_switched():
            args = binary.with_context(args, {"switched": True})
        for option in _options_with_role(args, "template"):
            args[option] = templates.render_all(self, args[option], task_vars)
        if self._is_local():
            controller_files.locate(self, args)
            # A task that nobody waits for may still write while Ansible removes the run's folder.
            if not self._task.async_val or self._task.poll:
                args = binary.with_playbook_run(args, ansible_internals.playbook_folder(self), task_vars)
        return display.with_audience(self, binary.with_secret_registration(args))

    def _module_name(self) -> str:
        name: str = self._task.action.rsplit(".", 1)[-1]
        if name in MODULES:
            return name
        # Someone's own redirect has given the module another name.
        return ansible_internals.resolved_module(self._task).rsplit(".", 1)[-1]

    def _is_switched(self) -> bool:
        """Whether the task names a module of kubernetes.core."""
        return any(name.startswith(SWITCHED_PREFIX) for name in ansible_internals.module_redirects(self._task))

    def _is_local(self) -> bool:
        return bool(ansible_internals.connection_of(self).transport == "local")

    def _can_run_in_place(self) -> bool:
        """Whether the binary can run where it lies in the collection."""
        needs_copy = self._task.async_val or constants.DEFAULT_KEEP_REMOTE_FILES
        return self._is_local() and not needs_copy

    def _run_binary(self, args: Json, task_vars: Json) -> Json:
        # The reply of an async task would go past this plugin, with all that it has foreseen.
        if self._task.check_mode and not self._task.async_val:
            from ..plugin_utils import preview

            return preview.run(self, args, task_vars, lambda complete: self._run_on_host(complete, task_vars))
        return self._run_on_host(args, task_vars)

    def _run_on_host(self, args: Json, task_vars: Json) -> Json:
        if self._can_run_in_place() and not ansible_internals.connection_of(self).become:
            return self._run_in_place(args, task_vars)
        reply = shell_secrets.run(self, args, lambda complete: self._run_by_shell(complete, task_vars))
        binary.show_trace_of(reply)
        return reply

    def _run_in_place(self, args: Json, task_vars: Json) -> Json:
        environment = ansible_internals.task_environment(self)
        args = ansible_internals.with_internal_args(self, args, task_vars)
        # Beside the run's folder, which Ansible removes while an interrupted helm may still need its files.
        args = binary.with_context(args, {"scratch": os.path.dirname(ansible_internals.run_folder())})
        return binary.run_here(args, environment, ansible_internals.playbook_folder(self), _show_progress)

    def _run_by_shell(self, args: Json, task_vars: Json) -> Json:
        may_read_collection = self._can_run_in_place() and not ansible_internals.becomes_unprivileged_user(self)
        if may_read_collection and (reply := local_become.run(self, args, task_vars)):
            return reply
        if self._task.async_val:
            # The reply goes past this plugin into the job's result, so the binary must leave the trace out of it.
            task_vars = ansible_internals.with_module_no_log(task_vars)
        try:
            if self._is_local():
                return host_cache.copy_and_run(self, binary.for_controller(), args, task_vars)
            return host_cache.run(self, args, task_vars)
        finally:
            # An async job still needs its files.
            if not self._task.async_val:
                ansible_internals.remove_remote_tmp(self)


def _options_with_role(args: Json, role: str) -> list[str]:
    """The options that the task gives, and to which its module's entry in the table assigns `role`."""
    # The binary refuses a module that it does not have.
    roles = MODULES.get(args["_ferrokube_module"], {})
    return [option for option, its_role in roles.items() if its_role == role and args.get(option) is not None]


def _show_progress(state: str) -> None:
    Display().display(
        f"[{ansible_internals.worker_host()}]  ... {state}", stderr=not display.is_default_playbook_output()
    )
