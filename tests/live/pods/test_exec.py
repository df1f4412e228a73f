"""The module k8s_exec, on real Pods."""

import functools

import pytest
from support.objects import pod
from support.relays import Connect, Relay

pytestmark = pytest.mark.node


@pytest.fixture(autouse=True)
def web(kube):
    containers = [
        {
            "name": name,
            "image": "registry.test/app:1",
            "command": ["sleep", "600"],
            "env": [{"name": "ME", "value": name}],
        }
        for name in ("first", "second")
    ]
    kube.create(pod(containers=containers))
    kube.wait_for_pod("web")


def test_output_and_exit_code_are_the_commands_own(run):
    done = run.k8s_exec(pod="web", command="sh -c 'echo $ME'")
    assert (done["changed"], done["rc"], done["stdout"], done["stderr_lines"]) == (True, 0, "first\n", [])
    assert run.k8s_exec(pod="web", container="second", command="sh -c 'echo $ME'")["stdout_lines"] == ["second"]
    assert run.k8s_exec(pod="web", command="printf [%s] '' #a $ME 'b c&d'")["stdout"] == "[][#a][$ME][b c&d]"

    failed = run.k8s_exec(pod="web", command=r"""sh -c 'printf "a\377"; echo bad >&2; exit 42'""", fails=True)
    assert (failed["changed"], failed["rc"], failed["return_code"]) == (True, 42, 42)
    assert (failed["stdout"], failed["stderr"]) == ("a\ufffd", "bad\n")

    large = run.k8s_exec(pod="web", command="sh -c 'seq 400000 >&2 & seq 400000; wait'")
    assert large["stdout_lines"] == large["stderr_lines"] == [str(number) for number in range(1, 400001)]


def test_check_mode_runs_only_a_command_that_opts_out_of_it(ansible, kube):
    def touch(name):
        return {"ferrokube.core.k8s_exec": {"namespace": kube.namespace, "pod": "web", "command": f"touch /tmp/{name}"}}

    assert "skipped=1" in ansible.play([touch("skipped"), touch("ran") | {"check_mode": False}], "--check")
    assert kube("exec", "web", "--", "ls", "/tmp").split() == ["ran"]


def test_a_command_of_128_kb_runs_whole(run, kube):
    # Linux takes no longer word, and escaping triples each of these characters.
    word = ("$ &%" * 32768)[:-1]
    spdy = kube.account("runner", [{"apiGroups": [""], "resources": ["pods/exec"], "verbs": ["create"]}])
    with Relay(Connect) as relay:
        for way in [{}, spdy, {"stdin": "unread"}, {"proxy": relay.url}]:
            assert run.k8s_exec(pod="web", container="first", argv=["printf", "%s", word], **way)["stdout"] == word
    too_long = run.k8s_exec(pod="web", argv=["true", word, word, word], fails=True)
    assert "the command is too long" in too_long["msg"] and not too_long["changed"]


def test_a_slow_reader_gets_the_end_of_the_output(run):
    """The output outlasts the command in the buffers on the way. Under protocol v5 the API server drops it there."""
    size = 16_000_000
    with Relay(Connect, bytes_per_second=1_000_000) as relay:
        reply = run.k8s_exec(pod="web", command=f"sh -c 'yes {'x' * 999} | head -c {size}; echo end'", proxy=relay.url)
    assert relay.seen and (len(reply["stdout"]), reply["stdout_lines"][-1]) == (size + len("end\n"), "end")


def test_a_command_that_never_ran_has_no_exit_code(run, kube):
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}])
    for options, cause in [
        ({"command": "nonesuch"}, "executable file not found"),
        ({"command": "echo 'open"}, "no closing quotation mark"),
        ({"pod": "absent"}, "absent not found"),
        ({"container": "third"}, "container third is not valid"),
        (reader, "pods/exec"),
    ]:
        reply = run.k8s_exec(**{"pod": "web", "command": "true"} | options, fails=True)
        assert cause in reply["msg"]
        assert not reply["changed"]
        assert "rc" not in reply


def test_the_first_container_is_taken_only_where_no_other_may_be_meant(run, kube):
    ask = functools.partial(run.k8s_exec, pod="web", command="sh -c 'echo $ME'")
    assert "container is empty, and Pod" in ask(container="", fails=True)["msg"]
    assert ask()["stdout"] == "first\n"
    kube("annotate", "pod/web", "kubectl.kubernetes.io/default-container=first")
    assert ask()["stdout"] == "first\n"
    kube("annotate", "pod/web", "kubectl.kubernetes.io/default-container=second", "--overwrite")
    assert "names second; set container" in ask(fails=True)["msg"]
    assert ask(container="first")["stdout"] == "first\n"
    kube("annotate", "pod/web", "kubectl.kubernetes.io/default-container=third", "--overwrite")
    assert "has no container third, which its annotation" in ask(fails=True)["msg"]


@pytest.mark.parametrize("verbs", [["get", "create"], ["create"]], ids=["websocket", "spdy"])
def test_the_right_to_exec_is_enough(run, kube, verbs):
    kube.create(pod("single"))
    account = kube.account("runner", [{"apiGroups": [""], "resources": ["pods/exec"], "verbs": verbs}])
    kube.wait_for_pod("single")
    reply = run.k8s_exec(pod="single", command="sh -c 'seq 100000; hostname >&2; exit 3'", fails=True, **account)
    assert (reply["rc"], reply["stderr"]) == (3, "single\n")
    assert reply["stdout_lines"] == [str(number) for number in range(1, 100001)]
    assert run.k8s_exec(pod="web", container="second", command="sh -c 'echo $ME'", **account)["stdout"] == "second\n"
    assert "choose one of: [first second]" in run.k8s_exec(pod="web", command="true", fails=True, **account)["msg"]
