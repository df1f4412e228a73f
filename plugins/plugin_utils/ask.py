# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the binary for a lookup or a filter, which have no task result to carry warnings and failures."""

from __future__ import annotations

from collections.abc import Sequence

from ansible.errors import AnsibleError, AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from . import binary, worker
from .binary import Json


def ask(entry_point: str, options: Json, error: type[AnsibleError]) -> Json:
    return _answer(binary.run_here(_request(entry_point, options), {}), error)


def look_up(
    lookup: LookupBase, variables: Json | None, entry_point: str, options: Json, folder: str | None = None
) -> Json:
    """Asks under the `environment` of the task that `lookup` is in."""
    request = _request(entry_point, options)
    environment = {}
    if worker.environment_levels(variables or {}):
        # Imported on demand: each task is a new process, and pays for every import.
        from . import lookup_environment

        environment = lookup_environment.for_request(lookup, variables or {}, request)
    request = binary.in_this_run(binary.with_secret_options(request), lookup._loader.get_basedir(), variables or {})
    return _answer(binary.run_here(request, environment, folder), AnsibleLookupError)


def refuse_unknown(options: Json, known: Sequence[str]) -> None:
    """Ansible ignores an option that a lookup does not document."""
    if unknown := sorted(options.keys() - set(known)):
        raise AnsibleLookupError(f"Unsupported options: {', '.join(unknown)}. Supported: {', '.join(known)}")


def _request(entry_point: str, options: Json) -> Json:
    return binary.plain(options) | {"_ferrokube_module": entry_point}


def _answer(reply: Json, error: type[AnsibleError]) -> Json:
    for warning in reply.get("warnings", []):
        Display().warning(warning)
    if reply.get("failed"):
        raise error(reply["msg"])
    return reply
