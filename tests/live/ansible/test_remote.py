"""Tasks on a managed host, over a real sshd, and the copy of the binary that the host keeps."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from support.harness import BINARY, INSTALLED, KUBECONFIG, RELEASES, Ansible
from support.objects import config_map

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


def test_a_platform_without_a_binary_is_named_with_the_way_to_build_one(ansible, host, namespace):
    host.pretend("Plan9 mips")
    output = play(ansible, host, namespace, {}, fails=True)[0]
    assert "no binary for this host's platform, plan9-mips" in output
    assert "cargo build --release" in output and "ferrokube/core/bin/plan9-mips/" in output


@pytest.fixture
def on_a_mac(tmp_path):
    """The variables for a controller that claims to be a Mac. Each binary of its collection says whose it is."""
    collection = shutil.copytree(INSTALLED, tmp_path / "collections/ansible_collections/ferrokube/core")
    shutil.rmtree(collection / "bin")
    for platform in ("darwin-aarch64", "darwin-x86_64", "linux-aarch64", "linux-x86_64"):
        path = collection / "bin" / platform / "ferrokube"
        path.parent.mkdir(parents=True)
        path.write_bytes(Path(BINARY).read_bytes() + platform.encode())
        path.chmod(0o755)
    (collection / "bin/darwin-aarch64/ferrokube").write_text('#!/bin/sh\necho \'{"msg": "ran on the Mac"}\'\n')
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nos.uname = lambda: os.uname_result(('Darwin', 'mac', '24.0.0', '', 'arm64'))\n"
    )
    return {"ANSIBLE_COLLECTIONS_PATH": tmp_path / "collections", "PYTHONPATH": tmp_path}


def test_each_platform_gets_its_own_binary_in_one_loop_and_one_home(ansible, host, namespace, on_a_mac):
    host.pretend("$UNAME")
    loop = {"environment": {"UNAME": "{{ item }}"}, "loop": ["Linux aarch64", "Linux x86_64", "Darwin x86_64"]}
    first, again, local = play(ansible, host, namespace, loop, loop, {"delegate_to": "localhost"}, **on_a_mac)
    assert was_sent(first) and not was_sent(again) and "ran on the Mac" in local
    kept = [copy.read_bytes() for copy in (host.root / "home/login/.ferrokube").iterdir()]
    assert sorted(copy[Path(BINARY).stat().st_size :] for copy in kept) == [
        b"darwin-x86_64",
        b"linux-aarch64",
        b"linux-x86_64",
    ]


def test_become_on_the_controller(ansible, namespace):
    args = {"kubeconfig": str(KUBECONFIG), "namespace": namespace, "definition": config_map()}
    assert "changed=1" in ansible.play([{"ferrokube.core.k8s": args, "become": True}])
