# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps secrets out of what Ansible prints at -vvv where a shell runs the binary.

Ansible prints the command with the task's `environment`, and before ansible-core 2.22 the whole reply over ssh.
"""

from __future__ import annotations

import re
from collections.abc import Callable

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import ansible_internals, binary
from .binary import Json

SECRET_VARIABLE = re.compile(r"K8S_AUTH_(API_KEY|PASSWORD|PROXY_HEADERS_.*AUTH)|HELM_KUBETOKEN")


def run(action: ActionBase, args: Json, run_binary: Callable[[Json], Json]) -> Json:
    """Calls `run_binary` with the secret variables among its arguments, and with the reply kept from the display."""
    environment = ansible_internals.task_environment(action)
    secret = {name: str(value) for name, value in environment.items() if SECRET_VARIABLE.fullmatch(name)}
    args = binary.with_context(args, {"secret_variables": secret})
    if not secret:
        return _run_with_reply_hidden(action, args, run_binary)
    public = {name: value for name, value in environment.items() if name not in secret}
    with ansible_internals.environment_replaced(action, public):
        return _run_with_reply_hidden(action, args, run_binary)


def _run_with_reply_hidden(action: ActionBase, args: Json, run_binary: Callable[[Json], Json]) -> Json:
    play_context = ansible_internals.play_context_of(ansible_internals.connection_of(action))
    if Display().verbosity < 3 or play_context.no_log:
        return run_binary(args)
    # This stays set for the polls of an async task. The next task has a play context of its own.
    ansible_internals.set_connection_no_log(action, True)
    try:
        return run_binary(args)
    except AnsibleConnectionFailure:
        # The cause was censored as well, so a command without secrets runs into it again.
        ansible_internals.set_connection_no_log(action, False)
        ansible_internals.run_command(action, "true", may_become=False)
        raise
