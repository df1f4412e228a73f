"""Which cluster a task reaches and as whom: empty options, variables, and values in the wrong place."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

import pytest
from fault_proxy import status
from harness import BINARY, CLUSTER, HOST
from objects import config_map
from test_connecting import TRUSTED, b64, identity, kubeconfig, openssl, save

TEXTS = "kubeconfig context host api_key username password ca_cert client_cert client_key proxy impersonate_user"
EMPTY = [(option, "") for option in TEXTS.split()] + [
    ("impersonate_groups", ""),
    ("kubeconfig", {}),
    ("kubeconfig", "{}"),
    ("kubeconfig", " \n"),
    ("api_key", "\n"),
]
SECRET = "Zq81LmWx40PkRt27VbNc93Hs"
STRANGER = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stranger -keyout key -out cert"


def delete(run, **options):
    return run.k8s(definition=config_map("kept"), state="absent", **options)


def test_an_empty_option_stops_a_deletion_and_warns_any_other_task(run, kube):
    kube.create(config_map("kept"))
    for option, empty in EMPTY:
        assert delete(run, fails=True, **{option: empty})["msg"].startswith(f"{option} is empty")
        (warning,) = run.k8s(definition=config_map("kept"), **{option: empty})["warnings"]
        assert warning.startswith(f"{option} is empty")
    assert kube.names("configmap") == ["kept"]


def test_an_empty_option_that_would_not_be_used_stops_nothing(run, kube, proxy):
    kube.create(config_map("kept"))
    unused = dict.fromkeys(["kubeconfig", "context", "username", "password", "ca_cert"], "")
    reply = delete(run, **proxy.options, **unused, validate_certs=False, impersonate_groups=[])
    assert reply["changed"] and len(reply["warnings"]) == len(unused)


def test_a_variable_that_is_hidden_or_empty_is_named(run, kube):
    hidden = run.k8s_info(kind="Pod", api_key="", env={"K8S_AUTH_API_KEY": SECRET})
    assert "api_key is empty, and hides K8S_AUTH_API_KEY" in hidden["warnings"][0]
    kube.create(config_map("kept"))
    assert "K8S_AUTH_CONTEXT is empty" in delete(run, env={"K8S_AUTH_CONTEXT": ""}, fails=True)["msg"]
    assert "warnings" not in delete(run, context="test", env={"K8S_AUTH_CONTEXT": ""}, check=True)
    reply = delete(run, env={"K8S_AUTH_KUBECONFIG": ""})
    assert reply["changed"] and "K8S_AUTH_KUBECONFIG is set and empty" in reply["warnings"][0]
    (run.home / ".kube").mkdir()
    save(run.home / ".kube/config", kubeconfig())
    assert "KUBECONFIG is set and empty" in run.k8s_info(kind="Pod", env={"KUBECONFIG": ""})["warnings"][0]


def test_the_variable_with_the_options_name_beats_the_one_with_its_alias(run, tmp_path):
    openssl(tmp_path, STRANGER)
    admin = {"K8S_AUTH_CERT_FILE": CLUSTER / "admin.crt", "K8S_AUTH_KEY_FILE": CLUSTER / "admin.key"}
    stranger = {"K8S_AUTH_CLIENT_CERT": tmp_path / "cert", "K8S_AUTH_CLIENT_KEY": tmp_path / "key"}
    assert "401" in identity(run, env=admin | stranger, fails=True)
    assert identity(run, env=admin | dict.fromkeys(stranger, ""))["username"] == "admin"
    distrust = {"K8S_AUTH_CA_CERT": tmp_path / "cert", "K8S_AUTH_SSL_CA_CERT": CLUSTER / "ca.crt"}
    assert "certificate verify failed" in identity(run, env=distrust, fails=True)
    assert identity(run, env=distrust, ca_cert=CLUSTER / "ca.crt")
    assert identity(run, env=distrust | {"K8S_AUTH_VALIDATE_CERTS": "false", "K8S_AUTH_VERIFY_SSL": "true"})


def test_ca_cert_is_checked_unless_the_task_itself_says_otherwise(run, tmp_path):
    openssl(tmp_path, STRANGER)
    insecure = {"kubeconfig": kubeconfig({"server": HOST, "insecure-skip-tls-verify": True})}
    assert identity(run, **insecure) == identity(run, **insecure, ca_cert=CLUSTER / "ca.crt")
    assert "certificate verify failed" in identity(run, **insecure, ca_cert=tmp_path / "cert", fails=True)
    unchecked = run.k8s_info(kind="Pod", ca_cert=tmp_path / "cert", validate_certs=False)
    assert unchecked["warnings"] == ["ca_cert is not used, because validate_certs is false."]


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
        assert identity(run, kubeconfig=config) and sent[-1] == expected
    assert SECRET not in str(run.k8s_cluster_info(kubeconfig=operator))
    proxy.on(lambda request: True, lambda request: request.answer(400, f"bad owner {name}".encode()))
    message = identity(run, kubeconfig=operator, fails=True)
    assert f"{proxy.url} answered 400" in message and SECRET not in message


def test_a_value_in_the_wrong_place_is_described_and_never_quoted(run, tmp_path):
    config = kubeconfig(user={"token": SECRET})
    text = f"apiVersion: v1\nusers:\n- name: c\n  user:\n    token: {SECRET}\n"
    encoded = b64(json.dumps(config).encode())
    pem = f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n"
    forms = [
        (encoded, "in base64"),
        (textwrap.fill(encoded, 76), "in base64"),
        (b64(pem.encode()), "PEM text in base64"),
        (text.replace("\n", " "), "on one line"),
        (text.replace("\n", "\\n"), "on one line"),
        (str([config]), "a list"),
        (pem, "PEM text"),
        (f"eyJhbGciOiJub25lIn0.{SECRET}.c2ln", "a token"),
        (f"sha256~{SECRET}", "a token"),
        (f"user-1:{SECRET}", "a token"),
    ]
    options = ["kubeconfig", "context", "host", "ca_cert", "client_cert", "client_key", "proxy"]
    cases = [({option: value}, cause) for option in options for value, cause in forms]
    cases += [({"env": {"KUBECONFIG": value}}, cause) for value, cause in [*forms, (text, "a kubeconfig's text")]]
    (tmp_path / "encoded").write_text(encoded)
    cases += [
        ({"kubeconfig": tmp_path / "encoded"}, "in base64"),
        ({"kubeconfig": pem, "host": HOST}, "PEM text"),
        ({"kubeconfig": [config]}, "not a list"),
        ({"kubeconfig": {"content": encoded, "encoding": "base64"}}, "the whole result of a task"),
        ({"kubeconfig": f"{{u'users': [u'{SECRET}']}}"}, "as Python 2 prints it"),
        ({"kubeconfig": kubeconfig(user={"client-key": pem})}, "client-key of c must be the path"),
        ({"kubeconfig": kubeconfig(user={"tokenFile": SECRET})}, "tokenFile of c must be the path"),
        ({"context": str(config)}, "as Python prints a dictionary"),
        ({"impersonate_user": f"sha256~{SECRET}"}, "a token"),
    ]
    for given, cause in cases:
        reply = str(run.k8s_info(kind="Pod", retries=0, fails=True, **given))
        assert cause in reply, given
        assert not any(part in reply for part in [SECRET, encoded[100:120], b64(pem.encode())[40:60]]), given
    reply = run.kubeconfig(path=text, namespace=None, fails=True)
    assert "a kubeconfig's text" in reply["msg"] and SECRET not in reply["msg"]


def test_a_kubeconfig_in_text_keeps_its_dollar_signs(run, proxy):
    proxy.on(lambda request: request.headers["Authorization"] != "Bearer a$HOME", status(401))
    config = kubeconfig({"server": proxy.url}, {"token": "a$HOME"})
    as_yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in config.items())
    for text in [json.dumps(config), str(config), as_yaml]:
        assert identity(run, kubeconfig=text)
    save(run.home / "config", kubeconfig(TRUSTED))
    assert identity(run, kubeconfig="$HOME/config")


@pytest.mark.skipif(os.geteuid() != 0, reason="left out: it needs root")
def test_a_user_with_no_home_and_no_name(proxy):
    def call(module, **options):
        args = json.dumps(options | {"_ferrokube_module": module})
        done = subprocess.run([binary, "-"], input=args, text=True, capture_output=True, check=True, **as_user)
        return json.loads(done.stdout)

    uid = max(user.pw_uid for user in pwd.getpwall()) + 1
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, uid)
        binary, as_user = shutil.copy(BINARY, folder), {"user": uid, "group": uid, "env": {}, "cwd": folder}
        by_name = kubeconfig({"server": proxy.url.replace("127.0.0.1", "localhost")}, {"token": "any"})
        assert call("k8s_info", kind="Namespace", name="default", kubeconfig=by_name)["resources"]
        assert "No cluster is configured" in call("k8s_info", kind="Pod")["msg"]
        assert "Could not find" in call("k8s_info", kind="Pod", kubeconfig="~/config:~no-one/config")["msg"]
        assert "has no home" in call("kubeconfig", path="~/.kube/config")["msg"]
        assert call("kubeconfig", path="config")["owner"] == str(uid)
        assert not Path(folder, "~").exists()
