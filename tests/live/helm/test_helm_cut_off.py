"""A Helm task that is cut off leaves no pending release and no private file."""

import json
import os
import signal
import subprocess

import pytest
from support.charts import script
from support.harness import BINARY, environment, eventually
from support.objects import UNSCHEDULED, pod_spec, workload

NEVER_READY = json.dumps(workload(replicas="COUNT", template=pod_spec(**UNSCHEDULED)))
ROLLED_BACK = ["superseded", "failed", "deployed"]


@pytest.fixture
def upgrade(helm, kube):
    """The options of an atomic upgrade that would wait for a long time."""
    chart = helm.chart({"templates/web.yaml": NEVER_READY.replace('"COUNT"', "{{ .Values.replicas }}")})
    helm("install", "web", chart, "--set=replicas=0")
    release = {"name": "web", "namespace": kube.namespace, "chart_ref": str(chart)}
    return release | {"values": {"replicas": 1}, "atomic": True, "timeout": "5m"}


def replicas(kube):
    return kube.get("deployment", "web")["spec"]["replicas"]


@pytest.mark.parametrize("how", ["killed-with-its-group", "no-longer-read"])
def test_helm_rolls_back_and_only_then_its_files_go(helm, kube, upgrade, how):
    # The wrapper does not hand its place to helm, and so dies before it.
    upgrade |= {"_ferrokube_module": "helm", "binary_path": str(script(helm.home / "wrapper", 'helm "$@"; exit'))}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [BINARY, "-"], env=environment(helm.home, **helm.env), start_new_session=True, **pipes
    ) as task:
        task.stdin.write(json.dumps(upgrade).encode())
        task.stdin.close()
        eventually(lambda: replicas(kube) == 1)
        assert helm.private_folders()
        if how == "no-longer-read":
            task.stdout.close()
        else:
            os.killpg(task.pid, signal.SIGKILL)
        eventually(lambda: not helm.private_folders())
    assert (helm.history(), replicas(kube)) == (ROLLED_BACK, 0)


def test_ansibles_timeout_reaches_helm(helm, kube, ansible, upgrade):
    # The alarm is what ends a task at its `timeout`. To raise it from here spares a race with helm's start.
    at_work = f"kubectl -n {kube.namespace} get deployment web -ojsonpath={{.spec.replicas}} | grep -q 1"
    parent = "cut -d' ' -f4 /proc/$1/stat"
    text = f"""parent() {{ {parent}; }}
        [ "$1" != upgrade ] || (until {at_work}; do sleep 0.2; done; kill -ALRM $(parent $(parent $PPID))) &
        exec helm "$@" """
    upgrade["binary_path"] = str(script(helm.home / "wrapper", text))
    output = ansible.play([{"ferrokube.core.helm": upgrade, "timeout": 200}], fails=True, **helm.env)
    assert "200" in output
    eventually(lambda: not helm.private_folders())
    assert (helm.history(), replicas(kube)) == (ROLLED_BACK, 0)
