"""The module k8s_config_map, and what k8s_secret shares with it. `kubectl create` is the judge."""

import json
import os

import pytest
from support.harness import KUBECONFIG
from support.keys import MODULES, changes, for_both_modules, payload
from support.objects import config_map

MEGABYTE = 1 << 20


@pytest.fixture
def conf(tmp_path):
    folder = tmp_path / "env=prod/conf"
    (folder / "sub").mkdir(parents=True)
    for name, content in {
        "app.yaml": b"a: <1> & \xc3\xa9\xe2\x80\xa8\x08\x7f\n",
        "logo.bin": b"\xff\xfe\0binary",
        "windows.ini": b"\xef\xbb\xbf[a]\r\n",
        "utf16.txt": "text".encode("utf-16"),
        ".hidden": b"",
        "sub/deeper": b"x",
    }.items():
        (folder / name).write_bytes(content)
    (folder / "link").symlink_to("app.yaml")
    # kubectl takes no path with a `=`.
    (tmp_path / "conf").symlink_to(folder)
    return folder


@for_both_modules
@pytest.mark.parametrize("hashed", [False, True])
def test_files_give_what_kubectl_makes(run, kube, conf, tmp_path, module, hashed):
    kind, words = MODULES[module]
    options = {"name": "ours", "data": {"port": 80, "on": True}, "append_hash": hashed}
    options["from_files"] = [conf, f"renamed={conf}/logo.bin", conf / "link"]
    assert changes(run, module, **options) == [True, True, False]
    reply = run.call(module, **options)

    # kubectl passes over a link in a folder.
    short = tmp_path / "conf"
    flags = [f"--from-file={short},renamed={short}/logo.bin,{short}/link", "--from-literal=port=80"]
    flags += ["--from-literal=on=true", f"--append-hash={hashed}"]
    ours = kube.get(kind, reply["name"])
    assert run.call(module, **options, state="absent")["changed"] and kube.names(kind) == []
    judged = json.loads(kube("create", *words, "ours", *flags, "-ojson"))
    assert (payload(ours), reply["name"]) == (payload(judged), judged["metadata"]["name"])
    assert not run.call(module, **options)["changed"]


@for_both_modules
def test_an_env_file_from_windows_reads_as_kubectl_reads_it(run, kube, tmp_path, monkeypatch, module):
    kind, words = MODULES[module]
    path = tmp_path / "app.env"
    path.write_bytes(b'\xef\xbb\xbfA=1\r\n\r\n  # no\r\n\tB="q" # c\r\nC==\r\nD=\r\nSET\r\na.b-c=x\r\r\nE=end\r')
    monkeypatch.setenv("SET", "outside")
    kube("create", *words, "judge", f"--from-env-file={path}")
    run.call(module, name="ours", from_env_files=[path], env={"SET": "outside"})
    assert payload(kube.get(kind, "ours")) == payload(kube.get(kind, "judge"))


def test_keys_go_when_they_are_no_longer_listed_and_labels_stay(run, kube, tmp_path):
    path = tmp_path / "moves"
    path.write_bytes(b"\xff")
    run.k8s_config_map(name="item", data={"a": "1", "b": "2"}, from_files=[path], labels={"old": 1, "tier": "web"})
    kube.patch("configmap", "item", {"data": {"by-hand": "x"}, "metadata": {"labels": {"other": "x"}}})
    path.write_text("text")
    new = {"name": "item", "data": {"a": "3"}, "from_files": [path], "labels": {"old": None}, "annotations": {"n": 2}}
    diff = run.k8s_config_map(**new, check=True, diff=True)["diff"]
    assert "  b: " in diff["before"] and "  b: " not in diff["after"] and "b" in kube.get("cm", "item")["data"]
    assert changes(run, "k8s_config_map", **new) == [True, True, False]
    stored = kube.get("configmap", "item")
    assert payload(stored) == {"data": {"a": "3", "moves": "text", "by-hand": "x"}, "binaryData": None, "type": None}
    assert (stored["metadata"]["labels"], stored["metadata"]["annotations"]) == (
        {"other": "x", "tier": "web"},
        {"n": "2", "ferrokube/keys": '["a","moves"]'},
    )

    assert run.k8s_config_map(name="item", immutable=False)["result"] == stored
    assert not run.k8s_config_map(name="item", from_files=[], from_env_files=[])["changed"]
    assert changes(run, "k8s_config_map", name="item", data={}, exclusive=True) == [True, True, False]
    assert "data" not in kube.get("configmap", "item")
    assert changes(run, "k8s_config_map", name="item", from_files=["gone"], state="absent") == [True, True, False]


@for_both_modules
def test_an_immutable_one_changes_only_by_recreate(run, kube, module):
    kind = MODULES[module][0]
    assert changes(run, module, name="item", data={"a": "1", "b": "2"}, immutable=True) == [True, True, False]
    kube("label", kind, "item", "other=x")
    assert "set recreate: true" in run.call(module, name="item", data={"a": "1"}, fails=True)["msg"]
    assert "list every key" in run.call(module, name="item", immutable=False, recreate=True, fails=True)["msg"]
    assert changes(run, module, name="item", data={"a": "1"}, recreate=True) == [True, True, False]
    stored = kube.get(kind, "item")
    assert (list(stored["data"]), stored["immutable"], stored["metadata"]["labels"]) == (["a"], True, {"other": "x"})


@for_both_modules
def test_bad_input_is_refused_by_name_before_any_request(run, conf, tmp_path, proxy, module):
    def file(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    os.mkfifo(tmp_path / "pipe")
    half = file("half", b"x" * (MEGABYTE // 2 + 1))
    for options, words in [
        ({"data": {"app.yaml": "hunter2"}, "from_files": [conf]}, f"app.yaml is given twice, by data and by {conf}/"),
        ({"from_env_files": [file("twice", b"A=hunter2\nA=2")]}, f"A is given twice, by {tmp_path}/twice, line 1 and"),
        ({"data": {"a b": "hunter2"}}, 'data: the key "a b" is not allowed'),
        ({"from_files": [file("my file", b"")]}, 'the key "my file" is not allowed'),
        ({"from_files": [f"={half}"]}, 'the key "" is not allowed'),
        ({"from_env_files": [file("sh", b"export A=hunter2")]}, 'sh, line 1: the key "export A" is not allowed'),
        ({"from_env_files": [file("wide", "A=hunter2".encode("utf-16"))]}, "wide is not UTF-8"),
        ({"from_env_files": ["A=hunter2\nB=2"]}, "from_env_files must be the path of a file that exists"),
        ({"from_env_files": [file("old", b"# c\rA=hunter2\r")]}, "old ends its lines with CR alone"),
        ({"from_env_files": ["A=hunter2"]}, "the value is not shown"),
        ({"from_files": [file("large", b"x" * (MEGABYTE + 1))]}, "large: it is larger than the 1 MB"),
        ({"from_files": [half, f"again={half}"]}, "with the key again, the values are larger than the 1 MB"),
        ({"from_files": [tmp_path / "missing"]}, "missing: No such file"),
        ({"from_files": [tmp_path / "pipe"]}, "pipe: it is not a file"),
        ({"from_files": [f"key={conf}"]}, "conf is a folder"),
        ({"from_files": ["key="]}, "from_files has an empty path"),
        ({"data": {"a": {"b": "hunter2"}}}, "data: the value of a is a list or a dictionary"),
        ({"state": "absent", "namespace": ""}, "namespace is empty"),
    ]:
        reply = run.call(module, name="item", fails=True, **options, **proxy.options)
        assert words in reply["msg"] and "item" in reply["msg"] and "hunter2" not in reply["msg"]
    assert proxy.writes() == []
    assert run.call(module, name="item", from_files=[file("most", b"\xff" * MEGABYTE)])["changed"]


def test_an_unchanged_one_costs_one_request_and_a_plain_hash_is_that_of_k8s(run, proxy):
    name = run.k8s(definition=config_map(), append_hash=True)["result"]["metadata"]["name"]
    reply = run.k8s_config_map(name="item", data={"a": "1"}, append_hash=True, **proxy.options)
    assert (reply["name"], reply["changed"], len(proxy.seen)) == (name, False, 1)


def test_files_are_found_in_a_role_and_may_be_vaulted(ansible, kube, namespace, tmp_path):
    files = tmp_path / "roles/shop/files"
    (files / "conf").mkdir(parents=True)
    for name, content in [("conf/plain", "1"), ("conf/closed", "2"), ("one", "3"), ("app.env", "A=4"), ("pass", "p")]:
        (files / name).write_text(content)
    (files / "alias").symlink_to("one")
    password = f"--vault-password-file={files}/pass"
    ansible.run("ansible-vault", "encrypt", password, files / "conf/closed", files / "app.env")
    options = {"name": "item", "from_files": ["conf/", "key=one", "alias"], "from_env_files": "app.env"}
    (files.parent / "tasks").mkdir()
    (files.parent / "tasks/main.yml").write_text(json.dumps([{f"ferrokube.core.{name}": options} for name in MODULES]))
    defaults = {"group/ferrokube.core.k8s": {"namespace": namespace, "kubeconfig": str(KUBECONFIG)}}
    ansible.play([], password, play={"roles": ["shop"], "module_defaults": defaults}, KUBECONFIG="/none")
    expected = {"plain": "1", "closed": "2", "key": "3", "alias": "3", "A": "4"}
    assert kube.get("configmap", "item")["data"] == expected
    assert kube.get("secret", "item")["data"].keys() == expected.keys()
