"""A failing network and competing writers: nothing is lost, done twice or misreported."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.fault_proxy import Exchange, status
from support.harness import free_port
from support.objects import SERVER_SIDE, config_map, service, workload


def writes(request):
    return request.writes


def commit_then_504(request):
    request.upstream()
    status(504, "Timeout")(request)


@pytest.mark.parametrize("way", [{}, {"apply": True}, {"force": True}, SERVER_SIDE])
@pytest.mark.parametrize(
    "fault", [status(503), status(500), Exchange.reset, Exchange.commit_then_drop, Exchange.truncate, commit_then_504]
)
def test_a_write_survives_and_is_reported_as_a_change(run, kube, proxy, fault, way):
    for value, state in [("1", "present"), ("2", "present"), (None, "absent")]:
        proxy.on(writes, fault, 1)
        assert run.k8s(definition=config_map(data={"a": value}), state=state, **way, **proxy.options)["changed"]
        assert (kube.get("configmap", "item") or {}).get("data", {}).get("a") == value
    assert len(proxy.hits) == 3


@pytest.mark.parametrize("retries", [0, 5])
def test_a_lost_answer_never_duplicates_a_generated_name(run, kube, proxy, retries):
    proxy.on(writes, Exchange.commit_then_drop, 1)
    reply = run.k8s(kind="ConfigMap", generate_name="item-", retries=retries, **proxy.options)
    assert reply["changed"] and kube.names("configmaps") == [reply["result"]["metadata"]["name"]]


def test_a_lost_answer_to_a_create_that_cannot_be_repeated(run, proxy):
    proxy.on(writes, Exchange.commit_then_drop, 1)
    pinned = service(type="NodePort", ports=[{"port": 80, "nodePort": 30007}])
    assert run.k8s(definition=pinned, **proxy.options)["changed"]
    run.k8s(definition=pinned, state="absent")


def test_a_successor_is_not_deleted_after_a_lost_answer(run, kube, proxy):
    def replace_then_drop(request):
        request.commit_then_drop()
        kube.create(config_map(data={"a": "successor"}))

    kube.create(config_map())
    proxy.on(writes, replace_then_drop, 1)
    assert run.k8s(definition=config_map(), state="absent", wait=True, **proxy.options)["changed"]
    assert kube.get("configmap", "item")["data"] == {"a": "successor"}


def test_retry_after_is_obeyed(run, proxy):
    proxy.on(writes, status(429, "TooManyRequests", {"Retry-After": 1}), 2)
    assert run.k8s(definition=config_map(), **proxy.options)["changed"]
    assert proxy.hits[1] - proxy.hits[0] >= 1


@pytest.mark.parametrize("retries", [0, 2])
def test_retries_are_bounded(run, proxy, retries):
    proxy.on(writes, status(503))
    reply = run.k8s(definition=config_map(), retries=retries, fails=True, **proxy.options)
    assert (reply["reason"], len(proxy.hits)) == ("Service Unavailable", retries + 1)


@pytest.mark.parametrize("fault", [status(409, "Conflict"), Exchange.commit_then_drop])
def test_updates_and_scaling_are_planned_anew(run, kube, proxy, fault):
    kube.create(config_map(), workload(paused=True))
    proxy.on(writes, fault, 2)
    assert run.k8s(definition=config_map(data={"a": "2"}), **proxy.options)["changed"]
    proxy.on(writes, fault, 2)
    assert run.k8s_scale(definition=workload(), replicas=2, current_replicas=0, wait=False, **proxy.options)["changed"]
    assert kube.get("deployment", "web")["spec"]["replicas"] == 2


@pytest.mark.parametrize(("retries", "attempts"), [(1, 4), (2, 7)])
def test_endless_conflicts_end_the_task(run, kube, proxy, retries, attempts):
    kube.create(config_map())
    proxy.on(writes, status(409, "Conflict"))
    reply = run.k8s(definition=config_map(data={"a": "2"}), retries=retries, fails=True, **proxy.options)
    assert (reply["reason"], len(proxy.hits)) == ("Conflict", attempts)


def test_a_cut_read_is_repeated(run, kube, proxy):
    kube.create(config_map())
    proxy.on(lambda request: request.reads, Exchange.truncate, 2)
    assert run.k8s_info(kind="ConfigMap", name="item", **proxy.options)["resources"][0]["data"] == {"a": "1"}
    assert len(proxy.hits) == 2


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((502, b"<html>Oops</html>"), "answered 502 Bad Gateway"),
        ((404, b"no route"), "answered 404 Not Found: no route"),
        ((403, json.dumps({"error": "blocked"}).encode()), "answered 403 Forbidden: blocked"),
        ((302, b"", {"Location": "https://login.test/?state=1"}), "redirects to https://login.test/"),
        ((200, b"<html>Sign in</html>"), "is not from an API server"),
    ],
)
@pytest.mark.parametrize("matches", [lambda request: True, lambda request: request.reads])
def test_a_gateways_answer_is_named_and_never_taken_for_absence(run, proxy, matches, answer, cause):
    proxy.on(matches, lambda request: request.answer(*answer))
    options = {"api_version": "apps/v1", "kind": "Deployment", "name": "web", "retries": 0, **proxy.options}
    assert cause in run.k8s_info(fails=True, **options)["msg"]
    assert cause in run.k8s(state="absent", fails=True, **options)["msg"]


def test_a_silent_or_missing_server_fails_the_task(run, proxy):
    proxy.on(lambda request: True, Exchange.stay_silent)
    assert (
        "timed out after 1 s" in run.k8s(definition=config_map(), request_timeout=1, fails=True, **proxy.options)["msg"]
    )
    closed = {"host": f"http://127.0.0.1:{free_port()}", "api_key": "token", "retries": 1}
    assert "Connection refused" in run.k8s(definition=config_map(), fails=True, **closed)["msg"]


@pytest.mark.parametrize("way", [{}, {"apply": True}, SERVER_SIDE])
def test_of_eight_tasks_with_one_aim_one_reports_a_change(run, proxy, way):
    barrier = threading.Barrier(8, timeout=60)

    def together(request):
        barrier.wait()
        request.forward()

    def task(options):
        return run.k8s(**options, **way, **proxy.options)["changed"]

    for value, state in [("1", "present"), ("2", "present"), ("2", "absent")]:
        proxy.on(writes, together, 8)
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(task, [{"definition": config_map(data={"a": value}), "state": state}] * 8)) == 1


def test_many_tasks_patch_one_object_and_none_is_lost(run, kube):
    kube.create(config_map(data={"0": ""}))
    with ThreadPoolExecutor(24) as pool:
        list(pool.map(lambda key: run.k8s(definition=config_map(data={str(key): ""})), range(24)))
    assert len(kube.get("configmap", "item")["data"]) == 24
