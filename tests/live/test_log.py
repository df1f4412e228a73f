import pytest
from harness import eventually
from objects import UNSCHEDULED, config_map, job, pod


def printing(name, text):
    return {"name": name, "image": "registry.test/app:1", "command": ["printf", text]}


@pytest.mark.node
def test_a_log_is_found_by_pod_workload_or_selector(run, kube):
    kube.create(
        pod("a-pending", {"app": "web"}, **UNSCHEDULED),
        pod("one", {"app": "web"}, printing("app", r"1\n2\n\377\n"), restartPolicy="Never"),
        pod("two", containers=[printing("a", "A"), printing("b", r"B\n")], restartPolicy="Never"),
        job(container=printing("app", r"done\n")),
    )
    kube("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/one", "pod/two", "--timeout=100s")
    eventually(lambda: kube.get("job", "task")["status"].get("succeeded"))

    whole = {"changed": False, "log": "1\n2\n\ufffd\n", "log_lines": ["1", "2", "\ufffd", ""]}
    assert run.k8s_log(name="one") == whole
    assert run.k8s_log(label_selectors=["app=web"], since_seconds=600, tail_lines=0, check=True) == whole
    assert run.k8s_log(name="one", tail_lines=2)["log"] == "2\n\ufffd\n"
    assert run.k8s_log(kind="Job", name="task")["log"] == "done\n"
    assert run.k8s_log(name="two", container="b")["log"] == "B\n"
    assert run.k8s_log(name="two", all_containers=True)["log"] == "A\nB\n"
    assert "a container name must be specified" in run.k8s_log(name="two", fails=True)["msg"]
    assert "previous terminated container" in run.k8s_log(name="one", previous=True, fails=True)["msg"]


def test_a_log_that_cannot_be_had_is_explained(run, kube, namespace):
    kube.create(config_map())
    for options, message in [
        ({"name": "absent"}, f"Pod {namespace}/absent not found."),
        ({"name": "absent", "all_containers": True}, f"Pod {namespace}/absent not found."),
        ({"name": "absent", "kind": "Deployment"}, f"Deployment {namespace}/absent not found."),
        ({"name": "item", "kind": "ConfigMap"}, f"ConfigMap {namespace}/item has no log, and selects no Pods"),
        ({"label_selectors": ["a=b"]}, f"No pods in namespace {namespace} matched selector a=b"),
        ({"name": "web", "since_seconds": "1h"}, "since_seconds must be a whole number above 0, not '1h'"),
        ({}, "name must be provided for resources that do not support namespaced base url"),
    ]:
        assert run.k8s_log(**options, fails=True)["msg"] == message
