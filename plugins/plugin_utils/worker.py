# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What Ansible's worker knows about its task, and hands to no plugin."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Mapping
from typing import Any


def task() -> Any:
    """The task that this process runs, if any. A loop templates a copy for each item, and leaves this one as it is."""
    return getattr(multiprocessing.current_process(), "_task", None)


def task_id(variables: Mapping[str, Any]) -> str:
    """The same for the forks that run one task together. Under `serial`, each batch has its own."""
    return f"{getattr(task(), '_uuid', os.getpid())} {variables.get('ansible_play_batch', [])[:1]}"


def environment_levels(variables: dict[str, Any]) -> list[Any]:
    """Each `environment` that applies, from the play's to the task's, before it is templated."""
    # The variable `environment` is the task's only as long as the user has none of that name.
    if own := task():
        given = own.environment
        return [level for level in (given if isinstance(given, list) else [given]) if level]
    given = variables.get("environment")
    return list(given) if isinstance(given, list) else []
