"""No secret is in what Ansible prints, and what it registers is true, on each release of ansible-core."""

import json

import pytest
from support.charts import Helm, write
from support.fault_proxy import status
from support.harness import CLUSTER, HOST, RELEASES, Ansible, eventually
from support.kubeconfigs import b64
from support.objects import config_map, pod, secret, service

PASSWORD = "walnut-harbour"
ENCODED = b64(PASSWORD.encode())
# The password is in a file of variables, since Ansible quotes the lines of a playbook around a task that fails.
PASSWORD_VARIABLE = "{{ password }}"
BAD_SERVICE = service("db", ports=[{"port": 99999}])
SECRET_AND_SERVICE = """\
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: {{ .Values.word | quote }}}
---
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {ports: [{port: {{ .Values.port | default 80 }}}]}
"""


class Screen:
    """Runs plays in the test's namespace, and checks that they print no form of the password."""

    def __init__(self, home, namespace, release):
        self.ansible = Ansible(home, RELEASES[release])
        self.namespace = namespace
        self.release = release
        self.variables = write(home, {"variables.json": {"password": PASSWORD}}) / "variables.json"

    def task(self, module, keywords=None, **options):
        return {f"ferrokube.core.{module}": {"namespace": self.namespace} | options} | (keywords or {})

    def shows(self, tasks, *arguments, **keywords):
        return self.ansible.play(tasks, "-e", f"@{self.variables}", *arguments, **keywords)

    def hides(self, tasks, *arguments, **keywords):
        output = self.shows(tasks, *arguments, **keywords)
        assert [line for line in output.splitlines() if PASSWORD in line or ENCODED in line] == []
        return output


@pytest.fixture(params=RELEASES)
def screen(request, tmp_path, namespace):
    return Screen(tmp_path, namespace, request.param)


def assert_task(*conditions):
    return {"assert": {"that": list(conditions), "quiet": True}}


def test_a_secrets_values_are_registered_and_never_shown(screen):
    repeats = config_map(data={"url": f"db://shop:{PASSWORD_VARIABLE}@db"})
    patch = [{"op": "add", "path": "/metadata/labels", "value": {"a": "b"}}]
    tasks = [
        screen.task(
            "k8s", {"register": "made"}, definition=[secret(key=PASSWORD_VARIABLE, pin="7"), repeats], apply=True
        ),
        screen.task("k8s_info", {"register": "read"}, kind="Secret"),
        screen.task("k8s_info", {"register": "plain"}, kind="Pod"),
        screen.task("k8s_info", kind="secrets", metadata_only=True),
        screen.task("k8s_json_patch", kind="Secret", name="item", patch=patch),
        screen.task("k8s_secret", {"register": "shown"}, name="other", data={"key": PASSWORD_VARIABLE}, reveal=True),
        screen.task("k8s", {"ignore_errors": True}, definition=[secret("second", key=PASSWORD_VARIABLE), BAD_SERVICE]),
        screen.task("k8s_info", {"until": False, "retries": 1, "delay": 0, "ignore_errors": True}, kind="Secret"),
        assert_task(
            "made.result.results[0].result.data.key | b64decode == password",
            "password in made.result.results[1].result.data.url",
            "read.resources[0].data.key is string and read.resources[0].data.key | b64decode == password",
            "shown.data.key == password",
            "plain | list | sort == ['api_found', 'changed', 'failed', 'resources']",
        ),
    ]
    output = screen.hides(tasks, "-vvvv")
    assert "db://shop:********@db" in output and '"pin": "********"' in output and "99999" in output
    assert "_ferrokube_display" not in output


def test_other_callbacks_and_ad_hoc_calls_get_the_same_and_a_diff_stays(screen, kube):
    kube.create(secret(key=PASSWORD))
    read = screen.task("k8s_info", kind="Secret")
    for settings in [{"ANSIBLE_STDOUT_CALLBACK": "minimal"}, {"ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml"}]:
        assert "********" in screen.hides([read], "-v", ANSIBLE_STRATEGY="free", **settings)
    arguments = ["localhost", "-m", "ferrokube.core.k8s_info", "-a", f"kind=Secret namespace={kube.namespace}"]
    assert '"key": "********"' in screen.ansible.run("ansible", *arguments)
    arguments[-1] = f"api_key={PASSWORD} kind=Secret"
    assert PASSWORD not in screen.ansible.run("ansible", *arguments, fails=True)
    both = [secret(key=f"{PASSWORD_VARIABLE}!"), config_map(data={"colour": "green"})]
    assert "+  colour: green" in screen.hides([screen.task("k8s", definition=both)], "--diff", "-v")


def test_facts_statistics_and_debug_get_the_true_value(screen, kube, tmp_path):
    kube.create(secret(key=PASSWORD))
    tasks = [
        screen.task("k8s_info", {"register": "read"}, kind="Secret"),
        {"set_fact": {"kept": "{{ read.resources[0].data }}", "cacheable": True}},
        {"set_stats": {"data": {"counted": "{{ read.resources[0].data.key }}"}}},
        {"debug": {"var": "read"}},
        {"debug": {"msg": "{{ item.data.key | b64decode }}"}, "loop": "{{ read.resources }}"},
    ]
    cache = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": tmp_path / "facts"}
    output = screen.shows(tasks, ANSIBLE_SHOW_CUSTOM_STATS=True, **cache)
    assert f'"key": "{ENCODED}"' in output and f'"msg": "{PASSWORD}"' in output and f'"counted": "{ENCODED}"' in output
    (facts,) = (tmp_path / "facts").iterdir()
    assert ENCODED in facts.read_text() and "ferrokube_display" not in output


def test_an_item_loses_its_secrets_and_keeps_the_rest(screen):
    def looped(items, definition, **options):
        keywords = {"loop": items, "ignore_errors": True, "register": "it", "loop_control": {"extended": True}}
        return screen.task("k8s", keywords | options.pop("keywords", {}), definition=definition, **options)

    entries = [
        {"app": "web", "word": PASSWORD_VARIABLE, "username": PASSWORD_VARIABLE},
        {"app": "api", "word": PASSWORD_VARIABLE, "colour": "amber"},
    ]
    from_entry = secret("{{ item.app }}", url="db://{{ item.word }}@db")
    as_text = "kind: Secret\napiVersion: v1\nmetadata: {name: text}\nstringData: {key: " + PASSWORD_VARIABLE + "}\n"
    tasks = [
        looped(entries, [from_entry, BAD_SERVICE]),
        assert_task("it.results[0].item.word == password"),
        looped(entries, from_entry),
        looped(entries, from_entry, host="https://127.0.0.1:1", retries=0),
        looped(entries, from_entry, colour="red"),
        looped(entries, "{{ undefined_variable }}"),
        looped([secret(key=PASSWORD_VARIABLE), as_text], "{{ item }}"),
        looped(
            [secret(key=PASSWORD_VARIABLE), {"password": PASSWORD_VARIABLE}, f"https://me:{PASSWORD_VARIABLE}@a.test"],
            "{{ item }}",
            keywords={"when": False},
        ),
        looped([secret(key=PASSWORD_VARIABLE)], config_map("{{ item.metadata.name }}")),
    ]
    outputs = screen.hides(tasks, "-v").split("\nTASK [")[1:]
    for output in outputs[0], outputs[2], outputs[3]:
        assert "'colour': 'amber'" in output and "'word': '********'" in output
    # This callback prints all the items at the loop's end.
    screen.hides(tasks[:1], ANSIBLE_STDOUT_CALLBACK="minimal")


def test_a_releases_values_are_registered_and_never_shown(screen, run):
    helm = Helm(4, run)
    chart = str(
        helm.chart({"templates/vault.yaml": SECRET_AND_SERVICE, "templates/NOTES.txt": "Use {{ .Values.word }}"})
    )
    release = {"name": "web", "chart_ref": chart, "values": {"word": "{{ item.word }}", "port": "{{ item.port }}"}}
    items = [{"word": PASSWORD_VARIABLE, "port": 80}, {"word": PASSWORD_VARIABLE, "port": 99999}]
    configuration = 'variable "word" { sensitive = true }\nresource "helm_release" "a" {\nname = "a"\nchart = "./web"\n'
    configuration += 'set_sensitive = [{ name = "word", value = var.word }]\n}\n'
    configuration += 'resource "kubernetes_config_map" "b" {\nmetadata { name = "b" }\ndata = { a = var.word }\n}\n'
    tasks = [
        screen.task("helm", {"loop": items, "ignore_errors": True, "register": "made"}, **release),
        screen.task("helm", {"loop": items, "ignore_errors": True}, host="https://127.0.0.1:1", retries=0, **release),
        screen.task("helm", {"loop": items[:1], "check_mode": True}, **release),
        screen.task("helm", {"loop": items[:1], "environment": {"HELM_DEBUG": "1"}}, force=True, **release),
        screen.task("helm_info", {"register": "read"}, name="web"),
        {
            "ferrokube.core.helm_template": {"chart_ref": chart, "values": {"word": PASSWORD_VARIABLE}},
            "register": "rendered",
        },
        {
            "ferrokube.core.k8s_terraform": {"path": str(helm.home), "vars": {"word": PASSWORD_VARIABLE}},
            "register": "converted",
        },
        assert_task(
            "made.results[0].status['values'].word == password and password in made.results[0].stdout",
            "password in read.status.notes and password in rendered.stdout",
            "converted.releases[0].release_values.word == converted.resources[0].data.a == password",
        ),
    ]
    write(helm.home, {"main.tf": configuration})
    output = screen.hides(tasks, "-vvv", "--diff", **helm.env)
    assert "65535" in output and "+  greeting: hello" in output and '"revision": "1"' in output


def test_a_token_is_never_shown(screen, kube):
    token = kube.account("robot", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}])["api_key"]
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": "{{ token }}"}}
    tasks = [
        screen.task("k8s_info", {"loop": [{"at": "shop", "key": "{{ token }}"}]}, kind="Pod", api_key="{{ item.key }}"),
        screen.task("k8s", definition=review),
    ]
    write(screen.variables.parent, {screen.variables.name: {"token": token}})
    output = screen.shows(tasks, "-vvv")
    assert token not in output and "'at': 'shop'" in output
    # From 2.22, Ansible masks a secret option in all that follows, as it does for a Python module.
    later = screen.shows([tasks[0], {"debug": {"var": "token"}}])
    assert (token not in later) == (screen.release == "newest")


@pytest.mark.node
def test_an_async_task_and_its_status_show_no_secret(screen, kube, tmp_path):
    kube.create(secret(key=PASSWORD))
    status_of_job = {
        "async_status": {"jid": "{{ job.ansible_job_id }}"},
        "register": "read",
        "until": "read is finished",
    }
    tasks = [
        screen.task("k8s_info", {"async": 60, "poll": 1, "register": "polled"}, kind="Secret"),
        screen.task("k8s_secret", {"async": 60, "poll": 0, "register": "job"}, name="item", reveal=True),
        status_of_job | {"retries": 60, "delay": 1},
        assert_task("polled.resources[0].data.key | b64decode == read.data.key == password"),
    ]
    screen.hides(tasks, "-vvv", ANSIBLE_ASYNC_DIR=tmp_path / "async")


@pytest.mark.node
def test_ssh_shows_neither_the_reply_nor_a_token_in_the_environment(screen, kube, host):
    kube.create(secret(key=PASSWORD))
    token = kube.account("robot", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])["api_key"]
    read = {"register": "read", "failed_when": "read.resources[0].data.key | b64decode != password"}
    refused = {"register": "read", "failed_when": "':robot' not in read.msg"}
    tasks = [
        *(screen.task("k8s_info", read | way, kind="Secret") for way in [{}, {}, {"become": True}]),
        screen.task("k8s_info", refused, kind="Pod"),
    ]
    variables = {"KUBECONFIG": "/etc/kubeconfig", "K8S_AUTH_API_KEY": token}
    play = {"hosts": "all", "vars": host.variables(), "environment": variables}
    ssh = {"ANSIBLE_SSH_ARGS": "-o ControlMaster=no"}
    assert token not in screen.hides(tasks, "-i", "bare,", "-vvv", play=play, **ssh)
    unreachable = screen.shows(tasks[:1], "-i", "bare,", "-vvv", "-e", "ansible_port=1", play=play, fails=True, **ssh)
    assert "Connection refused" in unreachable.split("UNREACHABLE")[1]


@pytest.mark.node
def test_a_log_that_is_printed_unasked_is_masked_or_hidden(screen, kube):
    says = {"command": ["sh", "-c", "echo using $key; sleep 600"], "envFrom": [{"secretRef": {"name": "item"}}]}
    kube.create(secret(key=PASSWORD), pod(container=says))
    kube.wait_for_pod("web")
    eventually(lambda: PASSWORD in kube("logs", "web"))
    narrow = kube.account("narrow", [{"apiGroups": [""], "resources": ["pods", "pods/log"], "verbs": ["get"]}])
    as_narrow = {"host": HOST, "ca_cert": str(CLUSTER / "ca.crt"), "api_key": narrow["api_key"]}
    waits = {"name": "web", "wait_for": "never", "wait_timeout": 1}
    keywords = {"register": "it", "ignore_errors": True}
    tasks = [screen.task("k8s_log", keywords, **waits, **user) for user in [{}, as_narrow]]
    masked, hidden, _check = screen.hides([*tasks, assert_task("password in it.log")]).split("\nTASK [")[1:]
    assert "using ********" in masked and "using" not in hidden
    assert "using ********" in screen.hides([screen.task("k8s_log", name="web")], "-v")


@pytest.mark.warns("The result may hold secrets")
def test_the_whole_result_is_hidden_where_the_callbacks_copy_cannot_be_masked(screen, tmp_path):
    # As if Ansible had changed: a callback is loaded before any action.
    hides_the_hook = "import multiprocessing\nmultiprocessing.parent_process = lambda: 1\n"
    callback = "from ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase): pass\n"
    write(tmp_path, {"callback_plugins/changed.py": hides_the_hook + callback})
    tasks = [
        screen.task(
            "k8s", {"ignore_errors": True, "register": "it"}, definition=[secret(key=PASSWORD_VARIABLE), BAD_SERVICE]
        ),
        assert_task("it.result.results[0].result.data.key | b64decode == password"),
    ]
    output = screen.hides(tasks, "-v")
    assert "censored" in output and "99999" in output


def test_the_last_copy_of_a_secret_that_was_not_recreated_is_kept_in_a_private_file(run, kube, proxy, tmp_path):
    kube.create(secret(key=PASSWORD) | {"immutable": True})
    proxy.on(lambda request: request.command == "POST" and "dryRun" not in request.path, status(403, "Forbidden"))
    options = {"definition": secret(other="new"), "recreate": True, "env": {"TMPDIR": tmp_path}} | proxy.options
    message = run.k8s(fails=True, **options)["msg"]
    (file,) = tmp_path.glob("deleted-secret-*")
    assert str(file) in message and file.stat().st_mode & 0o777 == 0o600
    assert json.loads(file.read_text())["data"] == {"key": ENCODED}
