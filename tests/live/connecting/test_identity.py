"""Which cluster a task reaches and as whom: options, variables, and values in the wrong place."""

import functools
import json
import os
import pwd
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest
from support.charts import write
from support.fault_proxy import FaultProxy, status
from support.harness import BINARY, CLUSTER, HOST, PORT, Modules
from support.kubeconfigs import ADMIN_USER, TRUSTED_CLUSTER, b64, kubeconfig, openssl, whoami, write_json
from support.objects import config_map

SECRET = "Zq81LmWx40PkRt27VbNc93Hs"
MAKE_UNTRUSTED_CERTIFICATE = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stranger -keyout key -out cert"
)


@pytest.mark.warns("ca_cert is not used")
def test_the_variable_with_the_options_name_beats_the_one_with_its_alias(run, tmp_path):
    openssl(tmp_path, MAKE_UNTRUSTED_CERTIFICATE)
    admin = {"K8S_AUTH_CERT_FILE": CLUSTER / "admin.crt", "K8S_AUTH_KEY_FILE": CLUSTER / "admin.key"}
    stranger = {"K8S_AUTH_CLIENT_CERT": tmp_path / "cert", "K8S_AUTH_CLIENT_KEY": tmp_path / "key"}
    assert "401" in whoami(run, env=admin | stranger, fails=True)
    assert whoami(run, env=admin | dict.fromkeys(stranger, ""))["username"] == "admin"
    distrust = {"K8S_AUTH_CA_CERT": tmp_path / "cert", "K8S_AUTH_SSL_CA_CERT": CLUSTER / "ca.crt"}
    assert "certificate verify failed" in whoami(run, env=distrust, fails=True)
    assert whoami(run, env=distrust, ca_cert=CLUSTER / "ca.crt")
    assert whoami(run, env=distrust | {"K8S_AUTH_VALIDATE_CERTS": "false", "K8S_AUTH_VERIFY_SSL": "true"})


@pytest.mark.warns("ca_cert is not used")
def test_ca_cert_is_checked_unless_the_task_itself_says_otherwise(run, tmp_path):
    openssl(tmp_path, MAKE_UNTRUSTED_CERTIFICATE)
    insecure = {"kubeconfig": kubeconfig({"server": HOST, "insecure-skip-tls-verify": True})}
    assert whoami(run, **insecure) == whoami(run, **insecure, ca_cert=CLUSTER / "ca.crt")
    assert "certificate verify failed" in whoami(run, **insecure, ca_cert=tmp_path / "cert", fails=True)
    unchecked = run.k8s_info(kind="Pod", ca_cert=tmp_path / "cert", validate_certs=False)
    assert unchecked["warnings"] == ["ca_cert is not used, because validate_certs is false."]


def test_the_tasks_credential_is_the_only_one_sent(run, kube):
    token = kube.account("robot", [])["api_key"]
    robot = f"system:serviceaccount:{kube.namespace}:robot"
    certificate = {"client_cert": CLUSTER / "admin.crt", "client_key": CLUSTER / "admin.key"}
    in_variables = {f"K8S_AUTH_{option.upper()}": path for option, path in certificate.items()}
    for given in [{"api_key": token}, {"env": {"K8S_AUTH_API_KEY": token}}, {"api_key": token, "env": in_variables}]:
        assert whoami(run, **given)["username"] == robot
    assert "anonymous" in whoami(run, username="nobody", password="wrong", fails=True)
    failing_plugin = kubeconfig(user={"exec": {"command": "false"}})
    assert whoami(run, kubeconfig=failing_plugin, **certificate)["username"] == "admin"


def test_a_token_from_a_variable_is_not_sent_beside_the_tasks_certificate(run, proxy):
    sent = []
    proxy.on(lambda request: sent.append(request.headers["Authorization"]), None)
    certificate = {"client_cert": CLUSTER / "admin.crt", "client_key": CLUSTER / "admin.key"}
    config = kubeconfig({"server": proxy.url}, {"token": "of-the-kubeconfig"})
    assert whoami(run, kubeconfig=config, env={"K8S_AUTH_API_KEY": SECRET}, **certificate) and set(sent) == {None}


def test_an_impersonation_does_not_inherit_the_kubeconfigs_groups(run):
    config = kubeconfig(user=ADMIN_USER | {"as": "boss", "as-groups": ["system:masters"]})
    assert whoami(run, kubeconfig=config, impersonate_user="guest")["groups"] == ["system:authenticated"]


@pytest.mark.warns("K8S_AUTH_HOST names")
def test_variables_do_not_lead_a_write_away_from_the_tasks_context(run, kube):
    robot = kube.account("robot", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}])
    variables = {f"K8S_AUTH_{option.upper()}": value for option, value in robot.items()}
    staging = kubeconfig({"server": "https://127.0.0.1:1"}, name="staging")
    create = functools.partial(run.k8s, definition=config_map())
    for own, env, cause in [
        ({"kubeconfig": staging, "context": "staging"}, variables, "leads to https://127.0.0.1:1"),
        ({"kubeconfig": staging}, {"K8S_AUTH_HOST": HOST}, "leads to https://127.0.0.1:1"),
        ({"context": "staging"}, variables, 'context "staging" does not exist'),
    ]:
        assert cause in create(env=env, fails=True, **own)["msg"]
    removal = run.helm(name="web", state="absent", kubeconfig=staging, env=variables, fails=True)
    assert "K8S_AUTH_HOST names" in removal["msg"] and kube.names("configmap") == []
    assert "The variable is used" in run.k8s_info(kind="ConfigMap", kubeconfig=staging, env=variables)["warnings"][0]

    same = kubeconfig(TRUSTED_CLUSTER | {"server": f"{HOST}/"}, namespace=kube.namespace)
    assert create(kubeconfig=same, namespace=None, env=variables)["changed"] and kube.names("configmap") == ["item"]
    assert not create(kubeconfig=staging, host=HOST, env=variables)["changed"]


@pytest.mark.node
def test_kubeconfig_beats_the_pods_service_account(run, kube):
    write(run.home, {"account/token": kube.account("robot", [])["api_key"]})
    shutil.copy(CLUSTER / "ca.crt", run.home / "account")
    mount = "mount -t tmpfs none /var/run && mkdir -p $1 && cp -R ~/account $1/serviceaccount && shift && exec $@"
    program = ["unshare", "--mount", "sh", "-c", mount, "sh", "/var/run/secrets/kubernetes.io", BINARY]
    address = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": PORT}
    in_pod = Modules(run.home, run.namespace, program)
    assert whoami(in_pod, env=address)["username"] == "admin"
    assert "unset it to use the Pod's" in whoami(in_pod, env=address | {"KUBECONFIG": "/missing"}, fails=True)
    write(run.home, {".kube/config": kubeconfig()})
    without_variable = Modules(run.home, run.namespace, ["env", "-u", "KUBECONFIG", *program])
    assert whoami(without_variable, env=address)["username"].endswith(":robot")


def test_a_kubeconfigs_credentials_do_not_leave_the_machine_in_clear(run):
    far = "http://cluster.test:8001"
    with FaultProxy() as network:
        heard = []
        network.on(lambda request: True, lambda request: (heard.append(request), status(418)(request)))
        ask = functools.partial(run.k8s_info, kind="Pod", env={"HTTP_PROXY": network.url}, retries=0, fails=True)
        provider = {"name": "oidc", "config": {"idp-issuer-url": "http://id.test", "refresh-token": SECRET}}
        for user in [{"token": SECRET}, {"username": "me", "password": SECRET}, {"exec": {"command": "false"}}]:
            assert "are not sent to http://cluster.test" in ask(kubeconfig=kubeconfig({"server": far}, user))["msg"]
        with_login = kubeconfig({"server": far.replace("//", f"//me:{SECRET}@")})
        assert "are not sent to http://cluster.test" in ask(kubeconfig=with_login)["msg"]
        assert "refresh token is not sent" in ask(kubeconfig=kubeconfig(user={"auth-provider": provider}))["msg"]
        assert heard == []

        ask(kubeconfig=kubeconfig(user={"token": SECRET}), host=far)
        assert {request.headers["Authorization"] for request in heard} == {None}
        ask(host=far, api_key="the-tasks-own")
        assert heard[-1].headers["Authorization"] == "Bearer the-tasks-own"


def test_a_server_url_may_hold_a_user_who_is_never_shown(run, proxy):
    name = f"{SECRET}=="
    cluster = {"server": proxy.url.replace("//", f"//{name}@")}
    operator = kubeconfig(cluster, {"username": name, "password": "unused"})
    sent = []
    proxy.on(lambda request: sent.append(request.headers["Authorization"]), None)
    for config, expected in [
        (operator, f"Basic {b64(f'{name}:unused'.encode())}"),
        (kubeconfig(cluster), f"Basic {b64(f'{name}:'.encode())}"),
        (kubeconfig(cluster, {"token": "own"}), "Bearer own"),
    ]:
        assert whoami(run, kubeconfig=config) and sent[-1] == expected
    assert SECRET not in str(run.k8s_cluster_info(kubeconfig=operator))
    proxy.on(lambda request: True, lambda request: request.answer(400, f"bad owner {name}".encode()))
    message = whoami(run, kubeconfig=operator, fails=True)
    assert f"{proxy.url} answered 400" in message and SECRET not in message


@pytest.mark.warns("the value is not shown")
def test_a_value_in_the_wrong_place_is_never_quoted(run, tmp_path):
    config = kubeconfig(user={"token": SECRET})
    text = f"apiVersion: v1\nusers:\n- name: c\n  user:\n    token: {SECRET}\n"
    encoded = b64(json.dumps(config).encode())
    pem = f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n"
    unshown = "the value is not shown"
    never_paths = [encoded, textwrap.fill(encoded, 76), str([config]), pem, f"eyJhbGciOiJub25lIn0.{SECRET}.c2ln"]
    never_paths += [f"sha256~{SECRET}"]
    short_lines = [b64(pem.encode()), text.replace("\n", " "), text.replace("\n", "\\n"), f"user-1:{SECRET}"]
    options = ["kubeconfig", "context", "host", "ca_cert", "client_cert", "client_key", "proxy"]
    cases = [({option: value}, unshown) for option in options for value in never_paths + short_lines]
    cases += [({"env": {"KUBECONFIG": value}}, unshown) for value in [*never_paths, text]]
    cases += [({"env": {"KUBECONFIG": value}}, "No cluster is configured") for value in short_lines]
    (tmp_path / "encoded").write_text(encoded)
    cases += [
        ({"kubeconfig": tmp_path / "encoded"}, "it is not a mapping"),
        ({"kubeconfig": pem, "host": HOST}, "text that is no mapping"),
        ({"kubeconfig": [config]}, "not a list"),
        ({"kubeconfig": {"content": encoded, "encoding": "base64"}}, "the whole result of a task"),
        ({"kubeconfig": f"{{u'users': [u'{SECRET}']}}"}, "a dictionary without contexts"),
        ({"kubeconfig": kubeconfig(user={"client-key": pem})}, "client-key of c must be the path"),
        ({"kubeconfig": kubeconfig(user={"tokenFile": SECRET})}, "tokenFile of c must be the path"),
        ({"context": str(config)}, unshown),
        ({"impersonate_user": f"sha256~{SECRET}"}, unshown),
    ]
    for given, cause in cases:
        reply = str(run.k8s_info(kind="Pod", retries=0, fails=True, **given))
        assert cause in reply, given
        assert not any(part in reply for part in [SECRET, encoded[100:120], b64(pem.encode())[40:60]]), given
    reply = run.kubeconfig(path=text, namespace=None, fails=True)
    assert unshown in reply["msg"] and SECRET not in reply["msg"]


def test_a_mistyped_path_or_context_can_be_found_from_the_message(run):
    for given, words in [
        ({"ca_cert": CLUSTER / "ca.cert"}, f"Cannot read {CLUSTER}/ca.cert"),
        ({"kubeconfig": CLUSTER / "no/config"}, f"Could not find or access the kubeconfig {CLUSTER}/no/config"),
        ({"kubeconfig": "/ect/kubernetes/admin.conf"}, "the kubeconfig /ect/kubernetes/admin.conf"),
        ({"kubeconfig": f"/ect/{SECRET}"}, "names nothing in /; did you mean etc?"),
        ({"env": {"K8S_AUTH_CONTEXT": "production"}}, 'context "production" does not exist'),
        ({"env": {"K8S_AUTH_CONTEXT": SECRET}}, "K8S_AUTH_CONTEXT names does not exist"),
        ({"kubeconfig": kubeconfig(name="staging"), "context": "production"}, "does not exist; it has staging"),
    ]:
        assert words in run.k8s_info(kind="Pod", fails=True, **given)["msg"]


def test_a_kubeconfig_in_text_keeps_its_dollar_signs(run, proxy):
    proxy.on(lambda request: request.headers["Authorization"] != "Bearer a$HOME", status(401))
    config = kubeconfig({"server": proxy.url}, {"token": "a$HOME"})
    as_yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in config.items())
    for text in [json.dumps(config), str(config), as_yaml]:
        assert whoami(run, kubeconfig=text)
    write_json(run.home / "config", kubeconfig(TRUSTED_CLUSTER))
    assert whoami(run, kubeconfig="$HOME/config")


@pytest.mark.skipif(os.geteuid() != 0, reason="left out: it needs root")
def test_a_user_with_no_home_and_no_name(proxy):
    def call(module, **options):
        args = json.dumps(options | {"_ferrokube_module": module})
        done = subprocess.run([binary, "-"], input=args, text=True, capture_output=True, check=True, **as_user)
        return json.loads(done.stdout)

    uid = max(user.pw_uid for user in pwd.getpwall()) + 1
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, uid)
        binary = shutil.copy(BINARY, folder)
        as_user = {"user": uid, "group": uid, "env": {}, "cwd": folder}
        by_name = kubeconfig({"server": proxy.url.replace("127.0.0.1", "localhost")}, {"token": "any"})
        assert call("k8s_info", kind="Namespace", name="default", kubeconfig=by_name)["resources"]
        assert "No cluster is configured" in call("k8s_info", kind="Pod")["msg"]
        assert "Could not find" in call("k8s_info", kind="Pod", kubeconfig="~/config:~no-one/config")["msg"]
        assert "has no home" in call("kubeconfig", path="~/.kube/config")["msg"]
        assert call("kubeconfig", path="config")["owner"] == str(uid)
        assert not Path(folder, "~").exists()
