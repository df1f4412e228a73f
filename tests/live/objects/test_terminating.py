"""An object that is to exist, and is being deleted when the task begins."""

import pytest
from support.objects import HELD, NO_FINALIZERS, SERVER_SIDE, config_map


@pytest.fixture
def old_uid(run, kube):
    uid = run.k8s(definition=HELD, **SERVER_SIDE)["result"]["metadata"]["uid"]
    kube("delete", "configmap", "item", "--wait=false")
    return uid


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("k8s", {"definition": config_map()}),
        ("k8s", {"definition": config_map(), "state": "created"}),
        ("k8s", {"definition": config_map(), "prune": "shop", "wait": True}),
        ("k8s_config_map", {"name": "item", "data": {"a": "1"}}),
    ],
)
def test_a_terminating_object_is_created_anew_once_it_is_gone(run, kube, proxy, background, old_uid, module, options):
    assert run.call(module, check=True, **options)["changed"]
    task = background(run.call, module, **options, **proxy.options)
    proxy.await_watches(1)
    kube.patch("configmap", "item", NO_FINALIZERS)
    assert (task.result()["changed"], task.result()["method"]) == (True, "create")
    stored = kube.get("configmap", "item")["metadata"]
    assert stored["uid"] != old_uid and "deletionTimestamp" not in stored


def test_an_object_that_stays_terminating_fails_the_task_untouched(run, kube, old_uid):
    reply = run.k8s(definition=config_map(data={"a": "2"}), wait_timeout=1, fails=True)
    assert "held by the finalizer example.com/hold" in reply["msg"] and "It is being deleted" in reply["msg"]
    assert not reply["changed"] and kube.get("configmap", "item")["data"] == {"a": "1"}
    kube.patch("configmap", "item", NO_FINALIZERS)


@pytest.mark.parametrize(
    "options", [{"definition": config_map(finalizers=None)}, {"definition": config_map()} | SERVER_SIDE]
)
def test_a_task_that_removes_its_finalizer_lets_it_go(run, kube, old_uid, options):
    assert run.k8s(**options)["changed"] and kube.names("configmaps") == []


def test_a_deletion_that_begins_before_the_write_fails_the_task(run, kube, proxy):
    def delete_first(request):
        kube("delete", "configmap", "item", "--wait=false")
        request.forward()

    kube.create(HELD)
    proxy.on(lambda request: request.writes, delete_first, 1)
    assert (
        "its deletion has just begun"
        in run.k8s(definition=config_map(data={"a": "2"}), fails=True, **proxy.options)["msg"]
    )
    kube.patch("configmap", "item", NO_FINALIZERS)
