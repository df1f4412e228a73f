"""A Helm task that is ok has left a release that is deployed, ready, and has its CRDs."""

import copy

import pytest
from support.charts import chart_metadata, write
from support.harness import kubectl
from support.objects import UNSCHEDULED, custom_kind, job, workload


def test_an_unchanged_release_is_waited_for(helm, kube):
    chart = helm.chart({"templates/web.yaml": workload(replicas=0)})
    assert [helm.deploy(chart, wait=True)["changed"] for _run in range(2)] == [True, False] and helm.calls() == []

    kube.patch("deployment", "web", {"spec": {"replicas": 1, "template": {"spec": UNSCHEDULED}}})
    assert not helm.deploy(chart)["changed"] and not helm.deploy(chart, wait=True, check=True)["changed"]
    unready = helm.deploy(chart, atomic=True, timeout="1s", fails=True)
    assert f"Deployment {kube.namespace}/web" in unready["msg"] and unready["diagnosis"]["name"] == "web"
    assert not unready["changed"] and unready["status"]["revision"] == "1" and "timed out" in unready["stderr"]

    kube("delete", "deployment", "web")
    assert f"Deployment {kube.namespace}/web: it does not exist" in helm.deploy(chart, wait=True, fails=True)["msg"]
    assert helm.deploy(chart, wait=True, upgrade="always")["changed"] and kube.names("deployments") == ["web"]


def test_wait_for_jobs_waits_by_itself(helm, kube):
    stuck = job(ttlSecondsAfterFinished=60)
    stuck["spec"]["template"]["spec"] |= UNSCHEDULED
    chart = helm.chart({"templates/job.yaml": stuck})
    assert helm.deploy(chart, wait_for_jobs=True, wait_timeout="1s", fails=True)["status"]["status"] == "failed"
    helm.deploy(chart)
    assert "Job" in helm.deploy(chart, wait_for_jobs=True, timeout="1s", fails=True)["msg"]
    assert not helm.deploy(chart, wait=True, timeout="1s")["changed"]
    # The cluster deletes such a Job itself, once it has ended.
    kube("delete", "jobs", "--all")
    assert not helm.deploy(chart, wait_for_jobs=True)["changed"]


def test_a_release_that_ends_pending_is_a_failure(helm, kube):
    rule = {
        "apiGroups": [""],
        "resources": ["secrets", "configmaps"],
        "verbs": ["get", "list", "watch", "create", "patch"],
    }
    reply = helm.deploy(helm.chart(), fails=True, **kube.account("deployer", [rule]))
    assert reply["changed"] and "revision 1 pending-install" in reply["stderr"] and "NAME: web" in reply["stdout"]


@pytest.mark.warns("CRDs in another form")
def test_an_upgrade_creates_the_crds_that_are_missing_and_names_those_that_differ(helm, namespace, kube):
    first, unwanted = (custom_kind(f"{name}-{namespace}")[0] for name in "ac")
    second, widget = custom_kind(f"b-{namespace}")
    names = [crd["metadata"]["name"] for crd in (first, second, unwanted)]
    chart = helm.chart({"crds/first.yaml": first})
    assert "warnings" not in helm.deploy(chart)

    edited = copy.deepcopy(first)
    edited["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["description"] = "New."
    dependencies = [
        {"name": "wanted", "version": "1.0.0", "alias": "other", "tags": ["kinds"]},
        {"name": "unwanted", "version": "1.0.0", "condition": "unwanted.enabled"},
    ]
    files = {
        "Chart.yaml": chart_metadata(dependencies=dependencies),
        "crds/first.yaml": edited,
        "templates/widget.yaml": widget(),
        "charts/wanted/Chart.yaml": chart_metadata("wanted", kubeVersion=">=1.0.0-0"),
        "charts/wanted/crds/second.json": second,
        "charts/unwanted/Chart.yaml": chart_metadata("unwanted"),
        "charts/unwanted/values.yaml": "enabled: false",
        "charts/unwanted/crds/third.yaml": unwanted,
    }
    write(chart, files)

    def existing():
        return kubectl("get", "crd", *names, "--ignore-not-found", "-ojsonpath={..metadata.name}").split()

    assert (
        f"+++ after: CustomResourceDefinition {names[1]}"
        in helm.deploy(chart, check=True, diff=True)["diff"]["prepared"]
    )
    assert "no matches for kind" in helm.deploy(chart, skip_crds=True, fails=True)["msg"]
    rule = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}
    bound = kube.account("deployer", [rule])
    refused = helm.deploy(chart, fails=True, **bound)
    assert names[1] in refused["msg"] and not refused["changed"] and existing() == names[:1]

    warnings = helm.deploy(chart)["warnings"]
    assert len(warnings) == 1 and f": {names[0]}. " in warnings[0] and existing() == names[:2]
    # An account that may not read CRDs goes by the kinds that are served.
    assert helm.deploy(chart, upgrade="always", **bound)["changed"]
    kubectl("delete", "crd", *names[:2], "--wait=false")
