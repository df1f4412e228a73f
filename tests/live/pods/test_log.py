"""The module k8s_log."""

import threading

import pytest
from support.harness import eventually
from support.objects import READY_POD, UNSCHEDULED, config_map, job, pod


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
        ({"name": "item", "kind": "ConfigMap"}, f"ConfigMap {namespace}/item is no Pod, and selects no Pods"),
        ({"label_selectors": ["a=b"]}, f"No pods in namespace {namespace} matched selector a=b"),
        ({"name": "web", "since_seconds": "1h"}, "since_seconds must be a whole number above 0, not '1h'"),
        ({}, "name must be provided for resources that do not support namespaced base url"),
    ]:
        assert run.k8s_log(**options, fails=True)["msg"] == message


@pytest.mark.node
@pytest.mark.warns("has no container b")
def test_the_annotation_chooses_the_container_with_no_more_rights_than_are_needed(run, kube, namespace):
    kube.create(
        pod("one", container=printing("app", "only"), restartPolicy="Never"),
        pod("two", {"app": "two"}, containers=[printing("a", "A"), printing("b", "B")], restartPolicy="Never"),
    )
    kube("annotate", "pod/one", "pod/two", "kubectl.kubernetes.io/default-container=b")
    logs = {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}
    reader = kube.account("reader", [logs])
    lister = kube.account("lister", [logs, {"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}])
    kube("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/one", "pod/two", "--timeout=100s")

    assert run.k8s_log(name="two") == {"changed": False, "log": "B", "log_lines": ["B"]}
    assert run.k8s_log(name="two", container="a")["log"] == "A"
    assert run.k8s_log(label_selectors=["app=two"], **lister)["log"] == "B"
    assert run.k8s_log(label_selectors=["app=two"], all_containers=True, **lister)["log"] == "A\nB"
    assert run.k8s_log(name="one", **reader)["log"] == "only"
    misnamed = run.k8s_log(name="one")
    assert (misnamed["log"], f"Pod {namespace}/one has no container b" in misnamed["warnings"][0]) == ("only", True)


@pytest.mark.node
@pytest.mark.warns("the log of stuck is left out")
def test_all_containers_are_read_as_far_as_they_have_a_log(run, kube):
    kube.create(
        pod(
            initContainers=[printing("init", "init")],
            containers=[
                {"name": "app", "image": "registry.test/app:1", "command": ["sh", "-c", "echo app; exec sleep 600"]},
                {"name": "stuck", "image": "registry.test/missing:1"},
            ],
        )
    )
    kube("debug", "web", "--image=registry.test/app:1", "--container=debug", "--", "echo", "debug")
    eventually(lambda: "terminated" in str(kube.get("pod", "web")["status"].get("ephemeralContainerStatuses")))
    eventually(lambda: "running" in kube.get("pod", "web")["status"]["containerStatuses"][0]["state"])
    reply = eventually(lambda: "app" in (read := run.k8s_log(name="web", all_containers=True))["log"] and read)
    assert reply["log"] == "init\napp\ndebug\n"
    assert ["the log of stuck is left out" in warning for warning in reply["warnings"]] == [True]
    none = run.k8s_log(name="web", all_containers=True, previous=True, fails=True)
    assert "previous terminated container" in none["msg"]


def test_a_ready_pod_is_preferred_to_one_that_comes_first_by_name(run, kube, proxy):
    kube.create(*(pod(name, {"app": "web"}, **UNSCHEDULED) for name in "abc"))
    for name, status in [("a", {"status": {"phase": "Failed"}}), ("b", {"status": {"phase": "Running"}})]:
        kube.patch("pod", name, status, "--subresource=status")
    kube.patch("pod", "c", READY_POD, "--subresource=status")
    run.k8s_log(label_selectors=["app=web"], **proxy.options)
    assert proxy.seen[-1][1].endswith("/pods/c/log")


@pytest.mark.warns("is empty, so it counts as omitted")
def test_an_empty_option_does_not_pass_without_a_word(run, kube):
    kube.create(pod(labels={"app": "web"}, **UNSCHEDULED))
    for option, options in [
        ("namespace", {"name": kube.namespace, "namespace": "", "fails": True}),
        ("container", {"name": "web", "container": ""}),
        ("name", {"name": "", "label_selectors": ["app=web"]}),
        ("label_selectors", {"name": "web", "label_selectors": [""]}),
        ("label_selectors", {"name": "web", "label_selectors": ""}),
        ("label_selectors", {"label_selectors": ["app=web", " "]}),
    ]:
        assert f"{option} is empty" in str(run.k8s_log(**options).get("warnings")), options


@pytest.mark.node
def test_the_log_is_asked_for_beside_its_pod_and_dropped_if_it_is_not_the_default_containers(run, kube, proxy):
    sidecar = [printing("first", "of the init container")]
    kube.create(pod(container=printing("app", "of the app"), initContainers=sidecar, restartPolicy="Never"))
    kube("wait", "--for=jsonpath={.status.phase}=Succeeded", "pod/web", "--timeout=100s")
    both_have_come = threading.Barrier(2, timeout=20)
    proxy.on(lambda request: True, lambda request: (both_have_come.wait(), request.forward()), times=2)
    assert run.k8s_log(name="web", **proxy.options, retries=0)["log"] == "of the app" and len(proxy.seen) == 2
    kube("annotate", "pod/web", "kubectl.kubernetes.io/default-container=first")
    assert run.k8s_log(name="web")["log"] == "of the init container"
