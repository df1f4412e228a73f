"""The module k8s_taint."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.fault_proxy import Exchange

SPOT = {"key": "spot", "value": "1", "effect": "NoSchedule"}
EVICT = {"key": "spot", "effect": "NoExecute"}
GPU = {"key": "gpu", "effect": "PreferNoSchedule"}


@pytest.fixture
def taint(run, kube, namespace):
    """Calls the module on a node of the test's own."""
    kube.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": namespace, "labels": {"someLabel": "a"}}})
    yield functools.partial(run.k8s_taint, namespace=None, name=namespace)
    kube("delete", "node", namespace)


def stored_taints(kube):
    """The Node's taints, without those that controllers add."""
    taints = kube.get("node", kube.namespace)["spec"].get("taints", [])
    return [taint for taint in taints if not taint["key"].startswith("node.kubernetes.io/")]


def test_adding_updating_and_removing(taint, kube):
    assert [taint(taints=[SPOT, EVICT, GPU])["changed"] for _run in range(2)] == [True, False]
    assert taint(taints=[SPOT | {"value": "2"}])["changed"]
    assert stored_taints(kube) == [SPOT | {"value": "2"}, EVICT, GPU]
    assert taint(taints=[SPOT], state="absent") == {"changed": True, "result": {}}
    assert stored_taints(kube) == [EVICT, GPU]
    assert [taint(taints=[{"key": "spot"}], state="absent")["changed"] for _run in range(2)] == [True, False]
    assert [taint(taints=[SPOT], replace=True)["changed"] for _run in range(2)] == [True, False]
    assert stored_taints(kube) == [SPOT]


def test_check_mode_predicts_the_node_in_snake_case(taint, kube):
    reply = taint(taints=[GPU], check=True, diff=True)
    assert reply["changed"] and "gpu" in reply["diff"]["after"] and "gpu" not in reply["diff"]["before"]
    node = reply["result"]
    assert GPU | {"value": None, "time_added": None} in node["spec"]["taints"]
    assert (node["api_version"], node["spec"]["pod_cidrs"], node["metadata"]["labels"]) == (
        "v1",
        None,
        {"someLabel": "a"},
    )
    assert node["metadata"]["creation_timestamp"].endswith("+00:00")
    assert stored_taints(kube) == []


def test_rivals_and_lost_answers_lose_nothing(taint, kube, proxy):
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda key: taint(taints=[GPU | {"key": key}])["changed"], "abcd"))
    proxy.on(lambda request: request.writes, Exchange.commit_then_drop, 1)
    assert taint(taints=[GPU], **proxy.options)["changed"]
    assert sorted(one["key"] for one in stored_taints(kube)) == [*"abcd", "gpu"]


def test_a_stored_taint_whose_answer_is_lost_is_a_change(taint, kube, proxy):
    proxy.on(lambda request: request.writes, Exchange.surely_commit_then_drop, 1)
    assert taint(taints=[GPU], retries=0, **proxy.options)["changed"]
    assert (stored_taints(kube), len(proxy.writes())) == ([GPU], 1)


def test_bad_input_changes_nothing(taint, kube):
    assert "the taint bare needs an effect" in taint(taints=[GPU, {"key": "bare"}], fails=True)["msg"]
    assert "two values" in taint(taints=[SPOT, SPOT | {"value": "2"}], fails=True)["msg"]
    assert "Failed to patch node" in taint(taints=[GPU | {"key": "no spaces"}], fails=True)["msg"]
    assert taint(name="missing", taints=[GPU], fails=True)["msg"] == "Node 'missing' has not been found."
    assert stored_taints(kube) == []
