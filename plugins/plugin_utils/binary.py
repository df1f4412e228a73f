# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the collection's binary, runs it on the controller, and reads its reply."""

from __future__ import annotations

import datetime
import json
import os
import selectors
import subprocess
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from typing import IO, Any, cast

from ansible import constants
from ansible.errors import AnsibleActionFail

from . import worker

try:
    from ansible.module_utils.secrets import register_secrets
except ImportError:  # Before ansible-core 2.22
    register_secrets = None

Json = dict[str, Any]
ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
NAME = "ferrokube"
PROGRESS = "progress: "
SUPERVISOR_SECONDS = 10


def controller_platform() -> str:
    """The name of its folder under bin/."""
    system, machine = os.uname().sysname, os.uname().machine
    return f"{system.lower()}-{ {'amd64': 'x86_64', 'arm64': 'aarch64'}.get(machine, machine) }"


def packaged(platform: str) -> str | None:
    path = os.path.join(ROOT, "bin", platform, NAME)
    return path if os.path.exists(path) else None


def for_controller() -> str:
    """The packaged binary, or else one that is built from the collection's source on first use."""
    if path := packaged(controller_platform()):
        return path
    from . import first_use

    return first_use.built_binary()


def plain(args: Mapping[str, Any]) -> Json:
    """The arguments in JSON's own types, with vaulted values decrypted."""
    try:
        return dict(json.loads(json.dumps(args, default=_plain_value)))
    except (TypeError, ValueError) as error:
        raise AnsibleActionFail(f"The task's arguments cannot be sent as JSON: {error}") from None


def _plain_value(value: object) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Set) else str(value)


def with_context(args: Json, **known: object) -> Json:
    """`args` with what the plugin knows of the task beside its options."""
    return args | {"_ferrokube_context": args.get("_ferrokube_context", {}) | known}


def in_this_run(args: Json, playbook_folder: str, variables: Mapping[str, Any]) -> Json:
    """`args` for a binary on the controller, which may then share credentials with the other tasks of the run."""
    run = {
        "folder": constants.DEFAULT_LOCAL_TMP,
        "playbook_folder": os.path.realpath(playbook_folder),
        "task": worker.task_id(variables),
        "fork": os.getpid(),
    }
    return with_context(args, run=run)


def with_secret_options(args: Json) -> Json:
    """`args` for a reply that names the values of its secret options, if Ansible can mask them in all its output."""
    return with_context(args, registers_secrets=True) if register_secrets else args


def run_here(
    args: Json,
    environment: Mapping[str, object],
    folder: str | None = None,
    show_progress: Callable[[str], None] | None = None,
) -> Json:
    """Runs the module that `args` names in `_ferrokube_module`, with `environment` over the controller's own."""
    path = for_controller()
    request = json.dumps(args | {"_ferrokube_progress": show_progress is not None}, default=_plain_value).encode()
    try:
        process = subprocess.Popen(
            [path, "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {name: str(value) for name, value in environment.items()} if environment else None,
            cwd=folder if folder and os.path.isdir(folder) else None,
        )
    except OSError as error:
        raise AnsibleActionFail(f"Cannot run {path}: {error.strerror}") from None
    lines = []
    with process:
        try:
            # The binary reads all of its input before it prints, so this cannot block.
            with suppress(BrokenPipeError), cast(IO[bytes], process.stdin) as stdin:
                stdin.write(request)
            for line in (raw.decode(errors="replace") for raw in process.stdout or ()):
                if show_progress and line.startswith(PROGRESS):
                    show_progress(line.removeprefix(PROGRESS).strip())
                else:
                    lines.append(line)
        except BaseException:  # Ansible's timeout, among others
            process.kill()
            _wait_for_supervisor(process)
            raise
    return read_reply("".join(lines), "".join(line for line in lines if not line.startswith("{")), process.returncode)


def _wait_for_supervisor(process: subprocess.Popen[bytes]) -> None:
    """Gives helm a moment to record its failure, so that a `rescue` does not find the release pending.

    The binary's supervising process holds the pipe until helm has ended. After this wait, it goes on by itself.
    """
    output = cast(IO[bytes], process.stdout).fileno()
    with selectors.DefaultSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        while selector.select(SUPERVISOR_SECONDS) and os.read(output, 1 << 16):
            pass


def read_reply(stdout: str, stderr: str, status: int) -> Json:
    """The reply among whatever else a login shell has printed, finished as Ansible finishes a module's."""
    for line in reversed(stdout.split("\n")):
        if line.startswith("{"):
            try:
                reply: Json = json.loads(line)
            except ValueError:
                continue
            if register_secrets:
                register_secrets(reply.pop("_ansible_new_secrets", []))
            for stream in ("stdout", "stderr"):
                if isinstance(reply.get(stream), str):
                    reply.setdefault(f"{stream}_lines", reply[stream].splitlines())
            return reply
    return {"failed": True, "msg": f"The module ended with status {status} and no reply. {stderr.strip()[-500:]}"}
