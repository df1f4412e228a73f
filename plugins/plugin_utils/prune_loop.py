# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells a task that prunes about the loop that it is in, so that no item deletes the objects of another."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from . import binary, worker

Json = dict[str, Any]
LISTED = "_ferrokube_listed"
CHOOSE_THE_SET = ("prune", "namespace", "kubeconfig", "context", "host")
# Where Ansible keeps arguments that are given as one template.
ALL_ARGUMENTS = ("_variable_params", "_raw_params")

# By task. The items of a task's own loop run in one process.
_shares_set: dict[str, bool] = {}


def run(action: ActionBase, args: Json, task_vars: Json, execute: Callable[[Json, Json], Json]) -> Json:
    """Calls `execute` with the loop in the context of `args`, if there is one."""
    task = action._task
    if (loop := _outermost_loop(task)) is None:
        return execute(args, task_vars)
    # The items of an include run in a process each, and Ansible loads its tasks anew for each.
    key = json.dumps([loop, task.get_path(), task_vars.get("inventory_hostname")])
    record = os.path.join(constants.DEFAULT_LOCAL_TMP, f"ferrokube-loop-{hashlib.sha256(key.encode()).hexdigest()}")
    if task._uuid not in _shares_set:
        _shares_set[task._uuid] = task.loop is not None and _all_items_share_a_set(action, task_vars)
    listed = _read(record)

    def with_loop(*, is_async: bool) -> Json:
        known = {"shares_set": _shares_set[task._uuid], "listed": listed, "is_async": is_async}
        return binary.with_context(args, loop=known)

    if task.async_val:
        _write(record, listed + _rehearse(task, with_loop(is_async=False), task_vars, execute).get(LISTED, []))
        return execute(with_loop(is_async=True), task_vars)
    result = execute(with_loop(is_async=False), task_vars)
    _write(record, listed + result.pop(LISTED, []))
    return result


def _outermost_loop(task: Any) -> str | None:
    """What tells this loop from any other of the playbook's run."""
    found = None if task.loop is None else f"{task._uuid} in {os.getpid()}"
    while task := task._parent:
        if getattr(task, "loop", None) is not None:
            found = task._uuid
    return found


def _read(record: str) -> list[str]:
    try:
        with open(record, encoding="utf-8") as file:
            return list(json.load(file))
    except FileNotFoundError:
        return []


def _write(record: str, listed: list[str]) -> None:
    with open(os.open(f"{record}.new", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        json.dump(sorted(set(listed)), file)
    os.replace(f"{record}.new", record)


def _rehearse(task: Any, args: Json, task_vars: Json, execute: Callable[[Json, Json], Json]) -> Json:
    """Runs the task in check mode. The reply of an async task goes past its action plugin."""
    given = task.async_val, task.check_mode
    task.async_val, task.check_mode = 0, True
    try:
        return execute(args, task_vars)
    finally:
        task.async_val, task.check_mode = given


def _all_items_share_a_set(action: ActionBase, task_vars: Json) -> bool:
    """Whether several items of the task's own loop are to run, and all choose the same set. False in any doubt."""
    written, items = worker.task(), worker.loop_items() or []
    if written is None or written._uuid != action._task._uuid or len(items) < 2:
        return False
    choices: list[Json] = []
    try:
        for index, item in enumerate(items):
            variables = _variables_of(item, index, task_vars)
            templar = action._templar.copy_with_new_env(available_variables=variables)
            if _is_to_run(written, templar, variables):
                choices.append(_choice(written, templar))
                if choices[-1] != choices[0]:
                    return False
    except AnsibleError:
        return False
    return len(choices) > 1


def _variables_of(item: object, index: int, task_vars: Json) -> Json:
    variables = {name: value for name, value in task_vars.items() if name != "ansible_loop"}
    variables[task_vars.get("ansible_loop_var", "item")] = item
    if index_name := task_vars.get("ansible_index_var"):
        variables[index_name] = index
    return variables


def _is_to_run(task: Any, templar: Any, variables: Json) -> bool:
    if hasattr(templar, "evaluate_conditional"):  # ansible-core 2.19 and later
        return all(templar.evaluate_conditional(condition) for condition in task.when)
    return bool(task.evaluate_conditional(templar, variables))


def _choice(task: Any, templar: Any) -> Json:
    """All that chooses the set, for the item that `templar` holds."""
    defaults = [options for level in task.module_defaults or [] for options in level.values()]
    options = []
    for given in [*defaults, *(task.args.get(name) for name in ALL_ARGUMENTS), task.args]:
        source = given if isinstance(given, Mapping) else templar.template(given)
        if isinstance(source, Mapping):
            options.append({name: source[name] for name in CHOOSE_THE_SET if name in source})
    choice = {"options": options, "environment": task.environment, "delegate_to": task.delegate_to}
    return binary.plain(templar.template(choice))
