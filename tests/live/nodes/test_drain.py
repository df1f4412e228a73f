"""The module k8s_drain."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.fault_proxy import Exchange, status, warning
from support.harness import eventually, kubectl
from support.nodes import NO_GRACE_PERIOD, is_cordoned
from support.objects import READY_POD, pod, pod_spec, workload


@pytest.fixture
def drain(run, node):
    return functools.partial(run.k8s_drain, name=node, namespace=None)


def with_metadata(item, **metadata):
    return item | {"metadata": item["metadata"] | metadata}


def owned_by(kind, item, **fields):
    # The garbage collector leaves a Pod alone whose owner it cannot look up.
    owner = {"apiVersion": "example.com/v1", "kind": kind, "name": "owner", "uid": kind, "controller": True}
    return with_metadata(item, ownerReferences=[owner | fields])


def create_guarded_pod(kube, node):
    """Creates a Pod that the PodDisruptionBudget `keep-one` protects."""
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
@pytest.mark.warns("mind the pager")
def test_the_servers_warning_reaches_the_task(drain, kube, node, proxy, path):
    kube.create(pod(nodeName=node))
    proxy.on(lambda request: request.writes and path in request.path, warning("mind the pager"))
    assert "mind the pager" in str(drain(delete_options=NO_GRACE_PERIOD, **proxy.options).get("warnings"))


@pytest.mark.warns("cannot delete mirror Pods")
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
    consent = NO_GRACE_PERIOD | {"ignore_daemonsets": True, "delete_emptydir_data": True, "wait_timeout": 0}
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
    create_guarded_pod(kube, node)
    kube.create(pod("plain", nodeName=node), pod("slow", nodeName=node, terminationGracePeriodSeconds=600))
    reply = drain(delete_options={"force": True, "wait_timeout": 1}, fails=True)
    assert f"Pod {node}/guarded cannot be evicted yet: The disruption budget keep-one" in reply["msg"]
    assert f"Pod {node}/slow is still terminating" in reply["msg"]
    assert (reply["changed"], is_cordoned(kube, node), kube.names("pod")) == (True, True, ["guarded", "slow"])

    impatient = drain(delete_options={"force": True, "wait": False}, fails=True)
    assert ("keep-one" in impatient["msg"], impatient["changed"]) == (True, False)
    assert "2 Pod(s) deleted" in drain(delete_options=NO_GRACE_PERIOD | {"disable_eviction": True})["result"]
    assert kube.names("pod") == []


def test_a_blocked_pod_holds_up_no_other_and_goes_when_its_budget_allows(drain, kube, node):
    create_guarded_pod(kube, node)
    kube.create(*(pod(f"plain-{number}", nodeName=node) for number in range(20)))
    with ThreadPoolExecutor() as pool:
        drained = pool.submit(drain, delete_options=NO_GRACE_PERIOD | {"wait_timeout": 100, "wait_sleep": 1})
        eventually(lambda: kube.names("pod") == ["guarded"])
        kube("delete", "poddisruptionbudget", "keep-one")
        assert "21 Pod(s) deleted" in drained.result()["result"]
    assert kube.names("pod") == []


def test_only_a_living_controller_makes_a_pod_managed(drain, kube, node):
    kube.create(workload("DaemonSet", "alive", template=pod_spec(nodeSelector={"on": "no-node"})))
    old_api = {"apiVersion": "extensions/v1beta1"}
    kube.create(
        owned_by("DaemonSet", pod("daemon", nodeName=node), name="alive", **old_api),
        owned_by("DaemonSet", pod("foreign", nodeName=node)),
        owned_by("DaemonSet", pod("orphan", nodeName=node), **old_api),
        owned_by("ConfigMap", pod("owned", nodeName=node), controller=False),
    )
    refused = drain(delete_options={"ignore_daemonsets": True}, fails=True)
    assert refused["msg"].endswith(f"(set force to remove them for good): {node}/orphan,{node}/owned.")
    drain(delete_options=NO_GRACE_PERIOD | {"ignore_daemonsets": True})
    assert kube.names("pod") == ["daemon", "foreign"]


@pytest.mark.warns("may not be read")
def test_a_drain_needs_no_right_to_watch_or_to_read_daemon_sets(drain, kube, node):
    daemon = owned_by("DaemonSet", pod("daemon", nodeName=node), apiVersion="extensions/v1beta1")
    kube.create(daemon, pod(nodeName=node))
    rules = [
        {"apiGroups": [""], "resources": [resource], "verbs": verbs}
        for resource, verbs in [("nodes", ["get", "patch"]), ("pods", ["list"]), ("pods/eviction", ["create"])]
    ]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": node}}
    kube.create(role | {"rules": rules})
    kube("create", "clusterrolebinding", node, f"--clusterrole={node}", f"--serviceaccount={node}:drainer")
    options = NO_GRACE_PERIOD | {"ignore_daemonsets": True, "wait_timeout": 60}
    reply = drain(delete_options=options, **kube.account("drainer", []))
    assert (kube.names("pod"), "may not be read" in reply["warnings"][0]) == (["daemon"], True)


def test_a_selector_that_cannot_be_read_is_named_by_its_option(drain, kube, node):
    assert drain(pod_selectors=["app web"], fails=True)["msg"].startswith("pod_selectors: cannot read 'app web'")
    assert not is_cordoned(kube, node)


def test_an_empty_option_stops_a_drain(drain, kube, node):
    kube.create(pod(labels={"app": "web"}, nodeName=node))
    for options in [{"context": ""}, *({"pod_selectors": given} for given in ["", [" "], ["app=web", ""]])]:
        assert "is empty" in drain(delete_options=NO_GRACE_PERIOD, fails=True, **options)["msg"]
    assert (is_cordoned(kube, node), kube.names("pod")) == (False, ["web"])


def test_a_pod_that_stops_matching_while_it_is_blocked_stays(drain, kube, node, proxy, background):
    create_guarded_pod(kube, node)
    options = {
        "pod_selectors": ["app=guarded"],
        "delete_options": NO_GRACE_PERIOD | {"wait_timeout": 100, "wait_sleep": 0},
    }
    drained = background(drain, **options, **proxy.options)
    eventually(lambda: sum("/eviction" in path for _method, path in proxy.writes()) > 1)
    kube("label", "pod/guarded", "app=other", "--overwrite")
    assert (drained.result()["result"], kube.names("pod")) == (f"node {node} marked unschedulable.", ["guarded"])


@pytest.mark.parametrize("disable_eviction", [False, True])
@pytest.mark.parametrize(("label", "left"), [("app=other", ["web"]), ("more=labels", [])])
def test_a_pod_that_changes_under_a_drain_goes_only_if_it_matches(
    drain, kube, node, proxy, disable_eviction, label, left
):
    def relabel(exchange):
        kube("label", "pod/web", label, "--overwrite")
        exchange.forward()

    kube.create(pod(labels={"app": "web"}, nodeName=node))
    proxy.on(lambda request: request.writes and "/pods/" in request.path, relabel, 1)
    options = NO_GRACE_PERIOD | {"disable_eviction": disable_eviction, "wait_timeout": 60}
    drain(pod_selectors=["app=web"], delete_options=options, **proxy.options)
    assert kube.names("pod") == left


def test_an_evicted_pod_is_waited_for_whatever_its_labels_become(drain, kube, node, proxy):
    def evict_then_relabel(exchange):
        answer = exchange.upstream()
        kube("label", "pod/web", "app-")
        exchange.answer(*answer)

    kube.create(pod(labels={"app": "web"}, nodeName=node, terminationGracePeriodSeconds=600))
    proxy.on(lambda request: "/eviction" in request.path, evict_then_relabel)
    options = {"pod_selectors": ["app=web"], "delete_options": {"force": True, "wait_timeout": 1}}
    assert "web is still terminating" in drain(fails=True, **options, **proxy.options)["msg"]


def test_a_stored_eviction_whose_answer_is_lost_is_counted_and_not_repeated(drain, kube, node, proxy):
    kube.create(pod(nodeName=node, terminationGracePeriodSeconds=600))
    # Without retries, the cordon could lose to the controller that taints a new node.
    drain(state="cordon")
    proxy.on(lambda request: "/eviction" in request.path, Exchange.commit_then_drop)
    assert (
        "1 Pod(s) deleted" in drain(delete_options={"force": True, "wait": False}, retries=0, **proxy.options)["result"]
    )
    assert len(proxy.hits) == 1


def test_an_eviction_is_not_repeated_before_the_server_allows(drain, kube, node, proxy):
    kube.create(pod(nodeName=node))
    proxy.on(lambda request: "/eviction" in request.path, status(429, "TooManyRequests", {"Retry-After": 600}))
    reply = drain(delete_options=NO_GRACE_PERIOD | {"wait_timeout": 1, "wait_sleep": 0}, fails=True, **proxy.options)
    assert ("web cannot be evicted yet" in reply["msg"], len(proxy.hits)) == (True, 1)


@pytest.mark.warns("The drain would wait")
def test_check_mode_sees_that_a_budget_has_no_room_for_all(drain, kube, node):
    for name in ("first", "second"):
        kube.create(pod(name, {"app": "web"}, nodeName=node))
        kube.patch("pod", name, READY_POD, "--subresource=status")
    kube("create", "poddisruptionbudget", "keep-one", "--selector=app=web", "--min-available=1")
    eventually(lambda: kube.get("poddisruptionbudget", "keep-one")["status"].get("disruptionsAllowed"))
    patient = drain(delete_options=NO_GRACE_PERIOD, check=True)
    assert ("deleted 2 Pod(s)" in patient["result"], "keep-one" in patient["warnings"][0]) == (True, True)
    assert "warnings" not in drain(delete_options=NO_GRACE_PERIOD | {"disable_eviction": True}, check=True)
    for check in (True, False):
        reply = drain(delete_options=NO_GRACE_PERIOD | {"wait": False}, check=check, fails=True)
        assert ("keep-one" in reply["msg"], " 1 Pod(s)" in reply["result"]) == (True, True)


@pytest.mark.node
def test_a_running_pod_is_gone_when_the_drain_returns(run, kube, namespace):
    kube.create(pod(labels={"test": namespace}, terminationGracePeriodSeconds=1))
    kube.wait_for_pod("web")
    options = {"pod_selectors": [f"test={namespace}"], "delete_options": {"force": True, "wait_timeout": 60}}
    try:
        drained = run.k8s_drain(name="node-1", namespace=None, **options)
    finally:
        kubectl("uncordon", "node-1")
    assert ("1 Pod(s) deleted" in drained["result"], kube.names("pod")) == (True, [])


def test_a_drain_waits_for_its_pods_by_default(drain, kube, node, proxy, background):
    kube.create(pod(nodeName=node, terminationGracePeriodSeconds=600))
    task = background(drain, delete_options={"force": True}, **proxy.options)
    proxy.await_watches(1)
    assert not task.done() and not drain(delete_options={"force": True, "wait": False})["changed"]
    kube("delete", "pod", "web", "--force")
    assert "1 Pod(s) deleted" in task.result()["result"]
    assert "leave one out" in drain(delete_options={"wait": False, "wait_timeout": 1}, fails=True)["msg"]
