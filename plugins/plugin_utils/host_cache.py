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
# Prints the name of the host's folder under bin/, as binary.controller_platform does for the controller.
PLATFORM = (
    'PATH="$PATH:/usr/bin:/bin"; uname -sm | '
    "sed 'y/ABCDEFGHIJKLMNOPQRSTUVWXYZ /abcdefghijklmnopqrstuvwxyz-/; s/-amd64$/-x86_64/; s/-arm64$/-aarch64/'"
)
# Only a copy that the executing user owns is run. Status 126 or 127 means that it could not be started after all.
LOOKUP = """\
d="$HOME/.ferrokube"
platform=$({platform})
case $platform in {choices} *) b= ;; esac
if [ -O "$HOME" ] && [ -O "$d" ] && [ ! -L "$d" ] && [ -O "$b" ] && [ -x "$b" ]; then
  "$b" {args_file}; s=$?
  [ $s -eq 126 ] || [ $s -eq 127 ] || exit $s
fi
{drain}echo "{{\\"{miss}\\": \\"$platform\\"}}"
"""


def run(action: ActionBase, args: Json, task_vars: Json) -> Json:
    binaries = _binaries()
    hashes = {platform: _sha256(path) for platform, path in binaries.items()}
    if action._task.async_val or constants.DEFAULT_KEEP_REMOTE_FILES:
        asked = action._low_level_execute_command(f"/bin/sh -c {shlex.quote(PLATFORM)}", sudoable=False)
        platform = asked["stdout"].strip().rsplit("\n", 1)[-1]
    else:
        reply = _run_cached(action, hashes, args, task_vars)
        if MISS not in reply:
            return reply
        platform = reply[MISS]

    path = binaries.get(platform) or _unpackaged(platform or "unknown", binaries)
    given = action._task.environment
    action._task.environment = [
        *(given if isinstance(given, list) else [given]),
        {"FERROKUBE_CACHE_AS": _sha256(path), "FERROKUBE_CACHE_BESIDE": ",".join(hashes.values())},
    ]
    try:
        return copy_and_run(action, path, args, task_vars)
    finally:
        action._task.environment = given


def copy_and_run(action: ActionBase, path: str, args: Json, task_vars: Json) -> Json:
    """Ansible's normal path for a module that is not Python."""
    wrap_async = bool(action._task.async_val) and not action._connection.has_native_async
    with tempfile.TemporaryDirectory(dir=constants.DEFAULT_LOCAL_TMP) as folder:
        # Ansible remembers where it found a module of a name, and one loop may reach several platforms.
        name = f"{binary.NAME}_{os.path.basename(folder)}"
        os.symlink(path, os.path.join(folder, name))
        module_loader.add_directory(folder)
        reply = action._execute_module(
            module_name=f"ansible.legacy.{name}", module_args=args, task_vars=task_vars, wrap_async=wrap_async
        )
    return dict(reply)


def _binaries() -> dict[str, str]:
    """Those that need no build, by platform."""
    folder = os.path.join(binary.ROOT, "bin")
    platforms = os.listdir(folder) if os.path.isdir(folder) else []
    binaries = {platform: path for platform in platforms if (path := binary.packaged(platform))}
    if binary.controller_platform() not in binaries:
        from . import first_use

        if os.path.exists(built := first_use.location()):
            binaries[binary.controller_platform()] = built
    return binaries


def _unpackaged(platform: str, binaries: dict[str, str]) -> str:
    if platform == binary.controller_platform():
        return binary.for_controller()
    raise AnsibleActionFail(
        f"ferrokube.core has no binary for this host's platform, {platform}; "
        f"it has {', '.join(sorted(binaries)) or 'none, since it was installed from source'}. "
        f"To build one, copy {binary.ROOT} to such a machine, run `cargo build --release --locked --package modules "
        f"--bin {binary.NAME}` there, and put target/release/{binary.NAME} into {binary.ROOT}/bin/{platform}/. "
        "Or run the task with delegate_to: localhost."
    )


def _sha256(path: str) -> str:
    try:
        with open(f"{path}.sha256", encoding="ascii") as recorded:
            return recorded.read(64)
    except FileNotFoundError:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()


def _run_cached(action: ActionBase, hashes: dict[str, str], args: Json, task_vars: Json) -> Json:
    choices = " ".join(f'{shlex.quote(platform)}) b="$d/{digest}" ;;' for platform, digest in hashes.items())
    parts = {"platform": PLATFORM, "choices": choices, "miss": MISS}
    connection = action._connection
    # Without pipelining, become may need a terminal, which leaves no standard input for the arguments.
    if not connection.has_pipelining or (connection.become and not action._is_pipelining_enabled("new")):
        script = LOOKUP.format(args_file='"$1"', drain="", **parts)
        with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=constants.DEFAULT_LOCAL_TMP) as launcher:
            print(f"#!/bin/sh\n# WANT_JSON\n{script}", file=launcher, flush=True)
            return copy_and_run(action, launcher.name, dict(args), task_vars)

    script = LOOKUP.format(args_file="-", drain="cat >/dev/null; ", **parts)
    complete = dict(args)
    action._update_module_args(action._task.action, complete, task_vars)
    command = f"{action._compute_environment_string()} /bin/sh -c {shlex.quote(script)}".strip()
    done = action._low_level_execute_command(command, in_data=json.dumps(binary.plain(complete)).encode())
    return binary.read_reply(done["stdout"], done["stderr"], done["rc"])
