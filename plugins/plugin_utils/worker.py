# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What Ansible's worker knows about its task, and hands to no plugin. Each function gives None if it cannot tell."""

from __future__ import annotations

import inspect
import multiprocessing
from typing import Any


def task() -> Any:
    """The task that this process runs. A loop templates a copy for each item, and leaves this one as it was written."""
    return getattr(multiprocessing.current_process(), "_task", None)


def loop_items() -> list[Any] | None:
    """The items of the task's own loop. Evaluating the loop again would repeat its lookups, and might give others."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != "_run_loop":
        frame = frame.f_back
    items = frame.f_locals.get("items") if frame else None
    return list(items) if isinstance(items, list) else None
