"""The module k8s_rollback."""

import pytest
from support.fault_proxy import Exchange
from support.objects import config_map, workload
from support.rollouts import NO_MATCHING_NODE, create_revisions, wait_until_observed

WEB = {"kind": "Deployment", "name": "web"}


def image(found):
    return found["spec"]["template"]["spec"]["containers"][0]["image"].split(":")[1]


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "StatefulSet"])
def test_it_returns_to_the_previous_revision_and_back(run, kube, kind):
    create_revisions(kube, 3, kind)
    checked = run.k8s_rollback(kind=kind, name="web", check=True, diff=True)
    assert checked["changed"] and "app:3" in checked["diff"][0]["before"] and "app:2" in checked["diff"][0]["after"]
    for expected in "23":
        (entry,) = run.k8s_rollback(kind=kind, name="web")["rollback_info"]
        assert (entry["changed"], entry["method"], image(entry["resources"])) == (True, "patch", expected)
        assert image(wait_until_observed(kube, kind)) == expected


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet", "StatefulSet"])
def test_a_numbered_revision_is_the_one_that_kubectl_returns_to(run, kube, kind):
    for name in ("web", "judge"):
        create_revisions(kube, 3, kind, name)
    web = {"kind": kind, "name": "web"}
    refusal = run.k8s_rollback(**web, revision=77, fails=True)
    assert refusal["msg"] == f"{kind} {kube.namespace}/web: it has no revision 77; its revisions are 1, 2, 3"
    assert not refusal["changed"] and not run.k8s_rollback(**web, revision=3)["changed"]
    checked = run.k8s_rollback(**web, revision=1, wait=True, check=True, diff=True)
    assert checked["changed"] and "app:1" in checked["diff"][0]["after"] and image(kube.get(kind, "web")) == "3"

    reply = run.k8s_rollback(**web, revision=1, wait=True)
    waited = reply["rollback_info"][0]["resources"]
    assert reply["changed"] and waited["status"]["observedGeneration"] == waited["metadata"]["generation"]
    kube("rollout", "undo", f"{kind}/judge", "--to-revision=1")
    assert kube.get(kind, "web")["spec"]["template"]["spec"] == kube.get(kind, "judge")["spec"]["template"]["spec"]
    if kind == "Deployment":
        assert not run.k8s_rollback(**web, revision=1)["changed"]
    assert image(run.k8s_rollback(**web, revision=0)["rollback_info"][0]["resources"]) == "3"


def test_a_revision_that_one_workload_lacks_changes_none(run, kube):
    create_revisions(kube, 3, name="a")
    create_revisions(kube, 1, name="b")
    reply = run.k8s_rollback(kind="Deployment", label_selectors=["app"], revision=2, fails=True)
    assert "/b: it has no revision 2" in reply["msg"] and image(kube.get("deployment", "a")) == "3"
    assert (
        "nothing matches" in run.k8s_rollback(kind="Deployment", label_selectors=["no"], revision=1, fails=True)["msg"]
    )


def test_a_wait_that_fails_keeps_the_change_and_says_why(run, kube):
    create_revisions(kube, 2)
    kube("scale", "deployment/web", "--replicas=1")
    wait_until_observed(kube, "Deployment")
    reply = run.k8s_rollback(**WEB, wait=True, wait_timeout=1, fails=True)
    assert reply["msg"].endswith("Timed out waiting on the rollback") and reply["diagnosis"]["name"] == "web"
    assert (reply["changed"], reply["duration"], image(reply["rollback_info"][0]["resources"])) == (True, 1, "1")


@pytest.mark.warns("No rollout history found")
def test_selectors_reach_exactly_their_workloads(run, kube):
    for name, count in [("a", 2), ("b", 2), ("c", 1)]:
        create_revisions(kube, count, name=name)
    reply = run.k8s_rollback(kind="Deployment", label_selectors=["app"], field_selectors=["metadata.name!=b"])
    assert [entry["changed"] for entry in reply["rollback_info"]] == [True, False]
    assert reply["warnings"] == ["No rollout history found for resource Deployment/c"]
    for widened in [{"name": ""}, {"name": "", "label_selectors": ["app"]}, {"label_selectors": ["app", ""]}]:
        assert "is empty, so the task might" in run.k8s_rollback(kind="Deployment", fails=True, **widened)["msg"]
    assert [image(kube.get("deployment", name)) for name in "abc"] == ["1", "2", "1"]


def test_a_template_that_is_not_yet_a_revision_is_the_one_undone(run, kube):
    create_revisions(kube, 2)
    kube("rollout", "pause", "deployment/web")
    kube("set", "image", "deployment/web", "app=registry.test/app:3")
    assert image(run.k8s_rollback(**WEB)["rollback_info"][0]["resources"]) == "2"


def test_annotations_return_with_their_revision(run, kube):
    first = workload()
    kube.create(first | {"metadata": first["metadata"] | {"annotations": {"team": "shop", "release": "1"}}})
    wait_until_observed(kube, "deployment")
    second = {"metadata": {"annotations": {"release": "2"}}, "spec": {"template": {"spec": NO_MATCHING_NODE}}}
    kube.patch("deployment", "web", second)
    wait_until_observed(kube, "deployment")
    run.k8s_rollback(**WEB)
    assert kube.get("deployment", "web")["metadata"]["annotations"].items() >= {"team": "shop", "release": "1"}.items()


def test_a_lost_answer_does_not_roll_forward_again(run, kube, proxy):
    create_revisions(kube, 2)
    proxy.on(lambda request: request.writes, Exchange.commit_then_drop, 1)
    assert run.k8s_rollback(**WEB, **proxy.options)["changed"]
    assert proxy.hits and image(kube.get("deployment", "web")) == "1"


def test_after_a_conflict_the_body_is_the_patch_that_was_sent_last(run, kube, proxy):
    def overtake(request):
        kube("annotate", "deployment/web", "deployment.kubernetes.io/max-replicas=later")
        request.forward()

    create_revisions(kube, 2)
    proxy.on(lambda request: request.writes, overtake, 1)
    (entry,) = run.k8s_rollback(**WEB, **proxy.options)["rollback_info"]
    assert entry["body"][1]["value"]["deployment.kubernetes.io/max-replicas"] == "later"


@pytest.mark.warns("nothing was rolled back")
def test_what_cannot_be_rolled_back(run, kube):
    kube.create(config_map())
    refused = run.k8s_rollback(kind="ConfigMap", name="item", fails=True)
    assert "Cannot perform rollback on resource of kind ConfigMap" in refused["msg"]
    missing = run.k8s_rollback(kind="Deployment", label_selectors=["app=web"])
    assert (missing["changed"], missing["rollback_info"]) == (False, []) and "nothing matches" in missing["warnings"][0]


@pytest.mark.node
def test_a_broken_rollout_recovers(run, kube):
    run.k8s(definition=workload(replicas=1), wait=True)
    kube.patch("deployment", "web", {"spec": {"template": {"spec": NO_MATCHING_NODE}}})
    assert run.k8s_rollback(**WEB)["changed"]
    kube("rollout", "status", "deployment/web", "--timeout=90s")
    assert "nodeSelector" not in kube.get("deployment", "web")["spec"]["template"]["spec"]


@pytest.mark.parametrize("options", [{}, {"label_selectors": ["app=web"]}])
def test_a_named_workload_that_is_missing_fails(run, namespace, options):
    message = run.k8s_rollback(fails=True, **WEB, **options)["msg"]
    assert message == f"Deployment {namespace}/web: it does not exist, so it cannot be rolled back"
