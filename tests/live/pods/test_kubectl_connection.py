"""The connection kubectl, into a real Pod with no Python, and with no kubectl on the controller."""

import random

import pytest
from support.charts import write
from support.drop_in import collections_path, switch
from support.harness import HOST, RELEASES, Ansible
from support.kubeconfigs import flattened_kubeconfig
from support.objects import pod_spec, workload

pytestmark = pytest.mark.node
ROUND_TRIP = """\
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        self._connection.put_file(self._task.args["file"], "/tmp/it's here")
        self._connection.fetch_file("/tmp/it's here", self._task.args["file"] + ".back")
        self._connection.exec_command("exec dd of=/tmp/piped", b"x" * 3000000)
        return {"piped": self._connection.exec_command("wc -c </tmp/piped")[1].decode().strip()}
"""
EXTENSION = '''\
DOCUMENTATION = """
name: oc
options:
  oc_pod: {vars: [{name: ansible_kubectl_pod}]}
  oc_namespace: {vars: [{name: ansible_kubectl_namespace}]}
"""
from ansible_collections.kubernetes.core.plugins.connection.kubectl import Connection as Kubectl
class Connection(Kubectl):
    transport = "oc"
'''


@pytest.fixture
def pod_name(run, kube):
    containers = [pod_spec({"name": name, "env": [{"name": "ME", "value": name}]})["containers"][0] for name in "ab"]
    deployment = workload(replicas=1, template=pod_spec(containers=containers))
    deployment["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/default-container": "b"}
    run.k8s(definition=deployment, wait=True)
    return kube.names("pods")[0]


def raw(command, condition, **variables):
    return {"raw": command, "register": "it", "failed_when": f"not ({condition})", "vars": variables}


def play_in_pod(namespace, connection="ferrokube.core.kubectl", **variables):
    return {"hosts": "all", "connection": connection, "vars": {"ansible_kubectl_namespace": namespace, **variables}}


@pytest.mark.parametrize("release", RELEASES)
def test_commands_and_files(tmp_path, namespace, pod_name, release):
    ansible = Ansible(tmp_path, RELEASES[release])
    sizes = [0, 100, 3_000_000]
    write(tmp_path, {"action_plugins/round_trip.py": ROUND_TRIP})
    for size in sizes:
        (tmp_path / str(size)).write_bytes(random.Random(size).randbytes(size))
    config = flattened_kubeconfig()
    tasks = [
        raw("echo $ME; echo bad >&2; exit 3", "it.rc == 3 and it.stdout_lines == ['b'] and it.stderr_lines == ['bad']"),
        raw("echo $ME", "it.stdout_lines == ['a']", ansible_kubectl_container="a", ansible_kubectl_pod="deploy/web"),
        raw("true", "it.rc == 1 and 'not found' in it.stderr", ansible_kubectl_pod="missing"),
        raw("true", "'User \"nobody\"' in it.stderr", ansible_kubectl_extra_args="--as nobody -v=2"),
        raw("true", "'--user is not supported' in it.stderr", ansible_kubectl_extra_args="--user=other"),
        *(
            {"round_trip": {"file": f"{tmp_path}/{size}"}, "register": "it", "failed_when": "it.piped != '3000000'"}
            for size in sizes
        ),
    ]
    play = play_in_pod(namespace, ansible_kubectl_kubeconfig=config)
    ansible.play(tasks, "-i", f"{pod_name},", play=play, PATH="/usr/bin:/bin", KUBECONFIG=tmp_path / "none")
    assert all((tmp_path / f"{size}.back").read_bytes() == (tmp_path / str(size)).read_bytes() for size in sizes)


def test_the_switch_routes_it_and_a_plugin_may_extend_it(ansible, tmp_path, namespace, pod_name):
    switch(ansible, "switch")
    write(tmp_path, {"connection_plugins/oc.py": EXTENSION})
    tasks = [
        raw("echo $ME", "it.stdout_lines == ['b']", ansible_connection=name)
        for name in ("kubernetes.core.kubectl", "kubectl", "oc")
    ]
    ansible.play(
        tasks,
        "-i",
        "any,",
        play=play_in_pod(namespace, ansible_kubectl_pod=pod_name),
        **collections_path(tmp_path / "switch"),
    )


def test_a_file_that_cannot_be_carried_is_an_error_and_replaces_nothing(run, tmp_path, pod_name):
    def ask(**job):
        options = {"plugin_options": {"pod": pod_name, "namespace": run.namespace}, "plugin_job": job}
        return run.kubectl(namespace=None, fails=True, **options)["msg"]

    mine = write(tmp_path, {"mine": "kept"}) / "mine"
    assert "No such file" in ask(fetch={"from": "/missing", "to": mine}) and mine.read_text() == "kept"
    assert "No such file" in ask(put={"from": mine, "to": "/no/folder"})


def test_where_spdy_is_refused_only_a_websocket_that_can_end_the_input_is_asked_for(run, proxy):
    def refuse(request):
        asked.append(request.headers["Sec-WebSocket-Protocol"] or request.headers["Upgrade"])
        request.answer(400, b"no upgrade here")

    asked = []
    proxy.on(lambda request: True, refuse)
    options = {"pod": "web", "container": "app", "host": proxy.url, "api_key": "any"}
    job = {"run": {"argv": ["cat"], "input": "eA=="}}
    assert "no upgrade here" in run.kubectl(namespace=None, plugin_options=options, plugin_job=job, fails=True)["msg"]
    assert asked == ["SPDY/3.1", "v5.channel.k8s.io"]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("", "Pod default/web: Failed to retrieve requested object: Unauthorized"),
        ("=1", "Pod default/web: Failed to retrieve requested object: Unauthorized"),
        ("=0", "Pod default/web: Failed to retrieve requested object: certificate verify failed"),
        ("=False", "Pod default/web: Failed to retrieve requested object: certificate verify failed"),
        ("=no", "kubectl_extra_args: --insecure-skip-tls-verify must be true or false"),
    ],
)
def test_only_a_true_value_turns_the_certificates_check_off(run, value, expected):
    options = {"pod": "web", "host": HOST, "api_key": "wrong", "extra_args": f"--insecure-skip-tls-verify{value}"}
    job = {"run": {"argv": ["true"], "input": ""}}
    reply = run.kubectl(namespace=None, plugin_options=options, plugin_job=job, fails=True, env={"KUBECONFIG": "none"})
    assert reply["msg"].startswith(expected)
