"""An apply removes exactly what an earlier one set, and a server-side apply takes over from a client-side one."""

import json
import random

import pytest
from support.fault_proxy import status
from support.harness import LAST_APPLIED, eventually, kubectl
from support.objects import SERVER_SIDE, config_map, custom_kind, pod_spec, secret, workload

PROBE = {"livenessProbe": {"tcpSocket": {"port": 80}}}


def container(stored):
    return stored["spec"]["template"]["spec"]["containers"][0]


def variables(*names):
    return {"env": [{"name": name, "value": "1"} for name in names]}


def test_what_others_have_put_into_a_dropped_part_stays(run, kube):
    parts = variables("OURS") | {"resources": {"limits": {"cpu": "1"}}, "securityContext": {"runAsUser": 1}} | PROBE
    full = workload(template=pod_spec(parts, nodeSelector={"ours": "1"}))
    kube.create(full)
    run.k8s(definition=[full, config_map(data={"ours": "1"}, labels={"ours": "1"})], apply=True)
    theirs = variables("THEIRS") | {"resources": {"requests": {"memory": "1Mi"}}, "securityContext": {"runAsGroup": 2}}
    kube("patch", "deployment", "web", "--patch", json.dumps(workload(template=pod_spec(theirs))))
    run.k8s(definition=config_map(data={"theirs": "1"}, labels={"theirs": "1"}))

    bare = [workload(), {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "item"}}]
    assert [run.k8s(definition=bare, apply=True)["changed"] for _run in range(2)] == [True, False]
    stored = kube.get("deployment", "web")
    assert {key: container(stored).get(key) for key in parts} == theirs | {"livenessProbe": None}
    assert "nodeSelector" not in stored["spec"]["template"]["spec"]
    stored = kube.get("configmap", "item")
    assert (stored["data"], stored["metadata"]["labels"]) == ({"theirs": "1"}, {"theirs": "1"})


def test_a_custom_resources_dropped_part_keeps_others_fields_and_no_default(run, kube, namespace):
    text = {"type": "string"}
    part = {"type": "object", "properties": {"ours": text, "theirs": text, "mode": text | {"default": "on"}}}
    definition, widget = custom_kind(namespace, spec_schema={"type": "object", "properties": {"a": part, "b": part}})
    run.k8s(definition=[definition, widget(a={"ours": "1"}, b={"ours": "1"})], apply=True)
    kube.patch(f"widgets.{namespace}.example.com", "one", {"spec": {"b": {"theirs": "1"}}})
    assert run.k8s(definition=widget(), apply=True)["result"]["spec"] == {"b": {"theirs": "1", "mode": "on"}}


def test_more_keys_than_the_annotation_holds(run, kube):
    def keys(count):
        return config_map(data={f"client-{number:0100}": "x" for number in range(count)})

    for count, changed in [(2, True), (3000, True), (2999, True), (2999, False), (1, True), (1, False)]:
        reply = run.k8s(definition=keys(count), apply=True)
        assert (reply["changed"], len(reply["result"]["data"])) == (changed, count)
        record = "ferrokube/last-applied-keys" if count > 2 else LAST_APPLIED
        assert list(reply["result"]["metadata"]["annotations"]) == [record]

    rng = random.Random(1)
    patternless = config_map("other", {rng.randbytes(100).hex(): "x" for _key in range(3000)})
    message = run.k8s(definition=[secret(a="1"), patternless], apply=True, fails=True)["msg"]
    assert "more keys than an annotation can record" in message and kube.names("secrets") == []


@pytest.mark.parametrize("way", [{}, {"apply": True}, {"force": True}, SERVER_SIDE])
@pytest.mark.parametrize("rules", [{"rules": []}, {"rules": None}, {}])
def test_an_aggregated_role_keeps_the_rules_that_the_cluster_has_gathered(run, kube, namespace, way, rules):
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    rule = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
    kube.create(role | {"metadata": {"name": f"{namespace}-part", "labels": {"of": namespace}}, "rules": [rule]})
    aggregation = {"clusterRoleSelectors": [{"matchLabels": {"of": namespace}}]}
    whole = role | {"metadata": {"name": namespace}, "aggregationRule": aggregation} | rules
    run.k8s(definition=whole, **way)
    eventually(lambda: kube.get("clusterrole", namespace)["rules"])
    whole["metadata"]["labels"] = {"new": "label"}
    for changed in (True, False):
        reply = run.k8s(definition=whole, **way)
        assert (reply["changed"], reply["result"]["rules"]) == (changed, [rule])
    kubectl("delete", "clusterrole", namespace, f"{namespace}-part")


@pytest.fixture(params=["kubectl", "ferrokube"])
def apply_on_client(request, run, kube):
    if request.param == "kubectl":
        return lambda definition: kube("apply", "--filename", "-", stdin=definition)
    return lambda definition: run.k8s(definition=definition, apply=True)


def test_a_first_server_side_apply_removes_what_the_client_side_one_set(run, kube, apply_on_client):
    old = workload(template=pod_spec(variables("MODE", "DEBUG", "LATER") | PROBE), minReadySeconds=5, paused=True)
    old["metadata"]["labels"] = {"app": "web", "old": "1"}
    apply_on_client(old)
    # Neither is the earlier apply's: one is taken over by a scaler, and one is a plain patch of the playbook's.
    kube("scale", "deployment", "web", "--replicas=2")
    run.k8s(kind="Deployment", name="web", definition={"metadata": {"labels": {"patched": "1"}}})

    new = workload(template=pod_spec(variables("MODE", "LATER") | {"image": "registry.test/app:2"}), paused=True)
    del new["spec"]["replicas"]
    predicted = run.k8s(definition=new, check=True, **SERVER_SIDE)["result"]
    assert [run.k8s(definition=new, **SERVER_SIDE)["changed"] for _run in range(2)] == [True, False]
    stored = kube.get("deployment", "web")
    assert stored["spec"] == predicted["spec"] and LAST_APPLIED not in stored["metadata"].get("annotations", {})
    assert container(stored)["env"] == variables("MODE", "LATER")["env"] and "livenessProbe" not in container(stored)
    assert (stored["spec"]["replicas"], stored["spec"].get("minReadySeconds")) == (2, None)
    assert stored["metadata"]["labels"] == {"app": "web", "patched": "1"}

    container(new).update(variables("MODE"))
    assert container(run.k8s(definition=new, **SERVER_SIDE)["result"])["env"] == variables("MODE")["env"]


def test_a_first_server_side_apply_removes_the_old_items_of_a_custom_kinds_lists(run, kube, namespace, apply_on_client):
    text = {"type": "string"}
    item = {"type": "object", "required": ["name"], "properties": {"name": text, "note": text}}
    keyed = {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"], "items": item}
    flags = {"type": "array", "x-kubernetes-list-type": "set", "items": text}
    fields = {
        "keyed": keyed,
        "flags": flags,
        "emptied": flags,
        "none": flags,
        "whole": {"type": "array", "items": text},
    }
    definition, widget = custom_kind(namespace, spec_schema={"type": "object", "properties": fields})
    del definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["x-kubernetes-preserve-unknown-fields"]
    run.k8s(definition=definition, wait_ready=True)
    keyed = [{"name": "a", "note": "old"}, {"name": "b"}]
    apply_on_client(widget(keyed=keyed, flags=["a", "b"], emptied=["a"], none=[], whole=["a", "b"]))
    addition = [{"op": "add", "path": "/spec/keyed/-", "value": {"name": "theirs"}}]
    kube("patch", f"widgets.{namespace}.example.com", "one", "--type=json", "--patch", json.dumps(addition))

    spec = {"keyed": [{"name": "a"}], "flags": ["a"], "emptied": [], "none": [], "whole": ["a"]}
    for changed in (True, False):
        reply = run.k8s(definition=widget(**spec), **SERVER_SIDE)
        assert reply["result"]["spec"] == spec | {"keyed": [{"name": "a"}, {"name": "theirs"}]}
        assert reply["changed"] == changed


def test_a_server_side_apply_of_a_part_takes_over_nothing_else(run, kube, namespace, apply_on_client):
    definition, widget = custom_kind(namespace)
    run.k8s(definition=definition, wait_ready=True)
    spec = {"replicas": 1, "image": "app:1", "storage": "1Gi", "retention": "30d"}
    apply_on_client(widget(**spec))
    assert run.k8s(definition=widget(replicas=2), **SERVER_SIDE)["result"]["spec"] == spec | {"replicas": 2}

    apply_on_client(config_map(data={"Corefile": "the-only-copy"}, labels={"app": "dns"}))
    apply_on_client(workload(minReadySeconds=5))
    before = kube.get("deployment", "web")["spec"]
    one_more_key = config_map(data={"added": "1"}, labels={"app": "dns"})
    replicas_alone = workload() | {"spec": {"replicas": 1, "minReadySeconds": 6, "paused": True}}
    run.k8s(definition=[one_more_key, replicas_alone], **SERVER_SIDE)
    assert kube.get("configmap", "item")["data"] == {"Corefile": "the-only-copy", "added": "1"}
    assert kube.get("deployment", "web")["spec"] == before | replicas_alone["spec"]


def test_a_takeover_that_fails_is_a_change_and_the_next_run_ends_it(run, kube, proxy):
    run.k8s(definition=secret(a="1", b="1"), apply=True)
    proxy.on(lambda request: "merge-patch" in request.headers.get("Content-Type", ""), status(403), 1)
    reply = run.k8s(definition=secret(a="2"), fails=True, **SERVER_SIDE, **proxy.options)
    assert reply["changed"] and "could not be taken over" in reply["msg"]
    assert run.k8s(definition=secret(a="2"), **SERVER_SIDE)["result"]["data"] == {"a": "Mg=="}


def test_server_side_apply_is_not_ignored_for_want_of_apply(run, kube):
    options = SERVER_SIDE | {"definition": config_map(), "apply": None}
    assert "server_side_apply needs apply: true" in run.k8s(fails=True, **options)["msg"]
    assert kube.names("configmaps") == []
    assert run.k8s(**options | {"apply": False})["method"] == "create"


@pytest.mark.parametrize("way", [{}, {"apply": True}])
@pytest.mark.warns("hides previous definition", "duplicate name")
def test_a_variable_that_was_listed_twice_gets_its_new_value(run, kube, way):
    kube.create(workload(template=pod_spec(variables("LEVEL", "ZONE", "LEVEL", "ZONE"))))
    level = {"name": "LEVEL", "value": "2"}
    stored = run.k8s(definition=workload(template=pod_spec({"env": [level]})), **way)["result"]
    assert container(stored)["env"] == [level, *variables("ZONE", "ZONE")["env"]]
