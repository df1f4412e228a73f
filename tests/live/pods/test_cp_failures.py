"""A copy that fails or is cut off leaves each old file whole, and no part of the new one."""

import functools
import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from support.harness import BINARY, Kube, Modules, environment, eventually
from support.objects import pod
from support.relays import Connect, Relay

pytestmark = pytest.mark.node
Shell = Callable[[str], str]
TOO_LARGE = 3_000_000


@pytest.fixture
def shell(kube: Kube) -> Shell:
    """Runs a script in the Pod web, whose folder /small holds 1 MB. It needs no /bin/sh."""
    mounts = [{"name": "small", "mountPath": "/small"}]
    volumes = [{"name": "small", "emptyDir": {"medium": "Memory", "sizeLimit": "1Mi"}}]
    kube.create(pod(container={"volumeMounts": mounts}, volumes=volumes))
    kube.wait_for_pod("web")
    return lambda script: kube("exec", "web", "--", "ash", "-ec", script).strip()


@pytest.fixture
def small(tmp_path: Path) -> Iterator[Path]:
    """A local mount that holds 1 MB."""
    folder = tmp_path / "local/small"
    folder.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


def connection(run: Modules, **job: Any) -> dict[str, Any]:
    return {"namespace": None, "plugin_options": {"pod": "web", "namespace": run.namespace}, "plugin_job": job}


@contextmanager
def killed_afterwards(run: Modules, module: str, **options: Any) -> Iterator[None]:
    """Runs a module over a slow line, and ends it as Ansible's timeout does."""
    args = {"namespace": run.namespace, "_ferrokube_module": module} | options
    with Relay(Connect, bytes_per_second=100_000) as relay:
        variables = environment(run.home, K8S_AUTH_PROXY=relay.url)
        with subprocess.Popen([BINARY, "-"], stdin=subprocess.PIPE, env=variables, text=True) as task:
            with task.stdin as stdin:
                json.dump(args, stdin, default=str)
            try:
                yield
            finally:
                task.kill()


@pytest.mark.parametrize("setup", ["true", "rm /bin/sh"], ids=["shell", "no shell"])
def test_a_full_disk_in_the_pod(run: Modules, shell: Shell, tmp_path: Path, setup: str) -> None:
    shell(f"mkdir /small/sub; echo old-a >/small/a; echo old-b >/small/sub/b; {setup}")
    site = tmp_path / "site"
    (site / "sub").mkdir(parents=True)
    (site / "a").write_text("new-a ")
    (site / "sub/b").write_bytes(bytes(1_050_000))
    before = shell("find /small | sort; cat /small/a /small/sub/b")
    for source, destination in [(site / "sub/b", "/small/a"), (f"{site}/", "/small"), (site, "/small/new")]:
        reply = run.k8s_cp(pod="web", local_path=source, remote_path=destination, fails=True)
        assert "No space left" in reply["msg"] and not reply["changed"]
        assert shell("find /small | sort; cat /small/a /small/sub/b") == before

    (site / "sub/b").write_text("new-b")
    assert run.k8s_cp(pod="web", local_path=f"{site}/", remote_path="/small")["changed"]
    assert shell("cd /small; find . -type f | sort | xargs cat; echo; ls -A").split() == ["new-a", "new-b", "a", "sub"]


def test_what_cannot_be_renamed_into_place_is_refused(run: Modules, shell: Shell, tmp_path: Path) -> None:
    site = tmp_path / "site"
    (site / "folder").mkdir(parents=True)
    for name in ("a", "file"):
        (site / name).write_text("new")
    copy = functools.partial(run.k8s_cp, pod="web", local_path=f"{site}/", remote_path="/small", fails=True)
    shell("cd /small; echo old >a; mkdir file")
    assert "/small/file exists and is not a file" in copy()["msg"]
    shell("cd /small; rmdir file; touch folder")
    assert "/small/folder exists and is not a folder" in copy()["msg"]

    mount = copy(local_path=site / "a", remote_path="/etc/hosts")
    assert "busy" in mount["msg"] and not mount["changed"]
    assert "localhost" in shell("cat /etc/hosts") and "ferrokube" not in shell("ls -A /etc")

    shell("rm /small/folder /bin/sh /bin/mv")
    assert all("the container has no mv" in copy(check=check)["msg"] for check in (True, False))
    assert shell("cd /small; ls -A; cat a").split() == ["a", "old"]


def test_a_cut_copy_to_a_pod_is_cleared_away(run: Modules, shell: Shell, tmp_path: Path) -> None:
    shell("echo old >/small/data")
    data = tmp_path / "data"
    data.write_bytes(bytes(900_000))
    options = {"pod": "web", "local_path": data, "remote_path": "/small/data"}
    with Relay(Connect, bytes_per_second=100_000) as relay:
        late = run.k8s_cp(**options, copy_timeout=4, proxy=relay.url, fails=True)
    assert "raise copy_timeout" in late["msg"] and not late["changed"]
    assert shell("cd /small; ls -A; cat data").split() == ["data", "old"]

    with killed_afterwards(run, "k8s_cp", **options):
        eventually(lambda: shell("find /small -size +200k"))
    eventually(lambda: not shell("pidof tar || true"))
    assert shell("cat /small/data") == "old"
    # The part leaves too little room for this.
    assert run.k8s_cp(**options)["changed"]
    assert shell("cd /small; ls -A; wc -c <data").split() == ["data", "900000"]


def test_a_cut_copy_from_a_pod_is_cleared_away(run: Modules, shell: Shell, tmp_path: Path) -> None:
    folder = tmp_path / "backups"
    folder.mkdir()
    dump = folder / "dump"
    copy = {"pod": "web", "state": "from_pod", "remote_path": "/tmp/dump", "local_path": dump}
    for module, options in [("k8s_cp", copy), ("kubectl", connection(run, fetch={"from": "/tmp/dump", "to": dump}))]:
        dump.write_text("old")
        shell("truncate -s 1G /tmp/dump")
        with killed_afterwards(run, module, **options):
            eventually(lambda: any(part.stat().st_size for part in folder.glob(".*/*")))
        assert dump.read_text() == "old"
        shell("rm /tmp/dump; echo new >/tmp/dump")
        run.call(module, **options)
        assert (os.listdir(folder), dump.read_text()) == (["dump"], "new\n")


def test_a_full_local_disk(run: Modules, shell: Shell, small: Path) -> None:
    shell(f"mkdir -p /data/small; head -c {TOO_LARGE} /dev/zero >/data/small/dump")
    dump = small / "dump"
    dump.write_text("old")
    pull = functools.partial(run.k8s_cp, pod="web", state="from_pod")
    for reply in [
        pull(remote_path="/data/small/dump", local_path=dump, fails=True),
        pull(remote_path="/data/", local_path=small.parent, fails=True),
        run.kubectl(**connection(run, fetch={"from": "/data/small/dump", "to": dump}), fails=True),
    ]:
        assert "No space left" in reply["msg"]
        assert (os.listdir(small.parent), os.listdir(small), dump.read_text()) == (["small"], ["dump"], "old")

    shell("cd /data/small; echo new >dump; mkdir sub; ln -s ../dump sub/link")
    assert pull(remote_path="/data/", local_path=small.parent)["changed"]
    assert (dump.read_text(), os.readlink(small / "sub/link")) == ("new\n", "../dump")


def test_the_connection_replaces_a_file_only_by_a_whole_one(run: Modules, shell: Shell, tmp_path: Path) -> None:
    shell("cd /small; echo old >data; chmod 640 data; chown 12:13 data; ln -s /small/data /tmp/link")
    data = tmp_path / "data"
    data.write_bytes(bytes(TOO_LARGE))
    put = connection(run, put={"from": data, "to": "/tmp/link"})
    assert "No space left" in run.kubectl(**put, fails=True)["msg"]
    assert shell("cd /small; ls -A; cat data").split() == ["data", "old"]

    with killed_afterwards(run, "kubectl", **put):
        eventually(lambda: shell("find /small -size +20k"))
    eventually(lambda: shell("ls -A /small") == "data")
    assert shell("cat /small/data") == "old"

    shell("touch /small/.ferrokube-put-999999")
    data.write_text("new")
    run.kubectl(**put)
    assert shell("cd /small; ls -A; stat -c %a:%u:%g data; cat data").split() == ["data", "640:12:13", "new"]


def test_copies_that_are_under_way_together_all_succeed(
    run: Modules, shell: Shell, tmp_path: Path, background: Any
) -> None:
    for name in "ab":
        (tmp_path / name).write_text(name * TOO_LARGE)
    tasks = [background(run.k8s_cp, pod="web", local_path=tmp_path / name, remote_path="/home") for name in "aaab"]
    assert True in [task.result()["changed"] for task in tasks]
    assert shell("cd /home; ls -A; cat a b | wc -c").split() == ["a", "b", str(2 * TOO_LARGE)]


def test_a_user_who_is_not_root_gets_a_folder_that_is_closed_to_writing(
    run: Modules, kube: Kube, tmp_path: Path
) -> None:
    kube.create(pod(container={"command": ["sleep", "600"], "securityContext": {"runAsUser": 1000}}))
    kube.wait_for_pod("web")
    closed = tmp_path / "closed"
    closed.mkdir()
    (closed / "file").write_text("text")
    closed.chmod(0o555)
    assert run.k8s_cp(pod="web", local_path=closed, remote_path="/tmp")["changed"]
    listed = kube("exec", "web", "--", "sh", "-c", "cd /tmp; ls -A; stat -c %a closed; cat closed/file")
    assert listed.split() == ["closed", "555", "text"]


def test_a_small_archive_that_is_cut_between_two_entries_puts_nothing_in_place(
    run: Modules, shell: Shell, tmp_path: Path
) -> None:
    (tmp_path / "site").mkdir()
    for name in "ab":
        (tmp_path / "site" / name).write_text("new")
    # In this shell, tar gets a marker, the folder and its first file, and takes that for all.
    cutting_tar = 'tar() { case $1 in -x*) head -c 2048 | busybox tar "$@";; *) busybox tar "$@";; esac; }'
    with_cutting_tar = f'script=$2; shift 2; exec ash -c \'{cutting_tar}; \'"$script" "$@"'
    wrapper = f"#!/bin/ash\ntest $# = 0 && exec ash\n{with_cutting_tar}\n"
    shell(f"rm /bin/sh; printf %s {shlex.quote(wrapper)} >/bin/sh; chmod +x /bin/sh")
    reply = run.k8s_cp(pod="web", local_path=tmp_path / "site", remote_path="/small/site", fails=True)
    assert "cannot put the files in place" in reply["msg"] and not reply["changed"]
    assert shell("ls -A /small") == ""
