"""Tasks on a managed host, over a real sshd, and the copy of the binary that the host keeps."""

import hashlib
import os
from pathlib import Path

import pytest
from harness import BINARY, KUBECONFIG, Ansible
from objects import config_map
from test_ansible import RELEASES

pytestmark = pytest.mark.node
BECOME = {"become": True}


def play(ansible, host, namespace, *ways, **keywords):
    """Creates a ConfigMap from the host with each set of task keywords, and returns the output of each task."""
    tasks = [
        {"ferrokube.core.k8s": {"namespace": namespace, "definition": config_map(f"c{index}")}} | way
        for index, way in enumerate(ways)
    ]
    settings = {"hosts": "all", "vars": host.variables(), "environment": {"KUBECONFIG": "/etc/kubeconfig"}}
    ssh = {"ANSIBLE_PIPELINING": False, "ANSIBLE_SSH_ARGS": "-o ControlMaster=no"}
    return ansible.play(tasks, "-i", "bare,", "-vvv", play=settings, **ssh, **keywords).split("\nTASK [")[1:]


def was_sent(output):
    assert "changed: [bare]" in output
    return "FERROKUBE_CACHE_AS" in output


@pytest.mark.parametrize("release", RELEASES)
def test_each_user_keeps_one_private_copy(tmp_path, host, namespace, release):
    ansible = Ansible(tmp_path, RELEASES[release])
    digest = hashlib.sha256(Path(BINARY).read_bytes()).hexdigest()
    old = host.root / "root/.ferrokube" / ("0" * 64)
    old.parent.mkdir()
    old.touch()
    outputs = play(ansible, host, namespace, {}, {}, BECOME, BECOME, BECOME | {"vars": {"ansible_pipelining": True}})
    assert list(map(was_sent, outputs)) == [True, False, True, False, False]
    # With become, only pipelining spares the transfer of a launcher.
    assert [" PUT " in output for output in outputs[3:]] == [True, False]
    for home, user in [("home/login", 1000), ("root", 0)]:
        copies = (host.root / home / ".ferrokube").iterdir()
        assert [(copy.name, copy.stat().st_uid, copy.stat().st_mode & 0o777) for copy in copies] == [
            (digest, user, 0o500)
        ]


def test_a_copy_that_another_user_owns_is_never_run(ansible, host, namespace):
    planted = host.root / "root/.ferrokube" / hashlib.sha256(Path(BINARY).read_bytes()).hexdigest()
    planted.parent.mkdir()
    planted.write_text("#!/bin/sh\necho '{\"failed\": true}'\n")
    planted.chmod(0o755)
    os.chown(planted, 1000, 1000)
    assert was_sent(*play(ansible, host, namespace, BECOME)) and planted.stat().st_uid == 0


def test_a_platform_without_a_binary_is_named(ansible, host, namespace):
    # BusyBox's shell prefers its own uname, so the login shell is what pretends.
    shell = host.root / "bin/other-platform"
    shell.write_text("#!/bin/sh\n/bin/sh \"$@\" | sed 's/Linux [a-z0-9_]*/Plan9 mips/'\n")
    shell.chmod(0o755)
    passwd = host.root / "etc/passwd"
    passwd.write_text(passwd.read_text().replace("login:/bin/sh", "login:/bin/other-platform"))
    assert "no binary for this host's platform, plan9-mips" in play(ansible, host, namespace, {}, fails=True)[0]


def test_become_on_the_controller(ansible, namespace):
    args = {"kubeconfig": str(KUBECONFIG), "namespace": namespace, "definition": config_map()}
    assert "changed=1" in ansible.play([{"ferrokube.core.k8s": args, "become": True}])
