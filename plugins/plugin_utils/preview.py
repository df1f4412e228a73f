# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Hands a task in check mode what the earlier ones would have brought about, and keeps what it foresees itself.

The facts are the binary's, as module_utils/task/src/preview.rs describes. They are kept apart for each machine that
runs the binary: its files and its way to a cluster are its own, and a managed host is to learn nothing of another's.
"""

from __future__ import annotations

from collections.abc import Callable

from ansible.plugins.action import ActionBase

from . import ansible_internals, binary
from .binary import Json
from .ledger import Ledger

# The key under which a reply has the facts of its task.
FORESEEN_KEY = "_ferrokube_foreseen"


def run(action: ActionBase, args: Json, task_vars: Json, run_binary: Callable[[Json], Json]) -> Json:
    """Calls `run_binary` for a task in check mode."""
    ledger = Ledger("preview", _machine(action, task_vars))
    known = {key: fact for record in ledger.read() for key, fact in record.items()}
    # This variable tells of `--check` alone, whatever the task's own keyword says.
    is_whole_run = bool(task_vars.get("ansible_check_mode"))
    reply = run_binary(binary.with_context(args, {"preview": {"known": known, "is_whole_run": is_whole_run}}))
    if foreseen := reply.pop(FORESEEN_KEY, None):
        ledger.append(foreseen)
    return reply


def _machine(action: ActionBase, task_vars: Json) -> str:
    if ansible_internals.connection_of(action).transport == "local":
        return "controller"
    return f"host {action._task.delegate_to or task_vars['inventory_hostname']}"
