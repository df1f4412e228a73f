"""Credentials that stop being good while a task runs, and requests to servers other than the cluster."""

import base64
import json
from urllib.parse import parse_qs

import pytest
from support.fault_proxy import FaultProxy, status
from support.harness import eventually
from support.kubeconfigs import ADMIN_USER, kubeconfig, whoami, write_json
from support.objects import NO_FINALIZERS, config_map

THREE_CONFIG_MAPS = [config_map(name) for name in "abc"]


def bearer(request):
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def revoke(proxy, matches, times=1, then=lambda: None):
    """From a request that `matches` on, its token is answered with 401."""

    def refuse(request):
        revoked.add(bearer(request))
        then()
        status(401, "Unauthorized")(request)

    revoked = set()
    proxy.on(lambda request: bearer(request) in revoked, status(401, "Unauthorized"))
    proxy.on(matches, refuse, times)


def creates(*names):
    """A rule's condition that matches the first attempt to create each of the named objects."""

    def matches(request):
        if request.command != "POST" or "/namespaces/" not in request.path:
            return False
        name = json.loads(request.body)["metadata"]["name"]
        is_first_attempt = name in left
        left.discard(name)
        return is_first_attempt

    left = set(names)
    return matches


class Plugin:
    """A credential plugin that prints a new token on each run."""

    def __init__(self, folder, proxy, before=":"):
        self.log = folder / "runs"
        script = f"""{before}; echo >>{self.log}; printf '{{"status": {{"token": "token-%s"}}}}' $$"""
        self.config = kubeconfig({"server": proxy.url}, {"exec": {"command": "sh", "args": ["-c", script]}})

    def runs(self):
        return len(self.log.read_text())


class Provider:
    """An OIDC provider that takes each refresh token once."""

    def __init__(self, proxy):
        self.proxy = proxy
        self.used = []
        metadata = json.dumps({"token_endpoint": f"{proxy.url}/token"}).encode()
        proxy.on(lambda request: ".well-known" in request.path, lambda request: request.answer(200, metadata))
        proxy.on(lambda request: request.path == "/token", self.answer)

    def answer(self, request):
        """Looks `issue` up each time, since a test may replace it."""
        self.issue(request)

    def issue(self, request):
        (token,) = parse_qs(request.body.decode())["refresh_token"]
        if token in self.used:
            return request.answer(400, b'{"error": "invalid_grant"}')
        self.used.append(token)
        claims = base64.urlsafe_b64encode(b'{"exp": 99999999999}').decode()
        tokens = {"id_token": f"e30.{claims}.{len(self.used)}", "refresh_token": f"refresh-{len(self.used)}"}
        return request.answer(200, json.dumps(tokens).encode())

    def config(self):
        fields = {"idp-issuer-url": self.proxy.url, "client-id": "id", "refresh-token": "refresh-0"}
        return kubeconfig({"server": self.proxy.url}, {"auth-provider": {"name": "oidc", "config": fields}})


def test_a_plugin_runs_again_each_time_that_its_token_is_revoked(run, kube, proxy, tmp_path):
    plugin = Plugin(tmp_path, proxy)
    revoke(proxy, creates("b", "c"), times=2)
    assert run.k8s(definition=THREE_CONFIG_MAPS, kubeconfig=plugin.config, retries=0)["changed"]
    assert (kube.names("configmap"), plugin.runs()) == (["a", "b", "c"], 3)


@pytest.mark.warns("injected 401")
def test_a_plugin_whose_tokens_are_all_refused_runs_twice(run, proxy, tmp_path):
    plugin = Plugin(tmp_path, proxy)
    proxy.on(lambda request: request.writes, status(401, "Unauthorized"))
    reply = run.k8s(definition=THREE_CONFIG_MAPS, kubeconfig=plugin.config, continue_on_error=True, parallel=3)
    assert (str(reply["result"]).count("401 Unauthorized") >= 3, plugin.runs()) == (True, 2)


@pytest.mark.warns("no new ones could be had")
def test_a_plugin_that_fails_the_second_time_is_quoted_beside_the_401(run, proxy, tmp_path):
    plugin = Plugin(tmp_path, proxy, before=f"if [ -e {tmp_path}/runs ]; then echo log in >&2; exit 1; fi")
    revoke(proxy, lambda request: True)
    reply = run.k8s_info(kind="Pod", kubeconfig=plugin.config, fails=True)
    assert "401 Unauthorized" in reply["msg"] and "log in" in reply["warnings"][0]


def test_a_watch_a_log_and_a_command_each_sign_in_again(run, kube, proxy, tmp_path):
    def release(request):
        kube.patch("configmap", "held", NO_FINALIZERS)
        request.forward()

    plugin = Plugin(tmp_path, proxy)
    pod = {"metadata": {"name": "web"}, "spec": {"containers": [{"name": "main"}]}, "status": {"phase": "Running"}}
    for part in ("watch=true", "/log", "/exec"):
        revoke(proxy, lambda request, part=part: part in request.path)
    proxy.on(lambda request: request.watches, release, 1)
    proxy.on(lambda request: "/log" in request.path, lambda request: request.answer(200, b"a line"))
    proxy.on(lambda request: "/exec" in request.path, status(418))
    proxy.on(lambda request: "/pods/web" in request.path, lambda request: request.answer(200, json.dumps(pod).encode()))
    held = config_map("held")
    held["metadata"]["finalizers"] = ["example.test/hold"]
    kube.create(held)
    options = {"kubeconfig": plugin.config, "retries": 0}
    assert run.k8s(definition=held, state="absent", wait=True, wait_timeout=20, **options)["changed"]
    assert run.k8s_log(name="web", container="main", **options)["log"] == "a line"
    assert "injected 418" in run.k8s_exec(pod="web", container="main", command="true", fails=True, **options)["msg"]
    assert plugin.runs() == 6


def test_a_token_file_is_read_again_and_a_fixed_token_is_sent_once(run, proxy, tmp_path):
    (tmp_path / "token").write_text("old")
    revoke(proxy, lambda request: True, then=lambda: (tmp_path / "token").write_text("new"))
    assert whoami(run, kubeconfig=kubeconfig({"server": proxy.url}, {"tokenFile": str(tmp_path / "token")}))
    proxy.seen.clear()
    assert "401" in run.k8s_info(kind="Pod", host=proxy.url, api_key="old", fails=True)["msg"]
    assert len(proxy.seen) == 1


@pytest.mark.parametrize("persist", [False, True, None])
def test_each_oidc_refresh_uses_the_newest_refresh_token(run, proxy, tmp_path, persist):
    provider = Provider(proxy)
    config = write_json(tmp_path / "config", provider.config())
    revoke(proxy, creates("b", "c"), times=2)
    assert run.k8s(definition=THREE_CONFIG_MAPS, kubeconfig=config, persist_config=persist)["changed"]
    assert provider.used == ["refresh-0", "refresh-1", "refresh-2"]
    assert ("refresh-3" in config.read_text()) == (persist is not False)


@pytest.mark.warns("cannot keep the new one")
def test_the_tokens_of_a_kubeconfig_that_is_no_file_serve_the_rest_of_the_run(ansible, proxy):
    provider = Provider(proxy)
    task = {"ferrokube.core.k8s_info": {"kind": "Namespace", "name": "default", "kubeconfig": provider.config()}}
    ansible.play([task, task], "-i", "a,b,c", play={"hosts": "all", "connection": "local"})
    assert provider.used == ["refresh-0"]


def test_a_plugin_is_taken_as_client_go_takes_it(run, kube, tmp_path):
    def plugin(text, **user):
        return kubeconfig(user=user | {"exec": {"command": "sh", "args": ["-c", text]}})

    answer = f"printf 'kind: ExecCredential\\nstatus:\\n  token: %s\\n' {kube.account('robot', [])['api_key']}"
    # The tunnel writes once the task has ended, which a closed pipe would kill it for.
    tunnel = "(while [ ! -e ~/ended ]; do sleep 0.1; done; echo busy >&2; touch ~/alive) &"
    try:
        assert whoami(run, kubeconfig=plugin(f"{tunnel} {answer}"))["username"].endswith(":robot")
    finally:
        (tmp_path / "ended").touch()
    eventually((tmp_path / "alive").exists)
    assert whoami(run, kubeconfig=plugin("exit 1", **ADMIN_USER))["username"] == "admin"
    waiting = plugin("echo 'Enter the code WXYZ' >&2; exec sleep 60")
    message = whoami(run, kubeconfig=waiting, request_timeout=1, fails=True)
    assert "timed out after 1 s" in message and message.endswith("It had printed: Enter the code WXYZ")


def test_a_plugins_prompt_is_shown_while_it_waits(ansible):
    asks = kubeconfig(user={"exec": {"command": "sh", "args": ["-c", "echo Enter WXYZ >&2; sleep 5; exit 1"]}})
    output = ansible.play([{"ferrokube.core.k8s_info": {"kind": "Pod", "kubeconfig": asks}}], fails=True)
    assert "... The credential plugin sh says: Enter WXYZ" in output


@pytest.mark.warns("cannot keep the new one")
def test_a_refresh_token_follows_a_redirect_only_on_its_own_server(run, proxy):
    def redirect(location):
        provider.issue = lambda request: request.answer(307, b"", {"Location": location})

    provider = Provider(proxy)
    proxy.on(lambda request: request.path == "/moved", provider.issue)
    redirect("/moved")
    assert whoami(run, kubeconfig=provider.config())
    with FaultProxy() as other:
        redirect(f"{other.url}/token")
        assert "not sent on to another server" in whoami(run, kubeconfig=provider.config(), fails=True)
    assert other.seen == []


def test_a_manifest_is_fetched_through_the_environments_proxy_and_not_the_clusters(run, proxy):
    manifest = json.dumps(config_map()).encode()
    url = "http://manifests.test/a.json"
    proxy.on(lambda request: request.path == url, lambda request: request.answer(200, manifest))
    with FaultProxy() as for_cluster:
        assert run.k8s(src=url, proxy=for_cluster.url, no_proxy="*", env={"HTTP_PROXY": proxy.url})["changed"]
    assert (proxy.seen, for_cluster.seen) == ([("GET", url)], [])


def test_a_password_with_a_slash_is_not_shown(run, proxy):
    proxy.on(lambda request: True, lambda request: request.answer(404, b""))
    for password in ["hunter2/hunter2", "4711/hunter2", "hunter2?hunter2", "4711#hunter2"]:
        reply = run.k8s(src=f"http://me:{password}@host.test/a.yaml", env={"HTTP_PROXY": proxy.url}, fails=True)
        assert "hunter2" not in reply["msg"] and "4711" not in reply["msg"]
