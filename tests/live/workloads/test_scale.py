"""The module k8s_scale."""

import pytest
from support.fault_proxy import Exchange, warning
from support.objects import UNSCHEDULED, config_map, custom_kind, job, pod_spec, workload

WEB = {"kind": "Deployment", "name": "web", "wait": False}


def unscheduled_workload(kind="Deployment", name="web"):
    return workload(kind, name, template=pod_spec(**UNSCHEDULED))


@pytest.mark.warns("does not match with actual")
def test_check_mode_and_preconditions(run, kube):
    kube.create(unscheduled_workload())
    checked = run.k8s_scale(**WEB, replicas="3", check=True, diff=True)
    assert checked["changed"] and checked["result"]["spec"]["replicas"] == 3
    assert "replicas: 0" in checked["diff"]["before"] and "replicas: 3" in checked["diff"]["after"]
    for unmet in [{"current_replicas": 2}, {"resource_version": "1"}]:
        reply = run.k8s_scale(**WEB, replicas=3, **unmet)
        assert not reply["changed"] and "does not match" in reply["warnings"][0]
    assert [run.k8s_scale(**WEB, replicas=3, current_replicas=now)["changed"] for now in (0, 3)] == [True, False]
    assert kube.get("deployment", "web")["spec"]["replicas"] == 3


@pytest.mark.parametrize("parallel", [1, 4])
def test_selectors_and_definitions_reach_exactly_their_objects(run, kube, parallel):
    objects = [unscheduled_workload(name=name) for name in "abc"]
    kube.create(*objects)
    options = {"wait": False, "parallel": parallel}
    reply = run.k8s_scale(kind="Deployment", label_selectors=["app!=b"], replicas=1, **options)
    assert [entry["result"]["metadata"]["name"] for entry in reply["results"]] == ["a", "c"]
    run.k8s_scale(definition=objects[1:], replicas=2, **options)
    assert "never means all" in run.k8s_scale(kind="Deployment", name="", replicas=0, fails=True)["msg"]
    assert kube("get", "deployments", "-ojsonpath={.items[*].spec.replicas}") == "1 2 2"


def test_a_job_and_a_custom_resource(run, kube, namespace):
    scale = {"scale": {"specReplicasPath": ".spec.members", "statusReplicasPath": ".status.members"}}
    definition, pool = custom_kind(namespace, "Pool", subresources=scale)
    run.k8s(definition=[job(suspend=True), definition, pool(members=1)])
    assert run.k8s_scale(definition=job(), replicas=3)["result"]["spec"]["parallelism"] == 3
    assert run.k8s_scale(definition=pool(), replicas=3, current_replicas=1)["result"]["spec"] == {"members": 3}


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_the_wait_follows_the_count(run, kube, kind):
    kube.create(unscheduled_workload(kind))
    stuck = run.k8s_scale(kind=kind, name="web", replicas=1, wait_timeout=1, fails=True)
    assert stuck["changed"] and "Resource scaling timed out" in stuck["msg"]
    assert not run.k8s_scale(kind=kind, name="web", replicas=0, wait_timeout=60)["result"]["status"].get("replicas")


def test_a_stored_count_whose_answer_is_lost_is_a_change(run, kube, proxy):
    kube.create(unscheduled_workload())
    proxy.on(lambda request: request.writes, Exchange.surely_commit_then_drop, 1)
    assert run.k8s_scale(**WEB, replicas=2, retries=0, **proxy.options)["changed"]
    assert (kube.get("deployment", "web")["spec"]["replicas"], len(proxy.writes())) == (2, 1)


@pytest.mark.warns("mind the quota")
def test_the_servers_warning_reaches_the_task(run, kube, proxy):
    kube.create(unscheduled_workload())
    proxy.on(lambda request: request.writes, warning("mind the quota"))
    assert "mind the quota" in str(run.k8s_scale(**WEB, replicas=2, **proxy.options).get("warnings"))


@pytest.mark.warns("missing: Failed to retrieve")
def test_what_cannot_be_scaled_is_named(run, kube):
    kube.create(config_map(), unscheduled_workload())
    assert "has no scale subresource" in run.k8s_scale(definition=config_map(), replicas=1, fails=True)["msg"]
    pair = {"definition": [unscheduled_workload(name="missing"), unscheduled_workload()], "replicas": 1, "wait": False}
    assert "missing: Failed to retrieve requested object" in run.k8s_scale(**pair, fails=True)["msg"]
    assert [entry["changed"] for entry in run.k8s_scale(**pair, continue_on_error=True)["results"]] == [False, True]
