"""Kinds that the task itself brings or changes, and kinds whose API is down."""

import json

import pytest
from support.fault_proxy import status
from support.objects import SERVER_SIDE, config_map, custom_kind, workload


def with_fields(namespace, *names):
    fields = {name: {"type": "string"} for name in names}
    return custom_kind(namespace, spec_schema={"type": "object", "properties": fields})


@pytest.mark.parametrize("way", [{}, SERVER_SIDE])
def test_a_field_that_the_task_adds_to_a_crd_survives(run, namespace, way):
    for count in range(1, 5):
        spec = dict.fromkeys("abcd"[:count], "1")
        definition, widget = with_fields(namespace, *spec)
        for check in (True, False):
            reply = run.k8s(definition=[definition, widget(**spec)], check=check, **way)
            assert reply["result"]["results"][1]["result"]["spec"] == spec and "warnings" not in reply


def test_check_mode_judges_an_object_by_the_crd_that_it_would_write(run, namespace):
    definition, widget = with_fields(namespace, "size")
    message = run.k8s(definition=[definition, widget(size=[])], check=True, fails=True)["msg"]
    assert message.startswith(f"Widget {namespace}/one: its schema would refuse it: spec.size")


@pytest.mark.parametrize("is_filtered", [True, False])
@pytest.mark.warns("Failed to find exact match", "Failed to create object")
def test_a_kind_whose_crd_was_not_written_is_not_waited_for(run, namespace, proxy, is_filtered):
    definition, widget = custom_kind(namespace)
    one = widget() | {"metadata": {"name": "one", "labels": {"tier": "app"}}}
    if not is_filtered:
        definition["metadata"]["labels"] = {"tier": "app"}
        definition["spec"]["scope"] = "Nowhere"
    options = {"label_selectors": ["tier=app"], "continue_on_error": True, **proxy.options}
    results = run.k8s(definition=[definition, one], **options)["result"]["results"]
    assert "Failed to find exact match" in results[1]["error"]["msg"]
    assert sum(namespace in path for _method, path in proxy.seen) < 10


@pytest.mark.warns("injected 503")
def test_an_api_that_is_down_fails_its_own_objects_alone(run, kube, proxy):
    proxy.on(lambda request: request.path.startswith("/apis/apps/"), status(503))
    options = {"definition": [workload(), config_map()], "retries": 0, **proxy.options}
    assert "503" in run.k8s(fails=True, **options)["msg"] and kube.names("configmaps") == []
    results = run.k8s(continue_on_error=True, **options)["result"]["results"]
    assert "503" in results[0]["error"]["msg"] and kube.names("configmaps") == ["item"]
    assert "503" in run.k8s(state="absent", fails=True, **options)["msg"]


def unserved_at_first(proxy, namespace, times):
    """The options for a server that has stored the test's CRD, and answers so many requests as if it had not."""

    def without_the_group(request):
        document = json.loads(request.upstream()[1])
        for key in {"items", "groups"} & document.keys():
            document[key] = [group for group in document[key] if namespace not in json.dumps(group)]
        request.answer(200, json.dumps(document).encode())

    proxy.on(lambda request: request.path == "/apis", without_the_group)
    proxy.on(
        lambda request: request.path.startswith(f"/apis/{namespace}"), lambda request: request.answer(404, b""), times
    )
    return proxy.options


@pytest.mark.parametrize("has_group", [True, False])
def test_a_kind_that_an_earlier_task_has_defined_is_waited_for(run, kube, namespace, proxy, has_group):
    kind = f"Late{namespace[-8:]}"
    definition, instance = custom_kind(namespace, kind)
    kube.create(definition)
    one = instance() if has_group else instance() | {"apiVersion": "v1"}
    assert run.k8s(definition=one, **unserved_at_first(proxy, namespace, 5))["changed"]
    reply = run.k8s_info(api_version=one["apiVersion"], kind=kind, **unserved_at_first(proxy, namespace, 5))
    assert len(reply["resources"]) == 1


def test_a_kind_that_no_definition_brings_is_not_waited_for(run, kube, namespace, proxy):
    definition, widget = custom_kind(namespace)
    run.k8s(definition=[definition, widget()])
    for missing in (widget() | {"kind": "Gadget"}, widget() | {"apiVersion": f"{namespace}.example.com/v2"}):
        assert "Failed to find exact match" in run.k8s(definition=missing, fails=True, **proxy.options)["msg"]
    assert sum(namespace in path for _method, path in proxy.seen) < 12


def test_a_field_that_an_earlier_task_has_defined_is_waited_for(run, namespace, proxy):
    definition, widget = with_fields(namespace, "size")
    run.k8s(definition=[definition, widget()])
    refusal = {"kind": "Status", "code": 400, "message": 'strict decoding error: unknown field "spec.size"'}
    proxy.on(lambda request: request.writes, lambda request: request.answer(400, json.dumps(refusal).encode()), 3)
    assert run.k8s(definition=widget(size="1"), **proxy.options)["result"]["spec"] == {"size": "1"}
