"""The resident under Ansible: one for a run, shared by all that runs on the controller, and gone with the run."""

import shutil
import subprocess
import time

import pytest
from support.harness import RELEASE, RELEASES, Ansible, environment, eventually, needs_kubernetes
from support.kubeconfigs import client_certificate, through, write_json
from support.objects import config_map
from support.relays import Plain, Relay
from support.residents import residents, status_of

READ = {"ferrokube.core.k8s_info": {"kind": "Namespace", "name": "default"}}
REVIEW = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
MOST_KILOBYTES = 20_000


@pytest.fixture
def config(tmp_path, relay):
    return write_json(tmp_path / "config", through(relay))


@pytest.mark.parametrize("release", RELEASES)
def test_modules_lookups_and_the_connection_share_it_until_the_run_ends(tmp_path, relay, config, namespace, release):
    lookup = "lookup('ferrokube.core.k8s', kind='Namespace', resource_name='default').metadata.name"
    in_pod = {"ansible_connection": "ferrokube.core.kubectl", "ansible_kubectl_pod": "missing"}
    tasks = [
        READ | {"loop": [1, 2]},
        {"name": f"Ansible's main process looks up {{{{ {lookup} }}}}", "assert": {"that": f"{lookup} == 'default'"}},
        {"ferrokube.core.k8s": {"namespace": namespace, "definition": config_map()}},
        {"raw": "true", "vars": in_pod, "register": "it", "failed_when": "'not found' not in it.stderr"},
    ]
    assert "looks up default" in Ansible(tmp_path, RELEASES[release]).play(tasks, KUBECONFIG=config)
    assert len(relay.seen) == 1
    eventually(lambda: not residents(tmp_path), seconds=10)


def test_two_runs_share_nothing(ansible, relay, config):
    for _run in range(2):
        ansible.play([READ, READ], KUBECONFIG=config)
    assert len(relay.seen) == 2


def test_it_ends_when_ansible_is_killed(tmp_path, config):
    # The second task keeps the run going, and does not outlive it.
    tasks = [READ, {"raw": f"touch {tmp_path}/waiting; until [ -e {tmp_path}/killed ]; do sleep 0.1; done"}]
    playbook = write_json(tmp_path / "play.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}])
    command = [RELEASES[RELEASE] / "ansible-playbook", playbook]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(command, env=environment(tmp_path, KUBECONFIG=config), **streams) as ansible:
        try:
            eventually((tmp_path / "waiting").exists)
            assert len(residents(tmp_path)) == 1
            ansible.kill()
            # Nobody has collected Ansible's process yet, and its folder is still there.
            eventually(lambda: not residents(tmp_path), seconds=10)
            assert list(tmp_path.glob(".ansible/tmp/*/*.sock"))
        finally:
            (tmp_path / "killed").touch()


def test_it_ends_with_the_runs_folder_and_a_late_task_starts_no_other(tasks, relay):
    tasks.read(kubeconfig=through(relay))
    shutil.rmtree(tasks.folder)
    eventually(lambda: not residents(tasks.folder), seconds=10)
    tasks.read(kubeconfig=through(relay))
    assert not residents(tasks.folder) and not tasks.folder.exists()


def test_a_task_under_way_keeps_its_connection_if_only_the_folder_goes(tasks, proxy):
    def remove_folder_then_answer(request):
        shutil.rmtree(tasks.folder)
        time.sleep(0.5)
        request.forward()

    proxy.on(lambda request: True, remove_folder_then_answer, times=1)
    assert tasks.read(**proxy.options)["resources"] and len(proxy.seen) == 1


def test_forty_forks_on_two_clusters_are_each_their_own_user(ansible, relay, kube, tmp_path, background):
    needs_kubernetes(28, "SelfSubjectReview")
    users = {name: client_certificate(tmp_path, name) for name in ("ann", "bob")}
    users |= {name: {"token": kube.account(name, [])["api_key"]} for name in ("cat", "dan")}
    is_own_user = "it.result.status.userInfo.username.split(':')[-1] == user"
    review = {"definition": REVIEW, "kubeconfig": "{{ config }}", "retries": 0}
    tasks = [
        {"ferrokube.core.k8s": review, "loop": [1, 2, 3], "register": "it", "failed_when": f"not {is_own_user}"},
        {"raw": f"touch {tmp_path}/done; until [ -e {tmp_path}/seen ]; do sleep 0.1; done", "run_once": True},
    ]
    with Relay(Plain) as other:
        pairs = [(name, server) for name in users for server in (relay, other)] * 5
        hosts = {
            f"host-{number}": {"user": name, "config": through(server, users[name])}
            for number, (name, server) in enumerate(pairs)
        }
        inventory = write_json(tmp_path / "hosts.json", {"all": {"hosts": hosts}})
        play = {"hosts": "all", "connection": "local"}
        running = background(ansible.play, tasks, "-i", inventory, "--forks=40", play=play)
        try:
            eventually(lambda: (tmp_path / "done").exists() or running.done(), seconds=200)
            peaks = [int(status_of(resident, "VmHWM")) for resident in residents(tmp_path)]
        finally:
            (tmp_path / "seen").touch()
        assert running.result().count("failed=0") == 40
        assert len(peaks) == 1 and peaks[0] < MOST_KILOBYTES
        assert len(other.seen) >= 3 and len(relay.seen) + len(other.seen) < 40 * 3


@pytest.mark.node
def test_tasks_under_become_and_async_share_it(ansible, relay, config, tmp_path):
    tasks = [READ | {"become": True}, READ | {"async": 60, "poll": 1}, READ, READ | {"become": True}]
    variables = {"ANSIBLE_BECOME_ALLOW_SAME_USER": True, "ANSIBLE_ASYNC_DIR": tmp_path / "async"}
    # Whichever task starts the resident must end although that goes on.
    for first in range(2):
        ansible.play(tasks[first:], play={"environment": {"KUBECONFIG": str(config)}}, **variables)
        assert len(relay.seen) == first + 1
        eventually(lambda: not residents(tmp_path), seconds=10)


@pytest.mark.node
def test_a_task_that_becomes_another_user_goes_direct(ansible, relay, kube):
    options = kube.account("reader", []) | {"host": f"https://127.0.0.1:{relay.server_port}", "validate_certs": False}
    del options["ca_cert"]
    task = {"ferrokube.core.k8s_cluster_info": options}
    as_nobody = {"become": True, "become_user": "nobody", "vars": {"ansible_remote_tmp": "/tmp"}}
    output = ansible.play([task, task | as_nobody], "-vvv")
    assert ["Connection: direct" in part for part in output.split("\nTASK [")[1:]] == [False, True]


def test_a_job_that_may_outlive_the_run_opens_its_own(ansible, relay, config, tmp_path):
    tasks = [
        READ,
        READ | {"async": 60, "poll": 0, "register": "job"},
        {"async_status": {"jid": "{{ job.ansible_job_id }}"}, "register": "it", "until": "it.finished", "delay": 1},
    ]
    ansible.play(tasks, KUBECONFIG=config, ANSIBLE_ASYNC_DIR=tmp_path / "async")
    assert len(relay.seen) == 2


@pytest.mark.node
def test_a_managed_host_opens_its_own_and_keeps_no_process(ansible, relay, host):
    options = {"host": f"https://127.0.0.1:{relay.server_port}", "kubeconfig": "/etc/kubeconfig"}
    read = {"ferrokube.core.k8s_info": READ["ferrokube.core.k8s_info"] | options}
    tasks = [read, read, {"raw": "ps", "register": "it", "failed_when": "'--keep-connections' in it.stdout"}]
    ansible.play(
        tasks, "-i", "remote,", play={"hosts": "all", "vars": host.variables()}, ANSIBLE_SSH_ARGS="-o ControlMaster=no"
    )
    assert len(relay.seen) == 2
