# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the binary on a managed host, from a copy that the host keeps in ~/.ferrokube under its SHA-256.

On a miss the binary takes Ansible's normal path, and installs itself (module_utils/host/src/binary_cache.rs).
"""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import tempfile
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import module_loader

from . import binary

Json = dict[str, Any]
MISS = "ferrokube_not_cached_on"
# Only a copy that the executing user owns is run. Status 126 or 127 means that it could not be started after all.
LOOKUP = """\
d="$HOME/.ferrokube"
for b in {copies}; do
  if [ -O "$HOME" ] && [ -O "$d" ] && [ ! -L "$d" ] && [ -O "$b" ] && [ -x "$b" ]; then
    "$b" {args_file}; s=$?
    [ $s -eq 126 ] || [ $s -eq 127 ] || exit $s
  fi
done
{drain}echo "{{\\"{miss}\\": \\"$(uname -sm)\\"}}"
"""


def run(action: ActionBase, args: Json, task_vars: Json) -> Json:
    binaries = _binaries()
    hashes = {platform: _sha256(path) for platform, path in binaries.items()}
    if action._task.async_val or constants.DEFAULT_KEEP_REMOTE_FILES:
        uname = action._low_level_execute_command("uname -sm", sudoable=False)["stdout"]
    else:
        reply = _run_cached(action, list(hashes.values()), args, task_vars)
        if MISS not in reply:
            return reply
        uname = reply[MISS]

    platform = binary.platform_of(*["unknown", "unknown", *uname.split()][-2:])
    if platform not in binaries:
        raise AnsibleActionFail(
            f"ferrokube.core has no binary for this host's platform, {platform}; it has {', '.join(sorted(binaries))}. "
            "Run the task with delegate_to: localhost."
        )
    given = action._task.environment
    action._task.environment = [
        *(given if isinstance(given, list) else [given]),
        {"FERROKUBE_CACHE_AS": hashes[platform]},
    ]
    try:
        return copy_and_run(action, binaries[platform], args, task_vars)
    finally:
        action._task.environment = given


def copy_and_run(action: ActionBase, path: str, args: Json, task_vars: Json) -> Json:
    """Ansible's normal path for a module that is not Python."""
    module_loader.add_directory(os.path.dirname(path))
    name = f"ansible.legacy.{os.path.basename(path)}"
    wrap_async = bool(action._task.async_val) and not action._connection.has_native_async
    return dict(action._execute_module(module_name=name, module_args=args, task_vars=task_vars, wrap_async=wrap_async))


def _binaries() -> dict[str, str]:
    folder = os.path.join(binary.ROOT, "bin")
    platforms = os.listdir(folder) if os.path.isdir(folder) else []
    packaged = {platform: path for platform in platforms if (path := binary.packaged(platform))}
    return packaged or {binary.controller_platform(): binary.for_controller()}


def _sha256(path: str) -> str:
    try:
        with open(f"{path}.sha256", encoding="ascii") as recorded:
            return recorded.read(64)
    except FileNotFoundError:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()


def _run_cached(action: ActionBase, hashes: list[str], args: Json, task_vars: Json) -> Json:
    copies = " ".join(f'"$d/{digest}"' for digest in hashes)
    connection = action._connection
    # Without pipelining, become may need a terminal, which leaves no standard input for the arguments.
    if not connection.has_pipelining or (connection.become and not action._is_pipelining_enabled("new")):
        script = LOOKUP.format(copies=copies, args_file='"$1"', drain="", miss=MISS)
        with tempfile.TemporaryDirectory(dir=constants.DEFAULT_LOCAL_TMP) as folder:
            # A name of its own each time, since Ansible remembers where it found a module.
            launcher = os.path.join(folder, f"ferrokube_{os.path.basename(folder)}")
            with open(launcher, "w", encoding="ascii") as file:
                file.write(f"#!/bin/sh\n# WANT_JSON\n{script}")
            return copy_and_run(action, launcher, dict(args), task_vars)

    script = LOOKUP.format(copies=copies, args_file="-", drain="cat >/dev/null; ", miss=MISS)
    complete = dict(args)
    action._update_module_args(action._task.action, complete, task_vars)
    command = f"{action._compute_environment_string()} /bin/sh -c {shlex.quote(script)}".strip()
    done = action._low_level_execute_command(command, in_data=json.dumps(binary.plain(complete)).encode())
    return binary.read_reply(done["stdout"], done["stderr"], done["rc"])
