"""Commands and logs whose output breaks off or never ends, from a proxy that plays the kubelet."""

import base64
import hashlib
import itertools
import struct

import pytest
from support.objects import UNSCHEDULED, pod

STDOUT = b"\1"
STDERR = b"\2"
STATUS = b"\3"
SUCCESS = STATUS + b'{"status": "Success"}'
BLOCK = b"x" * 65_000


def exec_session(messages, headers=None):
    """An action for the proxy: answers an exec with these WebSocket messages, and hangs up."""

    def answer(exchange):
        key = exchange.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Accept": accept}
        exchange.answer(101, b"", upgrade | (headers or {}))
        exchange.close_connection = True
        for message in messages:
            length = struct.pack(">B", len(message)) if len(message) < 126 else struct.pack(">BH", 126, len(message))
            exchange.wfile.write(b"\x82" + length + message)

    return answer


def log_of(blocks):
    def answer(exchange):
        exchange.answer(200, b"", {"Content-Length": blocks * len(BLOCK)})
        for _block in range(blocks):
            exchange.wfile.write(BLOCK)

    return answer


@pytest.fixture
def execute(run, proxy):
    def execute(answer, **options):
        proxy.on(lambda request: "/exec?" in request.path, answer)
        return run.k8s_exec(pod="web", container="app", command="work", **proxy.options, **options)

    return execute


@pytest.mark.parametrize("ending", [[], [STATUS + b'{"status": "Failure", "message": "the runtime is gone"}']])
def test_a_command_that_breaks_off_is_a_change_and_keeps_its_output(execute, proxy, ending):
    reply = execute(exec_session([STDOUT + b"step 1\n", STDERR + b"slow\n", *ending]), fails=True)
    assert ("the runtime is gone" if ending else "was lost before the command ended") in reply["msg"]
    assert (reply["changed"], reply["stdout_lines"], reply["stderr"]) == (True, ["step 1"], "slow\n")
    assert ("rc" in reply, len(proxy.hits)) == (False, 1)


@pytest.mark.parametrize("is_forwarded", [False, True])
def test_a_long_command_keeps_the_path_of_its_server(run, proxy, is_forwarded):
    proxy.on(lambda request: True, exec_session([SUCCESS]))
    # Too long for a request that hyper writes alone, and short enough for Python's server.
    word = "x" * 63_000
    server = f"{proxy.url}/clusters/one"
    way = {"proxy": proxy.url} if is_forwarded else {}
    run.k8s_exec(pod="web", container="app", argv=[word], **proxy.options | {"host": server}, **way)
    ((_method, target),) = proxy.seen
    assert target.startswith(f"{server if is_forwarded else '/clusters/one'}/api/v1/namespaces/")
    assert target.endswith(f"&command={word}")


@pytest.mark.warns("exec is audited")
def test_the_servers_warning_about_a_command_reaches_the_task(execute):
    assert execute(exec_session([SUCCESS], {"Warning": '299 - "exec is audited"'}))["warnings"] == ["exec is audited"]


@pytest.mark.parametrize(("channel", "key"), [(STDOUT, "stdout"), (STDERR, "stderr")])
def test_output_without_end_stops_at_the_limit(execute, channel, key):
    reply = execute(exec_session(itertools.repeat(channel + BLOCK)), fails=True)
    assert "output is larger than 256 MB" in reply["msg"]
    assert (reply["changed"], len(reply[key])) == (True, 1 << 20)


@pytest.mark.parametrize("channel", [STDOUT, STDERR])
def test_a_copy_stops_at_an_answer_without_end(run, kube, proxy, tmp_path, channel):
    kube.create(pod(**UNSCHEDULED))
    running = {"name": "app", "image": "", "imageID": "", "ready": True, "restartCount": 0, "state": {"running": {}}}
    kube.patch("pod", "web", {"status": {"containerStatuses": [running]}}, "--subresource=status")
    proxy.on(lambda request: "/exec?" in request.path, exec_session(itertools.repeat(channel + BLOCK)))
    reply = run.k8s_cp(pod="web", state="from_pod", remote_path="/a", local_path=tmp_path, fails=True, **proxy.options)
    assert "larger than 256 MB" in reply["msg"]


@pytest.mark.parametrize(("blocks", "options"), [(10**9, {"container": "a"}), (2500, {"all_containers": True})])
def test_the_logs_of_a_task_stop_at_the_limit(run, kube, proxy, blocks, options):
    kube.create(pod(containers=[{"name": name, "image": "registry.test/app:1"} for name in "ab"], **UNSCHEDULED))
    proxy.on(lambda request: "/log?" in request.path, log_of(blocks))
    reply = run.k8s_log(name="web", fails=True, **options, **proxy.options)
    assert reply["msg"].endswith("the log is larger than 256 MB; set tail_lines or since_seconds")
