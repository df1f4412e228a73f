"""Changes that the server refuses as immutable."""

import json
import subprocess

import pytest
from support.fault_proxy import Exchange, status
from support.harness import BINARY, environment, eventually, needs_kubernetes
from support.objects import NO_FINALIZERS, PERSISTENT_VOLUME_CLAIM, config_map, job, secret, service, workload

FAILING_JOB = job(container={"command": ["false"]}, suspend=True)


def relabelled(label):
    deployment = workload()
    deployment["spec"]["selector"]["matchLabels"]["app"] = label
    return deployment


def immutable_secret(**data):
    return secret(**data) | {"immutable": True}


@pytest.mark.parametrize(
    "way", [{}, {"apply": True}, {"force": True}, {"apply": True, "server_side_apply": {"field_manager": "m"}}]
)
@pytest.mark.parametrize(
    ("old", "new", "field", "path", "value"),
    [
        (job(suspend=True), FAILING_JOB, "spec.template", ".spec.containers[0].command[0]", "false"),
        (relabelled("old"), relabelled("new"), "spec.selector", ".matchLabels.app", "new"),
        (immutable_secret(a="1"), immutable_secret(a="2"), "data", ".a", "Mg=="),
        (service(), service(clusterIP="None"), "spec.clusterIP", "", "None"),
    ],
)
def test_an_immutable_field_is_named_and_recreate_changes_it(run, kube, way, old, new, field, path, value):
    def stored():
        """The uid, and the value at `path` within the field."""
        return kube(
            "get", old["kind"], old["metadata"]["name"], f"-ojsonpath={{.metadata.uid}} {{.{field}{path}}}"
        ).split()

    first = run.k8s(definition=old, **way)["result"]["metadata"]["uid"]
    refused = run.k8s(definition=new, fails=True, **way)["msg"]
    assert field in refused and refused.endswith(f"set recreate: true to replace the {old['kind']}")
    checked = run.k8s(definition=new, recreate=True, check=True, diff=True, **way)
    assert checked["changed"] and checked["diff"]["before"] != checked["diff"]["after"] and stored()[0] == first
    reply = run.k8s(definition=new, recreate=True, **way)
    second = reply["result"]["metadata"]["uid"]
    assert (reply["changed"], reply["method"]) == (True, "recreate") and first != second
    assert stored() == [second, value]


def test_nothing_is_deleted_for_another_reason_or_for_an_invalid_object(run, kube):
    first = run.k8s(definition=relabelled("old"))["result"]["metadata"]["uid"]
    assert run.k8s(definition=relabelled("old") | {"spec": {"paused": True}}, recreate=True)["method"] == "update"
    invalid = [relabelled(label) for label in ("old", "new")]
    for definition in invalid:
        definition["spec"]["replicas"] = -1
        assert "spec.replicas" in run.k8s(definition=definition, recreate=True, fails=True)["msg"]
    assert "recreate needs" in run.k8s(definition=relabelled("new"), recreate=True, state="patched", fails=True)["msg"]
    assert kube.get("deployment", "web")["metadata"]["uid"] == first


def test_a_patch_of_one_key_keeps_the_others(run):
    run.k8s(definition=immutable_secret(a="1", b="1"))
    stored = run.k8s(definition=secret(a="2"), recreate=True)["result"]
    assert (stored["data"], stored["immutable"]) == ({"a": "Mg==", "b": "MQ=="}, True)


def test_a_service_keeps_its_node_port(run):
    port = run.k8s_service(name="web", type="NodePort", ports=[{"port": 80}])["result"]["spec"]["ports"][0]
    new = {"name": "web", "type": "NodePort", "ports": [port], "definition": {"spec": {"clusterIP": "10.96.0.77"}}}
    spec = run.k8s_service(**new, recreate=True)["result"]["spec"]
    assert (spec["ports"], spec["clusterIP"]) == ([port], "10.96.0.77")
    run.k8s_service(name="web", state="absent")


def test_data_is_lost_only_by_consent(run, kube):
    needs_kubernetes(27, "persistentVolumeClaimRetentionPolicy")
    policy = {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    run.k8s(definition=[PERSISTENT_VOLUME_CLAIM, workload("StatefulSet", **policy)])
    claim = PERSISTENT_VOLUME_CLAIM | {"spec": PERSISTENT_VOLUME_CLAIM["spec"] | {"accessModes": ["ReadWriteMany"]}}
    changes = [claim, workload("StatefulSet", serviceName="other")]
    for changed in changes:
        reply = run.k8s(definition=[config_map(), changed], recreate=True, fails=True)
        assert reply["msg"].startswith(changed["kind"]) and "allow_data_loss" in reply["msg"]
    assert kube.names("configmaps") == []
    results = run.k8s(definition=changes, recreate=True, allow_data_loss=True)["result"]["results"]
    assert [entry["method"] for entry in results] == ["recreate"] * 2


def test_a_loss_is_foreseen_although_another_writer_is_faster(run, kube, proxy):
    def label(request):
        kube("label", "persistentvolumeclaim", "data", "team=shop")
        request.forward()

    run.k8s(definition=PERSISTENT_VOLUME_CLAIM)
    proxy.on(lambda request: "dryRun" in request.path, label, 1)
    claim = PERSISTENT_VOLUME_CLAIM | {"spec": PERSISTENT_VOLUME_CLAIM["spec"] | {"accessModes": ["ReadWriteMany"]}}
    reply = run.k8s(definition=[config_map(), claim], recreate=True, fails=True, **proxy.options)
    assert "allow_data_loss" in reply["msg"] and not reply["changed"] and kube.names("configmaps") == []


def test_a_patch_keeps_all_that_it_does_not_mention(run, kube):
    sidecar = {"name": "sidecar", "image": "registry.test/app:1"}
    old = job(suspend=True, backoffLimit=2)
    old["metadata"]["labels"] = {"team": "shop"}
    old["spec"]["template"]["spec"]["containers"].append(sidecar)
    kube.create(old)
    patch = {"spec": {"template": {"spec": {"containers": [{"name": "app", "image": "registry.test/app:2"}]}}}}
    assert run.k8s(api_version="batch/v1", kind="Job", name="task", definition=patch, recreate=True)["changed"]
    kept = "{.metadata.labels.team} {.spec.backoffLimit} {.spec.template.spec.containers[*].image}"
    assert kube("get", "job/task", f"-ojsonpath={kept}") == "shop 2 registry.test/app:2 registry.test/app:1"


def test_what_another_writer_adds_meanwhile_is_kept(run, kube, proxy):
    def label(request):
        kube("label", "secret", "item", "team=shop")
        request.forward()

    run.k8s(definition=immutable_secret(a="1"))
    proxy.on(lambda request: request.command == "DELETE", label, 1)
    stored = run.k8s(definition=secret(a="2"), recreate=True, **proxy.options)["result"]
    assert (stored["data"], stored["metadata"]["labels"]) == ({"a": "Mg=="}, {"team": "shop"})


def test_a_failure_after_the_deletion_hands_back_the_old_object(run, kube, proxy, tmp_path):
    old = run.k8s(definition=immutable_secret(a="1", b="the-only-copy"))["result"]
    proxy.on(lambda request: request.command == "POST" and "dryRun" not in request.path, status(403))
    reply = run.k8s(definition=secret(a="2"), recreate=True, fails=True, env={"TMPDIR": tmp_path}, **proxy.options)
    assert reply["changed"] and reply["result"] == old and kube.names("secrets") == []
    assert "result holds its last copy" in reply["msg"] and old["data"]["b"] not in reply["msg"]


def test_the_handed_back_object_has_its_hidden_fields_and_the_display_has_not(ansible, kube, namespace, tmp_path):
    kube.create(
        config_map(data={"a": "1", "b": "the-only-copy"}, finalizers=["example.com/hold"]) | {"immutable": True}
    )
    options = {"namespace": namespace, "recreate": True, "hidden_fields": ["data"], "wait_timeout": 0}
    changed = [config_map("other"), config_map(data={"a": "2"})]
    task = {"ferrokube.core.k8s": options | {"definition": changed}, "register": "cut", "ignore_errors": True}
    conditions = ["cut is failed and cut is changed", "cut.result.results[1].result.data.b | length == 13"]
    assert "the-only-copy" not in ansible.play([task, {"assert": {"that": conditions}}], "-v", TMPDIR=tmp_path)
    [saved] = tmp_path.glob("deleted-configmap-*")
    assert json.loads(saved.read_text())["data"]["b"] == "the-only-copy" and saved.stat().st_mode & 0o777 == 0o600
    kube.patch("configmap", "item", NO_FINALIZERS)


def test_k8s_secret_hands_back_the_whole_old_secret(run, proxy, tmp_path):
    old = run.k8s(definition=immutable_secret(a="1", b="the-only-copy"))["result"]
    proxy.on(lambda request: request.command == "POST" and "dryRun" not in request.path, status(403))
    options = {"name": "item", "data": {"a": "2"}, "recreate": True, "env": {"TMPDIR": tmp_path}}
    assert run.k8s_secret(fails=True, **options, **proxy.options)["result"] == old


def test_a_task_that_is_killed_after_the_deletion_leaves_the_old_object_in_a_file(run, kube, proxy, tmp_path):
    run.k8s(definition=immutable_secret(a="1", b="the-only-copy"))
    run.k8s(definition=secret(a="2"), recreate=True, env={"TMPDIR": tmp_path})
    assert list(tmp_path.glob("deleted-*")) == []

    old = kube.get("secret", "item")
    proxy.on(lambda request: request.command == "POST" and "dryRun" not in request.path, Exchange.stay_silent)
    args = {"_ferrokube_module": "k8s", "namespace": kube.namespace, "definition": secret(a="3"), "recreate": True}
    (tmp_path / "args").write_text(json.dumps(args | proxy.options))
    with subprocess.Popen([BINARY, tmp_path / "args"], env=environment(tmp_path, TMPDIR=tmp_path)) as task:
        eventually(lambda: proxy.hits)
        task.kill()
    [saved] = tmp_path.glob("deleted-secret-*")
    assert json.loads(saved.read_text()) == old and kube.names("secrets") == []
