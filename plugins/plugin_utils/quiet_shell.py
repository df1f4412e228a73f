# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps secrets out of what Ansible prints at -vvv where a shell runs the binary.

That is the command with the task's `environment`, and over ssh the whole reply.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import binary

Json = dict[str, Any]
SECRET_VARIABLE = re.compile(r"K8S_AUTH_(API_KEY|PASSWORD|PROXY_HEADERS_.*AUTH)|HELM_KUBETOKEN")


def run(action: ActionBase, args: Json, run_binary: Callable[[Json], Json]) -> Json:
    """Calls `run_binary` with the secret variables among its arguments, and with the reply kept from the display."""
    given = action._task.environment
    environment: Json = {}
    action._compute_environment_string(environment)
    secret = {name: str(environment.pop(name)) for name in list(environment) if SECRET_VARIABLE.fullmatch(name)}
    if secret:
        action._task.environment = [environment]
    try:
        return _without_reply(action, binary.with_context(args, secret_variables=secret), run_binary)
    finally:
        action._task.environment = given


def _without_reply(action: ActionBase, args: Json, run_binary: Callable[[Json], Json]) -> Json:
    play_context = action._connection._play_context
    if Display().verbosity < 3 or play_context.no_log:
        return run_binary(args)
    # It stays set for the polls of an async task. The next task has a play context of its own.
    play_context.no_log = True
    try:
        return run_binary(args)
    except AnsibleConnectionFailure:
        # The cause was censored as well, so a command without secrets runs into it again.
        play_context.no_log = False
        action._low_level_execute_command("true", sudoable=False)
        raise
