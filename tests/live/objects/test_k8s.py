"""The module k8s: its states, its options and the shapes of its results."""

import json
import subprocess

import pytest
from support.fault_proxy import Exchange, Loopback
from support.harness import BINARY, LAST_APPLIED, environment, needs_kubernetes
from support.objects import NO_FINALIZERS, config_map, custom_kind, pod_spec, secret, service, workload


def test_one_object_is_created_updated_and_deleted(run, kube):
    steps = [
        ({"definition": config_map()}, True, "create"),
        ({"definition": config_map()}, False, "update"),
        ({"kind": "cm", "name": "item", "definition": {"data": {"a": None, "b": "2"}}}, True, "update"),
        ({"definition": config_map(data={"b": "2"}), "force": True}, False, "replace"),
    ]
    for options, changed, method in steps:
        reply = run.k8s(**options)
        assert (reply["changed"], reply["method"]) == (changed, method)
        assert reply["result"] == kube.get("configmap", "item")
    assert reply["result"]["data"] == {"b": "2"}
    assert reply["result"]["metadata"]["managedFields"][0]["manager"] == "ferrokube"
    assert run.k8s(definition=config_map(), state="absent")["result"]["status"] == "Success"
    assert run.k8s(definition=config_map(), state="absent") == {"changed": False, "method": "delete", "result": {}}


def test_every_form_of_definition_gives_the_same_objects(run, tmp_path):
    objects = [config_map("b"), config_map("a")]
    text = "\n---\n".join(map(json.dumps, objects))
    path = tmp_path / "my manifests" / "utf16.yaml"
    path.parent.mkdir()
    path.write_text(f"# two\r\n{text}", encoding="utf-16")
    untyped = [{"metadata": item["metadata"], "data": item["data"]} for item in objects]
    assert run.k8s(definition=objects)["changed"]
    for options in [
        {"definition": text},
        {"inline": [json.dumps(objects[0]), objects[1]]},
        {"definition": {"apiVersion": "v1", "kind": "List", "items": objects}},
        {"definition": {"apiVersion": "v1", "kind": "ConfigMapList", "items": untyped}},
        {"definition": untyped, "kind": "ConfigMap"},
        {"src": path},
        {"src": "~/my manifests/utf16.yaml"},
    ]:
        reply = run.k8s(**options)
        assert not reply["changed"]
        assert [entry["result"]["metadata"]["name"] for entry in reply["result"]["results"]] == ["b", "a"]


def test_a_url_is_followed_and_gets_no_cluster_credentials(run, kube, proxy):
    authorizations = []

    def serve(request):
        authorizations.append(request.headers["Authorization"])
        if request.path == "/old":
            return request.answer(302, b"", {"Location": "new"})
        return request.answer(*((200, json.dumps(config_map()).encode()) if request.path == "/new" else (404, b"")))

    with Loopback(Exchange) as server:
        server.choose = lambda request: serve
        assert run.k8s(src=f"{server.url}/old", **proxy.options)["changed"]
        message = run.k8s(src=f"{server.url}/gone?token=hunter2", fails=True)["msg"]
    assert f"{server.url}/gone" in message and "404" in message and "hunter2" not in message
    assert authorizations == [None] * 3 and kube.names("configmaps") == ["item"]


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        (b"kind: ConfigMap\nkind: Secret", "is a --- missing"),
        (b"kind: Z\xfcrich", "UTF-8"),
        (b"kind: Secret\nstringData: {a: !hunter2 }", "line 4: a value begins with !"),
        (b"just words", "document 2: expected an object"),
        (b"metadata: {name: b}", "document 2 has no kind"),
        (b"kind: ConfigMap\nmetadata: {name: 7}", "metadata.name must be text"),
        (b"kind: ConfigMap", "name or generateName is required"),
        (b"kind: ConfigMap\nmetadata: {name: a/b}", "not a valid name"),
        (b"kind: ConfigMpa\nmetadata: {name: b}", "did you mean ConfigMap?"),
        (b"apiVersion: extensions/v1beta1\nkind: Ingress\nmetadata: {name: b}", "serves it as networking.k8s.io/v1"),
    ],
)
def test_a_file_that_is_wrong_anywhere_changes_nothing(run, kube, tmp_path, later, cause):
    (tmp_path / "m.yaml").write_bytes(json.dumps(config_map()).encode() + b"\n---\n" + later)
    reply = run.k8s(src=tmp_path / "m.yaml", fails=True)
    assert cause in reply["msg"] and "hunter2" not in reply["msg"]
    assert not reply["changed"] and kube.names("configmaps") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"src": "a", "definition": {}}, "parameters are mutually exclusive: resource_definition|src"),
        ({"apply": True, "merge_type": "merge"}, "parameters are mutually exclusive: merge_type|apply"),
        ({"template": "a", "inline": {}}, "parameters are mutually exclusive: template|resource_definition"),
        ({"name": "a", "generate_name": "b"}, "parameters are mutually exclusive: name|generate_name"),
        ({"server_side_apply": {}}, "missing required arguments: field_manager found in server_side_apply"),
        ({"state": "absent", "delete_all": True}, "'kind' option is required to specify the resource type."),
        ({"nmae": "a"}, "Unsupported parameters for (k8s) module: nmae. Did you mean name?"),
        ({"src": "/nowhere.yaml"}, "Cannot read /nowhere.yaml: No such file or directory (os error 2)"),
    ],
)
def test_bad_options_are_refused(run, options, message):
    assert run.k8s(fails=True, **options)["msg"] == message


def test_the_binary_reads_an_args_file_and_ansibles_name_for_the_module(tmp_path, namespace):
    args = {"_ansible_module_name": "ferrokube.core.k8s_info", "kind": "Namespace", "name": namespace}
    (tmp_path / "args").write_text(json.dumps(args))
    reply = json.loads(subprocess.check_output([BINARY, tmp_path / "args"], env=environment(tmp_path)))
    assert reply["resources"][0]["metadata"]["name"] == namespace


@pytest.mark.parametrize(
    "options", [{}, {"apply": True}, {"force": True}, {"apply": True, "server_side_apply": {"field_manager": "m"}}]
)
@pytest.mark.warns("was not found but will not be created")
def test_patched_never_creates(run, kube, options):
    reply = run.k8s(definition=config_map(), state="patched", **options)
    assert not reply["changed"] and "was not found" in reply["warnings"][0] and kube.names("configmaps") == []


def test_patched_needs_a_name(run, kube):
    kube.create(config_map(labels={"tier": "old"}))
    patch = {"kind": "ConfigMap", "state": "patched", "definition": {"data": {"a": "2"}}}
    for choice in [{}, {"name": ""}]:
        assert "it has no name" in run.k8s(fails=True, **patch, **choice)["msg"]


def test_selectors_filter_in_every_state(run, kube):
    both = [config_map("old", labels={"tier": "old"}), config_map("new", labels={"tier": "new"})]
    reply = run.k8s(definition=both, label_selectors=["tier in (old)"])
    assert "filtered by label_selectors" in reply["result"]["results"][1]["msg"]
    assert kube.names("configmaps") == ["old"]
    run.k8s(definition=both)
    assert not run.k8s(kind="ConfigMap", name="new", state="absent", label_selectors=["tier=old"])["changed"]
    run.k8s(definition=both, state="absent", label_selectors=["tier=old"])
    assert kube.names("configmaps") == ["new"]


def test_deletion_by_label_and_of_all(run, kube):
    kube.create(*(secret(name) | {"metadata": {"name": name, "labels": {"n": name}}} for name in "abc"))
    everything = {"kind": "Secret", "state": "absent"}
    for widened in [
        {"all": True, "name": ""},
        {"label_selectors": [""]},
        {"all": True, "namespace": None},
        {"name": ""},
    ]:
        assert not run.k8s(fails=True, **everything, **widened)["changed"]
    assert run.k8s(**everything, delete_all=True, check=True)["changed"] and kube.names("secrets") == ["a", "b", "c"]
    assert [answer["details"]["name"] for answer in run.k8s(**everything, label_selectors="n=a")["result"]] == ["a"]
    assert len(run.k8s(**everything, delete_all=True, wait=True)["result"]["results"]) == 2
    assert kube.names("secrets") == []


def test_delete_options_are_honoured(run, kube):
    kube.create(config_map(finalizers=["example.com/hold"]))
    delete = {"definition": config_map(), "state": "absent"}
    assert run.k8s(**delete, delete_options={"preconditions": {"uid": "other"}}, fails=True)["reason"] == "Conflict"
    reply = run.k8s(**delete, delete_options={"propagationPolicy": "Orphan"})
    assert reply["changed"] and "orphan" in reply["result"]["metadata"]["finalizers"]
    assert not run.k8s(**delete)["changed"]
    kube.patch("configmap", "item", NO_FINALIZERS)


def test_generated_and_hashed_names(run):
    made = [run.k8s(kind="ConfigMap", generate_name="gen-")["result"]["metadata"] for _run in range(2)]
    assert made[0]["name"] != made[1]["name"] and all(m["name"][:-5] == m["generateName"] == "gen-" for m in made)
    hashed = run.k8s(definition=[secret("s", a="b"), service()], append_hash=True)["result"]["results"]
    assert [entry["result"]["metadata"]["name"] for entry in hashed] == ["s-25g75kd9dt", "web"]


def test_a_review_needs_no_name(run):
    needs_kubernetes(28, "SelfSubjectReview")
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    assert run.k8s(definition=review)["result"]["status"]["userInfo"]["username"] == "admin"


@pytest.mark.warns("second: Failed to create object")
def test_a_failure_names_its_object_and_keeps_earlier_results(run, kube):
    objects = [config_map("first"), config_map("second", {"count": 3}), config_map("third")]
    reply = run.k8s(definition=objects, fails=True)
    assert reply["msg"].startswith(f"ConfigMap {kube.namespace}/second: Failed to create object: ")
    assert reply["changed"] and reply["reason"] == "Bad Request" and kube.names("configmaps") == ["first"]
    assert [entry["changed"] for entry in reply["result"]["results"]] == [True, False]
    results = run.k8s(definition=objects, continue_on_error=True)["result"]["results"]
    assert [("error" in entry, entry["changed"]) for entry in results] == [(False, False), (True, False), (False, True)]


@pytest.mark.parametrize("way", [{}, {"apply": True, "server_side_apply": {"field_manager": "m"}}])
def test_a_value_of_the_wrong_type_is_pointed_at(run, way):
    env = [{"name": "HOST", "value": "db"}, {"name": "PORT", "value": 5432}]
    for definition, place in [
        (config_map(data={"host": "db", "port": 5432}), "data.port"),
        (workload(template=pod_spec({"env": env})), "spec.template.spec.containers[0].env[1].value"),
    ]:
        message = run.k8s(definition=definition, fails=True, **way)["msg"]
        assert message.startswith(definition["kind"]) and f"{place}: " in message and "put text in quotes" in message


def test_a_stale_resource_version_in_a_definition_is_a_conflict(run):
    old = run.k8s(definition=config_map())["result"]
    run.k8s(definition=config_map(data={"a": "2"}))
    assert run.k8s(definition=old, fails=True)["reason"] == "Conflict"


@pytest.mark.parametrize("apply", [False, True])
def test_hidden_fields_are_neither_shown_nor_reported(run, kube, apply):
    hidden = ["data.a", "metadata.managedFields", f"metadata.annotations[{LAST_APPLIED}]"]
    run.k8s(definition=config_map(data={"a": "1", "b": "1"}), apply=apply)
    reply = run.k8s(definition=config_map(data={"a": "2", "b": "1"}), hidden_fields=hidden, apply=apply)
    assert not reply["changed"] and reply["result"]["data"] == {"b": "1"}
    assert not {"managedFields", "annotations"} & set(reply["result"]["metadata"])
    assert kube.get("configmap", "item")["data"]["a"] == "2"


@pytest.mark.parametrize("apply", [False, True])
def test_a_hidden_key_that_is_added_is_a_change(run, apply):
    run.k8s(definition=secret(a="1"), apply=apply)
    reply = run.k8s(definition=secret(a="1", b="private"), hidden_fields=["data"], apply=apply)
    assert reply["changed"] and "cHJpdmF0ZQ" not in json.dumps(reply)


def test_hidden_list_items_are_counted_in_the_whole_list(run):
    hidden = [f"spec.template.spec.containers[0].args[{index}]" for index in (0, 1)]
    reply = run.k8s(definition=workload(template=pod_spec({"args": list("abc")})), hidden_fields=hidden)
    assert reply["result"]["spec"]["template"]["spec"]["containers"][0]["args"] == ["c"]


@pytest.mark.warns("there are no schemas", "spec.extra: unknown field")
def test_validation_fails_or_warns(run, kube):
    faulty = workload(replicas="lots", extra=1)
    message = run.k8s(definition=[config_map(), faulty], validate={"fail_on_error": True}, fails=True)["msg"]
    assert "('extra' was unexpected)" in message and "'lots' is not of type 'integer'" in message
    assert kube.names("configmaps") == []
    reply = run.k8s(definition=workload(extra=1), validate={"version": "1.20"})
    assert "those of 1.34 are used" in reply["warnings"][0] and "was unexpected" in reply["warnings"][1]
    assert not run.k8s(definition=workload(extra=1), validate={"fail_on_error": True, "strict": False})["changed"]


def test_quoted_numbers_become_numbers_only_where_the_schema_wants_them(run, namespace):
    assert run.k8s(definition=workload(replicas="0", minReadySeconds="3"))["result"]["spec"]["minReadySeconds"] == 3
    fields = {"size": {"type": "integer"}, "zip": {"type": "string"}, "cpu": {"x-kubernetes-int-or-string": True}}
    definition, widget = custom_kind(namespace, spec_schema={"type": "object", "properties": fields})
    created = run.k8s(definition=[definition, widget(size="1", zip="1", cpu="1")])["result"]["results"][1]["result"]
    assert created["spec"] == {"size": 1, "zip": "1", "cpu": "1"}
    assert run.k8s(definition=widget(size="2"))["result"]["spec"]["size"] == 2


@pytest.mark.parametrize("apply", [False, True])
def test_a_volumes_storage_class_is_added_changed_and_removed(run, namespace, apply):
    disk = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
    removal = {} if apply else {"storageClassName": None}
    for change in [{}, {"storageClassName": "slow"}, {"storageClassName": "fast"}, removal]:
        reply = run.k8s(kind="PersistentVolume", name=namespace, definition={"spec": disk | change}, apply=apply)
        assert reply["changed"] and reply["result"]["spec"].get("storageClassName") == change.get("storageClassName")


@pytest.mark.parametrize("storage_class", [{}, {"storageClassName": ""}])
def test_a_claims_empty_and_absent_class_stay_distinct(run, storage_class):
    spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1024Mi"}}} | storage_class
    first, second = (run.k8s(kind="pvc", name="data", definition={"spec": spec}) for _run in range(2))
    assert first["changed"] and not second["changed"]
    assert second["result"]["spec"].get("storageClassName") == storage_class.get("storageClassName")
