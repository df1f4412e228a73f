# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action plugin of every module: prepares controller-side inputs, and runs the binary where the task says."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import module_loader

# Ansible's main process loads this file once, through the action of a module's own name, and its workers inherit it.
# What a worker imports is compiled anew for each task, so only what few tasks need is imported on demand.
from ..plugin_utils import binary, controller_files, display, host_cache, quiet_shell, templates, under_become

Json = dict[str, Any]
SWITCH = "kubernetes.core."


class ActionModule(ActionBase):
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        task_vars = task_vars or {}
        # Our modules name this plugin themselves, so it is reached through the switch only where it is borrowed.
        borrowed = [name for name in self._redirected_names if name.startswith(SWITCH)]
        if borrowed and not str(self._find_module().resolved_fqcn).startswith("ferrokube.core."):
            from ..plugin_utils import original

            return original.run(self, borrowed[-1].removeprefix(SWITCH), task_vars)

        result: Json = super().run(tmp, task_vars)
        module = self._module_name()
        args = binary.plain(self._task.args) | {"_ferrokube_module": module}
        if self._task.diff and any(name.startswith(SWITCH) for name in self._find_module().redirect_list):
            args = binary.with_context(args, switched=True)
        if module == "k8s" and args.get("template") is not None:
            args["template"] = templates.render_all(self, args["template"], task_vars)
        if self._connection.transport == "local":
            controller_files.locate(self, args)
            # A task that nobody waits for may still write while Ansible removes the run's folder.
            if not self._task.async_val or self._task.poll:
                args = binary.in_this_run(args, self._loader.get_basedir(), task_vars)
        args = display.ask_for_instructions(self, binary.with_secret_options(args))
        if module == "k8s" and args.get("prune") is not None:
            from ..plugin_utils import prune_run

            result |= prune_run.run(self, args, task_vars, self._run_binary)
        else:
            result |= self._run_binary(args, task_vars)
        return display.prepare(self, result, task_vars)

    def _module_name(self) -> str:
        name: str = self._task.action.rsplit(".", 1)[-1]
        if os.path.exists(os.path.join(binary.ROOT, "plugins", "modules", f"{name}.py")):
            return name
        # Someone's own redirect has given the module another name.
        return str(self._find_module().resolved_fqcn).rsplit(".", 1)[-1]

    def _find_module(self) -> Any:
        return module_loader.find_plugin_with_context(self._task.action, collection_list=self._task.collections)

    def _run_binary(self, args: Json, task_vars: Json) -> Json:
        if self._is_in_reach() and not self._connection.become:
            return self._run_in_place(args, task_vars)
        return quiet_shell.run(self, args, lambda complete: self._run_by_shell(complete, task_vars))

    def _is_in_reach(self) -> bool:
        """Whether the binary can run where it lies in the collection."""
        needs_copy = self._task.async_val or constants.DEFAULT_KEEP_REMOTE_FILES
        return self._connection.transport == "local" and not needs_copy

    def _run_by_shell(self, args: Json, task_vars: Json) -> Json:
        may_read_collection = self._is_in_reach() and not self._is_become_unprivileged()
        if may_read_collection and (reply := under_become.run(self, args, task_vars)):
            return reply
        try:
            if self._connection.transport == "local":
                return host_cache.copy_and_run(self, binary.for_controller(), args, task_vars)
            return host_cache.run(self, args, task_vars)
        finally:
            if not self._task.async_val:
                self._remove_tmp_path(self._connection._shell.tmpdir)

    def _run_in_place(self, args: Json, task_vars: Json) -> Json:
        environment: Json = {}
        self._compute_environment_string(environment)
        self._update_module_args(self._task.action, args, task_vars)
        # Beside the run's folder, which Ansible removes while an interrupted helm may still need its files.
        args = binary.with_context(args, scratch=os.path.dirname(constants.DEFAULT_LOCAL_TMP))
        return binary.run_here(args, environment, self._loader.get_basedir(), self._show_progress)

    def _show_progress(self, state: str) -> None:
        self._display.display(f"  ... {state}", stderr=not display.is_for_people())
