"""The module k8s_cp, on real Pods."""

import functools
import hashlib
import os

import pytest
from support.objects import UNSCHEDULED, pod

pytestmark = pytest.mark.node
LONG_NAME = "sub/" + "long " * 30 + "name"


@pytest.fixture
def shell(kube):
    kube.create(pod())
    kube.wait_for_pod("web")
    return lambda script: kube("exec", "web", "--", "sh", "-ec", script).strip()


@pytest.fixture
def push(run, shell):
    return functools.partial(run.k8s_cp, pod="web")


@pytest.fixture
def pull(push):
    return functools.partial(push, state="from_pod")


@pytest.fixture
def tree(tmp_path):
    root = tmp_path / "tree"
    (root / "sub/empty").mkdir(parents=True)
    (root / "-blob").write_bytes(os.urandom(3_000_001))
    (root / "-blob").chmod(0o750)
    for name in [LONG_NAME, *(f"sub/{'n' * 60}{number}" for number in range(50))]:
        (root / name).write_text(name)
    return root


def contents(root):
    return {str(path.relative_to(root)): path.is_file() and path.read_bytes() for path in root.rglob("*")}


def changes(copy, **options):
    """`changed` of a check, a run, and a second run."""
    return [copy(**options, check=check)["changed"] for check in (True, False, False)]


def test_a_folder_goes_there_and_back_exactly_and_once(push, pull, shell, tree, tmp_path):
    assert changes(push, local_path=tree, remote_path="/srv/new/copy") == [True, True, False]
    digest = hashlib.sha256((tree / "-blob").read_bytes()).hexdigest()
    assert shell("cd /srv/new/copy; sha256sum <-blob; stat -c %a ./-blob").split() == [digest, "-", "750"]
    assert changes(pull, remote_path="/srv/new/copy", local_path=tmp_path / "back") == [True, True, False]
    assert contents(tmp_path / "back") == contents(tree)

    (tree / LONG_NAME).write_text(LONG_NAME.upper())
    assert changes(push, local_path=f"{tree}/", remote_path="/srv/new/copy") == [True, True, False]
    assert changes(pull, remote_path="/srv/new/copy/", local_path=tmp_path / "back") == [True, True, False]
    assert contents(tmp_path / "back") == contents(tree)

    (tree / "link").symlink_to("-blob")
    assert changes(push, local_path=tree, remote_path="/home") == [True, True, False]
    assert shell("readlink /home/tree/link") == "-blob"
    assert changes(pull, remote_path="/home/tree/sub", local_path=tmp_path) == [True, True, False]
    assert contents(tmp_path / "sub") == contents(tree / "sub")


def test_files_and_content_are_copied_once(push, pull, shell, tree, tmp_path):
    blob = tree / "-blob"
    os.chown(blob, 12, 13)
    assert changes(push, local_path=blob, remote_path="/tmp") == [True, True, False]
    blob.chmod(0o777)
    assert changes(push, local_path=blob, remote_path="/tmp/-blob") == [True, True, False]
    assert changes(push, local_path=blob, remote_path="it's $plain", no_preserve=True) == [True, True, False]
    assert changes(push, content="", remote_path="/tmp/text") == [True, True, False]
    assert changes(push, content="caf\xe9\n", remote_path="/tmp/text") == [True, True, False]
    assert shell("stat -c %a:%u /tmp/-blob it*plain /tmp/text; cat /tmp/text").split() == [
        "777:12",
        "755:0",
        "600:0",
        "caf\xe9",
    ]
    assert changes(pull, remote_path="/tmp/-blob", local_path=tmp_path / "new/blob") == [True, True, False]
    assert changes(pull, remote_path="/tmp/text", local_path=tmp_path / "new") == [True, True, False]
    assert contents(tmp_path / "new") == {"blob": blob.read_bytes(), "text": "caf\xe9\n".encode()}

    shell("rm /bin/sh")
    assert changes(push, local_path=tree, remote_path="/home") == [True, True, False]
    assert pull(remote_path="/home/tree", local_path=tmp_path / "back")["changed"]
    assert contents(tmp_path / "back") == contents(tree)


def test_links_are_fetched_as_links_and_lead_nothing_out_of_local_path(pull, shell, tmp_path):
    outside = tmp_path / "outside"
    local = tmp_path / "local"
    outside.mkdir()
    shell(f"mkdir -p /data/sub; cd /data; echo a >sub/a; ln sub/a twin; ln -s ../twin sub/link; ln -s {outside} out")
    assert "the link out leads out of the folder" in pull(remote_path="/data/", local_path=local, fails=True)["msg"]
    assert os.listdir(tmp_path) == ["outside"]
    shell("rm /data/out")
    for target in ["../twin", "a"]:
        shell(f"ln -sf {target} /data/sub/link")
        assert changes(pull, remote_path="/data/", local_path=local) == [True, True, False]
        assert os.readlink(local / "sub/link") == target
    copied = {"sub": False, "sub/a": b"a\n", "sub/link": b"a\n", "twin": b"a\n"}
    assert contents(local) == copied

    (local / "out").symlink_to(outside)
    shell("cd /data; mkdir out; echo b >out/b; echo c >twin")
    assert "is a link" in pull(remote_path="/data/", local_path=local, fails=True)["msg"]
    assert (contents(outside), contents(local)) == ({}, copied | {"out": False})


@pytest.mark.parametrize("inner", ["sub", "site"])
def test_a_repeated_copy_of_an_edited_folder_is_refused_and_never_nests(push, pull, shell, tmp_path, inner):
    site = tmp_path / "site"
    back = tmp_path / "back"
    (site / inner).mkdir(parents=True)
    (site / "index").write_text("first")
    there = functools.partial(push, local_path=site, remote_path="/srv/site")
    here = functools.partial(pull, remote_path="/srv/site", local_path=back)
    assert changes(there) == changes(here) == [True, True, False]

    (site / "index").write_text("second")
    (site / "new").write_text("new")
    for check in (True, False):
        assert "end the source with / to update it" in there(check=check, fails=True)["msg"]
    assert sorted(shell("cd /srv/site; find . -mindepth 1").split()) == ["./index", f"./{inner}"]
    assert there(local_path=f"{site}/")["changed"]
    assert "may be an earlier copy" in here(fails=True)["msg"]
    assert contents(back) == {"index": b"first", inner: False}
    assert here(remote_path="/srv/site/")["changed"] and contents(back) == contents(site)

    for text in ["third", "fourth"]:
        (site / "index").write_text(text)
        assert changes(there, remote_path="/home") == [True, True, False]
        assert shell("cat /home/site/index") == text


def test_odd_names_reach_a_pod_once(push, shell, tmp_path):
    folder = tmp_path / "odd" / os.fsdecode(b"caf\xe9 100%\\n")
    folder.mkdir(parents=True)
    for text in ["first", "second"]:
        for name in ["-n", "it's $(here)", "*", "end\n", "n" * 255]:
            (folder / name).write_text(f"{text} ")
        assert changes(push, local_path=f"{folder.parent}/", remote_path="/srv") == [True, True, False]
        assert shell("cat /srv/*/*").split() == [text] * 5


def test_a_copy_that_cannot_be_made_changes_nothing(push, shell, kube, tree):
    two = [{"name": name, "image": "registry.test/app:1"} for name in "ab"]
    kube.create(pod("two", containers=two, **UNSCHEDULED))
    before = contents(tree)
    for options, message in [
        ({"local_path": "/absent"}, "/absent does not exist in local filesystem"),
        ({"state": "from_pod"}, "/absent does not exist in remote pod filesystem"),
        ({"state": "from_pod", "remote_path": "/dev/zero"}, "neither a file nor a folder"),
        ({"pod": "two"}, "Pod contains more than 1 container, option 'container' should be set"),
        ({"pod": "two", "container": "a"}, "Pod container a is not started"),
        ({"container": "other"}, "Pod has no container other"),
        ({"remote_path": "/etc/passwd"}, "it exists and is not a folder"),
        ({"remote_path": "/sys/new"}, "Read-only file system"),
        ({"remote_path": "/tmp", "local_path": None, "content": "a"}, "should not be an existing directory"),
    ]:
        reply = push(**{"local_path": tree, "remote_path": "/absent"} | options, fails=True)
        assert message in reply["msg"]
        assert not reply["changed"]
    assert contents(tree) == before

    shell(r"rm /bin/tar; printf '#!/bin/sh\nsleep 600' >/bin/tar; chmod +x /bin/tar")
    assert "raise copy_timeout" in push(local_path=tree, remote_path="/tmp", copy_timeout=1, fails=True)["msg"]


def test_a_file_is_found_in_ansibles_search_path_and_may_be_vaulted(shell, kube, ansible, tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/note").write_text("opened")
    (tmp_path / "password").write_text("open sesame")
    vault = ["--vault-password-file", "password"]
    ansible.run("ansible-vault", "encrypt", *vault, "files/note")
    args = {"namespace": kube.namespace, "pod": "web", "local_path": "note", "remote_path": "/tmp"}
    ansible.play([{"ferrokube.core.k8s_cp": args}], *vault)
    assert shell("cat /tmp/note") == "opened"


@pytest.mark.warns("Sockets, pipes and devices")
def test_a_folder_is_fetched_without_tar(pull, shell, tmp_path):
    shell(r"""rm /bin/tar; mkdir -p '/data [1]/a b/empty' /void; cd '/data [1]'
        for name in -n .hidden ..dots '*' 'a b/$x' 'end
' "$(printf 'caf\351')"; do printf %s "$name" >"./$name"; done
        : >blank; head -c 300000 /dev/zero >zeros; chmod 700 zeros; ln -s -- -n link; ln -s gone broken; mkfifo pipe""")
    options = {"remote_path": "/data [1]", "local_path": tmp_path / "copy"}
    assert changes(pull, **options) == [True, True, False]
    names = ["-n", ".hidden", "..dots", "*", "a b/$x", "end\n", os.fsdecode(b"caf\xe9")]
    others = {"a b": False, "a b/empty": False, "blank": b"", "zeros": bytes(300000)}
    others |= {"link": b"-n", "broken": False}
    assert contents(tmp_path / "copy") == {name: os.fsencode(name) for name in names} | others
    assert (tmp_path / "copy/zeros").stat().st_mode & 0o777 == 0o700
    assert pull(**options)["warnings"] == ["Sockets, pipes and devices in /data [1] are not copied: pipe."]
    assert changes(pull, remote_path="/void/", local_path=tmp_path / "void") == [True, True, False]

    shell("rm /bin/cat")
    assert "cannot run cat" in pull(remote_path="/data [1]", local_path=tmp_path / "other", fails=True)["msg"]
    assert not (tmp_path / "other").exists()


def test_the_annotation_chooses_the_container(run, kube):
    kube.create(
        pod(containers=[{"name": n, "image": "registry.test/app:1", "command": ["sleep", "600"]} for n in "ab"])
    )
    kube("annotate", "pod/web", "kubectl.kubernetes.io/default-container=b")
    kube.wait_for_pod("web")
    copy = functools.partial(run.k8s_cp, pod="web", content="text", remote_path="/tmp/note")
    assert "container is empty" in copy(container="", fails=True)["msg"]
    assert copy()["changed"]
    assert kube("exec", "web", "--container=b", "--", "cat", "/tmp/note") == "text"

    kube("annotate", "pod/web", "kubectl.kubernetes.io/default-container=c", "--overwrite")
    assert "has no container c, which its annotation" in copy(fails=True)["msg"]


def test_the_right_to_create_an_exec_is_enough(push, pull, kube, tree, tmp_path):
    account = kube.account("copier", [{"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create"]}])
    assert push(local_path=tree, remote_path="/tmp", **account)["changed"]
    assert pull(remote_path="/tmp/tree", local_path=tmp_path / "back", **account)["changed"]
    assert contents(tmp_path / "back") == contents(tree)


def test_check_mode_fails_where_the_copy_would(run, kube):
    mounts = [{"name": "facts", "mountPath": "/facts"}, {"name": "data", "mountPath": "/data"}]
    security = {"runAsUser": 1000, "readOnlyRootFilesystem": True}
    container = {"command": ["sleep", "600"], "volumeMounts": mounts, "securityContext": security}
    volumes = [{"name": "facts", "downwardAPI": {}}, {"name": "data", "emptyDir": {}}]
    kube.create(pod(container=container, volumes=volumes))
    kube.wait_for_pod("web")
    kube("exec", "web", "--", "sh", "-c", "touch /data/file; mkdir -m 555 /data/shut")
    copy = functools.partial(run.k8s_cp, pod="web")
    assert changes(copy, content="a", remote_path="/data/new/a") == [True, True, False]
    for options in [
        *(
            {"content": "a", "remote_path": path}
            for path in ["/tmp/a", "a", "/facts/b/a", "/data/file/a", "/data/shut/a"]
        ),
        {"state": "from_pod", "remote_path": "/data/file", "local_path": "/proc/new/file"},
    ]:
        assert not any(copy(**options, check=check, fails=True)["changed"] for check in (True, False)), options


def test_check_mode_fails_where_no_shell_can_make_the_parent(push, shell):
    shell("rm /bin/sh")
    assert push(content="a", remote_path="/tmp/a", check=True)["changed"]
    for check in (True, False):
        assert not push(content="a", remote_path="/tmp/new/a", check=check, fails=True)["changed"]


def test_a_small_file_takes_one_command_to_compare_and_one_to_write(push, shell, tmp_path):
    source = tmp_path / "it's $(here)"
    source.write_text("text")
    for options in [{"content": "text", "remote_path": "/tmp/note"}, {"local_path": source, "remote_path": "/tmp"}]:
        replies = [push(**options, _ansible_verbosity=3) for _run in range(2)]
        commands = [sum("/exec?" in line for line in reply["_ferrokube_trace"]) for reply in replies]
        assert ([reply["changed"] for reply in replies], commands) == ([True, False], [2, 1])
    assert shell("cd /tmp; ls -A; cat *").splitlines() == [source.name, "note", "texttext"]
