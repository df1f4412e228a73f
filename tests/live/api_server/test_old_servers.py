"""What an old server lacks. `make test-versions` runs these on real ones. Elsewhere a proxy plays the part."""

import json

import pytest
from support.harness import server_minor
from support.nodes import NO_GRACE_PERIOD, is_cordoned
from support.objects import config_map, pod, secret, workload


def older_than(minor, proxy):
    """Connection options for a server that says it is older than 1.`minor`, and its name in messages."""
    if server_minor() < minor:
        return {}, f"Kubernetes 1.{server_minor()}"
    version = json.dumps({"major": "1", "minor": f"{minor - 1}+"}).encode()
    proxy.on(lambda request: request.path == "/version", lambda request: request.answer(200, version))
    # Nor does such a server warn.
    proxy.on(lambda request: request.writes, lambda request: request.answer(*request.upstream()))
    return proxy.options, f"Kubernetes 1.{minor - 1}"


def test_a_drain_is_refused_before_the_cordon_unless_it_deletes(run, kube, proxy, node):
    options, release = older_than(22, proxy)
    kube.create(pod(nodeName=node))
    reply = run.k8s_drain(name=node, namespace=None, delete_options=NO_GRACE_PERIOD, fails=True, **options)
    assert f"evicting Pods needs Kubernetes 1.22 or later, and the server is {release}" in reply["msg"]
    assert (reply["changed"], is_cordoned(kube, node), kube.names("pods")) == (False, False, ["web"])
    deleting = NO_GRACE_PERIOD | {"disable_eviction": True}
    assert run.k8s_drain(name=node, namespace=None, delete_options=deleting, **options)["changed"]
    assert kube.names("pods") == []


@pytest.mark.parametrize("way", [{}, {"apply": True}, {"force": True}])
@pytest.mark.warns("later: unknown field")
def test_a_dropped_field_is_reported_although_the_server_is_silent(run, namespace, proxy, way):
    options, release = older_than(25, proxy)
    assert "warnings" not in run.k8s(
        definition=[secret(a="1"), workload(paused=False, minReadySeconds=0)], **options, **way
    )
    later = config_map() | {"later": {"a": 1}}
    assert "later: unknown field" in run.k8s(definition=later, fails=True, **options, **way)["msg"]
    for _run in range(2):
        warnings = run.k8s(definition=later, validate={"strict": False}, **options, **way)["warnings"]
        assert warnings == [f"ConfigMap {namespace}/item: later: unknown field in {release}"]


def test_a_field_that_only_such_a_server_lacks_fails_the_task_after_the_write(run, proxy):
    def drop_it(request):
        request.body = request.body.replace(b'"immutable":true,', b"")
        request.forward()

    proxy.on(lambda request: request.writes, drop_it)
    options, release = older_than(25, proxy)
    reply = run.k8s(definition=config_map() | {"immutable": True}, fails=True, **proxy.options | options)
    assert reply["changed"] and f"the server has dropped immutable: unknown field in {release}" in reply["msg"]


def test_a_built_in_api_that_the_server_lacks_is_not_taken_for_a_custom_one(run, proxy):
    options, release = older_than(34, proxy)
    proxy.on(lambda request: "/resource.k8s.io/" in request.path, lambda request: request.answer(404, b"not found"))
    reply = run.k8s(api_version="resource.k8s.io/v1", kind="DeviceClass", name="a", fails=True, **options)
    assert reply["msg"].endswith(f"; {release} lacks this built-in API, or has it turned off")
