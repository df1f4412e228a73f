"""A task reads before it knows its kinds. That saves round trips, and must change no result."""

import json
import re
import threading

import pytest
from support.fault_proxy import Exchange, status
from support.harness import eventually, kubectl
from support.objects import config_map, custom_kind, service, workload


def hold_until_all_arrive(proxy, count):
    """Holds the first `count` requests until all of them are there."""

    def meet(request):
        barrier.wait()
        request.forward()

    barrier = threading.Barrier(count, timeout=20)
    proxy.on(lambda request: True, meet, count)
    return barrier


def install_crd(kube, definition):
    kube.create(definition)
    kube("wait", "--for=condition=Established", f"crd/{definition['metadata']['name']}")
    eventually(lambda: definition["spec"]["group"] in kube("api-versions"))


def test_each_module_begins_with_the_read_of_a_built_in_object(run, kube, proxy):
    kube.create(workload())
    named = {"kind": "Deployment", "name": "web"}
    for module, options in [
        ("k8s", {"definition": workload()}),
        ("k8s", {"definition": {"kind": "List", "items": [workload()]}}),
        ("k8s", {"definition": {"apiVersion": "apps/v1", "kind": "DeploymentList", "items": [workload()]}}),
        ("k8s_info", named),
        ("k8s_info", {"api_version": "apps/v1", "kind": "deployments", "name": "web", "metadata_only": True}),
        ("k8s_scale", named | {"replicas": 0, "wait": False}),
        ("k8s_json_patch", named | {"patch": [{"op": "test", "path": "/spec/replicas", "value": 0}]}),
    ]:
        proxy.seen.clear()
        assert not run.call(module, **options, **proxy.options)["changed"]
        reads = [path for method, path in proxy.seen if method == "GET"]
        assert reads == [f"/apis/apps/v1/namespaces/{kube.namespace}/deployments/web"], module


def test_a_name_that_the_options_give_or_a_hash_ends_costs_no_second_read(run, proxy):
    for module, options in [
        ("k8s_service", {"name": "web", "ports": [{"port": 80}]}),
        ("k8s", {"definition": config_map(), "append_hash": True}),
    ]:
        run.call(module, **options)
        proxy.seen.clear()
        assert not run.call(module, **options, **proxy.options)["changed"] and len(proxy.seen) == 1


def test_what_is_built_in_agrees_with_the_servers_discovery(run, proxy):
    versions = [version for version in kubectl("api-versions").split() if not re.search("example|beta", version)]
    checked = 0
    for version in versions:
        listed = json.loads(kubectl("get", "--raw", f"/api{'s' if '/' in version else ''}/{version}"))["resources"]
        # Some old servers list this one, for a feature that was off by default and has been withdrawn.
        names = {entry["name"] for entry in listed} - {"networkpolicies/status"}
        for entry in (entry for entry in listed if "/" not in entry["name"] and "delete" in entry["verbs"]):
            proxy.seen.clear()
            named = {"api_version": version, "kind": entry["kind"], "name": "missing", **proxy.options}
            refusal = run.k8s(subresource="status", definition={"status": {}}, fails=True, **named)["msg"]
            assert ("no status subresource" in refusal) == (f"{entry['name']}/status" not in names), refusal
            scope = f"/namespaces/{run.namespace}" if entry["namespaced"] else ""
            assert [path.split(version)[1] for _method, path in proxy.seen] == [f"{scope}/{entry['name']}/missing"]
            if version in ("v1", "apps/v1"):
                refusal = run.k8s_scale(replicas=1, fails=True, **named)["msg"]
                assert ("no scale subresource" in refusal) == (f"{entry['name']}/scale" not in names), refusal
            checked += 1
    assert checked >= 45


def test_the_objects_of_a_small_manifest_are_read_together(run, kube, proxy):
    objects = [config_map("a"), config_map("b"), service(), workload()]
    kube.create(*objects)
    barrier = hold_until_all_arrive(proxy, 4)
    assert not run.k8s(definition=objects, **proxy.options)["changed"]
    assert (len(proxy.seen), barrier.broken) == (4, False)


def test_a_custom_object_is_read_while_its_kind_is_discovered(run, kube, proxy):
    definition, widget = custom_kind(kube.namespace)
    install_crd(kube, definition)
    kube.create(widget())
    barrier = hold_until_all_arrive(proxy, 2)
    assert not run.k8s(definition=widget(), **proxy.options)["changed"]
    assert (len(proxy.seen), barrier.broken) == (2, False)


def test_a_wrong_guess_at_a_plural_or_a_scope_is_never_acted_on(run, kube):
    mouse_kind, mouse = custom_kind(kube.namespace, "Mouse")
    mouse_kind["metadata"]["name"] = f"mice.{mouse_kind['spec']['group']}"
    mouse_kind["spec"] |= {"scope": "Cluster", "names": {"kind": "Mouse", "plural": "mice"}}
    # Another kind has the plural that a guess arrives at.
    other_kind, other = custom_kind(kube.namespace, "Mouse")
    other_kind["spec"]["names"]["kind"] = "Pointer"
    install_crd(kube, mouse_kind)
    install_crd(kube, other_kind)
    kube.create(other(size=1) | {"kind": "Pointer"})
    assert run.k8s(definition=mouse(size=1))["method"] == "create"
    assert not run.k8s(definition=mouse(size=1))["changed"]
    assert run.k8s(definition=mouse(), state="absent")["changed"]
    assert (kube.names(mouse_kind["metadata"]["name"]), kube.names(other_kind["metadata"]["name"])) == ([], ["one"])
    assert "Failed to find exact match" in run.k8s(definition=mouse() | {"kind": "Y"}, fails=True)["msg"]


@pytest.mark.parametrize("lacks", ["the version", "the kind", "the kind and the right"])
@pytest.mark.warns("nothing is deleted, since the cluster has no kind")
def test_a_built_in_kind_that_an_old_server_lacks_is_found_out_before_any_write(run, kube, proxy, lacks):
    def discover(request):
        listed = json.loads(request.upstream()[1])
        if "resources" in listed:
            listed["resources"] = [entry for entry in listed["resources"] if entry["kind"] != "CronJob"]
        for group in listed.get("items", []):
            for version in group["versions"]:
                version["resources"] = [entry for entry in version["resources"] if entry["resource"] != "cronjobs"]
        request.answer(200, json.dumps(listed).encode())

    def as_if_unserved(request):
        request.path = request.path.replace("/v1", "/v0") if lacks == "the version" else request.path
        request.path = request.path.replace("cronjobs", "unserved")
        request.forward()

    proxy.on(lambda request: "cronjobs" in request.path and "right" in lacks, status(403, "Forbidden"))
    proxy.on(lambda request: "cronjobs" in request.path, as_if_unserved)
    proxy.on(lambda request: request.path == "/apis/batch/v1" and lacks == "the version", as_if_unserved)
    proxy.on(lambda request: request.path in ("/apis", "/apis/batch/v1"), discover)
    cron_job = {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}}
    reply = run.k8s(definition=[config_map(), cron_job], fails=True, **proxy.options)
    assert "Failed to find exact match for batch/v1.CronJob" in reply["msg"] and proxy.writes() == []
    assert "has no kind CronJob" in run.k8s(definition=cron_job, state="absent", **proxy.options)["warnings"][0]
    for name in ("nightly", None):
        assert not run.k8s_info(api_version="batch/v1", kind="CronJob", name=name, **proxy.options)["api_found"]


def test_a_gateway_that_answers_everything_shows_no_kind(run, proxy):
    proxy.on(lambda request: True, lambda request: request.answer(200, b'{"status": "ok"}'))
    assert "not from an API server" in run.k8s(definition=config_map(), fails=True, **proxy.options)["msg"]
    assert proxy.writes() == []


def test_an_early_answer_is_not_used_after_a_write(run, kube, proxy):
    def scale_the_other(request):
        kube("scale", "deployment/b", "--replicas=0")
        request.forward()

    kube.create(workload(name="a", paused=True), workload(name="b", replicas=1, paused=True))
    proxy.on(lambda request: request.writes, scale_the_other, 1)
    run.k8s_scale(definition=[workload(name=name) for name in "ab"], replicas=1, wait=False, **proxy.options)
    assert kube.get("deployment", "b")["spec"]["replicas"] == 1


@pytest.mark.parametrize(("fault", "requests"), [(status(503), 4), (Exchange.reset, 3)])
def test_a_server_that_is_down_is_given_its_retries_once(run, proxy, fault, requests):
    proxy.on(lambda request: True, fault)
    run.k8s(definition=config_map(), retries=2, fails=True, **proxy.options)
    assert len(proxy.seen) == requests


def test_an_early_answer_is_not_believed_over_a_later_list(run, kube, proxy):
    def delete_first(request):
        kube("delete", "configmap", "item")
        request.forward()

    run.k8s(definition=config_map(), prune="set")
    proxy.on(lambda request: "configmaps?" in request.path, delete_first, 1)
    assert run.k8s(definition=config_map(), prune="set", **proxy.options)["changed"]
    assert kube.names("configmaps") == ["item"]
