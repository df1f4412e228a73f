"""The states created and restarted, and the status subresource."""

import pytest
from support.objects import config_map, custom_kind, workload

RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"


@pytest.mark.parametrize("way", [{}, {"apply": True}, {"force": True}])
def test_created_leaves_what_exists_alone(run, kube, way):
    kube.create(config_map("old"))
    objects = [config_map(name, {"a": "2"}) for name in ("old", "new")]
    for check in (True, False):
        results = run.k8s(definition=objects, state="created", check=check, **way)["result"]["results"]
        assert [(entry["changed"], entry["result"]["data"]["a"]) for entry in results] == [(False, "1"), (True, "2")]
        assert kube.names("configmaps") == (["old"] if check else ["new", "old"])


@pytest.mark.node
def test_a_restart_replaces_the_pods(run, kube):
    run.k8s(definition=workload(replicas=1), wait=True)
    before = set(kube.names("pods"))
    restart = {"kind": "Deployment", "name": "web", "state": "restarted", "wait": True}
    assert RESTARTED_AT in run.k8s(**restart, check=True, diff=True)["diff"]["after"]
    assert kube.get("deployment", "web")["metadata"]["generation"] == 1
    reply = run.k8s(**restart)
    assert (
        reply["changed"] and reply["result"]["status"]["observedGeneration"] == 2 and set(kube.names("pods")) - before
    )


def test_each_restart_counts_and_writes_nothing_else(run, kube):
    kube.create(workload(name="a"), workload(name="b"))
    for _run in range(2):
        assert run.k8s(definition=workload(name="a", replicas=5), state="restarted")["changed"]
    assert run.k8s(kind="Deployment", label_selectors=["app=b"], state="restarted")["result"]["metadata"]["name"] == "b"
    assert kube("get", "deploy", "-ojsonpath={.items[*].metadata.generation} {.items[*].spec.replicas}") == "3 2 0 0"


def test_what_cannot_be_restarted(run, kube):
    kube.create(workload(), workload(name="paused", paused=True))
    for options, cause in [
        ({"definition": [workload(), config_map()]}, "only a Deployment"),
        ({"definition": workload(name="missing")}, "does not exist"),
        ({"definition": workload(name="paused")}, "it is paused"),
        ({"kind": "Deployment"}, "give a name or label_selectors"),
    ]:
        assert cause in run.k8s(state="restarted", fails=True, **options)["msg"]
    assert kube("get", "deploy", "-ojsonpath={.items[*].metadata.generation}") == "1 1"


@pytest.mark.parametrize("way", [{}, {"force": True}, {"apply": True, "server_side_apply": {"field_manager": "m"}}])
def test_the_status_alone_is_written(run, namespace, way):
    definition, widget = custom_kind(namespace, subresources={"status": {}})
    run.k8s(definition=definition, wait_ready=True)
    options = {"definition": widget(size=2) | {"status": {"phase": "Done"}}, "subresource": "status", **way}
    assert "does not exist" in run.k8s(**options, fails=True)["msg"]
    run.k8s(definition=widget(size=1))
    assert "phase: Done" in run.k8s(**options, check=True, diff=True)["diff"]["after"]
    first, second = (run.k8s(**options) for _run in range(2))
    assert (first["changed"], second["changed"]) == (True, False)
    assert (second["result"]["spec"], second["result"]["status"]) == ({"size": 1}, {"phase": "Done"})


def test_a_status_that_cannot_be_written_is_refused(run):
    for options, cause in [
        ({"definition": config_map() | {"status": {}}}, "no status subresource"),
        ({"definition": workload()}, "the definition has no status"),
        ({"definition": workload(), "state": "absent"}, "needs state present or patched"),
        ({"definition": workload(), "apply": True}, "needs server_side_apply"),
    ]:
        assert cause in run.k8s(subresource="status", fails=True, **options)["msg"]
