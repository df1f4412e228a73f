# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the binary for a lookup or a filter, which have no task result to carry warnings and failures."""

from __future__ import annotations

from collections.abc import Sequence

from ansible.errors import AnsibleError, AnsibleFilterError, AnsibleLookupError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from . import ansible_internals, binary
from .binary import Json


def run_filter(entry_point: str, options: Json) -> Json:
    """The reply of one of the binary's entry points to a filter."""
    reply = binary.run_here(_request(entry_point, options), {})
    return _checked(reply, AnsibleFilterError)


def run_lookup(
    lookup: LookupBase, variables: Json | None, entry_point: str, options: Json, folder: str | None = None
) -> Json:
    """The reply of one of the binary's entry points, under the `environment` of the task that `lookup` is in."""
    variables = variables or {}
    request = _request(entry_point, options)
    environment = {}
    if ansible_internals.environment_levels(variables):
        # Imported on demand, here and below: each task is a new process, and pays for every import.
        from . import lookup_environment

        environment = lookup_environment.for_request(lookup, variables, request)
    if binary.is_trace_shown():
        from . import lookup_no_log

        request = binary.with_trace(request, no_log=lookup_no_log.applies_to(lookup))
    request = binary.with_secret_registration(request)
    request = binary.with_playbook_run(request, ansible_internals.playbook_folder(lookup), variables)
    return _checked(binary.run_here(request, environment, folder), AnsibleLookupError)


def refuse_unknown_options(options: Json, known: Sequence[str]) -> None:
    """Fails for an option that the lookup does not document, which Ansible would ignore."""
    if unknown := sorted(options.keys() - set(known)):
        raise AnsibleLookupError(f"Unsupported options: {', '.join(unknown)}. Supported: {', '.join(known)}")


def _request(entry_point: str, options: Json) -> Json:
    return binary.to_json_types(options) | {"_ferrokube_module": entry_point}


def _checked(reply: Json, error_class: type[AnsibleError]) -> Json:
    """`reply`, once its warnings are shown. A failure is raised."""
    for warning in reply.get("warnings", []):
        Display().warning(warning)
    if reply.get("failed"):
        raise error_class(reply["msg"])
    return reply
