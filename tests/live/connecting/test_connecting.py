"""Every kubeconfig that kubectl accepts: merging, credentials, certificates and proxies."""

import base64
import gzip
import json
import shutil
import ssl
import textwrap
import time
from urllib.parse import parse_qs

import pytest
from support.fault_proxy import Exchange, FaultProxy, status
from support.harness import CLUSTER, HOST, PORT
from support.kubeconfigs import (
    ADMIN_USER,
    RELAYED_CLUSTER,
    TRUSTED_CLUSTER,
    b64,
    kubeconfig,
    openssl,
    whoami,
    write_json,
)
from support.objects import config_map
from support.relays import Connect, Relay, Socks5


def test_files_merge_as_in_kubectl(run, tmp_path):
    whole = kubeconfig(TRUSTED_CLUSTER | {"certificate-authority": "ca.crt"}, namespace=run.namespace)
    shutil.copy(CLUSTER / "ca.crt", tmp_path)
    clusters = write_json(tmp_path / "clusters", {"current-context": "", "clusters": whole["clusters"]})
    rest = write_json(tmp_path / "rest", whole | {"clusters": [{"name": "c", "cluster": {"server": "loses"}}]})
    paths = f"{tmp_path}/missing:/dev/null:{clusters}::{rest}"
    for how in [{"kubeconfig": paths}, {"env": {"KUBECONFIG": paths}}, {"env": {"K8S_AUTH_KUBECONFIG": paths}}]:
        assert (
            run.k8s(definition=config_map(), namespace=None, **how)["result"]["metadata"]["namespace"] == run.namespace
        )


@pytest.mark.warns("disagree on current-context")
def test_files_that_disagree_on_the_context_stop_a_write(run, tmp_path):
    other = kubeconfig({"server": "https://other.test"}, name="other")
    paths = f"{write_json(tmp_path / 'a', kubeconfig())}:{write_json(tmp_path / 'b', other)}"
    assert "disagree on current-context" in run.k8s_info(kind="Pod", kubeconfig=paths)["warnings"][0]
    assert "set the option context" in run.k8s(definition=config_map(), kubeconfig=paths, fails=True)["msg"]
    assert run.k8s(definition=config_map(), kubeconfig=paths, context="c")["changed"]


def test_wrapped_base64_and_empty_fields_are_accepted(run):
    wrapped = textwrap.fill(b64((CLUSTER / "admin.crt").read_bytes()), 64)
    config = kubeconfig(user=ADMIN_USER | {"client-certificate-data": wrapped, "client-key-data": "", "token": ""})
    assert whoami(run, kubeconfig=config)["username"] == "admin"


def test_a_bad_kubeconfig_is_named_and_never_quoted(run, tmp_path):
    (tmp_path / "broken").write_text("users:\n- user:\n    token: hunter2\n   name: [")
    for options, cause in [
        ({"kubeconfig": tmp_path / "broken"}, "broken: line 4"),
        ({"kubeconfig": tmp_path / "missing"}, "Could not find or access the kubeconfig"),
        ({"env": {"KUBECONFIG": "/dev/null"}}, "No cluster is configured"),
        ({"context": "tset"}, "did you mean test?"),
        ({"kubeconfig": kubeconfig({"server": "https://me:hunter2/@host.test"})}, "write / as %2F"),
        ({"kubeconfig": kubeconfig(user={"token": "hunter2\x01"})}, "does not allow"),
        ({"kubeconfig": kubeconfig(user={"token": "hunter2"})}, "401 Unauthorized"),
        ({"kubeconfig": kubeconfig(user={"auth-provider": {"name": "azure"}})}, "use its exec plugin"),
    ]:
        message = whoami(run, fails=True, **options)
        assert cause in message and "hunter2" not in message


def test_tokens_and_impersonation(run, kube, tmp_path):
    token = kube.account("member", [])["api_key"]
    (tmp_path / "token").write_text(f"{token}\n")
    for options in [
        {"kubeconfig": kubeconfig(user={"token": f"{token}\n"})},
        {"kubeconfig": kubeconfig(user={"token": "stale", "tokenFile": str(tmp_path / "token")})},
        {"kubeconfig": kubeconfig(user={"username": "a", "password": "b"}), "api_key": token},
        {"env": {"K8S_AUTH_HOST": f"127.0.0.1:{PORT}", "K8S_AUTH_API_KEY": token, "K8S_AUTH_VERIFY_SSL": "no"}},
    ]:
        assert whoami(run, **options)["username"].endswith(":member")
    acting = whoami(run, impersonate_user="jo", env={"K8S_AUTH_IMPERSONATE_GROUPS": "a,b"})
    assert (acting["username"], acting["groups"][:2]) == ("jo", ["a", "b"])


def plugin(tmp_path, script):
    path = tmp_path / "plugin"
    path.write_text(f'#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >>{tmp_path}/runs\n{script}')
    path.chmod(0o755)
    command = {"apiVersion": "client.authentication.k8s.io/v1", "command": "./plugin", "provideClusterInfo": True}
    return write_json(tmp_path / "config", kubeconfig(user={"exec": command | {"installHint": "Ask for it."}}))


def test_a_credential_plugin_runs_once(run, tmp_path):
    pems = {"clientCertificateData": "admin.crt", "clientKeyData": "admin.key"}
    credential = {field: (CLUSTER / name).read_text() for field, name in pems.items()}
    soon = time.strftime("%FT%TZ", time.gmtime(time.time() + 50))
    write_json(tmp_path / "credential", {"status": credential | {"expirationTimestamp": soon}})
    config = plugin(tmp_path, f"cat {tmp_path}/credential")
    assert run.k8s(definition=[config_map("a"), config_map("b")], kubeconfig=config)["changed"]
    (request,) = map(json.loads, (tmp_path / "runs").read_text().splitlines())
    assert (request["spec"]["interactive"], request["spec"]["cluster"]["server"]) == (False, HOST)


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("echo hunter2; echo sign in again >&2; exit 3", "sign in again"),
        ("echo hunter2", "printed no"),
        ("exec sleep 60", "timed out"),
    ],
)
def test_a_failing_credential_plugin_fails_the_task(run, tmp_path, script, cause):
    config = plugin(tmp_path, script)
    message = whoami(run, kubeconfig=config, request_timeout=2, fails=True)
    assert cause in message and "hunter2" not in message
    (tmp_path / "plugin").unlink()
    assert "Ask for it." in whoami(run, kubeconfig=config, fails=True)


@pytest.mark.parametrize("persist", [False, True])
def test_an_expired_oidc_token_is_refreshed(run, tmp_path, proxy, persist):
    def token(life):
        return f"e30.{base64.urlsafe_b64encode(json.dumps({'exp': time.time() + life}).encode()).decode()}.sig"

    def issue(request):
        used.append(parse_qs(request.body.decode())["refresh_token"][0])
        request.answer(200, json.dumps({"id_token": fresh, "refresh_token": "second"}).encode())

    fresh = token(600)
    used = []
    metadata = json.dumps({"token_endpoint": f"{proxy.url}/token"}).encode()
    proxy.on(lambda request: ".well-known" in request.path, lambda request: request.answer(200, metadata))
    proxy.on(lambda request: request.path == "/token", issue)
    proxy.on(lambda request: request.headers["Authorization"] != f"Bearer {fresh}", status(401))
    provider = {"idp-issuer-url": proxy.url, "client-id": "id", "id-token": token(-5), "refresh-token": "first"}
    user = {"auth-provider": {"name": "oidc", "config": provider}}
    config = write_json(tmp_path / "config", kubeconfig({"server": proxy.url}, user) | {"unknown": "kept"})
    for _run in range(2):
        assert run.k8s_info(kind="Pod", kubeconfig=config, persist_config=persist)["api_found"]
    assert used == ["first"] * (1 if persist else 2)
    assert ("second" in config.read_text()) == persist and "kept" in config.read_text()


def test_a_version_1_client_certificate(run, tmp_path):
    openssl(tmp_path, "req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=old -keyout key -out request")
    openssl(tmp_path, f"x509 -req -in request -CA {CLUSTER}/ca.crt -CAkey {CLUSTER}/ca.key -set_serial 1 -out cert")
    files = {"client_cert": tmp_path / "cert", "client_key": tmp_path / "key", "ca_cert": CLUSTER / "ca.crt"}
    assert whoami(run, host=HOST, **files)["username"] == "old"


def test_a_self_signed_server_is_trusted_only_as_itself(run, tmp_path):
    openssl(
        tmp_path,
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=a -addext subjectAltName=DNS:localhost -keyout key -out cert",
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server = FaultProxy()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with server:
        named, numbered = (
            {"host": f"https://{name}:{server.server_port}", "api_key": "a"} for name in ("localhost", "127.0.0.1")
        )
        assert whoami(run, **named, ca_cert=tmp_path / "cert")["username"] == "admin"
        assert whoami(run, **numbered, validate_certs=False, env={"SSL_CERT_FILE": "/dev/null"})["username"] == "admin"
        for options in [named, named | {"ca_cert": CLUSTER / "ca.crt"}, numbered | {"ca_cert": tmp_path / "cert"}]:
            assert "certificate verify failed" in whoami(run, fails=True, **options)


def test_a_server_below_a_path(run, proxy):
    def strip_prefix(request):
        request.path = request.path.removeprefix("/k8s/clusters/c-1")
        request.forward()

    proxy.on(lambda request: request.path.startswith("/k8s/clusters/c-1/ap"), strip_prefix)
    proxy.on(lambda request: True, status(400))
    assert whoami(run, host=f"{proxy.url}/k8s/clusters/c-1/", api_key="a")["username"] == "admin"


def test_an_http_proxy_from_each_place(run):
    with Relay(Connect) as relay:
        headers = {"proxy_basic_auth": "me:p@ss", "user_agent": "agent"}
        with_login = relay.url.replace("//", "//me:p%40ss@")
        for options in [
            {
                "kubeconfig": kubeconfig(RELAYED_CLUSTER),
                "proxy": relay.url.removeprefix("http://"),
                "proxy_headers": headers,
            },
            {"kubeconfig": kubeconfig(RELAYED_CLUSTER | {"proxy-url": with_login}), "env": {"NO_PROXY": "*"}},
            {"kubeconfig": kubeconfig(RELAYED_CLUSTER), "env": {"HTTPS_PROXY": with_login, "NO_PROXY": "other.test,"}},
        ]:
            assert whoami(run, **options)["username"] == "admin"
        asked = [(seen["target"], seen["proxy-authorization"]) for seen in relay.seen]
        assert (
            asked == [(f"cluster.test:{PORT}", f"Basic {b64(b'me:p@ss')}")] * 3
            and relay.seen[0]["user-agent"] == "agent"
        )
        whoami(run, proxy=relay.url, no_proxy="127.0.0.0/8")
        whoami(run, env={"HTTPS_PROXY": relay.url})
        assert len(relay.seen) == 3


def test_a_socks_proxy_with_a_password(run):
    with Relay(Socks5) as relay:
        whoami(run, kubeconfig=kubeconfig(RELAYED_CLUSTER), proxy=relay.url.replace("http://", "socks5://me:pass@"))
    assert relay.seen == [{"login": "me:pass", "target": f"cluster.test:{PORT}"}]


def test_plain_http_is_forwarded_by_a_proxy_and_may_come_back_compressed(run, proxy):
    def compress(request: Exchange):
        request.path = request.path.removeprefix("http://cluster.test")
        code, body = request.upstream()
        request.answer(code, gzip.compress(body), {"Content-Encoding": "gzip"})

    proxy.on(lambda request: request.headers["Accept-Encoding"] == "gzip", compress)
    assert whoami(run, host="http://cluster.test", api_key="a", proxy=proxy.url)["username"] == "admin"


def test_without_an_authority_the_systems_are_trusted(run):
    config = kubeconfig({"server": HOST})
    assert whoami(run, kubeconfig=config, env={"SSL_CERT_FILE": CLUSTER / "ca.crt"})["username"] == "admin"
    assert "certificate verify failed" in whoami(run, kubeconfig=config, fails=True)
