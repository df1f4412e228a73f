"""A deletion takes only what was meant, and says so where it could take nothing."""

import pytest
from harness import kubectl
from objects import config_map, custom_kind, job, workload


def test_an_empty_namespace_name_or_selector_stops_a_deletion(run, kube):
    name = kube.namespace
    kubectl("create", "configmap", name, "--namespace=default")
    kube.create(config_map(labels={"tier": "old"}))
    for options, option in [
        ({"kind": "ConfigMap", "name": name, "namespace": ""}, "namespace"),
        ({"definition": config_map(name, namespace=""), "namespace": None}, "namespace"),
        ({"kind": "ConfigMap", "name": "", "label_selectors": ["tier=old"]}, "name"),
        ({"kind": "ConfigMap", "label_selectors": ["tier=old", ""]}, "An entry of label_selectors"),
    ]:
        reply = run.k8s(state="absent", fails=True, **options)
        assert f"{option} is empty, so the task might delete the wrong objects" in reply["msg"]
    assert "namespace is empty" in run.k8s(definition=config_map(name), namespace="", prune=name, fails=True)["msg"]
    assert kube.names("configmaps") == ["item"]
    kubectl("delete", "configmap", name, "--namespace=default")


def test_an_empty_namespace_is_harmless_where_it_is_not_used(run, kube):
    kube.create(config_map())
    assert run.k8s(definition=config_map(namespace=kube.namespace), namespace="", state="absent")["changed"]
    assert "warnings" not in run.k8s(kind="ClusterRole", name=kube.namespace, namespace="", state="absent")


@pytest.mark.parametrize("choice", [{}, {"name": "item"}, {"delete_all": True}])
def test_an_object_that_stopped_matching_stays(run, kube, proxy, choice):
    def relabel(request):
        kube("label", "configmap", "item", "tier-")
        request.forward()

    kube.create(config_map(labels={"tier": "old"}))
    proxy.on(lambda request: request.writes, relabel, 1)
    reply = run.k8s(kind="ConfigMap", label_selectors=["tier=old"], state="absent", **choice, **proxy.options)
    assert not reply["changed"] and kube.names("configmaps") == ["item"] and len(proxy.hits) == 1


@pytest.mark.parametrize("way", [{}, {"wait": True}, {"parallel": 4}])
def test_a_bundle_that_lists_its_crd_first_uninstalls_whole(run, kube, way):
    definition, widget = custom_kind(kube.namespace)
    bundle = [definition, widget("one"), widget("two"), config_map()]
    run.k8s(definition=bundle)
    assert run.k8s(definition=bundle, state="absent", **way)["changed"] and kube.names("configmaps") == []
    kubectl("wait", "--for=delete", "crd", definition["metadata"]["name"])
    again = run.k8s(definition=bundle, state="absent", **way)
    assert not again["changed"] and "warnings" not in again


@pytest.mark.parametrize("choice", [{"name": "web"}, {"label_selectors": ["app=web"]}, {"delete_all": True}])
@pytest.mark.warns("nothing is deleted, since the cluster has no kind")
def test_a_removed_version_fails_while_its_object_exists(run, kube, choice):
    options = {"api_version": "extensions/v1beta1", "kind": "Deployment", "state": "absent", **choice}
    assert "nothing is deleted" in run.k8s(**options)["warnings"][0]
    kube.create(workload())
    assert "has it as apps/v1; use that version" in run.k8s(fails=True, **options)["msg"]
    assert kube.names("deployments") == ["web"]


def test_a_removed_version_stops_the_task_before_its_first_deletion(run, kube):
    kube.create(config_map(), workload())
    old = workload() | {"apiVersion": "apps/v1beta2"}
    assert not run.k8s(definition=[config_map(), old], state="absent", fails=True)["changed"]
    assert kube.names("configmaps") == ["item"]


@pytest.mark.warns("nothing is deleted, since the cluster has no kind")
def test_a_misspelt_kind_gets_a_warning(run):
    reply = run.k8s(kind="ConfigMpa", name="item", state="absent")
    assert not reply["changed"] and "did you mean ConfigMap?" in reply["warnings"][0]


@pytest.mark.warns("child pods are preserved")
def test_the_server_says_that_a_jobs_pods_stay(run, kube):
    kube.create(job(suspend=True))
    assert "child pods are preserved" in run.k8s(kind="Job", name="task", state="absent")["warnings"][0]
