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

from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

from . import ansible_internals, binary
from .binary import Json

# The key of the reply that a host without a copy gives. Its value is the host's platform.
MISS_KEY = "ferrokube_not_cached_on"
# Prints the name of the host's folder under bin/, as binary.controller_platform does for the controller.
PLATFORM_SCRIPT = (
    'PATH="$PATH:/usr/bin:/bin"; uname -sm | '
    "sed 'y/ABCDEFGHIJKLMNOPQRSTUVWXYZ /abcdefghijklmnopqrstuvwxyz-/; s/-amd64$/-x86_64/; s/-arm64$/-aarch64/'"
)
# Only a copy that the executing user owns is run. Status 126 or 127 means that it could not be started after all.
LAUNCHER_SCRIPT = """\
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
    """Runs the host's cached copy of the binary, or else sends the one for its platform."""
    binaries = _binaries()
    digests = {platform: _sha256(path) for platform, path in binaries.items()}
    # Both of these work on a module that Ansible has copied itself.
    if action._task.async_val or constants.DEFAULT_KEEP_REMOTE_FILES:
        platform = _host_platform(action)
    else:
        reply = _run_cached(action, digests, args, task_vars)
        if MISS_KEY not in reply:
            return reply
        platform = reply[MISS_KEY]

    path = binaries.get(platform) or _build_or_fail(platform or "unknown", binaries)
    cache_variables = {"FERROKUBE_CACHE_AS": _sha256(path), "FERROKUBE_CACHE_BESIDE": ",".join(digests.values())}
    with ansible_internals.environment_added(action, cache_variables):
        return copy_and_run(action, path, args, task_vars)


def copy_and_run(action: ActionBase, path: str, args: Json, task_vars: Json) -> Json:
    """Runs the program at `path` by Ansible's normal path for a module that is not Python."""
    wrap_async = bool(action._task.async_val) and not ansible_internals.connection_of(action).has_native_async
    with tempfile.TemporaryDirectory(dir=ansible_internals.run_folder()) as folder:
        # Ansible remembers where it found a module of a name, and one loop may reach several platforms.
        name = f"{binary.NAME}_{os.path.basename(folder)}"
        os.symlink(path, os.path.join(folder, name))
        ansible_internals.add_module_folder(folder)
        reply = action._execute_module(
            module_name=f"ansible.legacy.{name}", module_args=args, task_vars=task_vars, wrap_async=wrap_async
        )
    return dict(reply)


def _host_platform(action: ActionBase) -> str:
    done = ansible_internals.run_command(action, f"/bin/sh -c {shlex.quote(PLATFORM_SCRIPT)}", may_become=False)
    # A login shell may print lines of its own first.
    return str(done["stdout"]).strip().rsplit("\n", 1)[-1]


def _binaries() -> dict[str, str]:
    """The paths of the binaries that need no build, by platform."""
    folder = os.path.join(binary.COLLECTION_ROOT, "bin")
    platforms = os.listdir(folder) if os.path.isdir(folder) else []
    binaries = {platform: path for platform in platforms if (path := binary.packaged(platform))}
    if binary.controller_platform() not in binaries:
        from . import source_build

        if os.path.exists(built := source_build.binary_path()):
            binaries[binary.controller_platform()] = built
    return binaries


def _build_or_fail(platform: str, binaries: dict[str, str]) -> str:
    """The binary for a platform that `binaries` lacks. Only the controller's own can be built."""
    if platform == binary.controller_platform():
        return binary.for_controller()
    raise AnsibleActionFail(
        f"ferrokube.core has no binary for this host's platform, {platform}; "
        f"it has {', '.join(sorted(binaries)) or 'none, since it was installed from source'}. "
        f"To build one, copy {binary.COLLECTION_ROOT} to such a machine, "
        f"run `cargo build --release --locked --package modules --bin {binary.NAME}` there, "
        f"and put target/release/{binary.NAME} into {binary.COLLECTION_ROOT}/bin/{platform}/. "
        "Or run the task with delegate_to: localhost."
    )


def _sha256(path: str) -> str:
    try:
        # The package records each binary's digest, which spares each task reading megabytes.
        with open(f"{path}.sha256", encoding="ascii") as recorded:
            return recorded.read(64)
    except FileNotFoundError:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read()).hexdigest()


def _run_cached(action: ActionBase, digests: dict[str, str], args: Json, task_vars: Json) -> Json:
    """The reply of the host's cached copy, or one with `MISS_KEY`."""
    connection = ansible_internals.connection_of(action)
    # Without pipelining, become may need a terminal, which leaves no standard input for the arguments.
    if not connection.has_pipelining or (connection.become and not ansible_internals.is_pipelining_enabled(action)):
        script = _launcher(digests, args_file='"$1"', drain="")
        with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=ansible_internals.run_folder()) as launcher:
            # WANT_JSON has Ansible pass the arguments as a file of JSON.
            print(f"#!/bin/sh\n# WANT_JSON\n{script}", file=launcher, flush=True)
            return copy_and_run(action, launcher.name, dict(args), task_vars)

    # On a miss the arguments are read all the same, or sending them would break the pipe.
    script = _launcher(digests, args_file="-", drain="cat >/dev/null; ")
    command = ansible_internals.with_environment_prefix(action, f"/bin/sh -c {shlex.quote(script)}")
    complete_args = ansible_internals.with_internal_args(action, args, task_vars)
    done = ansible_internals.run_command(
        action, command, stdin=json.dumps(binary.to_json_types(complete_args)).encode()
    )
    return binary.read_reply(done["stdout"], done["stderr"], done["rc"])


def _launcher(digests: dict[str, str], *, args_file: str, drain: str) -> str:
    choices = " ".join(f'{shlex.quote(platform)}) b="$d/{digest}" ;;' for platform, digest in digests.items())
    return LAUNCHER_SCRIPT.format(
        platform=PLATFORM_SCRIPT, choices=choices, miss=MISS_KEY, args_file=args_file, drain=drain
    )
