"""k8s_log with `all_pods` and `wait_for`."""

import json

import pytest
from support.fault_proxy import status
from support.harness import api_status, eventually
from support.objects import UNSCHEDULED, job, pod, pod_spec, workload

WEB = {"kind": "Deployment", "name": "web"}


def shell_container(text, name="app"):
    return {"name": name, "image": "registry.test/app:1", "command": ["sh", "-c", text]}


@pytest.mark.node
@pytest.mark.warns("the log of app is left out")
def test_every_pod_is_waited_for_even_before_it_is_made(run, kube, background):
    says = shell_container('echo starting; sleep 1; echo "listening as $HOSTNAME"; echo later; exec sleep 600')
    kube.create(workload(replicas=2, template=pod_spec(containers=[says, shell_container("exec sleep 600", "quiet")])))
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "pods"}}
    kube("rollout", "status", "deployment/web", "--timeout=100s")
    kube.create(quota | {"spec": {"hard": {"pods": 2}}})
    eventually(lambda: kube.get("quota", "pods")["status"].get("used"))
    kube("scale", "deployment/web", "--replicas=3")
    waits = {"all_pods": True, "wait_for": r"^listening as \S+$"}
    short = run.k8s_log(**WEB, **waits, wait_timeout=2, fails=True)
    assert short["msg"].startswith("Only 2 of 3 Pods match selector app=web. Timed out after 2 s")

    task = background(run.k8s_log, **WEB, **waits)
    kube("delete", "quota", "pods")
    kube("annotate", "replicaset", "--all", "try=again")
    logs = task.result()["logs"]
    names = kube.names("pods")
    assert logs == [{"pod": name, "container": "app", "log": f"starting\nlistening as {name}\n"} for name in names]
    assert len(names) == 3

    pending = pod("pending", {"app": "web"}, nodeName="node-1", container={"image": "registry.test/missing:1"})
    # An owner that is no controller, which would replace the Pod.
    owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    pending["metadata"]["ownerReferences"] = [owner | {"uid": kube.get("deployment", "web")["metadata"]["uid"]}]
    kube.create(pending)
    eventually(lambda: "containerStatuses" in kube.get("pod", "pending")["status"])
    whole = run.k8s_log(**WEB, all_pods=True, all_containers=True, check=True)
    assert whole["logs"] == [
        {"pod": name, "container": container, "log": kube("logs", name, container)}
        for name in names
        for container in ("app", "quiet")
    ]
    assert "log" not in whole
    assert ["/pending: the log of app is left out" in each for each in whole["warnings"]] == [True]
    late = run.k8s_log(**WEB, **waits, all_containers=True, wait_timeout=3, fails=True)
    assert "/pending: " in late["msg"] and late["logs"][1]["log"].startswith("starting\n")


@pytest.mark.node
def test_one_pod_is_followed_through_a_restart_and_a_fault(run, kube, proxy, background):
    twice = shell_container(
        "[ -e /state/ran ] && echo second && exec sleep 600; touch /state/ran; echo first; sleep 1; exit 1"
    )
    twice["volumeMounts"] = [{"name": "state", "mountPath": "/state"}]
    proxy.on(lambda request: "/pods?" in request.path, status(503), 2)
    proxy.on(lambda request: "/log" in request.path, lambda request: request.reset(), 1)
    proxy.on(lambda request: "/log" in request.path, lambda request: request.stream())
    task = background(run.k8s_log, name="web", wait_for="second", retries=0, **proxy.options)
    eventually(lambda: len(proxy.seen) > 2)
    kube.create(pod(container=twice, volumes=[{"name": "state", "emptyDir": {}}]))
    assert task.result() == {"changed": False, "log": "second\n", "log_lines": ["second", ""]}

    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]}])
    late = run.k8s_log(name="web", wait_for="never", wait_timeout=2, fails=True, **reader)
    assert late["log"] == "second\n"
    assert late["msg"].endswith(
        "/web: it has not printed the line. Timed out after 2 s waiting for a line that matches never"
    )
    assert run.k8s_log(name="web", wait_for="a", fails=True, **kube.account("nobody", []))["reason"] == "Forbidden"


@pytest.mark.node
def test_a_pod_that_has_ended_is_not_waited_for(run, kube):
    kube.create(job(container=shell_container("printf 'one\\nno break'")))
    assert run.k8s_log(kind="Job", name="task", wait_for="^one$")["log"] == "one\n"
    assert run.k8s_log(kind="Job", name="task", wait_for="break$")["log"] == "one\nno break"
    reply = run.k8s_log(name=kube.names("pods")[0], wait_for="never", fails=True)
    assert reply["msg"].endswith("it has ended, and no line of its log matches never") and "no break" in reply["log"]


@pytest.mark.node
def test_a_failed_try_does_not_stand_for_a_later_one(run, kube):
    for name, text, phase in [("a", "exit 1", "Failed"), ("b", "echo done", "Succeeded")]:
        kube.create(pod(name, {"app": "task"}, shell_container(text), restartPolicy="Never"))
        kube("wait", f"--for=jsonpath={{.status.phase}}={phase}", f"pod/{name}", "--timeout=100s")
    assert run.k8s_log(label_selectors=["app=task"], wait_for="done", wait_timeout=20)["log"] == "done\n"


def roll_out_printing(kube, kind, text):
    template = {"spec": {"containers": [shell_container(f"echo {text}; exec sleep 600")]}}
    kube("patch", kind, "web", "--patch", json.dumps({"spec": {"template": template}}))


@pytest.mark.node
@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Deployment", {}),
        ("Deployment", {"strategy": {"type": "Recreate"}}),
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}),
        ("DaemonSet", {"updateStrategy": {"type": "OnDelete"}}),
    ],
)
def test_only_pods_of_the_current_revision_count(run, kube, background, kind, spec):
    kube.create(workload(kind, replicas=1, template=pod_spec(shell_container("echo says old; exec sleep 600")), **spec))
    rules = [
        {"apiGroups": [""], "resources": ["pods", "pods/log"], "verbs": ["get", "list"]},
        {"apiGroups": ["apps"], "resources": [f"{kind.lower()}s"], "verbs": ["get"]},
    ]
    waits = [{"kind": kind, "name": "web", "wait_for": "^says"} | user for user in [{}, kube.account("narrow", rules)]]
    assert [run.k8s_log(**wait)["log"] for wait in waits] == ["says old\n"] * 2

    kube("set", "image", f"{kind}/web", "app=registry.test/missing:1")
    for wait in waits:
        assert "says" not in run.k8s_log(**wait, wait_timeout=2, fails=True)["log"]

    tasks = [background(run.k8s_log, **wait) for wait in waits]
    roll_out_printing(kube, kind, "says new")
    if "updateStrategy" in spec:
        assert "current revision" in run.k8s_log(**waits[0], wait_timeout=1, fails=True)["msg"]
        eventually(lambda: kube.get(kind, "web")["status"]["observedGeneration"] == 3)
        kube("delete", "pods", "--all", "--wait=false")
    assert [task.result()["log"] for task in tasks] == ["says new\n"] * 2


@pytest.mark.node
def test_a_rollback_makes_the_older_pod_count_again(run, kube):
    kube.create(workload(replicas=1, template=pod_spec(shell_container("echo listening; exec sleep 600"))))
    kube("rollout", "status", "deployment/web", "--timeout=100s")
    kube("set", "image", "deployment/web", "app=registry.test/missing:1")
    eventually(lambda: len(kube.names("pods")) == 2)
    kube("rollout", "undo", "deployment/web")
    assert run.k8s_log(**WEB, wait_for="listening")["log"] == "listening\n"


@pytest.mark.node
def test_pods_that_a_partition_holds_back_are_not_waited_for(run, kube):
    says = pod_spec(shell_container("echo says old; exec sleep 600"))
    kube.create(workload("StatefulSet", replicas=2, template=says, updateStrategy={"rollingUpdate": {"partition": 1}}))
    wait = {"kind": "StatefulSet", "name": "web", "all_pods": True, "wait_for": "^says"}
    assert [entry["pod"] for entry in run.k8s_log(**wait)["logs"]] == ["web-0", "web-1"]
    roll_out_printing(kube, "StatefulSet", "says new")
    assert run.k8s_log(**wait)["logs"] == [{"pod": "web-1", "container": "app", "log": "says new\n"}]


def test_a_wait_ends_when_its_workload_is_deleted(run, kube, proxy, background):
    kube.create(workload())
    task = background(run.k8s_log, **WEB, wait_for="never", fails=True, **proxy.options)
    proxy.await_watches(2)
    kube("delete", "deployment/web")
    assert task.result()["msg"].endswith("/web was deleted during the wait")


def create_running_pods(kube, count, containers=("app",)):
    """Creates Pods that no kubelet runs, and whose logs a proxy is to play."""
    names = [f"web-{number}" for number in range(count)]
    kube.create(
        *(
            pod(name, {"app": "web"}, containers=[shell_container("", n) for n in containers], **UNSCHEDULED)
            for name in names
        )
    )
    state = {"image": "", "imageID": "", "ready": True, "restartCount": 0, "containerID": "c", "state": {"running": {}}}
    for name in names:
        statuses = [state | {"name": container} for container in containers]
        body = {"metadata": {"name": name, "labels": {"app": "web"}}, "status": {"containerStatuses": statuses}}
        assert api_status("PUT", f"/api/v1/namespaces/{kube.namespace}/pods/{name}/status", body) == 200


def endless_log(text):
    """An action for the proxy: the log of a container that prints `text` and runs on."""

    def answer(exchange):
        exchange.answer(200, text, {"Content-Length": len(text) + 1})
        exchange.stay_silent()

    return answer


def test_many_pods_with_sidecars_take_one_list_and_one_request_for_each_line(run, kube, proxy):
    create_running_pods(kube, 120, ("sidecar", "app"))
    proxy.on(lambda request: "container=sidecar" in request.path, endless_log(b"quiet\n"))
    proxy.on(lambda request: "container=app" in request.path, endless_log(b"ready\n"))
    reply = run.k8s_log(
        label_selectors=["app=web"], all_pods=True, all_containers=True, wait_for="ready", **proxy.options
    )
    assert [entry["log"] for entry in reply["logs"] if entry["container"] == "app"] == ["ready\n"] * 120
    paths = [path for _method, path in proxy.seen]
    assert sum("container=app" in path for path in paths) == 120
    assert sum("/pods?" in path and "watch=true" not in path for path in paths) == 1


@pytest.mark.parametrize("refused", ["/log?", "watch=true"])
def test_retry_after_is_obeyed(run, kube, proxy, refused):
    create_running_pods(kube, 1)
    proxy.on(lambda request: refused in request.path, status(429, "TooManyRequests", {"Retry-After": 600}))
    proxy.on(lambda request: "/log?" in request.path, endless_log(b""))
    assert "injected 429" in run.k8s_log(name="web-0", wait_for="a", wait_timeout=3, fails=True, **proxy.options)["msg"]
    assert sum(refused in path for _method, path in proxy.seen) == 1


def test_a_log_that_gets_no_answer_is_asked_for_again(run, kube, proxy):
    create_running_pods(kube, 1)
    proxy.on(lambda request: "/log?" in request.path, lambda request: request.stay_silent(), 1)
    proxy.on(lambda request: "/log?" in request.path, endless_log(b"ready\n"))
    assert run.k8s_log(name="web-0", wait_for="ready", request_timeout=1, **proxy.options)["log"] == "ready\n"


@pytest.mark.node
def test_a_quiet_log_outlasts_request_timeout_and_an_ended_one_is_not_polled(run, kube, proxy):
    kube.create(pod(container=shell_container("exec sleep 600"), initContainers=[shell_container("echo done", "init")]))
    kube.wait_for_pod("web")
    proxy.on(lambda request: "/log?" in request.path, lambda request: request.stream())
    wait = {"wait_for": "never", "wait_timeout": 6, "request_timeout": 4}
    assert run.k8s_log(name="web", all_containers=True, **wait, fails=True, **proxy.options)["log"] == "done\n"
    assert sum("/log?" in path for _method, path in proxy.seen) == 2


def test_what_cannot_come_is_explained(run, kube, namespace):
    kube.create(workload(), pod("idle", **UNSCHEDULED))
    for options, words in [
        (WEB, f"Deployment {namespace}/web: No pods in namespace {namespace} matched selector app=web. Timed out"),
        (WEB | {"wait_for": None, "all_pods": True}, "matched selector app=web"),
        (WEB | {"name": "other"}, "other not found"),
        ({"name": "absent"}, f"Pod {namespace}/absent does not exist. Timed out"),
        ({"name": "idle"}, "/idle: it has not started. Timed out"),
        ({"name": "idle", "container": "other"}, "/idle has no container other"),
        (
            {"name": "idle", "wait_for": "(?=a)"},
            "wait_for: (?=a) is not a regular expression that can be used: look-around",
        ),
        ({"name": "idle", "wait_for": ""}, "wait_for must not be empty"),
        ({"name": "idle", "previous": True}, "cannot follow the previous run"),
    ]:
        assert words in run.k8s_log(**{"wait_for": "a", "wait_timeout": 1} | options, fails=True)["msg"]
