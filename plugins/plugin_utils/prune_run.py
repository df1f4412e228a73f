# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells a task that prunes who else in the playbook's run may use its set, so that it deletes none of their objects."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from . import binary, prune_loop

Json = dict[str, Any]
LISTED = "_ferrokube_listed"


def run(action: ActionBase, args: Json, task_vars: Json, execute: Callable[[Json, Json], Json]) -> Json:
    """Calls `execute` with that in the context of `args`, and notes for the later tasks what this one lists."""
    task = action._task
    # Each task runs in a process of its own. Ansible removes this folder at the end of the run.
    digest = hashlib.sha256(str(args["prune"]).encode(errors="replace")).hexdigest()
    ledger = os.path.join(constants.DEFAULT_LOCAL_TMP, f"ferrokube-prune-{digest}")
    listed = _read(ledger)
    known = {"shares_with_items": prune_loop.may_share_its_set(action, task_vars), "listed": sorted(listed)}
    asking = binary.with_context(args, prune=known | {"wants_listed": True})

    if task.async_val:
        _append(ledger, set(_rehearse(task, asking, task_vars, execute).get(LISTED, [])) - listed)
        return execute(binary.with_context(args, prune=known), task_vars)
    result = execute(asking, task_vars)
    _append(ledger, set(result.pop(LISTED, [])) - listed)
    return result


def _read(ledger: str) -> set[str]:
    try:
        with open(ledger, encoding="utf-8") as file:
            # A line without its end is one that another fork is still writing.
            return {key for line in file if line.endswith("\n") for key in json.loads(line)}
    except FileNotFoundError:
        return set()


def _append(ledger: str, keys: set[str]) -> None:
    """In one write, so that the lines of several forks do not mix."""
    with open(os.open(ledger, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb", buffering=0) as file:
        file.write(f"{json.dumps(sorted(keys))}\n".encode())


def _rehearse(task: Any, args: Json, task_vars: Json, execute: Callable[[Json, Json], Json]) -> Json:
    """Runs the task in check mode. The reply of an async task goes past its action plugin."""
    given = task.async_val, task.check_mode
    task.async_val, task.check_mode = 0, True
    try:
        return execute(args, task_vars)
    finally:
        task.async_val, task.check_mode = given
