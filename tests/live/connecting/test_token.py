"""k8s_token: whose token it is, when it expires, and what its kubeconfig holds."""

import base64
import json
from datetime import datetime, timezone

import pytest
from support.harness import CLUSTER, HOST


def claims(reply):
    return json.loads(base64.urlsafe_b64decode(reply["token"].split(".")[1] + "=="))


def lifetime(reply):
    return claims(reply)["exp"] - claims(reply)["iat"]


def test_the_token_is_the_accounts_and_expires_when_the_result_says(run, kube):
    rule = {"apiGroups": [""], "resources": ["serviceaccounts/token"], "verbs": ["create"]}
    issuer = kube.account("ci", [rule])
    reply = run.k8s_token(service_account="ci", duration="15m", audiences=["vault"], **issuer)
    assert (claims(reply)["sub"], claims(reply)["aud"]) == (f"system:serviceaccount:{kube.namespace}:ci", ["vault"])
    expires = datetime.fromtimestamp(claims(reply)["exp"], timezone.utc)
    assert (reply["changed"], reply["expires"]) == (False, expires.strftime("%Y-%m-%dT%H:%M:%SZ"))
    assert issuer["api_key"] not in json.dumps(reply)
    others = [{}, {"duration": 7200}, {"duration": "24h", "check": True}]
    assert [lifetime(reply), *(lifetime(run.k8s_token(name="ci", **more)) for more in others)] == [900, 3600, 7200, 600]


def test_the_kubeconfig_signs_in_by_itself_and_has_no_other_credential(run, kube, tmp_path):
    kube.account("ci", [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}])
    bundle = tmp_path / "bundle.pem"
    bundle.write_text((CLUSTER / "ca.crt").read_text() + (CLUSTER / "admin.key").read_text())
    reply = run.k8s_token(service_account="ci", ca_cert=bundle)
    bundle.unlink()
    config = reply["kubeconfig"]
    assert [user["user"] for user in config["users"]] == [{"token": reply["token"]}]
    cluster = config["clusters"][0]["cluster"]
    assert base64.b64decode(cluster.pop("certificate-authority-data")) == (CLUSTER / "ca.crt").read_bytes()
    assert cluster == {"server": HOST}

    (tmp_path / "ci").write_text(json.dumps(run.k8s_token(service_account="ci")["kubeconfig"]))
    assert kube("--kubeconfig", tmp_path / "ci", "auth", "can-i", "list", "configmaps") == "yes\n"
    assert kube("--kubeconfig", tmp_path / "ci", "auth", "can-i", "list", "secrets", fails=True) == "no\n"


def test_bad_input_is_refused(run):
    for options, cause in [
        ({}, 'serviceaccounts "ci" not found'),
        ({"duration": "5m"}, "takes from 10m"),
        ({"duration": "soon"}, "is no duration"),
        ({"service_account": "../ci"}, "not a valid name"),
        ({"namespace": ""}, "namespace is empty"),
    ]:
        assert cause in run.k8s_token(**{"service_account": "ci"} | options, fails=True)["msg"]


@pytest.mark.warns("its token is a stand-in")
def test_a_preview_has_a_stand_in_for_an_account_that_is_yet_to_come(preview):
    preview.k8s(kind="ServiceAccount", name="ci")
    assert preview.k8s_token(service_account="ci")["token"] == "preview-token"
    assert "not found" in preview.k8s_token(service_account="cd", fails=True)["msg"]
