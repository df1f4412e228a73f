"""The module k8s_rollback."""

import pytest
from fault_proxy import Exchange
from harness import eventually
from objects import config_map, pod_spec, workload

WEB = {"kind": "Deployment", "name": "web"}
NOWHERE = {"nodeSelector": {"runs": "nowhere"}}


def image(found):
    return found["spec"]["template"]["spec"]["containers"][0]["image"].split(":")[1]


def settled(kube, kind, name="web"):
    def probe():
        found = kube.get(kind, name)
        return found["status"].get("observedGeneration") == found["metadata"]["generation"] and found

    return eventually(probe)


def release(kube, count, kind="Deployment", name="web"):
    kube.create(workload(kind, name, template=pod_spec(**NOWHERE)))
    settled(kube, kind, name)
    for number in range(2, count + 1):
        kube("set", "image", f"{kind}/{name}", f"app=registry.test/app:{number}")
        settled(kube, kind, name)


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "StatefulSet"])
def test_it_returns_to_the_previous_revision_and_back(run, kube, kind):
    release(kube, 3, kind)
    checked = run.k8s_rollback(kind=kind, name="web", check=True, diff=True)
    assert checked["changed"] and "app:3" in checked["diff"][0]["before"] and "app:2" in checked["diff"][0]["after"]
    for expected in "23":
        (entry,) = run.k8s_rollback(kind=kind, name="web")["rollback_info"]
        assert (entry["changed"], entry["method"], image(entry["resources"])) == (True, "patch", expected)
        assert image(settled(kube, kind)) == expected


def test_selectors_reach_exactly_their_workloads(run, kube):
    for name, count in [("a", 2), ("b", 2), ("c", 1)]:
        release(kube, count, name=name)
    reply = run.k8s_rollback(kind="Deployment", label_selectors=["app"], field_selectors=["metadata.name!=b"])
    assert [entry["changed"] for entry in reply["rollback_info"]] == [True, False]
    assert reply["warnings"] == ["No rollout history found for resource Deployment/c"]
    assert "never means all" in run.k8s_rollback(kind="Deployment", name="", fails=True)["msg"]
    assert [image(kube.get("deployment", name)) for name in "abc"] == ["1", "2", "1"]


def test_a_template_that_is_not_yet_a_revision_is_the_one_undone(run, kube):
    release(kube, 2)
    kube("rollout", "pause", "deployment/web")
    kube("set", "image", "deployment/web", "app=registry.test/app:3")
    assert image(run.k8s_rollback(**WEB)["rollback_info"][0]["resources"]) == "2"


def test_annotations_return_with_their_revision(run, kube):
    first = workload()
    kube.create(first | {"metadata": first["metadata"] | {"annotations": {"team": "shop", "release": "1"}}})
    settled(kube, "deployment")
    second = {"metadata": {"annotations": {"release": "2"}}, "spec": {"template": {"spec": NOWHERE}}}
    kube.patch("deployment", "web", second)
    settled(kube, "deployment")
    run.k8s_rollback(**WEB)
    assert kube.get("deployment", "web")["metadata"]["annotations"].items() >= {"team": "shop", "release": "1"}.items()


def test_a_lost_answer_does_not_roll_forward_again(run, kube, proxy):
    release(kube, 2)
    proxy.on(lambda request: request.writes, Exchange.commit_then_drop, 1)
    assert run.k8s_rollback(**WEB, **proxy.options)["changed"]
    assert proxy.hits and image(kube.get("deployment", "web")) == "1"


def test_what_cannot_be_rolled_back(run, kube):
    kube.create(config_map())
    refused = run.k8s_rollback(kind="ConfigMap", name="item", fails=True)
    assert "Cannot perform rollback on resource of kind ConfigMap" in refused["msg"]
    missing = run.k8s_rollback(**WEB)
    assert (missing["changed"], missing["rollback_info"]) == (False, []) and "nothing matches" in missing["warnings"][0]


@pytest.mark.node
def test_a_broken_rollout_recovers(run, kube):
    run.k8s(definition=workload(replicas=1), wait=True)
    kube.patch("deployment", "web", {"spec": {"template": {"spec": NOWHERE}}})
    assert run.k8s_rollback(**WEB)["changed"]
    kube("rollout", "status", "deployment/web", "--timeout=90s")
    assert "nodeSelector" not in kube.get("deployment", "web")["spec"]["template"]["spec"]
