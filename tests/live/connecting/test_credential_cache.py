"""A credential plugin is asked once for a playbook run, and no task ever acts as another task's user."""

import json
import os
import secrets
import shutil
import time
from datetime import UTC, datetime

import pytest
from support.charts import script, write
from support.fault_proxy import status
from support.harness import CLUSTER, HOST, RELEASES, Ansible, eventually, needs_kubernetes
from support.kubeconfigs import TRUSTED_CLUSTER, b64, kubeconfig, whoami, write_json
from support.objects import config_map

READER = [{"apiGroups": [""], "resources": ["configmaps", "pods", "secrets"], "verbs": ["get", "list"]}]
REVIEW = {"ferrokube.core.k8s": {"definition": {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}}}
EMBEDDED = {"server": HOST, "certificate-authority-data": b64((CLUSTER / "ca.crt").read_bytes())}


class Cloud:
    """A credential plugin that gives the token of the account in AWS_PROFILE, or else of the one from `sign_in`."""

    def __init__(self, run, kube):
        self.run = run
        self.kube = kube
        self.folder = run.home / "cloud"
        self.run_folder = run.home / "run"
        self.run_folder.mkdir()
        write(self.folder, {"runs": ""})
        self.aws = script(self.folder / "aws", 'exec sh "$@"')
        self.script = f'echo >>{self.folder}/runs; cat "{self.folder}/${{AWS_PROFILE:-default}}"'
        self.tokens = {name: kube.account(name, READER)["api_key"] for name in ("ann", "bob")}
        for name in self.tokens:
            write(self.folder, {name: {"status": {"token": self.tokens[name]}}})
        self.sign_in("ann")

    def sign_in(self, name, **more):
        write(self.folder, {"default": {"status": {"token": self.tokens.get(name, name), **more}}})

    def config(self, cluster=None, before=":", **more):
        plugin = {"command": str(self.aws), "args": ["-c", f"{before}; {self.script}"]}
        return kubeconfig(cluster, {"exec": plugin | more})

    def options(self, **more):
        """The options of a task that runs without Ansible, completed as the action plugin would."""
        known = {"run": {"folder": self.run_folder, "playbook_folder": self.run.home} | self.next_task()}
        return {"kubeconfig": self.config(), "_ferrokube_context": known} | more

    def next_task(self):
        return {"process": os.getpid(), "task": secrets.token_hex(8), "fork": 1}

    def who(self, **options):
        """The name of the account that a task with these options runs as."""
        return whoami(self.run, **self.options(**options))["username"].split(":")[-1]

    def runs(self):
        """How often the plugin has run."""
        return len((self.folder / "runs").read_text())

    def kept(self):
        """The files in which a credential is cached."""
        return [path for path in self.run_folder.glob("*-memo-*") if b'"status"' in path.read_bytes()]


@pytest.fixture
def cloud(run, kube):
    return Cloud(run, kube)


def runs_as(name, **keywords):
    """A task that fails unless the server takes it for the service account `name`."""
    needs_kubernetes(28, "SelfSubjectReview")
    condition = f"it.result.status.userInfo.username.endswith(':{name}')"
    return REVIEW | {"register": "it", "failed_when": f"not {condition}"} | keywords


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.warns("raw module does not support the environment")
def test_forks_lookups_and_helm_share_one_answer_that_goes_with_the_run(tmp_path, cloud, namespace, release):
    config = write_json(tmp_path / "config", cloud.config(before="sleep 1"))
    lookup = f"query('ferrokube.core.k8s', kind='ConfigMap', namespace='{namespace}') is sequence"
    once = {"run_once": True}
    tasks = [
        runs_as("ann"),
        {"assert": {"that": lookup}} | once,
        {"ferrokube.core.helm_info": {"name": "web", "namespace": namespace}} | once,
        runs_as("bob", environment={"AWS_PROFILE": "bob"}),
        runs_as("ann") | once,
        {"raw": f"stat -c mode=%a {tmp_path}/local/*/ferrokube-memo-* | sort -u"} | once,
    ]
    play = {"hosts": "all", "connection": "local", "gather_facts": False, "environment": {"KUBECONFIG": str(config)}}
    # A lookup starts in Ansible's folder, and a task in the playbook's.
    write(tmp_path, {"plays/site.yml": [play | {"tasks": tasks}]})
    arguments = ["plays/site.yml", "-i", "a,b,c", "-vvv"]
    ansible = Ansible(tmp_path, RELEASES[release])
    output = ansible.run("ansible-playbook", *arguments, ANSIBLE_LOCAL_TEMP=tmp_path / "local")
    assert cloud.runs() == 2 and '"mode=600\\n"' in output
    assert list((tmp_path / "local").iterdir()) == [] and cloud.tokens["ann"] not in output


def test_the_kubectl_connection_asks_once_unless_the_variable_says_no(ansible, cloud, namespace):
    variables = {"ansible_kubectl_kubeconfig": cloud.config(), "ansible_kubectl_namespace": namespace}
    play = {"hosts": "all", "connection": "ferrokube.core.kubectl", "vars": variables}
    tasks = [{"raw": "true", "register": "it", "failed_when": "'not found' not in it.stderr"}] * 2
    ansible.play(tasks, "-i", "missing,", play=play)
    assert cloud.runs() == 1
    ansible.play(tasks, "-i", "missing,", play=play, K8S_AUTH_CACHE_CREDENTIALS=False)
    assert cloud.runs() == 3


def test_the_option_and_the_variable_turn_it_off(cloud):
    assert (cloud.who(cache_credentials=False), cloud.kept()) == ("ann", [])
    assert (cloud.who(), cloud.runs()) == ("ann", 2)
    cloud.sign_in("bob")
    assert [cloud.who(env={"K8S_AUTH_CACHE_CREDENTIALS": "no"}), cloud.who(cache_credentials=False)] == ["bob"] * 2
    cloud.run.helm_info(name="web", **cloud.options(cache_credentials=False))
    assert (cloud.who(), cloud.runs()) == ("ann", 5)


def test_another_plugin_is_asked_each_time_unless_the_task_allows_the_cache(cloud):
    other = {"kubeconfig": cloud.config(command="sh")}
    assert (cloud.who(**other), cloud.kept()) == ("ann", [])
    cloud.sign_in("bob")
    assert cloud.who(**other) == cloud.who(**other, cache_credentials=True) == "bob"
    cloud.sign_in("ann")
    assert (cloud.who(**other, cache_credentials=True), cloud.who(**other), cloud.runs()) == ("bob", "ann", 4)


@pytest.mark.parametrize("command", ["aws", "sh"])
def test_a_failing_plugin_runs_once_for_all_forks_and_again_for_a_retry_or_a_later_task(ansible, cloud, command):
    lapsed = f"test -e ~/login || {{ echo >>{cloud.folder}/runs; echo log in again >&2; exit 1; }}"
    config = cloud.config(before=lapsed, command=str(cloud.aws) if command == "aws" else command)
    play = {"hosts": "all", "connection": "local"}
    variables = {"KUBECONFIG": write_json(ansible.home / "config", config)}
    fails = REVIEW | {"register": "it", "failed_when": "'log in again' not in it.msg"}
    ansible.play([fails], "-i", "a,b,c,d,e,f", "-f", 3, play=play, **variables)
    assert cloud.runs() == 1

    retried = REVIEW | {"register": "it", "until": "it is succeeded", "retries": 1, "delay": 0, "ignore_errors": True}
    login = {"raw": f"touch {ansible.home}/login"}
    ansible.play([retried, login, runs_as("ann")], "-i", "a,", play=play, **variables)
    assert cloud.runs() == 4


def test_whatever_may_choose_the_user_keeps_answers_apart(cloud, tmp_path):
    elsewhere = {"run": {"folder": cloud.run_folder, "playbook_folder": "/other"} | cloud.next_task()}
    assert cloud.who() == "ann"
    cloud.sign_in("bob")
    for other in [
        {"env": {"ANY_VARIABLE": "set"}},
        {"kubeconfig": cloud.config(env=[{"name": "TENANT", "value": "other"}])},
        {"kubeconfig": cloud.config(before="true")},
        {"kubeconfig": cloud.config(command=str(script(tmp_path / "other/aws", 'exec sh "$@"')))},
        {"kubeconfig": cloud.config(TRUSTED_CLUSTER | {"server": HOST.replace("127.0.0.1", "localhost")})},
        {"kubeconfig": cloud.config(TRUSTED_CLUSTER | {"tls-server-name": "localhost"})},
        {"_ferrokube_context": elsewhere},
    ]:
        assert cloud.who(**other) == "bob", other
    assert cloud.who(env={"SHLVL": 7}) == "ann"

    files = [".aws/credentials", ".aws/sso/cache/a.json", ".azure/azureProfile.json", ".config/gcloud/active_config"]
    files.append(".config/gcloud/configurations/config_default")
    for index, file in enumerate(files * 2):
        user = ("bob", "ann")[index % 2]
        cloud.sign_in(user)
        write(tmp_path, {file: str(index)})
        assert cloud.who() == user, file


def test_a_relative_path_means_the_file_of_the_folder_that_is_started_in(cloud, tmp_path, monkeypatch):
    config = kubeconfig(user={"exec": {"command": str(cloud.aws), "args": ["-c", "cat answer.json"]}})
    for name in cloud.tokens:
        monkeypatch.chdir(write(tmp_path / name, {"answer.json": (cloud.folder / name).read_text()}))
        assert cloud.who(kubeconfig=config) == name


def test_an_answer_is_kept_until_it_expires(cloud):
    def in_seconds(seconds):
        return datetime.fromtimestamp(time.time() + seconds, UTC).isoformat()

    for unusable in (in_seconds(-1), "soon"):
        cloud.sign_in("bob", expirationTimestamp=unusable)
        assert cloud.who() == "bob"
    cloud.sign_in("ann", expirationTimestamp=in_seconds(2))
    assert (cloud.who(), cloud.runs()) == ("ann", 3)
    cloud.sign_in("bob", expirationTimestamp=in_seconds(600))
    time.sleep(2)
    assert (cloud.who(), cloud.who(), cloud.runs()) == ("bob", "bob", 4)


def test_a_revoked_answer_is_replaced_once_for_all_who_meet_it(cloud, proxy, background):
    options = {"kubeconfig": cloud.config({"server": proxy.url}, before="sleep 2")}
    cloud.who(**options)
    proxy.on(lambda request: cloud.tokens["ann"] in request.headers["Authorization"], status(401, "Unauthorized"))
    cloud.sign_in("bob")
    for task in [background(cloud.who, **options) for _fork in range(3)]:
        task.result()
    assert (len(proxy.hits), cloud.runs()) in [(count, 2) for count in (1, 2, 3)]
    assert cloud.tokens["ann"] not in cloud.kept()[0].read_text()


def test_a_forbidden_write_is_sent_again_with_a_new_answer(cloud, run, kube):
    cloud.tokens["writer"] = kube.account("writer", [READER[0] | {"verbs": ["*"]}])["api_key"]
    cloud.who()
    assert "403 Forbidden" in run.k8s(definition=config_map(), fails=True, **cloud.options())["msg"]
    assert (cloud.runs(), cloud.kept()) == (2, [])
    cloud.who()
    cloud.sign_in("writer")
    assert run.k8s(definition=config_map(), **cloud.options())["changed"]
    assert (cloud.who(), cloud.runs()) == ("writer", 4)


def test_no_failure_and_no_useless_answer_is_kept(cloud):
    for answer, cause in [
        ({"token": "unknown-to-the-server"}, "401 Unauthorized"),
        ({"token": "two\nlines"}, "HTTP does not allow"),
        ({"clientCertificateData": "x", "clientKeyData": "y"}, "The client key"),
        ({}, "printed no ExecCredential"),
    ]:
        write(cloud.folder, {"default": {"status": answer}})
        assert cause in whoami(cloud.run, fails=True, **cloud.options()) and cloud.kept() == []


def test_a_kept_certificate_serves_and_a_damaged_file_is_replaced(cloud):
    chain, key = ((CLUSTER / name).read_text() for name in ("admin.crt", "admin.key"))
    cloud.sign_in("", clientCertificateData=chain, clientKeyData=key)
    assert (cloud.who(), cloud.who(), cloud.runs()) == ("admin", "admin", 1)
    (file,) = cloud.kept()
    forged = json.dumps({"given": "2020-01-01T00:00:00Z", "status": {"token": cloud.tokens["bob"]}})
    for damaged in (b"\xff\x00", file.read_bytes()[:-9], file.read_bytes()[:65] + forged.encode()):
        file.write_bytes(damaged)
        assert cloud.who() == "admin"
    assert (cloud.who(), cloud.runs()) == ("admin", 4)
    shutil.rmtree(cloud.run_folder)
    assert (cloud.who(), cloud.run_folder.exists()) == ("admin", False)


@pytest.mark.node
def test_tasks_under_become_and_async_keep_an_answer_too(ansible, cloud, tmp_path):
    play = {"environment": {"KUBECONFIG": str(write_json(tmp_path / "config", cloud.config()))}}
    tasks = [runs_as("ann", become=True)] * 2 + [runs_as("ann", **{"async": 60, "poll": 1})] * 2
    variables = {"ANSIBLE_BECOME_ALLOW_SAME_USER": True, "ANSIBLE_ASYNC_DIR": tmp_path / "async"}
    output = ansible.play(tasks, "-vvv", play=play, **variables)
    under_become = output.split("\nTASK [")[1]
    assert cloud.runs() == 2 and "sudo " in under_become and " PUT " not in under_become


@pytest.mark.node
def test_a_managed_host_asks_its_own_plugin_and_keeps_nothing(ansible, cloud, host, tmp_path):
    folder = host.root / str(cloud.folder)[1:]
    write(folder, {"runs": "", "default": (cloud.folder / "bob").read_text(), "config": cloud.config(EMBEDDED)})
    (folder / "runs").chmod(0o666)
    script(folder / "aws", 'exec sh "$@"')
    write_json(cloud.folder / "config", cloud.config(EMBEDDED))
    here = runs_as("ann", delegate_to="localhost", vars={"ansible_connection": "local"})
    play = {"hosts": "all", "vars": host.variables(), "environment": {"KUBECONFIG": f"{cloud.folder}/config"}}
    tasks = [here, runs_as("bob"), runs_as("bob"), here]
    output = ansible.play(tasks, "-i", "bare,", "-vvv", play=play, ANSIBLE_SSH_ARGS="-o ControlMaster=no")
    assert (cloud.runs(), (folder / "runs").read_text()) == (1, "\n\n") and cloud.tokens["bob"] not in output
    assert [path for top in ("home", "root", "tmp") for path in (host.root / top).rglob("ferrokube-memo-*")] == []


def test_the_connection_is_opened_while_a_clouds_plugin_runs(cloud, relay, background):
    cluster = TRUSTED_CLUSTER | {"server": f"https://127.0.0.1:{relay.server_port}"}
    config = cloud.config(cluster, before=f"until [ -e {cloud.folder}/go ]; do sleep 0.1; done")
    signing_in = background(cloud.who, kubeconfig=config)
    try:
        eventually(lambda: relay.seen)
    finally:
        (cloud.folder / "go").touch()
    assert signing_in.result() == "ann"
