# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the controller's binary where it lies, under `become`. Ansible's normal path would copy it for each task."""

from __future__ import annotations

import json
import shlex
import tempfile

from ansible.plugins.action import ActionBase

from . import ansible_internals, binary
from .binary import Json

UNREADABLE_KEY = "ferrokube_unreadable"
# A network file system may keep even root out.
SCRIPT = f"""[ -x "$1" ] && [ -r "$2" ] && exec "$1" "$2"; echo '{{"{UNREADABLE_KEY}": true}}'"""


def run(action: ActionBase, args: Json, task_vars: Json) -> Json | None:
    """The binary's reply, or None if the become user may not run the binary or read its arguments."""
    complete_args = ansible_internals.with_internal_args(action, args, task_vars)
    # The arguments go through a file, since `become` may need the standard input for its password.
    with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=ansible_internals.run_folder()) as args_file:
        json.dump(binary.to_json_types(complete_args), args_file)
        args_file.flush()
        command = shlex.join(["/bin/sh", "-c", SCRIPT, "sh", binary.for_controller(), args_file.name])
        done = ansible_internals.run_command(action, ansible_internals.with_environment_prefix(action, command))
    reply = binary.read_reply(done["stdout"], done["stderr"], done["rc"])
    return None if UNREADABLE_KEY in reply else reply
