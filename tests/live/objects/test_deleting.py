"""A deletion takes only what was meant, and says so where it could take nothing."""

import pytest
from support.harness import eventually, kubectl
from support.objects import UNSCHEDULED, config_map, custom_kind, job, workload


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


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("v1", "RoleBindng"),
        ("rbac.authorization.k8s.io/v1", "rolebindigs"),
        ("rbac.authorisation.k8s.io/v1", "RoleBinding"),
    ],
)
@pytest.mark.warns("nothing is deleted, since the cluster has no kind")
def test_a_misspelt_kind_fails_while_its_object_exists(run, kube, api_version, kind):
    options = {"api_version": api_version, "kind": kind, "name": "guest", "state": "absent"}
    assert "nothing is deleted" in run.k8s(**options)["warnings"][0]
    kube("create", "rolebinding", "guest", "--clusterrole=view", "--user=guest")
    assert "rbac.authorization.k8s.io/v1;" in run.k8s(fails=True, **options)["msg"]
    assert kube.names("rolebindings") == ["guest"]


@pytest.mark.warns("nothing is deleted, since the cluster has no kind")
def test_an_uninstalled_kind_is_not_taken_for_a_namesake_in_another_domain(run, kube):
    kube.create(workload())
    assert not run.k8s(api_version="example.com/v1", kind="Deployment", name="web", state="absent")["changed"]


def test_a_deletion_that_names_nothing_is_refused(run, kube):
    kube.create(config_map())
    assert "give a name, label_selectors or delete_all" in run.k8s(kind="ConfigMap", state="absent", fails=True)["msg"]
    assert kube.names("configmaps") == ["item"]


@pytest.mark.parametrize(
    ("options", "finalizers", "stay"),
    [({}, [], False), ({"delete_options": {"propagationPolicy": "Orphan"}}, [], True), ({}, ["orphan"], True)],
)
@pytest.mark.warns("child pods are preserved")
def test_a_jobs_pods_go_with_it_unless_that_is_turned_off(run, kube, options, finalizers, stay):
    unstarted = job() | {"metadata": {"name": "task", "finalizers": finalizers}}
    unstarted["spec"]["template"]["spec"] |= UNSCHEDULED
    kube.create(unstarted)
    eventually(lambda: kube.names("pods"))
    run.k8s(kind="Job", name="task", state="absent", wait=True, **options)
    if stay:
        assert "ownerReferences" not in kube.get("pod", kube.names("pods")[0])["metadata"]
    else:
        eventually(lambda: kube.names("pods") == [])
