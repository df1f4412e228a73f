"""Check mode predicts, and diff mode shows."""

import base64
import json

import pytest
from support.harness import kubectl
from support.objects import SERVER_SIDE, config_map, custom_kind, pod, secret

WAYS = [{}, {"apply": True}, {"force": True}, SERVER_SIDE]


@pytest.mark.parametrize("way", WAYS)
def test_check_mode_predicts_changed_and_writes_nothing(run, kube, way):
    for value, state in [("1", "present"), ("1", "present"), ("2", "patched"), ("2", "absent"), ("2", "absent")]:
        options = {"definition": secret(a=value), "state": state, "wait": True, **way}
        before = kube.get("secret", "item")
        predicted = run.k8s(check=True, **options)["changed"]
        assert kube.get("secret", "item") == before
        assert run.k8s(**options)["changed"] == predicted == (kube.get("secret", "item") != before)


def test_check_mode_on_an_empty_cluster(run, namespace):
    new = f"{namespace}-new"
    definition, widget = custom_kind(new)
    objects = [{"kind": "Namespace", "metadata": {"name": new}}, definition, widget(), config_map(), config_map()]
    reply = run.k8s(definition=objects, namespace=new, check=True)
    assert [entry["changed"] for entry in reply["result"]["results"]] == [True, True, True, True, False]
    assert kubectl("get", "namespace", new, "--ignore-not-found") == ""
    assert "not found" in run.k8s(definition=config_map(), namespace=new, check=True, fails=True)["msg"]


def test_check_mode_counts_on_an_account_that_the_task_creates(run):
    objects = [{"kind": "ServiceAccount", "metadata": {"name": "runner"}}, pod(serviceAccountName="runner")]
    assert run.k8s(definition=objects, check=True)["result"]["results"][1]["changed"]


def test_each_changed_object_has_a_diff_without_noise(run, namespace):
    def shown(value):
        return (
            f"apiVersion: v1\ndata:\n  a: {value}\nkind: ConfigMap\nmetadata:\n  name: item\n  namespace: {namespace}\n"
        )

    def sides(value, **options):
        reply = run.k8s(definition=[config_map(data={"a": value}), config_map("still")], diff=True, **options)
        return [(diff["before"], diff["after"]) for diff in reply["diff"]]

    run.k8s(definition=config_map("still"), apply=True)
    assert sides("old", apply=True) == [("", shown("old"))]
    assert sides("new", apply=True) == [(shown("old"), shown("new"))]
    assert sides("new", state="absent")[0] == (shown("new"), "")


@pytest.mark.parametrize("way", WAYS)
def test_a_secrets_values_stay_out_of_diffs_and_messages(run, way):
    def leaks(shown):
        values = ["old-value", "new-value", "8675309"]
        return [
            v for v in values if v in json.dumps(shown) or base64.b64encode(v.encode()).decode() in json.dumps(shown)
        ]

    created = run.k8s(definition=secret(phrase="old-value"), diff=True, **way)["diff"]
    rotated = run.k8s(definition=secret(phrase="new-value"), diff=True, **way)["diff"]
    assert "phrase" in rotated["after"] and rotated["before"] != rotated["after"]
    refused = [run.k8s(definition=secret(pin=8675309), fails=True, **way)]
    refused.append(run.k8s(definition=secret() | {"data": {"pin": "old-value"}}, fails=True, **way))
    assert leaks([created, rotated, refused]) == []
    assert all("{" not in reply["msg"] for reply in refused)


def test_check_mode_fails_where_the_real_run_would(run, namespace):
    new = {"kind": "Namespace", "metadata": {"name": f"{namespace}-new"}}
    for later, cause in [
        (config_map(namespace=f"{namespace}-new-prod"), "not found"),
        (config_map(data={"no spaces": "1"}, namespace=f"{namespace}-new"), "a valid config key"),
    ]:
        assert cause in run.k8s(definition=[new, later], check=True, fails=True)["msg"]


@pytest.mark.parametrize("kind", ["secret", "secrets"])
def test_a_secret_is_masked_however_its_kind_is_spelt(run, proxy, kind):
    refusal = {"kind": "Status", "code": 403, "message": "the policy denies the value hunter2-hunter2"}
    proxy.on(lambda request: request.writes, lambda request: request.answer(403, json.dumps(refusal).encode()))
    reply = run.k8s(definition=secret(a="hunter2-hunter2") | {"kind": kind}, fails=True, **proxy.options)
    assert "the policy denies the value" in reply["msg"] and "hunter2" not in reply["msg"]
