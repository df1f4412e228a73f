# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the binary for a lookup or a filter, which have no task result to carry warnings and failures."""

from __future__ import annotations

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from . import binary


def ask(entry_point: str, options: binary.Json, error: type[AnsibleError], folder: str | None = None) -> binary.Json:
    reply = binary.run_here(binary.plain(options) | {"_ferrokube_module": entry_point}, {}, folder)
    for warning in reply.get("warnings", []):
        Display().warning(warning)
    if reply.get("failed"):
        raise error(reply["msg"])
    return reply
