"""k8s_exec in a Pod that it chooses, with `argv` and `stdin`."""

import hashlib

import pytest
from support.objects import READY_POD, UNSCHEDULED, custom_kind, pod, pod_spec, service, workload

WEB = {"kind": "Deployment", "name": "web"}
PRINT_CONTAINER_NAME = {"argv": ["sh", "-c", "echo $ME"]}


@pytest.fixture
def web(kube):
    """A Deployment whose default container is its second, beside a Pod of the same labels that is not ready."""
    one = pod_spec()["containers"][0] | {"command": ["sleep", "600"]}
    containers = [one | {"name": name, "env": [{"name": "ME", "value": name}]} for name in ("first", "second")]
    deployment = workload(replicas=1, template=pod_spec(containers=containers))
    deployment["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "second"}
    kube.create(pod("a-unready", {"app": "web"}, **UNSCHEDULED), deployment)
    kube("rollout", "status", "deployment/web", "--timeout=100s")
    return kube("exec", "deployment/web", "--", "hostname").strip()


@pytest.mark.node
def test_the_pod_and_the_container_are_those_of_kubectl(run, kube, web):
    judged = kube("exec", "deployment/web", "--", *PRINT_CONTAINER_NAME["argv"])
    for choice in [WEB, {"kind": "deploy", "name": "web"}, {"label_selectors": ["app=web"]}, {"name": web}]:
        reply = run.k8s_exec(**choice, **PRINT_CONTAINER_NAME)
        assert (reply["changed"], reply["pod"], reply["stdout"]) == (True, web, judged)
    assert run.k8s_exec(**WEB, **PRINT_CONTAINER_NAME, container="first")["stdout"] == "first\n"
    words = ["", 'it\'s  "$HOME"', "a&b=c #d", "\xe9\n", 7]
    assert run.k8s_exec(name=web, argv=["printf", "[%s]", *words])["stdout"] == "".join(f"[{word}]" for word in words)

    rules = [{"apiGroups": [""], "resources": ["pods", "pods/exec"], "verbs": ["list", "create"]}]
    assert (
        run.k8s_exec(label_selectors=["app=web"], **PRINT_CONTAINER_NAME, **kube.account("lister", rules))["stdout"]
        == judged
    )

    for options in [WEB | {"command": "touch /ran"}, {"pod": web, "container": "second", "argv": ["touch", "/ran"]}]:
        reply = run.k8s_exec(**options, check=True, diff=True)
        assert (reply["changed"], reply["skipped"], reply["pod"]) == (False, True, web)
    assert "ran" not in kube("exec", web, "--", "ls", "/").split()


@pytest.mark.node
def test_input_is_fed_to_its_end(run, kube, web):
    for text in ["", "no break", "\xe9\0\r\n" * 2_000_000]:
        reply = run.k8s_exec(**WEB, command="sha256sum", stdin=text)
        assert reply["stdout"].split()[0] == hashlib.sha256(text.encode()).hexdigest()
    large = "line\n" * 1_000_000
    assert run.k8s_exec(**WEB, command="cat", stdin=large)["stdout"] == large
    early = run.k8s_exec(**WEB, command="sh -c 'head -c 4; exit 3'", stdin=large, fails=True)
    assert (early["rc"], early["stdout"]) == (3, "line")
    run.k8s_exec(**WEB, argv=["sh", "-c", "exec cat >/tmp/copy"], stdin=large * 4)
    assert int(kube("exec", web, "--", "stat", "-c%s", "/tmp/copy")) == len(large) * 4
    assert run.k8s_exec(**WEB, argv=["printf", "[%s]", "", "$ME 'a"], stdin="unread")["stdout"] == "[][$ME 'a]"
    assert run.k8s_exec(**WEB, argv=["cd", "/"], stdin="a", fails=True)["rc"] == 127


@pytest.mark.node
def test_input_takes_any_shell_and_is_refused_without_one(run, kube, web):
    kube("exec", web, "--", "rm", "/bin/sh")
    run.k8s_exec(**WEB, command="dd of=/tmp/dump", stdin="x" * 5_000_000)
    assert kube("exec", web, "--", "stat", "-c%s", "/tmp/dump") == "5000000\n"

    # BusyBox goes by the name under which it is called.
    keep_only_two = "cd /bin; for name in dd stat; do rm $name; cp busybox $name; done; rm busybox"
    kube("exec", web, "--", "ash", "-c", keep_only_two)
    refused = run.k8s_exec(**WEB, command="dd of=/tmp/dump", stdin="x", fails=True)
    assert "the container has no shell" in refused["msg"] and not refused["changed"]
    assert run.k8s_exec(**WEB, command="stat -c%s /tmp/dump")["stdout"] == "5000000\n"


def test_no_ready_pod_fails_and_names_the_selector(run, kube, namespace):
    kube.create(workload(), pod("db", {"app": "db"}, **UNSCHEDULED))
    ending = pod("ending", {"app": "ending"}, **UNSCHEDULED)
    ending["metadata"]["finalizers"] = ["example.com/hold"]
    kube.create(ending)
    kube("delete", "pod", "ending", "--wait=false")
    kube.patch("pod", "ending", READY_POD, "--subresource=status")
    for options, words in [
        (WEB, f"Deployment {namespace}/web: No pods in namespace {namespace} matched selector app=web"),
        (
            {"label_selectors": ["app=db"]},
            f"No ready Pod in namespace {namespace} matches selector app=db; db is Pending",
        ),
        ({"label_selectors": ["app=ending"]}, "ending has ended, or is ending"),
        (WEB | {"name": "other"}, f"Deployment {namespace}/other not found"),
        ({"label_selectors": [""]}, "only blank entries"),
        ({"label_selectors": ["app=db"], "kind": "Deployment"}, "kind Deployment needs a name"),
        ({"label_selectors": ["app=db"], "namespace": ""}, "namespace is empty"),
        ({}, "missing required arguments: pod"),
        (WEB | {"pod": "db"}, "mutually exclusive: pod|name"),
        (WEB | {"command": "true"}, "mutually exclusive: command|argv"),
        (WEB | {"argv": None}, "missing required arguments: command"),
        (WEB | {"argv": []}, "argv must not be empty"),
    ]:
        reply = run.k8s_exec(**PRINT_CONTAINER_NAME | options, fails=True)
        assert words in reply["msg"] and not reply["changed"]


@pytest.mark.node
def test_only_a_workloads_own_pods_count_where_selectors_overlap(run, kube):
    says = pod_spec({"command": ["sh", "-c", "hostname; sleep 600"]})
    for kind, name in [("Deployment", "web"), ("Deployment", "web-trial"), ("StatefulSet", "store")]:
        twin = workload(kind, "shop", replicas=1, template=says)
        twin["metadata"]["name"] = name
        run.k8s(definition=twin, wait=True)
    kube.create(service("shop", selector={"app": "shop"}))
    for kind, name in [("Deployment", "web-trial"), ("StatefulSet", "store")]:
        assert run.k8s_exec(kind=kind, name=name, command="hostname")["stdout"].startswith(name)
        assert run.k8s_log(kind=kind, name=name, wait_for=".")["log"].startswith(name)
    (only,) = run.k8s_log(**WEB, all_pods=True, wait_for=".")["logs"]
    assert not only["pod"].startswith(("web-trial", "store"))
    assert len(run.k8s_log(kind="Service", name="shop", all_pods=True)["logs"]) == 3

    # An operator's resource owns its Pods by way of other objects.
    definition, widget = custom_kind(kube.namespace)
    owner = widget(replicas=1, selector={"matchLabels": {"app": "shop"}})
    stored = run.k8s(definition=[definition, owner])["result"]["results"][1]["result"]
    by_widget = {"api_version": owner["apiVersion"], "kind": "Widget", "name": "one", "command": "hostname"}
    assert "except those of other owners" in run.k8s_exec(**by_widget, fails=True)["msg"]
    reference = {"apiVersion": owner["apiVersion"], "kind": "Widget", "name": "one", "uid": stored["metadata"]["uid"]}
    kube.patch("deployment", "web-trial", {"metadata": {"ownerReferences": [reference | {"controller": True}]}})
    assert run.k8s_exec(**by_widget)["stdout"].startswith("web-trial")


@pytest.mark.parametrize("place", [WEB, {"pod": "web"}, {"label_selectors": ["app=web"]}])
@pytest.mark.warns("fails unless an earlier one brings its container")
def test_check_mode_skips_a_command_whose_pod_an_earlier_task_may_bring(run, kube, place):
    reply = run.k8s_exec(command="true", check=True, **place)
    assert (reply["skipped"], reply["changed"], len(reply["warnings"])) == (True, False, 1)
    if place == WEB:
        assert (
            "403" in run.k8s_exec(command="true", check=True, fails=True, **place, **kube.account("nobody", []))["msg"]
        )
