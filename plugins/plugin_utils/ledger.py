# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the tasks of one playbook run tell each other.

Each task runs in a process of its own, so that is kept in a file of the run's private folder, to which tasks only add.
"""

from __future__ import annotations

import hashlib
import json
import os
from typing import Any

from . import ansible_internals


class Ledger:
    """The records of one `subject`, such as a prune set. `name` may be any text."""

    def __init__(self, subject: str, name: str) -> None:
        digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
        self.path = os.path.join(ansible_internals.run_folder(), f"ferrokube-{subject}-{digest}")

    def read(self) -> list[Any]:
        """The records so far, the oldest first."""
        try:
            with open(self.path, encoding="utf-8") as file:
                # A line without its end is one that another fork is still writing.
                return [json.loads(line) for line in file if line.endswith("\n")]
        except FileNotFoundError:
            return []

    def append(self, record: object) -> None:
        descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        # One unbuffered write, so that the lines of several forks do not mix.
        with open(descriptor, "wb", buffering=0) as file:
            file.write(f"{json.dumps(record)}\n".encode())
