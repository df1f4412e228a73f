"""`k8s` with `state: patched`, `label_selectors` and no name."""

import pytest
from support.objects import config_map

WEB = {"state": "patched", "kind": "ConfigMap", "label_selectors": ["tier=web"]}
OWNED = {"metadata": {"labels": {"owner": "shop"}}}


@pytest.fixture(autouse=True)
def three_config_maps(kube):
    kube.create(*(config_map(name, labels={"tier": "web", "stale": "yes"}) for name in "ab"), config_map("other"))


def labels_annotations_and_data(kube):
    found = {name: kube.get("configmap", name) for name in ("a", "b", "other")}
    return {
        name: (it["metadata"].get("labels"), it["metadata"].get("annotations"), it["data"])
        for name, it in found.items()
    }


def test_it_does_what_kubectl_label_and_annotate_do(run, kube):
    before = labels_annotations_and_data(kube)
    patch = {"metadata": {"labels": {"owner": "shop", "stale": None}, "annotations": {"note": "x"}}}
    checked = run.k8s(**WEB, definition=patch, check=True, diff=True)
    assert checked["changed"] and len(checked["diff"]) == 2 and labels_annotations_and_data(kube) == before
    replies = [run.k8s(**WEB, definition=patch) for _run in range(2)]
    assert [[entry["changed"] for entry in reply["result"]["results"]] for reply in replies] == [
        [True] * 2,
        [False] * 2,
    ]
    ours = labels_annotations_and_data(kube)

    kube("delete", "configmap", "a", "b")
    kube.create(*(config_map(name, labels={"tier": "web", "stale": "yes"}) for name in "ab"))
    kube("label", "configmap", "--selector=tier=web", "owner=shop", "stale-")
    kube("annotate", "configmap", "--selector=tier=web", "note=x")
    assert ours == labels_annotations_and_data(kube)


@pytest.mark.warns("matches nothing")
def test_the_selecting_label_may_be_changed_and_no_match_is_no_failure(run, kube):
    patch = {"kind": "ConfigMap", "metadata": {"labels": {"tier": "old"}}}
    assert run.k8s(**WEB | {"kind": None}, definition=patch)["changed"]
    assert [labels and labels["tier"] for labels, *_rest in labels_annotations_and_data(kube).values()] == [
        "old",
        "old",
        None,
    ]
    again = run.k8s(**WEB, definition=patch)
    assert not again["changed"] and again["warnings"] == ["label_selectors matches nothing, so nothing was changed."]


def test_a_kind_without_namespaces(run, kube, node):
    kube("label", "node", node, f"pool={node}")
    nodes = WEB | {"kind": "Node", "label_selectors": [f"pool={node}"]}
    assert run.k8s(**nodes, definition=OWNED, namespace=None)["changed"]
    assert kube.get("node", node)["metadata"]["labels"]["owner"] == "shop"


@pytest.mark.warns("was not found but will not be created")
def test_an_object_that_stops_matching_or_goes_is_left_alone(run, kube, proxy):
    def disturb(request):
        kube("label", "configmap", "a", "tier-")
        kube("delete", "configmap", "b")
        request.forward()

    proxy.on(lambda request: request.writes, disturb, 1)
    assert not run.k8s(**WEB, definition=OWNED, **proxy.options)["changed"]
    assert kube.names("configmaps") == ["a", "other"] and kube.get("cm", "a")["metadata"]["labels"] == {"stale": "yes"}


def test_refusals_change_nothing(run, kube):
    before = labels_annotations_and_data(kube)
    for options, words in [
        ({"name": ""}, "name is empty"),
        ({"definition": {"metadata": OWNED["metadata"] | {"name": ""}}}, "name is empty"),
        ({"label_selectors": [" "]}, "only blank entries"),
        ({"force": True}, "apply and force would remove"),
        ({"apply": True}, "apply and force would remove"),
        ({"definition": [OWNED, OWNED]}, "only for one definition"),
        ({"namespace": None}, "Set namespace"),
        ({"kind": "ConfigMpa"}, "did you mean ConfigMap?"),
    ]:
        assert words in run.k8s(**WEB | {"definition": OWNED} | options, fails=True)["msg"]
    assert labels_annotations_and_data(kube) == before
