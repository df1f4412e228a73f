"""Waiting: its rules, its one deadline, and what does not end it."""

import json
from itertools import dropwhile

import pytest
from support.fault_proxy import Exchange, status
from support.harness import eventually
from support.objects import (
    HELD,
    NO_FINALIZERS,
    READY_POD,
    UNSCHEDULED,
    config_map,
    custom_kind,
    job,
    pod,
    pod_spec,
    service,
    workload,
)


def test_what_wants_no_pods_or_has_no_rollout_is_ready(run):
    nowhere = pod_spec(nodeSelector={"no": "node"})
    objects = [
        workload(),
        workload("StatefulSet"),
        workload("DaemonSet", template=nowhere),
        service(type="LoadBalancer"),
    ]
    results = run.k8s(definition=objects, wait=True, wait_timeout=60)["result"]["results"]
    assert [entry["result"]["status"].get("observedGeneration") for entry in results] == [1, 1, 1, None]
    assert all("duration" in entry for entry in results)


@pytest.mark.node
def test_a_real_rollout_is_waited_for(run):
    for image in ("registry.test/app:1", "registry.test/app:2"):
        reply = run.k8s(definition=workload(replicas=2, template=pod_spec({"image": image})), wait=True)
        counts = [reply["result"]["status"][field] for field in ("replicas", "updatedReplicas", "readyReplicas")]
        assert counts == [2, 2, 2]
    assert run.k8s(definition=job(), wait=True)["result"]["status"]["succeeded"] == 1


def test_a_timeout_reports_the_write_and_stops_the_task(run, kube):
    stuck = workload(replicas=2, template=pod_spec(**UNSCHEDULED))
    reply = run.k8s(definition=[stuck, config_map()], wait=True, wait_timeout=3, wait_sleep=600, fails=True)
    assert reply["msg"].startswith(f"Deployment {kube.namespace}/web: Pod web-")
    assert "(no node has been chosen for it); 0 of 2 replicas ready after " in reply["msg"]
    assert '"Deployment" "web": Timed out waiting on resource' in reply["msg"]
    assert reply["changed"] and reply["duration"] >= 3 and kube.names("configmaps") == []


@pytest.mark.parametrize(
    ("doomed", "reason"),
    [
        (job(container={"command": ["sleep", "600"]}, activeDeadlineSeconds=1), "DeadlineExceeded"),
        (workload(replicas=1, template=pod_spec(**UNSCHEDULED), progressDeadlineSeconds=1), "ProgressDeadlineExceeded"),
    ],
)
def test_what_can_never_be_ready_fails_without_a_timeout(run, doomed, reason):
    reply = run.k8s(definition=doomed, wait=True, fails=True)
    assert reason in reply["msg"] and "Timed out" not in reply["msg"] and reply["result"]["kind"] == doomed["kind"]


def test_a_condition_is_awaited_and_anothers_status_is_no_change(run, kube, proxy, background):
    run.k8s(definition=[{"kind": "ServiceAccount", "metadata": {"name": "default"}}, pod(**UNSCHEDULED)])
    condition = {"type": "Ready", "status": True}
    task = background(run.k8s, kind="Pod", name="web", wait=True, wait_condition=condition, **proxy.options)
    proxy.await_watches(1)
    kube.patch("pod", "web", READY_POD, "--subresource=status")
    assert not task.result()["changed"] and task.result()["result"]["status"]["phase"] == "Running"


def test_a_selector_is_followed_as_its_objects_come_and_go(run, kube, proxy, background):
    run.k8s(kind="ServiceAccount", name="default")
    task = background(run.k8s_info, kind="Pod", label_selectors=["app=web"], wait=True, **proxy.options)
    proxy.await_watches(1)
    kube.create(pod("old", {"app": "web"}, **UNSCHEDULED), pod("new", {"app": "web"}, **UNSCHEDULED))
    kube.patch("pod", "new", READY_POD, "--subresource=status")
    kube("delete", "pod", "old")
    assert [item["metadata"]["name"] for item in task.result()["resources"]] == ["new"]


@pytest.mark.warns("nothing matched within")
def test_info_at_its_timeout(run, kube):
    assert run.k8s_info(kind="Deployment", wait=True, wait_timeout=0)["resources"] == []
    kube.create(workload(replicas=1, template=pod_spec(**UNSCHEDULED)))
    message = run.k8s_info(kind="Deployment", wait=True, wait_timeout=1, fails=True)["msg"]
    assert "Failed to gather information about Deployment(s) even after waiting for 1 seconds" in message


def expire(request):
    event = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}}
    request.answer(200, json.dumps(event).encode() + b"\n")


@pytest.mark.parametrize("fault", [Exchange.reset, expire, status(410), status(503)])
def test_a_broken_watch_does_not_end_a_wait(run, kube, proxy, background, fault):
    kube.create(HELD)
    proxy.on(lambda request: request.watches, fault, 3)
    task = background(run.k8s, definition=HELD, state="absent", wait=True, wait_sleep=600, **proxy.options)
    proxy.await_watches(4)
    assert not task.done()
    kube.patch("configmap", "item", NO_FINALIZERS)
    assert task.result()["changed"]


@pytest.mark.parametrize("verbs", [["get"], ["get", "list"]])
def test_an_account_that_may_not_watch_polls(run, kube, proxy, background, verbs):
    kube.create(HELD)
    account = kube.account("poller", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": [*verbs, "delete"]}])
    options = {"definition": HELD, "state": "absent", "wait": True, "wait_sleep": 1}
    assert "held by the finalizer example.com/hold" in run.k8s(**options, **account, wait_timeout=1, fails=True)["msg"]

    def polls():
        """The reads of the object since the list with which a watch would begin."""
        paths = [path for method, path in proxy.seen if method == "GET" and "/configmaps" in path]
        return [path for path in dropwhile(lambda path: "fieldSelector" not in path, paths) if "/item" in path]

    poller = f"system:serviceaccount:{kube.namespace}:poller"
    task = background(run.k8s, **options, **proxy.options, impersonate_user=poller)
    eventually(lambda: len(polls()) >= 3 or task.done())
    assert not task.done()
    kube.patch("configmap", "item", NO_FINALIZERS)
    assert task.result()["duration"] >= 2 and kube.names("configmaps") == []
    assert len(polls()) <= task.result()["duration"] + 2


def test_wait_ready_and_wait_fields_on_each_module(run, kube, proxy, background):
    balancer = {"name": "web", "type": "LoadBalancer", "ports": [{"port": 80}]}
    assert run.k8s_service(**balancer, wait_ready=True, check=True)["duration"] == 0
    assert "has no address" in run.k8s_service(**balancer, wait_ready=True, wait_timeout=0, fails=True)["msg"]
    address = [{"path": "{.status.loadBalancer.ingress[0].ip}", "value": "192.0.2.1"}]
    tasks = [
        background(run.k8s_service, **balancer, wait_ready=True, **proxy.options),
        background(run.k8s, kind="Service", name="web", wait_fields=address, **proxy.options),
        background(
            run.k8s_info, kind="Service", wait_fields=[{"path": "status.loadBalancer.ingress"}], **proxy.options
        ),
    ]
    proxy.await_watches(3)
    status = {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}
    kube.patch("service", "web", {"status": status}, "--subresource=status")
    assert all("192.0.2.1" in json.dumps(task.result()) for task in tasks)
    assert "not a JSONPath" in run.k8s(definition=config_map(), wait_fields=[{"path": "a["}], fails=True)["msg"]
    assert kube.names("configmaps") == []


@pytest.mark.warns("has been given no status")
def test_a_custom_resource_is_ready_at_its_current_generation(run, namespace, proxy, background):
    def report(generation):
        condition = {"type": "Ready", "status": "True", "observedGeneration": generation}
        run.k8s(definition=widget() | {"status": {"conditions": [condition]}}, subresource="status")

    definition, widget = custom_kind(namespace, subresources={"status": {}})
    run.k8s(definition=definition, wait_ready=True)
    task = background(run.k8s, definition=widget(size=1), wait_ready=True, **proxy.options)
    proxy.await_watches(1)
    report(1)
    assert task.result()["result"]["status"]["conditions"]
    stale = run.k8s(definition=widget(size=2), wait_ready=True, wait_timeout=1, fails=True)
    assert "has not seen the latest change" in stale["msg"]
    report(2)
    assert not run.k8s(definition=widget(size=2), wait_ready=True, wait_timeout=0)["changed"]
    assert "no status" in run.k8s(definition=widget("bare"), wait_ready=True, wait_timeout=1)["warnings"][0]


@pytest.mark.warns("was not found but will not be created")
def test_a_wait_on_nothing_fails(run):
    for wait in [{"wait_ready": True}, {"wait_fields": [{"path": ".data.a"}]}, {"wait_condition": {"type": "Ready"}}]:
        for choice in [{"name": "item"}, {"label_selectors": ["app=web"]}]:
            assert "ConfigMap" in run.k8s_info(kind="ConfigMap", wait_timeout=0, fails=True, **choice, **wait)["msg"]
        patch = {"definition": config_map(), "state": "patched", **wait}
        assert "there is nothing to wait for" in run.k8s(fails=True, **patch)["msg"]
        assert not run.k8s(check=True, **patch)["changed"]


def test_info_that_loses_the_server_does_not_report_an_empty_list(run, proxy):
    proxy.on(lambda request: request.reads, Exchange.forward, 1)
    proxy.on(lambda request: request.reads, status(503))
    options = {"kind": "ConfigMap", "label_selectors": ["app=web"], "wait": True, "wait_timeout": 2, "retries": 0}
    assert "503" in run.k8s_info(fails=True, **options, **proxy.options)["msg"]


def test_an_object_that_is_being_deleted_is_never_ready(run, kube):
    kube.create(HELD)
    kube("delete", "configmap", "item", "--wait=false")
    for wait in [{"wait": True}, {"wait_ready": True}, {"wait_fields": [{"path": ".data.a"}]}]:
        assert "being deleted" in run.k8s(definition=HELD, state="patched", wait_timeout=1, fails=True, **wait)["msg"]
    assert "warnings" not in run.k8s(definition=config_map(finalizers=None), state="patched", wait=True)


@pytest.mark.parametrize("change", [{"replicas": 2}, {"progressDeadlineSeconds": 600}])
def test_a_deadline_that_passed_before_the_change_does_not_end_the_wait(run, change):
    stuck = workload(replicas=1, template=pod_spec(**UNSCHEDULED), progressDeadlineSeconds=4)
    assert "ProgressDeadlineExceeded" in run.k8s(definition=stuck, wait=True, fails=True)["msg"]
    stuck["spec"] |= change
    assert "Timed out" in run.k8s(definition=stuck, wait=True, wait_timeout=1, fails=True)["msg"]


def test_a_plain_wait_does_not_wait_for_an_on_delete_stateful_set(run):
    by_hand = workload("StatefulSet", replicas=1, template=pod_spec(**UNSCHEDULED), updateStrategy={"type": "OnDelete"})
    assert run.k8s(definition=by_hand, wait=True)["result"]["status"]["replicas"] == 1
    assert "0 of 1 replicas ready" in run.k8s(definition=by_hand, wait_ready=True, wait_timeout=0, fails=True)["msg"]


@pytest.mark.node
def test_a_plain_wait_does_not_wait_for_a_paused_rollout(run):
    run.k8s(definition=workload(replicas=1), wait=True)
    paused = workload(replicas=1, template=pod_spec({"image": "registry.test/app:2"}), paused=True)
    assert run.k8s(definition=paused, wait=True, wait_timeout=60)["result"]["status"]["observedGeneration"] == 2


def test_a_generation_of_zero_is_none(run, namespace):
    definition, widget = custom_kind(namespace)
    status = {"observedGeneration": 0, "conditions": [{"type": "Ready", "status": "True", "observedGeneration": 0}]}
    run.k8s(definition=[definition, widget() | {"status": status}])
    reply = run.k8s(definition=widget(), wait=True, wait_condition={"type": "Ready"}, wait_timeout=0)
    assert reply["result"]["status"] == status


def test_a_condition_is_waited_for_unless_wait_is_false(run):
    options = {"kind": "ConfigMap", "name": "item", "wait_condition": {"type": "Ready"}, "wait_timeout": 0}
    for module in ("k8s", "k8s_info"):
        assert "it has no condition Ready" in run.call(module, fails=True, **options)["msg"]
        assert "duration" not in run.call(module, wait=False, **options)


@pytest.mark.parametrize("default", [{}, {"default": {"conditions": [{"type": "Accepted", "status": "Unknown"}]}}])
def test_a_kind_that_shows_a_status_is_not_ready_before_a_controller_has_written_one(run, kube, namespace, default):
    column = {"name": "Phase", "type": "string", "jsonPath": ".status.phase"}
    definition, widget = custom_kind(namespace, subresources={"status": {}}, additionalPrinterColumns=[column])
    conditions = {"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    fields = {"phase": {"type": "string"}, "conditions": conditions}
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    schema["properties"]["status"] = {"type": "object", "properties": fields} | default
    run.k8s(definition=definition)
    wait = {"wait_ready": True, "wait_timeout": 0}
    found = {"api_version": widget()["apiVersion"], "kind": "Widget", **wait}
    for _run in range(2):
        assert "no controller has given it a status" in run.k8s(definition=widget(), fails=True, **wait)["msg"]
    assert "no controller has given it a status" in run.k8s_info(fails=True, **found)["msg"]
    # This account may not read the definition.
    account = kube.account("reader", [{"apiGroups": ["*"], "resources": ["widgets"], "verbs": ["get", "list"]}])
    eventually(lambda: namespace in kube("get", "--raw=/openapi/v3"))
    assert "no controller has given it a status" in run.k8s_info(fails=True, **found, **account)["msg"]
    run.k8s(definition=widget() | {"status": {"phase": "Running"}}, subresource="status")
    assert run.k8s_info(**found)["resources"] and not run.k8s(definition=widget(), **wait)["changed"]
