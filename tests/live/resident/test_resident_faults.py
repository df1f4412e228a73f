"""Whatever happens to the resident or to a kept connection, a task is right, and its write is made once.

No task here may retry, unless its test says so: the fault must be got round, and not waited out.
"""

import os
import signal
import time

import pytest
from support.harness import eventually
from support.kubeconfigs import through, whoami
from support.objects import config_map, pod
from support.residents import residents

ONE_TRY = {"retries": 0}
APPEND = [{"op": "add", "path": "/metadata/finalizers/-", "value": "example.com/added"}]


def test_a_resident_that_was_killed_is_replaced(tasks, relay):
    options = {"kubeconfig": through(relay), **ONE_TRY}
    tasks.read(**options)
    tasks.kill_resident()
    assert tasks.k8s(definition=config_map(), **options)["changed"]
    tasks.read(**options)
    assert len(relay.seen) == 2


def test_a_task_goes_direct_past_a_resident_that_does_not_answer_and_the_next_starts_another(tasks, relay, kube):
    options = {"kubeconfig": through(relay), "_ansible_verbosity": 3, **ONE_TRY}
    tasks.read(**options)
    tasks.stop_resident()
    traces = [tasks.k8s(definition=config_map(name), **options)["_ferrokube_trace"] for name in "ab"]
    assert [sum("Connection: direct" in line for line in trace) for trace in traces] == [1, 0]
    assert kube.names("configmaps") == ["a", "b"] and len(residents(tasks.folder)) == 2


def test_a_task_goes_direct_where_no_socket_can_be_made(tasks, relay):
    tasks.read(kubeconfig=through(relay))
    tasks.kill_resident()
    (its_socket,) = tasks.folder.glob("*.sock")
    its_socket.unlink()
    its_socket.mkdir()
    assert tasks.k8s(definition=config_map(), kubeconfig=through(relay), **ONE_TRY)["changed"]
    assert not residents(tasks.folder)


@pytest.mark.parametrize("fault", ["kill_resident", "stop_resident"])
def test_a_read_goes_on_if_the_resident_fails_under_it(tasks, proxy, fault):
    proxy.on(lambda request: True, lambda request: (getattr(tasks, fault)(), request.forward()), times=1)
    assert tasks.read(**proxy.options, **ONE_TRY)["resources"]
    assert len(proxy.seen) == 2


@pytest.mark.parametrize("fault", ["kill_resident", "stop_resident"])
def test_a_write_whose_answer_is_lost_with_the_resident_is_made_once(tasks, proxy, kube, fault):
    def commit_then_fail(request):
        request.upstream()
        getattr(tasks, fault)()
        request.stay_silent()

    proxy.on(lambda request: request.writes, commit_then_fail, times=1)
    generated = config_map(generateName="item-")
    del generated["metadata"]["name"]
    reply = tasks.k8s(definition=generated, **proxy.options)
    assert reply["changed"] and kube.names("configmaps") == [reply["result"]["metadata"]["name"]]


def test_a_json_patch_whose_answer_is_lost_with_the_resident_is_applied_once(tasks, proxy, kube):
    kube.create(config_map(finalizers=["example.com/first"]))
    proxy.on(lambda request: request.writes, lambda request: (request.upstream(), tasks.kill_resident()), times=1)
    reply = tasks.k8s_json_patch(kind="ConfigMap", name="item", patch=APPEND, **proxy.options, fails=True)
    assert reply["changed"] and "may have been applied" in reply["msg"]
    assert kube.get("configmap", "item")["metadata"]["finalizers"] == ["example.com/first", "example.com/added"]
    kube.patch("configmap", "item", {"metadata": {"finalizers": None}})


def test_a_write_that_waits_in_a_stalled_resident_is_never_sent_late(tasks, proxy, kube):
    def answer_then_stall(request):
        # The task is held while the answer passes, so that its write finds the resident stopped.
        task = tasks.running_task()
        os.kill(task, signal.SIGSTOP)
        request.forward()
        time.sleep(0.5)
        tasks.stop_resident()
        os.kill(task, signal.SIGCONT)

    proxy.on(lambda request: True, answer_then_stall, times=1)
    assert tasks.k8s(definition=config_map(), **proxy.options)["changed"]
    kube("delete", "configmap", "item")
    os.kill(tasks.resident(), signal.SIGCONT)
    tasks.read(**proxy.options)
    assert len(proxy.writes()) == 1 and kube.names("configmaps") == []


def test_a_wait_outlives_the_resident(tasks, proxy, kube, background):
    kube.create(config_map(finalizers=["example.com/hold"]))
    waiting = background(tasks.k8s, definition=config_map(), state="absent", wait=True, **proxy.options)
    proxy.await_watches(1)
    tasks.kill_resident()
    proxy.await_watches(2)
    kube.patch("configmap", "item", {"metadata": {"finalizers": None}})
    assert waiting.result()["changed"]


def test_the_end_of_the_resident_is_not_taken_for_the_end_of_a_log(tasks, proxy):
    def half_a_log(request):
        # Such a body ends where its connection does.
        request.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nfirst\n")
        tasks.kill_resident()

    def whole_log(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nfirst\nsecond\n")
        request.close_connection = True

    proxy.on(lambda request: True, half_a_log, times=1)
    proxy.on(lambda request: True, whole_log)
    for _task in range(2):
        assert tasks.k8s_log(name="web", container="app", **proxy.options)["log"] == "first\nsecond\n"


def test_connections_that_were_dropped_in_silence_are_all_given_up_at_once(tasks, relay, kube):
    options = {"kubeconfig": through(relay), **ONE_TRY}
    tasks.k8s_cluster_info(**options)
    assert len(relay.seen) > 1
    relay.drop_silently()
    traces = [
        tasks.k8s(definition=config_map(name), _ansible_verbosity=3, **options)["_ferrokube_trace"] for name in "ab"
    ]
    assert [sum("is silent" in line for line in trace) for trace in traces] == [1, 0]
    assert kube.names("configmaps") == ["a", "b"]


def test_a_task_that_begins_with_a_write_first_tries_a_kept_connection(tasks, proxy, relay):
    tasks.read(**proxy.options)
    assert whoami(tasks, **proxy.options)["username"] == "admin"
    assert [method for method, _path in proxy.seen].count("POST") == 1 and proxy.seen[-2][0] == "GET"

    tasks.read(kubeconfig=through(relay))
    relay.drop_silently()
    assert whoami(tasks, kubeconfig=through(relay), **ONE_TRY)["username"] == "admin"


@pytest.mark.node
def test_a_command_runs_once_although_the_spare_was_dropped_in_silence(tasks, relay, kube):
    kube.create(pod())
    kube.wait_for_pod("web")
    options = {"pod": "web", "container": "app", "kubeconfig": through(relay), **ONE_TRY}
    count = "sh -c 'echo >>/tmp/runs; wc -l </tmp/runs'"
    assert tasks.k8s_exec(command=count, **options)["stdout"] == "1\n"
    eventually(lambda: len(relay.seen) == 2)
    relay.drop_silently()
    assert tasks.k8s_exec(command=count, **options)["stdout"] == "2\n"


def test_a_kept_connection_that_the_server_resets_costs_no_attempt(tasks, proxy):
    tasks.read(**proxy.options)
    proxy.on(lambda request: True, lambda request: request.reset(), times=1)
    assert tasks.k8s(definition=config_map(), **proxy.options, **ONE_TRY)["changed"]
    assert len(proxy.writes()) == 1


def test_an_answer_that_its_task_has_not_waited_for_reaches_no_other(tasks, proxy, kube):
    def answer_late(request):
        eventually(lambda: len(proxy.seen) > 1)
        request.forward()

    kube.create(config_map("first"), config_map("second"))
    proxy.on(lambda request: request.path.endswith("/first"), answer_late)
    options = {"kind": "ConfigMap", **proxy.options, **ONE_TRY}
    assert "timed out" in tasks.k8s_info(name="first", request_timeout=1, **options, fails=True)["msg"]
    assert tasks.k8s_info(name="second", **options)["resources"][0]["metadata"]["name"] == "second"
