"""k8s_secret_info, and from_secret on k8s_secret."""

import json
import time

import pytest
from support.kubeconfigs import b64
from support.objects import secret

PASSWORD = "walnut-harbour"
SOURCE = secret("source", password=PASSWORD, user="shop") | {"type": "example.com/login", "data": {"seed": "//4="}}
COPY = {"name": "copy", "from_secret": {"name": "source"}}


def test_the_values_are_decoded_and_a_missing_secret_fails(run, kube):
    kube("apply", "--filename", "-", stdin=SOURCE)
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}])
    reply = run.k8s_secret_info(name="source", wait_keys=["seed"], **reader)
    assert (reply["data"], reply["binary_data"]) == ({"password": PASSWORD, "user": "shop"}, {"seed": "//4="})
    assert not reply["changed"] and reply["result"]["type"] == SOURCE["type"]
    assert PASSWORD not in json.dumps(reply["result"]) and "data" not in reply["result"]
    assert f"Secret {kube.namespace}/other does not exist" in run.k8s_secret_info(name="other", fails=True)["msg"]
    assert "must not be empty" in run.k8s_secret_info(name="", fails=True)["msg"]


def test_a_wait_ends_once_the_secret_or_its_key_is_there(run, kube, background):
    for_secret = background(run.k8s_secret_info, name="late", wait=True)
    for_key = background(run.k8s_secret_info, name="late", wait_keys=["tls.crt"])
    time.sleep(0.3)
    kube.create(secret("late", **{"tls.crt": "", "other": PASSWORD}))
    assert for_secret.result()["data"]["tls.crt"] == ""
    late = run.k8s_secret_info(name="late", wait_keys=["tls.crt"], wait_timeout=1, fails=True)
    assert "it has no value for the key tls.crt" in late["msg"] and PASSWORD not in json.dumps(late)
    kube.patch("secret", "late", {"stringData": {"tls.crt": "issued"}})
    assert for_key.result()["data"]["tls.crt"] == "issued"
    assert "it does not exist after" in run.k8s_secret_info(name="never", wait=True, wait_timeout=0, fails=True)["msg"]


def test_a_copy_follows_its_source_and_keeps_what_others_add(run, kube):
    kube.create(SOURCE)
    assert run.k8s_secret(**COPY, check=True)["changed"] and kube.get("secret", "copy") is None
    assert [run.k8s_secret(**COPY)["changed"] for _run in range(2)] == [True, False]
    assert [kube.get("secret", "copy")[field] for field in ("type", "data")] == [
        kube.get("secret", "source")[field] for field in ("type", "data")
    ]
    kube.patch("secret", "copy", {"stringData": {"added": "1"}})
    kube.patch("secret", "source", {"data": {"user": None, "password": b64(b"rotated")}})
    reply = run.k8s_secret(**COPY, reveal=True, diff=True)
    assert reply["data"] == {"added": "1", "password": "rotated"} and b64(b"rotated") not in json.dumps(reply["diff"])


def test_some_keys_are_copied_from_another_namespace(run, kube):
    kube.create(SOURCE)
    source = {"namespace": kube.namespace, "name": "source", "keys": ["password"]}
    options = {"namespace": "default", "name": kube.namespace, "from_secret": source}
    reply = run.k8s_secret(**options, data={"host": "db"}, reveal=True)
    assert (reply["data"], reply["result"]["type"]) == ({"host": "db", "password": PASSWORD}, "Opaque")
    kube("delete", "secret", "source")
    assert run.k8s_secret(**options, state="absent")["changed"]


def test_a_source_that_is_not_as_the_task_says_changes_nothing(run, kube):
    kube.create(SOURCE, secret("copy", kept="1"))
    for options, cause in [
        ({"from_secret": {"name": "sorce"}}, "sorce does not exist"),
        ({"from_secret": {"name": "source", "keys": ["pasword"]}}, "has no key pasword"),
        ({"from_secret": {"name": "source", "namespace": ""}}, "must not be empty"),
        ({"from_secret": {"name": "copy"}}, "is the Secret that the task writes"),
        ({"data": {"user": "other"}}, "the key user is given twice"),
        ({}, "set recreate: true"),
    ]:
        refused = run.k8s_secret(**COPY | options, fails=True)
        assert cause in refused["msg"] and not refused["changed"] and PASSWORD not in json.dumps(refused)
    assert kube.get("secret", "copy")["data"] == {"kept": b64(b"1")}


@pytest.mark.warns("no earlier task brings it")
def test_a_preview_reads_and_copies_a_secret_that_is_yet_to_come(preview, kube):
    preview.k8s_secret(name="source", registry={"server": "example.com", "username": "me", "password": PASSWORD})
    assert preview.k8s_secret(**COPY)["result"]["type"] == "kubernetes.io/dockerconfigjson"
    assert list(preview.k8s_secret_info(name="copy")["data"]) == [".dockerconfigjson"]
    preview.k8s(kind="Namespace", name=f"{kube.namespace}-new")
    issued = preview.k8s_secret_info(namespace=f"{kube.namespace}-new", name="tls", wait_keys=["tls.crt"])
    assert issued["data"] == {"tls.crt": "preview"}
    assert "does not exist" in preview.k8s_secret_info(name="sorce", fails=True)["msg"]


def test_no_value_and_no_token_is_shown(ansible, kube):
    kube.create(SOURCE)
    kube("create", "serviceaccount", "ci")
    tasks = [
        {"ferrokube.core.k8s_secret_info": {"name": "source"}, "register": "read"},
        {"ferrokube.core.k8s_secret": COPY},
        {"ferrokube.core.k8s_token": {"service_account": "ci"}, "register": "ci"},
        {"assert": {"that": ["read.data.password | length == 14", "ci.token.count('.') == 2"], "quiet": True}},
    ]
    defaults = {"module_defaults": {"group/ferrokube.core.k8s": {"namespace": kube.namespace}}}
    output = ansible.play(tasks, "-vvv", "--diff", play=defaults)
    assert not any(form in output for form in (PASSWORD, b64(PASSWORD.encode()), "//4=", "eyJhbGci"))
