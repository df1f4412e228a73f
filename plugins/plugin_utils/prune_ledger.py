# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Tells a task that prunes who else in the playbook's run may use its set, so that it deletes none of their objects.

The ledger of a set has the objects that the run's tasks have listed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ansible.plugins.action import ActionBase

from . import ansible_internals, binary, prune_loop
from .binary import Json
from .ledger import Ledger

if TYPE_CHECKING:
    from .context import PruneSharing

# The key under which a reply names the objects that its task lists.
LISTED_KEY = "_ferrokube_listed"


def run(action: ActionBase, args: Json, option: str, task_vars: Json, run_binary: Callable[[Json], Json]) -> Json:
    """Calls `run_binary` for a task whose `option` names a prune set, and adds what the task lists to the ledger."""
    ledger = Ledger("prune", str(args[option]))
    listed = {key for record in ledger.read() for key in record}
    sharing: PruneSharing = {
        "shares_with_items": prune_loop.may_share_its_set(action, option, task_vars),
        "listed": sorted(listed),
    }
    args_for_listing = binary.with_context(args, {"prune": {**sharing, "wants_listed": True}})

    if action._task.async_val:
        # The reply of an async task goes past its action plugin, so a dry run tells what the task lists.
        with ansible_internals.foreground_check_mode(action):
            dry_run = run_binary(args_for_listing)
        ledger.append(sorted(set(dry_run.get(LISTED_KEY, [])) - listed))
        return run_binary(binary.with_context(args, {"prune": sharing}))
    result = run_binary(args_for_listing)
    ledger.append(sorted(set(result.pop(LISTED_KEY, [])) - listed))
    return result
