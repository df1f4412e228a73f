# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the controller's binary where it lies, as root. Ansible's normal path would copy it for each task."""

from __future__ import annotations

import json
import shlex
import tempfile
from typing import Any

from ansible import constants
from ansible.plugins.action import ActionBase

from . import binary

Json = dict[str, Any]
OUT_OF_REACH = "ferrokube_out_of_reach"
# A network file system may keep even root out.
SCRIPT = f"""[ -x "$1" ] && [ -r "$2" ] && exec "$1" "$2"; echo '{{"{OUT_OF_REACH}": true}}'"""


def run(action: ActionBase, args: Json, task_vars: Json) -> Json | None:
    """None if it could not be started that way."""
    complete = dict(args)
    action._update_module_args(action._task.action, complete, task_vars)
    # become may need the standard input for its password.
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=constants.DEFAULT_LOCAL_TMP) as file:
        json.dump(binary.plain(complete), file)
        file.flush()
        command = shlex.join(["/bin/sh", "-c", SCRIPT, "sh", binary.for_controller(), file.name])
        done = action._low_level_execute_command(f"{action._compute_environment_string()} {command}".strip())
    reply = binary.read_reply(done["stdout"], done["stderr"], done["rc"])
    return None if OUT_OF_REACH in reply else reply
