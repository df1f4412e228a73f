"""The module kubeconfig."""

import functools
import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml
from support.harness import CLUSTER, HOST, Modules, kubectl

SHOP = {"name": "shop", "cluster": {"server": "https://shop.example.com", "disable-compression": True}}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config"


@pytest.fixture
def edit(tmp_path, path):
    return functools.partial(Modules(tmp_path, None).kubeconfig, path=path)


def read(path):
    return yaml.safe_load(path.read_text())


def test_kubectl_can_use_a_new_file(edit, tmp_path):
    user = {"client-certificate": CLUSTER / "admin.crt", "client-key": CLUSTER / "admin.key"}
    options = {
        "path": "~/.kube/config",
        "clusters": [{"name": "own", "cluster": {"server": HOST, "certificate-authority": CLUSTER / "ca.crt"}}],
        "users": [{"name": "own", "user": user}, {"name": "other", "user": {"exec": {"command": "x", "env": None}}}],
        "contexts": [{"name": "own", "context": {"cluster": "own", "user": "own"}}],
        "current_context": "own",
    }
    assert edit(**options, check=True)["changed"] and not (tmp_path / ".kube").exists()
    first = edit(**options)
    second = edit(**options)
    assert (first["changed"], first["mode"], second["changed"]) == (True, "0600", False)
    assert kubectl("--kubeconfig", first["dest"], "get", "namespace", "default", "-oname") == "namespace/default\n"


def test_behaviors_and_what_the_task_does_not_mention(edit, path):
    names = ["merge", "replace", "keep", "remove"]
    extensions = [{"name": "tool", "extension": {"on": "yes", "id": "0123"}}]
    clusters = [SHOP | {"name": name} for name in names]
    path.write_text(
        json.dumps({"clusters": clusters, "users": None, "extensions": extensions, "preferences": {"a": 1}})
    )
    assert not edit()["changed"]
    new = {"server": "https://new.example.com", "extensions": extensions}
    edit(clusters=[{"name": name, "behavior": name, "cluster": new} for name in names], preferences={"colors": True})
    found = read(path)
    assert found["clusters"] == [
        {"name": "merge", "cluster": SHOP["cluster"] | new},
        {"name": "replace", "cluster": new},
        {"name": "keep", "cluster": SHOP["cluster"]},
    ]
    assert (found["extensions"], found["preferences"]) == (extensions, {"a": 1, "colors": True})


@pytest.mark.warns("is not in this file")
def test_dest_links_and_owners(edit, path, tmp_path):
    real = tmp_path / "real"
    copy = tmp_path / "copy"
    path.symlink_to("real")
    edit(clusters=[SHOP])
    owner = os.getuid() or 12345
    os.chown(real, owner, -1)
    assert "is not in this file" in edit(current_context="none")["warnings"][0]
    assert path.is_symlink() and real.stat().st_uid == owner
    without = {"dest": copy, "clusters": [{"name": "shop", "behavior": "remove"}]}
    assert [edit(**without)["changed"] for _run in range(2)] == [True, False]
    assert (read(real)["clusters"], read(copy)["clusters"]) == ([SHOP], [])


def test_credentials_reach_the_file_alone(edit, path):
    plugin = {"args": ["--client-secret=hush-1", "--token", "hush-2"], "env": [{"name": "KEY", "value": "hush-3"}]}
    user = {"token": "hush-4", "exec": plugin, "auth-provider": {"config": {"id-token": "hush-5"}}}
    created = edit(users=[{"name": "me", "user": user}], diff=True)
    updated = edit(users=[{"name": "me", "user": {"token": "hush-6"}}], diff=True)
    assert "hush" not in json.dumps([created, updated])
    assert updated["diff"]["after"].count("(after)") == 1
    assert read(path)["users"][0]["user"] == user | {"token": "hush-6"}


def test_tasks_that_run_at_once_lose_nothing(edit, path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: edit(clusters=[SHOP | {"name": name}]), "abcdefgh"))
    assert sorted(entry["name"] for entry in read(path)["clusters"]) == list("abcdefgh")


@pytest.mark.parametrize("text", ["token: [hush", "- a", "clusters: hush", "kind: Secret", "a: 1\n---\nb: 2"])
def test_a_file_that_is_no_kubeconfig_is_left_alone(edit, path, text):
    path.write_text(text)
    message = edit(clusters=[SHOP], fails=True)["msg"]
    assert str(path) in message and "hush" not in message and path.read_text() == text
