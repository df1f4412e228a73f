# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the collection's binary, runs it on the controller, and reads its reply."""

from __future__ import annotations

import datetime
import gc
import json
import os
import selectors
import subprocess
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, cast

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from . import ansible_internals

if TYPE_CHECKING:
    from .context import Context, PlaybookRun

Json = dict[str, Any]
COLLECTION_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
NAME = "ferrokube"
# The binary begins its lines on standard error with these, if `_ferrokube_progress` says that they are read at once.
PROGRESS_PREFIX = "progress: "
TRACE_PREFIX = "trace: "
# Without such a reader, the reply lists the trace under this key.
TRACE_KEY = "_ferrokube_trace"
# -vvv
TRACE_VERBOSITY = 3
SUPERVISOR_TIMEOUT_SECONDS = 10
# All that a pipe holds, so that a large reply takes few reads.
READ_BYTES = 1 << 16


def controller_platform() -> str:
    """The name of the controller's folder under bin/."""
    uname = os.uname()
    machine = {"amd64": "x86_64", "arm64": "aarch64"}.get(uname.machine, uname.machine)
    return f"{uname.sysname.lower()}-{machine}"


def packaged(platform: str) -> str | None:
    """The path of the package's binary for `platform`, if it has one."""
    path = os.path.join(COLLECTION_ROOT, "bin", platform, NAME)
    return path if os.path.exists(path) else None


def for_controller() -> str:
    """The packaged binary, or else one that is built from the collection's source on first use."""
    if path := packaged(controller_platform()):
        return path
    from . import source_build

    return source_build.ensure_built()


def to_json_types(args: Mapping[str, Any]) -> Json:
    """The arguments in JSON's own types, with vaulted values decrypted."""
    try:
        return dict(json.loads(json.dumps(args, default=_to_json_type)))
    except (TypeError, ValueError) as error:
        raise AnsibleActionFail(f"The task's arguments cannot be sent as JSON: {error}") from None


def _to_json_type(value: object) -> object:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return list(value)
    # A vaulted value decrypts itself on becoming a text.
    return str(value)


def with_context(args: Json, context: Context) -> Json:
    """`args` with these keys added to `_ferrokube_context`."""
    return args | {"_ferrokube_context": {**args.get("_ferrokube_context", {}), **context}}


def with_playbook_run(args: Json, playbook_folder: str, variables: Mapping[str, Any]) -> Json:
    """`args` for a binary on the controller, which may then share credentials and connections with other tasks."""
    # Under `serial` a task runs once for each batch, which its first host tells apart.
    batch = variables.get("ansible_play_batch", [])[:1]
    run: PlaybookRun = {
        "folder": ansible_internals.run_folder(),
        "process": ansible_internals.main_process_id(),
        "playbook_folder": os.path.realpath(playbook_folder),
        "task": f"{ansible_internals.worker_task_id()} {batch}",
        "fork": os.getpid(),
    }
    return with_context(args, {"run": run})


def with_secret_registration(args: Json) -> Json:
    """`args` for a reply that lists the values of its secret options, if Ansible can mask them in all its output."""
    if ansible_internals.can_register_secrets():
        return with_context(args, {"registers_secrets": True})
    return args


def is_trace_shown() -> bool:
    """Whether Ansible is verbose enough to show a trace."""
    return bool(Display().verbosity >= TRACE_VERBOSITY)


def with_trace(args: Json, *, no_log: bool) -> Json:
    """`args` with what decides on a trace, for a plugin that is not given a module's internal arguments."""
    return args | {"_ansible_verbosity": Display().verbosity, "_ansible_no_log": no_log}


def show_trace_of(reply: Json) -> None:
    """Takes the trace out of the reply of a binary that a shell has run, and shows it."""
    for line in reply.pop(TRACE_KEY, []):
        _show_trace_line(line)


def _show_trace_line(line: str) -> None:
    Display().vvv(line, host=ansible_internals.worker_host())


def run_here(
    args: Json,
    environment: Mapping[str, object],
    folder: str | None = None,
    show_progress: Callable[[str], None] | None = None,
) -> Json:
    """Runs the module that `args` names in `_ferrokube_module`, with `environment` over the controller's own.

    Its trace is shown line by line, so that a task that hangs shows its requests.
    """
    request = json.dumps(args | {"_ferrokube_progress": True}, default=_to_json_type).encode()
    with _start(environment, folder) as process:
        try:
            # The binary reads all of its input before it prints, so this cannot block.
            with suppress(BrokenPipeError), cast(IO[bytes], process.stdin) as stdin:
                stdin.write(request)
            lines = _read_output(cast(IO[bytes], process.stdout), show_progress)
        except BaseException:  # Ansible's timeout, among others
            process.kill()
            _wait_for_supervisor(process)
            raise
    # A reply that was cut short may hold secrets, so it is not quoted.
    errors = "".join(line for line in lines if not line.startswith("{"))
    return read_reply("".join(lines), errors, process.returncode)


def _start(environment: Mapping[str, object], folder: str | None) -> subprocess.Popen[bytes]:
    path = for_controller()
    variables = {name: str(value) for name, value in environment.items()}
    try:
        return subprocess.Popen(
            [path, "-"],
            bufsize=READ_BYTES,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # With one pipe for both streams, neither can fill up while the other is read.
            stderr=subprocess.STDOUT,
            env=os.environ | variables if variables else None,
            cwd=folder if folder and os.path.isdir(folder) else None,
        )
    except OSError as error:
        raise AnsibleActionFail(f"Cannot run {path}: {error.strerror}") from None


def _read_output(output: IO[bytes], show_progress: Callable[[str], None] | None) -> list[str]:
    """Shows the lines of trace and progress as they come, and returns the others."""
    others = []
    for raw_line in output:
        line = raw_line.decode(errors="replace")
        if line.startswith(TRACE_PREFIX):
            _show_trace_line(line.removeprefix(TRACE_PREFIX).rstrip())
        elif not line.startswith(PROGRESS_PREFIX):
            others.append(line)
        elif show_progress:
            show_progress(line.removeprefix(PROGRESS_PREFIX).strip())
    return others


def _wait_for_supervisor(process: subprocess.Popen[bytes]) -> None:
    """Gives helm a moment to record its failure, so that a `rescue` does not find the release pending.

    The binary's supervising process holds the pipe until helm has ended. After this wait, it goes on by itself.
    """
    output = cast(IO[bytes], process.stdout).fileno()
    with selectors.DefaultSelector() as selector:
        selector.register(output, selectors.EVENT_READ)
        while selector.select(SUPERVISOR_TIMEOUT_SECONDS) and os.read(output, 1 << 16):
            pass


def read_reply(stdout: str, stderr: str, status: int) -> Json:
    """The reply among whatever else a login shell has printed, finished as Ansible finishes a module's."""
    reply = _last_json_line(stdout)
    if reply is None:
        return {"failed": True, "msg": f"The module ended with status {status} and no reply. {stderr.strip()[-500:]}"}
    ansible_internals.register_reply_secrets(reply)
    for stream in ("stdout", "stderr"):
        if isinstance(reply.get(stream), str):
            reply.setdefault(f"{stream}_lines", reply[stream].splitlines())
    return reply


def _last_json_line(output: str) -> Json | None:
    # `splitlines` would also split at characters, such as U+2028, that JSON leaves unescaped.
    for line in reversed(output.split("\n")):
        if line.startswith("{"):
            with suppress(ValueError):
                return _parse(line)
    return None


def _parse(reply: str) -> Json:
    # The many new objects of a long list would set off collections that find nothing, and take longer than parsing.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return cast(Json, json.loads(reply))
    finally:
        if was_collecting:
            gc.enable()
