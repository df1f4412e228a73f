"""A field that the cluster does not know fails the task before its first write, and is never dropped in silence."""

import json

import pytest
from support.harness import free_port, kubectl
from support.objects import SERVER_SIDE, config_map, custom_kind, pod_spec, secret, service, workload

WAYS = [{}, {"apply": True}, {"force": True}, SERVER_SIDE]
SIZE = {"type": "object", "properties": {"size": {"type": "integer"}}}


def of_another_release(proxy, minor, type_name, change):
    """The options for a server of another release, in which a type has the fields that `change` leaves."""

    def publish(request):
        document = json.loads(request.upstream()[1])
        change(document["components"]["schemas"][f"io.k8s.api.core.v1.{type_name}"]["properties"])
        request.answer(200, json.dumps(document).encode())

    version = json.dumps({"major": "1", "minor": str(minor)}).encode()
    proxy.on(lambda request: request.path == "/version", lambda request: request.answer(200, version))
    proxy.on(lambda request: request.path == "/openapi/v3/api/v1", publish)
    return proxy.options


@pytest.mark.parametrize("way", [*WAYS, {"prune": "shop"}, {"check": True}, {"state": "created"}, {"parallel": 2}])
def test_a_misspelt_field_of_a_later_object_stops_the_first_write(run, namespace, proxy, way):
    slip = workload(template=pod_spec({"imagePullPolicyy": "Always"}))
    reply = run.k8s(definition=[config_map(), slip], fails=True, **way, **proxy.options)
    path = "spec.template.spec.containers[0].imagePullPolicyy"
    assert reply["msg"].startswith(f"Deployment {namespace}/web: {path}: unknown field; did you mean imagePullPolicy?")
    assert (reply["changed"], proxy.writes()) == (False, [])


@pytest.mark.parametrize("way", WAYS)
def test_a_custom_kind_is_judged_by_its_definition(run, kube, namespace, way):
    definition, widget = custom_kind(namespace, spec_schema=SIZE)
    hint = "spec.sise: unknown field; did you mean size?"
    assert hint in run.k8s(definition=[definition, widget(sise=1)], fails=True, **way)["msg"]
    assert kubectl("get", "crd", definition["metadata"]["name"], "--ignore-not-found") == ""
    run.k8s(definition=[definition, widget(size=1)], **way)
    for objects in ([widget(size=2, sise=1)], [config_map(), widget(size=2, sise=1)]):
        reply = run.k8s(definition=objects, fails=True, **way)
        assert hint in reply["msg"] and not reply["changed"]
    labelled = widget() | {"metadata": {"name": "two", "lables": {"a": "b"}}}
    assert "did you mean labels?" in run.k8s(definition=[config_map(), labelled], fails=True, **way)["msg"]
    assert kube.names("configmaps") == [] and kube.get(f"widgets.{namespace}.example.com", "one")["spec"] == {"size": 1}


@pytest.mark.parametrize("way", WAYS)
def test_an_unknown_field_that_is_null_is_passed_over(run, kube, namespace, way):
    definition, widget = custom_kind(namespace, spec_schema=SIZE)
    run.k8s(definition=definition)
    template = pod_spec({"limits": None}, tolerations=[{"operator": "Exists", "stray": None}])
    objects = [workload(template=template), widget(size=1, stray=None)]
    validated = {"validate": {"fail_on_error": True}}
    assert run.k8s(definition=objects, **way, **validated)["changed"]
    assert not run.k8s(definition=objects[1], **way)["changed"]
    assert kube.names("deployments") == ["web"]


@pytest.mark.parametrize("validate", [{}, {"fail_on_error": False}, {"fail_on_error": True, "strict": False}])
@pytest.mark.warns("stray: unknown field")
def test_validate_is_the_way_out(run, kube, validate):
    reply = run.k8s(definition=[secret(a="1"), config_map() | {"stray": 1}], validate=validate)
    assert "stray: unknown field" in reply["warnings"][0] and kube.names("configmaps") == ["item"]


@pytest.mark.warns("stray: unknown field")
def test_with_continue_on_error_it_fails_its_own_object(run, kube):
    results = run.k8s(definition=[config_map() | {"stray": 1}, secret(a="1")], continue_on_error=True)["result"]
    assert "stray: unknown field" in results["results"][0]["error"]["msg"]
    assert (kube.names("configmaps"), kube.names("secrets")) == ([], ["item"])


def test_the_other_modules_refuse_it_too_and_quote_no_secret(run, kube):
    ports = [{"port": 80, "targetport": 8080}]
    assert "did you mean targetPort?" in run.k8s_service(name="web", ports=ports, fails=True)["msg"]
    run.k8s(definition=secret(password="hunter2"))
    patch = [{"op": "add", "path": "/imutable", "value": True}]
    message = run.k8s_json_patch(kind="Secret", name="item", patch=patch, fails=True)["msg"]
    assert 'unknown field "imutable"' in message and "aHVudGVyMg" not in message and len(message) < 400
    run.k8s(definition=workload())
    status = workload() | {"status": {"replicass": 1}}
    assert "did you mean replicas?" in run.k8s(definition=status, subresource="status", fails=True)["msg"]


@pytest.mark.parametrize("validate", [None, {"fail_on_error": True}, {"fail_on_error": True, "only": True}])
def test_a_field_of_a_later_release_passes_where_the_cluster_has_it(run, kube, proxy, validate):
    def know_it(request):
        sent.append(json.loads(request.body))
        request.body = json.dumps({key: value for key, value in sent[-1].items() if key != "later"}).encode()
        request.forward()

    sent = []
    options = of_another_release(proxy, 99, "ConfigMap", lambda fields: fields.update(later={"type": "string"}))
    proxy.on(lambda request: request.writes, know_it)
    run.k8s(definition=[secret(a="1"), config_map() | {"later": "x"}], validate=validate, **options)
    assert [body.get("later") for body in sent] == ([] if validate and "only" in validate else [None, "x"])
    unknown = config_map("other") | {"latest": "x"}
    assert "latest: unknown field" in run.k8s(definition=unknown, validate=validate, fails=True, **options)["msg"]


def test_a_field_that_an_earlier_release_lacks_stops_the_first_write(run, proxy):
    options = of_another_release(proxy, 25, "ServiceSpec", lambda fields: fields.pop("trafficDistribution", None))
    reply = run.k8s(definition=[secret(a="1"), service(trafficDistribution="PreferClose")], fails=True, **options)
    assert "spec.trafficDistribution: unknown field" in reply["msg"] and proxy.writes() == []
    proxy.seen.clear()
    run.k8s(definition=[secret(a="1"), service()], **options)
    assert [path for _method, path in proxy.seen if "openapi" in path or "version" in path] == []


def test_a_check_alone_needs_no_cluster(run):
    nowhere = {"host": f"http://127.0.0.1:{free_port()}", "api_key": "none", "retries": 0}
    only = {"validate": {"fail_on_error": True, "only": True}, **nowhere}
    assert "('stray' was unexpected)" in run.k8s(definition=config_map() | {"stray": 1}, fails=True, **only)["msg"]


def test_a_task_that_changes_nothing_asks_for_no_schema(run, namespace, proxy):
    definition, widget = custom_kind(namespace, spec_schema=SIZE)
    run.k8s(definition=definition)
    for way in [{}, SERVER_SIDE, {"prune": "shop"}]:
        objects = [widget(size=1), config_map()]
        run.k8s(definition=objects, **way)
        proxy.seen.clear()
        assert not run.k8s(definition=objects, **way, **proxy.options)["changed"]
        assert [path for _method, path in proxy.seen if "definitions" in path or "version" in path] == []
