"""The module k8s_json_patch."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.fault_proxy import Exchange, status
from support.objects import NO_FINALIZERS, UNSCHEDULED, config_map, pod_spec, secret, workload

ITEM = {"kind": "ConfigMap", "name": "item"}


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def append(word):
    return {**ITEM, "patch": [add("/metadata/finalizers/-", f"example.com/{word}")]}


@pytest.fixture
def listed(kube):
    """Reads a list that grows each time a patch is applied."""
    kube.create(config_map(finalizers=["example.com/first"]))
    yield lambda: [name.split("/")[1] for name in kube.get("configmap", "item")["metadata"]["finalizers"][1:]]
    kube.patch("configmap", "item", NO_FINALIZERS)


def test_check_mode_diff_and_hidden_fields(run, kube):
    kube.create(config_map())
    checked = run.k8s_json_patch(**ITEM, patch=[add("/data/b", "x")], check=True, diff=True)
    assert checked["changed"] and checked["result"]["data"] == {"a": "1", "b": "x"}
    assert "b: x" in checked["diff"]["after"] and "b: x" not in checked["diff"]["before"]
    replies = [run.k8s_json_patch(**ITEM, patch=[add("/data/b", "x")]) for _run in range(2)]
    assert [reply["changed"] for reply in replies] == [True, False]
    added, altered = (run.k8s_json_patch(**ITEM, patch=[add("/data/c", c)], hidden_fields=["data.c"]) for c in "xy")
    assert added["changed"] and not altered["changed"] and "c" not in altered["result"]["data"]
    assert kube.get("configmap", "item")["data"] == {"a": "1", "b": "x", "c": "y"}


def test_a_failure_names_its_operation_and_changes_nothing(run, kube):
    kube.create(config_map())
    for bad in [{"op": "test", "value": "2"}, {"op": "frob"}, {"op": "move", "from": "/data/none"}]:
        reply = run.k8s_json_patch(**ITEM, patch=[add("/data/b", "x"), bad | {"path": "/data/a"}], fails=True)
        assert 'item: Failed to patch existing object: operation 2 on "/data/a"' in reply["msg"]
        assert (reply["changed"], reply["error"]) == (False, 422)
    assert kube.get("configmap", "item")["data"] == {"a": "1"}
    assert run.k8s_json_patch(kind="cm", name="missing", patch=[], fails=True)["error"] == 404


def test_a_secrets_values_are_not_shown(run, kube):
    kube.create(secret(word="sesame"))
    shown = run.k8s_json_patch(kind="Secret", name="item", patch=[add("/data/word", "c2ltc2lt")], diff=True)["diff"]
    refused = run.k8s_json_patch(kind="Secret", name="item", patch=[add("/data/word", "not base64")], fails=True)
    assert "word" in shown["after"]
    assert not any(value in json.dumps([shown, refused]) for value in ("c2VzYW1l", "c2ltc2lt", "not base64"))


def test_the_wait_follows_the_rollout(run, kube):
    kube.create(workload(template=pod_spec(**UNSCHEDULED)))
    web = {"kind": "Deployment", "name": "web", "wait": True}
    stuck = run.k8s_json_patch(**web, patch=[add("/spec/replicas", 1)], wait_timeout=1, fails=True)
    assert stuck["changed"] and "timed out" in stuck["msg"]
    done = run.k8s_json_patch(**web, patch=[add("/spec/replicas", 0)])
    assert done["result"]["status"]["observedGeneration"] == 3 and "duration" in done


def test_rivals_each_apply_their_patch_once(run, listed):
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda word: run.k8s_json_patch(**append(word))["changed"], "abcd"))
    assert sorted(listed()) == list("abcd")


def test_a_fault_never_applies_a_patch_twice(run, proxy, listed):
    proxy.on(lambda request: request.writes, status(503), 1)
    assert run.k8s_json_patch(**append("a"), **proxy.options)["changed"]
    proxy.on(lambda request: request.writes, Exchange.commit_then_drop, 1)
    unsure = run.k8s_json_patch(**append("b"), **proxy.options, fails=True)
    assert unsure["changed"] and "may have been applied" in unsure["msg"]
    proxy.on(lambda request: request.writes, status(500))
    assert not run.k8s_json_patch(**append("c"), **proxy.options, retries=1, fails=True)["changed"]
    assert listed() == ["a", "b"]


def test_only_a_patch_that_is_sure_to_change_nothing_is_not_sent(run, kube, proxy):
    kube.create(config_map())
    holds = {"op": "test", "path": "/data/a", "value": "1"}
    reply = run.k8s_json_patch(**ITEM, patch=[holds, add("/data/a", "1")], **proxy.options)
    assert not reply["changed"] and reply["result"] == kube.get("configmap", "item") and proxy.writes() == []

    assert "operation 1" in run.k8s_json_patch(**ITEM, patch=[holds | {"value": "2"}], fails=True)["msg"]
    doubling = [{"op": "copy", "from": "/metadata", "path": f"/metadata/copy{number}"} for number in range(60)]
    assert "larger than 3 MB" in run.k8s_json_patch(**ITEM, patch=doubling, fails=True)["msg"]
