import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
from fault_proxy import Exchange, warning
from harness import eventually, kubectl
from objects import READY_POD, pod

AT_ONCE = {"force": True, "terminate_grace_period": 0}


@pytest.fixture
def node(kube, namespace):
    """A Node without a kubelet, tainted so that no other test's Pod is scheduled there."""
    spec = {"taints": [{"key": "test", "effect": "NoSchedule"}]}
    kube.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": namespace}, "spec": spec})
    yield namespace
    kubectl("delete", "node", namespace)


@pytest.fixture
def drain(run, node):
    return functools.partial(run.k8s_drain, name=node, namespace=None)


def is_cordoned(kube, node):
    return kube.get("node", node)["spec"].get("unschedulable", False)


def with_metadata(item, **metadata):
    return item | {"metadata": item["metadata"] | metadata}


def owned_by(kind, item):
    # The garbage collector leaves a Pod alone whose owner it cannot look up.
    owner = {"apiVersion": "example.com/v1", "kind": kind, "name": "owner", "uid": kind, "controller": True}
    return with_metadata(item, ownerReferences=[owner])


def guard(kube, node):
    """A Pod that the budget `keep-one` protects."""
    kube.create(pod("guarded", {"app": "guarded"}, nodeName=node))
    kube.patch("pod", "guarded", READY_POD, "--subresource=status")
    kube("create", "poddisruptionbudget", "keep-one", "--selector=app=guarded", "--min-available=1")
    eventually(lambda: kube.get("poddisruptionbudget", "keep-one")["status"].get("observedGeneration"))


def test_cordon_and_uncordon_change_the_node_once(drain, kube, node):
    assert drain(state="cordon", check=True)["changed"]
    assert not is_cordoned(kube, node)
    for state, word in [("cordon", "unschedulable"), ("uncordon", "schedulable")]:
        assert drain(state=state) == {"changed": True, "result": f"node {node} marked {word}."}
        assert drain(state=state) == {"changed": False, "result": f"node {node} already marked {word}."}
        assert is_cordoned(kube, node) == (state == "cordon")
    assert drain(name=f"{node}-absent", fails=True)["msg"] == f"Node {node}-absent not found."


def test_a_stored_cordon_whose_answer_is_lost_is_a_change(drain, kube, node, proxy):
    proxy.on(lambda request: request.writes, Exchange.surely_commit_then_drop, 1)
    assert drain(state="cordon", retries=0, **proxy.options)["changed"]
    assert (is_cordoned(kube, node), len(proxy.writes())) == (True, 1)


@pytest.mark.parametrize("path", ["/nodes/", "/eviction"], ids=["cordon", "eviction"])
def test_the_servers_warning_reaches_the_task(drain, kube, node, proxy, path):
    kube.create(pod(nodeName=node))
    proxy.on(lambda request: request.writes and path in request.path, warning("mind the pager"))
    assert "mind the pager" in str(drain(delete_options=AT_ONCE, **proxy.options).get("warnings"))


def test_pods_are_removed_only_with_consent(drain, kube, node):
    kube.create(
        pod("bare", nodeName=node),
        owned_by("DaemonSet", pod("daemon", nodeName=node)),
        owned_by("ReplicaSet", pod("managed", {"app": "web"}, nodeName=node)),
        with_metadata(pod("mirror", nodeName=node), annotations={"kubernetes.io/config.mirror": "1"}),
        owned_by("ReplicaSet", pod("scratch", nodeName=node, volumes=[{"name": "data", "emptyDir": {}}])),
    )
    refused = drain(fails=True)
    assert f"(set force to remove them for good): {node}/bare." in refused["msg"]
    assert (
        f"cannot delete DaemonSet-managed Pods (set ignore_daemonsets to leave them): {node}/daemon." in refused["msg"]
    )
    assert f"local storage (set delete_emptydir_data to give it up): {node}/scratch." in refused["msg"]
    consent = AT_ONCE | {"ignore_daemonsets": True, "delete_emptydir_data": True, "wait_timeout": 0}
    assert "Would have deleted 3 Pod(s)" in drain(delete_options=consent, check=True)["result"]
    assert (refused["changed"], is_cordoned(kube, node), len(kube.names("pod"))) == (False, False, 5)

    assert (
        drain(pod_selectors=["app=web"])["result"] == f"node {node} marked unschedulable. 1 Pod(s) deleted from node."
    )
    drained = drain(delete_options=consent)
    assert (drained["changed"], kube.names("pod")) == (True, ["daemon", "mirror"])
    assert drained["warnings"] == [f"cannot delete mirror Pods using API server: {node}/mirror."]
    assert not drain(delete_options=consent)["changed"]


def test_a_timeout_names_the_pods_and_budgets_in_the_way(drain, kube, node):
    guard(kube, node)
    kube.create(pod("plain", nodeName=node), pod("slow", nodeName=node, terminationGracePeriodSeconds=600))
    reply = drain(delete_options={"force": True, "wait_timeout": 1}, fails=True)
    assert f"Pod {node}/guarded cannot be evicted yet: The disruption budget keep-one" in reply["msg"]
    assert f"Pod {node}/slow is still terminating" in reply["msg"]
    assert (reply["changed"], is_cordoned(kube, node), kube.names("pod")) == (True, True, ["guarded", "slow"])

    impatient = drain(delete_options={"force": True}, fails=True)
    assert ("keep-one" in impatient["msg"], impatient["changed"]) == (True, False)
    assert "2 Pod(s) deleted" in drain(delete_options=AT_ONCE | {"disable_eviction": True})["result"]
    assert kube.names("pod") == []


def test_a_blocked_pod_holds_up_no_other_and_goes_when_its_budget_allows(drain, kube, node):
    guard(kube, node)
    kube.create(*(pod(f"plain-{number}", nodeName=node) for number in range(20)))
    with ThreadPoolExecutor() as pool:
        drained = pool.submit(drain, delete_options=AT_ONCE | {"wait_timeout": 100, "wait_sleep": 1})
        eventually(lambda: kube.names("pod") == ["guarded"])
        kube("delete", "poddisruptionbudget", "keep-one")
        assert "21 Pod(s) deleted" in drained.result()["result"]
    assert kube.names("pod") == []


@pytest.mark.node
def test_a_running_pod_is_gone_when_the_drain_returns(run, kube, namespace):
    kube.create(pod(labels={"test": namespace}, terminationGracePeriodSeconds=1))
    kube("wait", "--for=condition=Ready", "pod/web", "--timeout=100s")
    options = {"pod_selectors": [f"test={namespace}"], "delete_options": {"force": True, "wait_timeout": 60}}
    try:
        drained = run.k8s_drain(name="node-1", namespace=None, **options)
    finally:
        kubectl("uncordon", "node-1")
    assert ("1 Pod(s) deleted" in drained["result"], kube.names("pod")) == (True, [])
