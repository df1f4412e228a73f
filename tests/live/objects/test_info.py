"""The modules k8s_info and k8s_cluster_info, and how kinds are found."""

import json

import pytest
from support.fault_proxy import status
from support.harness import HOST, server_minor
from support.objects import config_map, custom_kind, workload


def names(reply):
    return [item["metadata"]["name"] for item in reply["resources"]]


def test_names_and_selectors(run, kube):
    kube.create(*(config_map(name, labels={kube.namespace: name}) for name in "abc"))
    for options, expected in [
        ({"name": "b"}, ["b"]),
        ({"name": "missing"}, []),
        ({"label_selectors": [f"{kube.namespace} in (a,c)"]}, ["a", "c"]),
        ({"label_selectors": [kube.namespace], "field_selectors": ["metadata.name!=a"]}, ["b", "c"]),
        ({"label_selectors": [kube.namespace], "namespace": None}, ["a", "b", "c"]),
        ({"name": "b", "label_selectors": [f"{kube.namespace}=a"]}, []),
    ]:
        assert names(run.k8s_info(kind="ConfigMap", **options)) == expected, options
    assert run.k8s_info(kind="cm", label_selectors=[f"{kube.namespace}=a"])["resources"] == [kube.get("cm", "a")]


def test_a_long_list_is_read_page_by_page_and_survives_an_expired_page(run, proxy):
    run.k8s(definition=[config_map(f"c{index:03}", labels={"many": ""}) for index in range(520)], parallel=8)
    expected = [f"c{index:03}" for index in range(520)]
    proxy.on(lambda request: "continue=" in request.path, status(410, "Expired"), 1)
    for _run in range(2):
        assert names(run.k8s_info(kind="ConfigMap", label_selectors=["many"], **proxy.options)) == expected
    assert len(proxy.hits) == 1


@pytest.mark.parametrize("options", [{}, {"name": "item"}, {"wait": True}])
def test_metadata_only_and_hidden_fields(run, kube, options):
    kube.create(config_map())
    reply = run.k8s_info(kind="ConfigMap", metadata_only=True, hidden_fields=["metadata.managedFields"], **options)
    first = reply["resources"][0]
    assert first["kind"] == "PartialObjectMetadata" and "data" not in first and "managedFields" not in first["metadata"]


def test_a_refusal_never_looks_like_an_empty_answer(run, kube):
    assert run.k8s_info(kind="Pod", field_selectors=["nope=1"], fails=True)["reason"] == "Bad Request"
    assert run.k8s_info(kind="Pod", label_selectors=["a b"], wait=True, fails=True)["reason"] == "Bad Request"
    assert run.k8s_info(kind="Pod", fails=True, **kube.account("nobody", []))["reason"] == "Forbidden"
    assert "name is empty" in run.k8s_info(kind="Pod", name="", fails=True)["msg"]


@pytest.mark.warns("nothing is deleted, since the cluster has no kind")
@pytest.mark.warns("Failed to find API")
def test_kinds_are_found_by_any_name_and_without_a_group(run, kube):
    kube.create(workload())
    for kind in ["Deployment", "deployments", "deployment", "deploy"]:
        assert names(run.k8s_info(kind=kind)) == ["web"]
    unknown = run.k8s_info(kind="Nope")
    assert (unknown["api_found"], unknown["resources"]) == (False, [])
    assert not run.k8s(api_version="nope.test/v1", kind="Nope", name="a", state="absent")["changed"]


def test_a_kind_that_ends_in_list_is_created_with_its_definition(run, namespace):
    definition, allow_list = custom_kind(namespace, "AllowList")
    office = allow_list("office") | {"spec": {"ranges": ["192.0.2.0/24"]}}
    assert "Failed to find exact match" in run.k8s(definition=[office, definition], fails=True)["msg"]
    run.k8s(definition=[definition, office])
    assert run.k8s_info(api_version=office["apiVersion"], kind="AllowList")["resources"][0]["spec"] == office["spec"]


@pytest.mark.parametrize("aggregated", [True, False])
@pytest.mark.warns("is unavailable")
def test_one_broken_group_stops_nothing_else(run, proxy, aggregated):
    def discovery(request):
        if not aggregated:
            del request.headers["Accept"]
        document = json.loads(request.upstream()[1])
        for group in document.get("items", []):
            if group["metadata"]["name"] == "batch":
                group["versions"] = [{"version": "v1", "freshness": "Stale"}]
        request.answer(200, json.dumps(document).encode())

    proxy.on(lambda request: request.path.startswith("/apis/batch"), status(503))
    proxy.on(lambda request: request.path == "/apis", discovery)
    options = proxy.options | {"retries": 0}
    described = run.k8s_cluster_info(**options)
    assert "apps/v1" in described["apis"] and "batch/v1" not in described["apis"]
    assert "The API batch/v1 is unavailable, so its kinds are left out." in described["warnings"]
    assert run.k8s_info(kind="deploy", **options)["api_found"]
    assert "503" in run.k8s_info(api_version="batch/v1", kind="Job", fails=True, **options)["msg"]


def test_the_cluster_is_described(run):
    reply = run.k8s_cluster_info()
    assert reply["version"]["server"]["kubernetes"]["minor"] == str(server_minor())
    assert (reply["connection"]["host"], reply["connection"]["verify_ssl"]) == (HOST, True)
    assert reply["apis"]["apps/v1"]["Deployment"] == {
        "name": "deployments",
        "singular_name": "deployment",
        "short_names": ["deploy"],
        "categories": ["all"],
        "namespaced": True,
        "preferred": True,
    }


def test_a_wait_for_absence_ends_with_the_last_object_and_names_what_stays(run, kube, background):
    kube.create(*(config_map(name, labels={"app": "old"}) for name in "bc"), config_map("other"))
    kube.create(config_map("a", labels={"app": "old"}, finalizers=["example.com/hold"]))
    old = {"kind": "ConfigMap", "label_selectors": ["app=old"], "wait_absent": True}
    waiting = background(run.k8s_info, **old)
    kube("delete", "configmap", "a", "--wait=false")
    late = run.k8s_info(**old, wait_timeout=1, fails=True)
    assert f"{kube.namespace}/a: it is still held by the finalizer example.com/hold, beside 2 more" in late["msg"]
    assert f"{kube.namespace}/c" in late["msg"] and len(late["resources"]) == 3
    kube("delete", "configmap", "b", "c")
    assert not waiting.done()
    kube.patch("configmap", "a", {"metadata": {"finalizers": None}})
    assert waiting.result()["resources"] == []
    assert run.k8s_info(kind="ConfigMap", name="never", wait_absent=True, wait_timeout=0)["resources"] == []
    assert not run.k8s_info(api_version="example.com/v1", kind="Uninstalled", wait_absent=True)["api_found"]
    assert "did you mean ConfigMap?" in run.k8s_info(kind="ConfigMpa", wait_absent=True, fails=True)["msg"]
    assert "mutually exclusive" in run.k8s_info(**old, wait_ready=True, fails=True)["msg"]


@pytest.mark.warns("no earlier task deletes it")
def test_a_preview_does_not_wait_for_absence(preview, kube):
    kube.create(config_map())
    item = {"kind": "ConfigMap", "name": "item"}
    assert preview.k8s_info(**item, wait_absent=True)["warnings"]
    preview.k8s(**item, state="absent")
    reply = preview.k8s_info(**item, wait_absent=True)
    assert reply["resources"] == [] and "warnings" not in reply


@pytest.mark.warns("did you mean")
def test_a_kind_may_come_with_its_group_and_a_slip_gets_a_warning(run, kube):
    kube.create(workload())
    for kind in ["deployments.apps", "deployment.apps", "deploy.apps", "Deployment.v1.apps"]:
        assert [found["kind"] for found in run.k8s_info(kind=kind)["resources"]] == ["Deployment"]
    kube("autoscale", "deployment", "web", "--max=2")
    assert run.k8s_info(kind="hpa.autoscaling")["resources"][0]["apiVersion"] == "autoscaling/v2"
    for kind, meant in [
        ("Deploymnet", "Deployment"),
        ("ingreses", "Ingress"),
        ("deploymnets.apps", "deployments.apps"),
        ("deployments.extensions", "deployments.apps"),
    ]:
        reply = run.k8s_info(kind=kind)
        assert not reply["api_found"] and reply["warnings"][0].endswith(f"did you mean {meant}?")
    # These are as near to Role, and are how a playbook asks whether it is on OpenShift.
    for probe in [{"kind": "routes.route.openshift.io"}, {"kind": "Route", "api_version": "route.openshift.io/v1"}]:
        assert "warnings" not in run.k8s_info(**probe)
