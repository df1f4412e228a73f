"""The processes that keep a playbook run's connections, and a run for tasks that go without Ansible."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from support.harness import Modules, eventually


def residents(folder):
    """The ids of the residents whose run has its folder at or beneath `folder`."""
    found = []
    for command_line in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            words = command_line.read_bytes().split(b"\0")
            if words[1:2] == [b"--keep-connections"] and Path(os.fsdecode(words[2])).is_relative_to(folder):
                found.append(int(command_line.parent.name))
    return found


def status_of(process, field):
    """The first word of a field in /proc/ID/status."""
    lines = Path(f"/proc/{process}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{field}:"))


class PlaybookRun(Modules):
    """Runs modules as the tasks of one run, for the length of a `with`. A `sleep` stands in for Ansible."""

    def __init__(self, home, namespace, folder):
        super().__init__(home, namespace)
        self.folder = folder

    def __enter__(self):
        self.folder.mkdir(parents=True)
        self.ansible = subprocess.Popen(["sleep", "600"])
        return self

    def __exit__(self, *error):
        self.ansible.kill()
        self.ansible.wait()
        for resident in residents(self.folder):
            with suppress(ProcessLookupError):
                os.kill(resident, signal.SIGCONT)

    def call(self, module, **options):
        run = {"folder": self.folder, "process": self.ansible.pid, "playbook_folder": self.home, "task": "", "fork": 1}
        return super().call(module, _ferrokube_context={"run": run}, **options)

    def read(self, **options):
        """A task that makes one request."""
        return self.k8s_info(kind="Namespace", name="default", **options)

    def resident(self):
        (only,) = residents(self.folder)
        return only

    def running_task(self):
        """The process of the task that the test's main thread is waiting for."""
        children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        (only,) = [int(child) for child in children if Path(f"/proc/{child}/comm").read_text() == "ferrokube\n"]
        return only

    def kill_resident(self):
        os.kill(self.resident(), signal.SIGKILL)
        eventually(lambda: not residents(self.folder))

    def stop_resident(self):
        os.kill(self.resident(), signal.SIGSTOP)
        eventually(lambda: status_of(self.resident(), "State") == "T")
