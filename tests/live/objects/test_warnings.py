"""A warning reaches the task, and the entry of the object that it is about."""

import pytest
from support.fault_proxy import warning
from support.harness import needs_kubernetes
from support.objects import SERVER_SIDE, config_map


def warnings_by_entry(reply):
    return [entry.get("warnings", []) for entry in reply["result"]["results"]]


@pytest.mark.parametrize("way", [{}, {"force": True}, SERVER_SIDE, {"parallel": 2}])
@pytest.mark.warns("think twice")
def test_the_servers_warning_on_each_verb(run, namespace, proxy, way):
    proxy.on(lambda request: request.writes and "risky" in request.path + request.body.decode(), warning("think twice"))
    expected = f"ConfigMap {namespace}/risky: think twice"
    for value, state in [("1", "present"), ("2", "present"), ("2", "absent")]:
        objects = [config_map(name, {"a": value}) for name in ("plain", "risky")]
        reply = run.k8s(definition=objects, state=state, **way, **proxy.options)
        assert (reply["warnings"], warnings_by_entry(reply)) == ([expected], [[], [expected]])


@pytest.mark.warns("Endpoints is deprecated")
def test_a_warning_about_a_kind_reaches_each_of_its_objects(run):
    needs_kubernetes(33, "the deprecation of Endpoints")
    endpoints = [{"kind": "Endpoints", "metadata": {"name": name}} for name in "ab"]
    run.k8s(definition=[*endpoints, config_map()])
    reply = run.k8s(definition=[*endpoints, config_map()])
    assert ["deprecated" in " ".join(each) for each in warnings_by_entry(reply)] == [True, True, False]
    assert "deprecated" in run.k8s_info(kind="Endpoints")["warnings"][0]


@pytest.mark.warns("was not found but will not be created")
def test_a_missing_object_is_warned_of_in_its_entry(run, kube):
    kube.create(config_map("there"))
    reply = run.k8s(definition=[config_map("there"), config_map("missing")], state="patched")
    assert warnings_by_entry(reply) == [[], reply["warnings"]] and "name=missing' was not found" in reply["warnings"][0]
