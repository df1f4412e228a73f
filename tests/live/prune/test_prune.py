"""Named sets, and the deletion of what is no longer in them."""

import pytest
from support.fault_proxy import status
from support.harness import Kube, eventually, kubectl
from support.objects import PERSISTENT_VOLUME_CLAIM, config_map, custom_kind, secret, service
from support.prune import PART_OF, pruned


@pytest.mark.parametrize("way", [{}, {"apply": True, "parallel": 4}])
def test_only_members_that_are_no_longer_listed_go(run, kube, way):
    kube.create(config_map("stranger"))
    run.k8s(definition=config_map("neighbour"), prune="other")
    run.k8s(definition=[config_map("kept"), config_map("gone"), secret("gone", a="private")], prune="shop", **way)
    fewer = {"definition": config_map("kept"), "prune": "shop", **way}
    checked = run.k8s(**fewer, check=True, diff=True)
    assert checked["changed"] and [diff["after"] for diff in checked["diff"]] == ["", ""] and "gone" in kube.names("cm")
    reply = run.k8s(**fewer)
    assert pruned(reply) == pruned(checked) == ["ConfigMap/gone", "Secret/gone"] and "cHJpdmF0ZQ" not in str(reply)
    assert (kube.names("configmaps"), kube.names("secrets")) == (["kept", "neighbour", "stranger"], ["other", "shop"])
    again = run.k8s(**fewer)
    assert (again["changed"], again["pruned"]) == (False, [])


def test_the_record_is_the_one_that_kubectl_writes(run, kube, monkeypatch):
    def record():
        metadata = kube.get("secret", "shop")["metadata"]
        return metadata["labels"], metadata["annotations"], kube.get("configmap", "item")["metadata"]["labels"]

    monkeypatch.setenv("KUBECTL_APPLYSET", "true")
    objects = {"apiVersion": "v1", "kind": "List", "items": [service(), config_map()]}
    kube("apply", "--prune", "--applyset=shop", "-f-", stdin=objects)
    labels, annotations, member_labels = record()
    assert "that kubectl/" in run.k8s(definition=objects, prune="shop", fails=True)["msg"]
    kube("delete", "secret/shop", "configmap/item")
    run.k8s(definition=objects, prune="shop")
    annotations = {key: value for key, value in annotations.items() if value}
    assert record() == (labels, annotations | {"applyset.kubernetes.io/tooling": "ferrokube/v1.0.0"}, member_labels)


def test_refusals_change_nothing(run, kube):
    run.k8s(definition=[config_map(), PERSISTENT_VOLUME_CLAIM], prune="shop")
    kube.create(secret("taken"))
    for options, cause in [
        ({"definition": []}, "lists no object"),
        ({}, "lists no object"),
        ({"definition": config_map("new")}, f"PersistentVolumeClaim {kube.namespace}/data: prune would delete it"),
        ({"state": "absent"}, "allow_data_loss"),
        ({"definition": config_map("new"), "prune": "taken"}, "is not the record of a set"),
        ({"definition": secret("shop")}, "is where the set is recorded"),
        ({"definition": config_map(), "state": "patched"}, "prune needs state"),
    ]:
        reply = run.k8s(**{"prune": "shop"} | options, fails=True)
        assert cause in reply["msg"] and not reply["changed"]
    assert (kube.names("configmaps"), kube.names("pvc")) == (["item"], ["data"])
    reply = run.k8s(prune="shop", state="absent", allow_data_loss=True, wait=True)
    assert pruned(reply) == ["ConfigMap/item", "PersistentVolumeClaim/data"] and kube.names("secrets") == ["taken"]
    assert not run.k8s(prune="shop", state="absent")["changed"]


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.warns("Failed to create object")
def test_nothing_is_pruned_after_a_failed_write(run, kube, goes_on):
    run.k8s(definition=config_map("old"), prune="shop")
    reply = run.k8s(definition=config_map(data={"a": 1}), prune="shop", continue_on_error=goes_on, fails=not goes_on)
    assert reply["pruned"] == [] and kube.names("configmaps") == ["old"]


def test_a_filtered_object_still_counts_as_listed(run, kube):
    objects = [config_map(name, labels={"tier": name}) for name in "ab"]
    run.k8s(definition=objects, prune="shop")
    assert not run.k8s(definition=objects, prune="shop", label_selectors=["tier=a"])["changed"]
    run.k8s(definition=objects, prune="shop", label_selectors=["tier=a"], state="absent")
    assert (kube.names("configmaps"), kube.names("secrets")) == (["b"], ["shop"])


@pytest.mark.warns("Endpoints is deprecated")
def test_what_a_controller_copies_the_label_onto_is_no_member(run, kube):
    endpoints = {"kind": "Endpoints", "metadata": {"name": "manual"}}
    run.k8s(definition=[service(selector={"a": "b"}), endpoints], prune="shop")
    eventually(lambda: PART_OF in (kube.get("endpoints", "web") or {"metadata": {}})["metadata"].get("labels", {}))
    assert pruned(run.k8s(definition=service(selector={"a": "b"}), prune="shop")) == ["Endpoints/manual"]


@pytest.mark.parametrize("writes_before_the_cut", range(5))
def test_a_run_that_is_cut_off_is_completed_by_the_next(run, kube, proxy, writes_before_the_cut):
    run.k8s(definition=config_map("first"), prune="shop")
    proxy.on(lambda request: request.writes and len(proxy.writes()) > writes_before_the_cut, status(403))
    run.k8s(definition=[secret("second"), service("second")], prune="shop", fails=True, **proxy.options)
    run.k8s(definition={"kind": "ServiceAccount", "metadata": {"name": "third"}}, prune="shop")
    assert (kube.names("configmaps"), kube.names("services"), kube.names("secrets")) == ([], [], ["shop"])


def test_a_set_may_hold_its_own_namespace_other_namespaces_and_new_kinds(run, kube):
    home = f"{kube.namespace}-home"
    definition, widget = custom_kind(home)
    base = [definition, {"kind": "Namespace", "metadata": {"name": home}}]
    options = {"namespace": home, "prune": "shop"}
    for check in (True, False):
        reply = run.k8s(definition=[*base, widget(), config_map(namespace=kube.namespace)], check=check, **options)
        assert [entry["changed"] for entry in reply["result"]["results"]] == [True] * 4
    assert pruned(run.k8s(definition=base, **options)) == ["ConfigMap/item", "Widget/one"]
    assert kube.names("configmaps") == [] and Kube(home).names("secrets") == ["shop"]
    run.k8s(state="absent", allow_data_loss=True, wait=True, **options)
    assert kubectl("get", "namespace", home, "--ignore-not-found") == ""
