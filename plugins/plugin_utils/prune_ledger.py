# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells a task that prunes who else in the playbook's run may use its set, so that it deletes none of their objects.

Each task runs in a process of its own, so the objects that the run's tasks have listed are kept in a file: the ledger.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from ansible.plugins.action import ActionBase

from . import ansible_internals, binary, prune_loop
from .binary import Json

if TYPE_CHECKING:
    from .context import PruneSharing

# The key under which a reply names the objects that its task lists.
LISTED_KEY = "_ferrokube_listed"


def run(action: ActionBase, args: Json, option: str, task_vars: Json, run_binary: Callable[[Json], Json]) -> Json:
    """Calls `run_binary` for a task whose `option` names a prune set, and adds what the task lists to the ledger."""
    ledger = _ledger_path(str(args[option]))
    listed = _read(ledger)
    sharing: PruneSharing = {
        "shares_with_items": prune_loop.may_share_its_set(action, option, task_vars),
        "listed": sorted(listed),
    }
    args_for_listing = binary.with_context(args, {"prune": {**sharing, "wants_listed": True}})

    if action._task.async_val:
        # The reply of an async task goes past its action plugin, so a dry run tells what the task lists.
        with ansible_internals.foreground_check_mode(action):
            dry_run = run_binary(args_for_listing)
        _append(ledger, set(dry_run.get(LISTED_KEY, [])) - listed)
        return run_binary(binary.with_context(args, {"prune": sharing}))
    result = run_binary(args_for_listing)
    _append(ledger, set(result.pop(LISTED_KEY, [])) - listed)
    return result


def _ledger_path(set_name: str) -> str:
    # The binary has not checked the name yet, so it may be unfit for a file.
    digest = hashlib.sha256(set_name.encode(errors="replace")).hexdigest()
    return os.path.join(ansible_internals.run_folder(), f"ferrokube-prune-{digest}")


def _read(ledger: str) -> set[str]:
    try:
        with open(ledger, encoding="utf-8") as file:
            # A line without its end is one that another fork is still writing.
            return {key for line in file if line.endswith("\n") for key in json.loads(line)}
    except FileNotFoundError:
        return set()


def _append(ledger: str, keys: set[str]) -> None:
    descriptor = os.open(ledger, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    # One unbuffered write, so that the lines of several forks do not mix.
    with open(descriptor, "wb", buffering=0) as file:
        file.write(f"{json.dumps(sorted(keys))}\n".encode())
