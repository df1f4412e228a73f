"""A real sshd on loopback, whose host is a BusyBox with sudo and no Python. It needs root."""

import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

PROGRAMS = ("/usr/sbin/sshd", "/usr/bin/sudo")
PLUGINS = ("/usr/libexec/sudo/*.so*", "/usr/lib/sudo/*.so*", "/usr/lib/openssh/sshd-*", "/lib/*/security/pam_permit.so")
FILES = {
    "etc/passwd": "root:*:0:0::/root:/bin/sh\nlogin:*:1000:1000::/home/login:/bin/sh\nsshd:*:99:99::/:/bin/false\n",
    "etc/group": "root:*:0:\nlogin:*:1000:\n",
    "etc/hosts": f"127.0.0.1 localhost {socket.gethostname()}\n",
    "etc/sudoers": "login ALL=(ALL) NOPASSWD: ALL\n",
    "etc/pam.d/other": "".join(f"{step} required pam_permit.so\n" for step in ("auth", "account", "session")),
    "etc/sshd_config": "HostKey /etc/key\nAuthorizedKeysFile /etc/key.pub\nStrictModes no\nPidFile none\n",
}
# This runs in mount and PID namespaces of its own, so that no mount and no process outlives the test.
START = 'mount --rbind /dev "$0/dev" && mount -t proc proc "$0/proc" && exec chroot "$0" /usr/sbin/sshd -D -e "$@"'


class BareHost:
    """A managed host in the chroot `root`, which runs for the length of a `with`."""

    def __init__(self, root, port):
        self.root = root
        self.port = port

    def __enter__(self):
        self._build_root_filesystem()
        options = ["-f", "/etc/sshd_config", "-o", f"ListenAddress=127.0.0.1:{self.port}"]
        command = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c", START, self.root, *options]
        self.daemon = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        greeting = self.daemon.stderr.readline()
        assert "listening" in greeting, greeting
        return self

    def __exit__(self, *error):
        self.daemon.kill()
        self.daemon.wait()

    def variables(self):
        """The inventory variables with which Ansible reaches the host."""
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": "login",
            "ansible_ssh_private_key_file": str(self.root / "etc/key"),
            "ansible_ssh_common_args": "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null",
            "ansible_ssh_transfer_method": "piped",
        }

    def pretend(self, uname):
        """Has the host's `uname` print the given text, in which shell variables are expanded."""
        # BusyBox's shell would prefer its own uname.
        for name, content in [
            ("sh", Path("/bin/dash").read_bytes()),
            ("uname", f'#!/bin/sh\necho "{uname}"\n'.encode()),
        ]:
            program = self.root / "bin" / name
            program.unlink()
            program.write_bytes(content)
            program.chmod(0o755)

    def _build_root_filesystem(self):
        for folder in ("bin", "dev", "proc", "tmp", "root", "home/login", "run/sshd", "etc/pam.d"):
            (self.root / folder).mkdir(parents=True)
        os.chown(self.root / "home/login", 1000, 1000)
        (self.root / "tmp").chmod(0o1777)
        for name, text in FILES.items():
            (self.root / name).write_text(text)
        busybox = shutil.copy(shutil.which("busybox"), self.root / "bin/busybox")
        for applet in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
            (self.root / "bin" / applet).symlink_to("busybox")
        programs = [*PROGRAMS, *(str(path) for pattern in PLUGINS for path in Path("/").glob(pattern[1:]))]
        linked = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=False).stdout
        for path in {*programs, *re.findall(r"(/\S+) \(0x", linked)}:
            (self.root / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, self.root / path[1:])
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.root / "etc/key"], check=True)
