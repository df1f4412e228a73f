"""A release that does not get ready says why, on real Pods."""

import pytest
from support.objects import CRASHING, job, pod_spec, workload

pytestmark = pytest.mark.node


@pytest.mark.parametrize("way", [{"wait": True}, {"atomic": True}])
def test_the_pod_the_container_and_the_cause_are_named(helm, kube, way):
    chart = helm.chart({"templates/web.yaml": workload(replicas=1, template=pod_spec(nodeSelector={"no": "node"}))})
    reply = helm.deploy(chart, timeout="8s", fails=True, **way)
    pod = reply["diagnosis"]["pods"][0]
    assert f"Exited 1. Deployment {kube.namespace}/web: Pod {pod['name']}: Unschedulable" in reply["msg"]
    assert reply["changed"] == ("wait" in way) == (kube.names("deployments") == ["web"])


def test_a_failed_hook_comes_with_its_log(helm):
    hook = job(container=CRASHING, backoffLimit=0)
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    message = helm.deploy(helm.chart({"templates/hook.yaml": hook}), fails=True)["msg"]
    assert "container app: Error (exit code 3; last log lines: starting | no database)" in message


def test_only_what_helm_waits_for_is_shown_as_progress(helm, ansible, kube):
    hook = job(container={"command": ["sleep", "7"]})
    hook["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    stuck = workload(replicas=1, template=pod_spec(nodeSelector={"no": "node"}))
    chart = helm.chart({"templates/hook.yaml": hook, "templates/web.yaml": stuck})
    options = {"name": "web", "namespace": kube.namespace, "chart_ref": str(chart)}
    output = ansible.play([{"ferrokube.core.helm": options}], PATH=helm.env["PATH"])
    assert f"[localhost]  ... Job {kube.namespace}/task" in output and "Deployment" not in output
