"""Check mode across tasks: a task goes by the objects and the kinds that earlier ones would have brought."""

import base64

import pytest
from support.harness import CLUSTER, HOST, kubectl
from support.objects import SERVER_SIDE, config_map, custom_kind, pod, secret, workload
from support.preview import Preview

COLOUR = {"type": "object", "properties": {"colour": {"type": "string"}}}


@pytest.fixture
def fresh(preview, namespace):
    """The name of a namespace that an earlier task would have created."""
    name = f"{namespace}-new"
    assert preview.k8s(kind="Namespace", name=name)["changed"]
    return name


def test_a_foreseen_namespace_is_filled_and_a_misspelt_one_is_not(preview, fresh):
    planned = preview.k8s(namespace=fresh, definition=[config_map(), workload()], diff=True, wait=True)
    assert planned["changed"] and "kind: Deployment" in str(planned["diff"])
    assert preview.k8s(namespace=fresh, definition=config_map("member"), prune="shop")["changed"]
    assert "not found" in preview.k8s(namespace=f"{fresh}w", definition=config_map(), fails=True)["msg"]
    invalid = preview.k8s(namespace=fresh, definition=workload(name="bad", replicas=-1), fails=True)
    assert "spec.replicas" in invalid["msg"]
    assert kubectl("get", "namespace", fresh, "--ignore-not-found") == ""


def test_a_real_task_goes_by_the_cluster_alone(preview, fresh):
    assert "not found" in preview.k8s(namespace=fresh, definition=config_map(), check=False, fails=True)["msg"]


def test_another_cluster_gets_nothing_of_what_is_foreseen(preview, fresh):
    admin = {"ca_cert": CLUSTER / "ca.crt", "client_cert": CLUSTER / "admin.crt", "client_key": CLUSTER / "admin.key"}
    options = {"namespace": fresh, "definition": config_map(), **admin}
    assert "not found" in preview.k8s(host=HOST.replace("127.0.0.1", "localhost"), fails=True, **options)["msg"]
    assert preview.k8s(host=HOST, **options)["changed"]


@pytest.mark.parametrize("is_new", [False, True], ids=["live", "foreseen"])
def test_a_pod_needs_a_service_account_that_some_task_brings(preview, fresh, namespace, is_new):
    place = fresh if is_new else namespace
    preview.k8s(namespace=place, kind="ServiceAccount", name="app")
    assert preview.k8s(namespace=place, definition=pod(serviceAccountName="app"))["changed"]
    misspelt = preview.k8s(namespace=place, definition=pod("other", serviceAccountName="apq"), fails=True)
    assert 'serviceaccount "apq" not found' in misspelt["msg"]


def test_an_object_of_a_foreseen_kind_is_checked_against_its_crd(preview, namespace):
    definition, widget = custom_kind(namespace, spec_schema=COLOUR)
    assert "Failed to find exact match" in preview.k8s(definition=widget(), fails=True)["msg"]
    preview.k8s(definition=definition)
    assert [preview.k8s(definition=widget(colour="red"))["changed"] for _run in range(2)] == [True, False]
    assert "color" in preview.k8s(definition=widget("two", color="red"), fails=True)["msg"]
    assert "spec.colour" in preview.k8s(definition=widget("two", colour=[1]), fails=True)["msg"]
    listed = preview.k8s_info(api_version=widget()["apiVersion"], kind="Widget")
    assert listed["api_found"] and listed["resources"] == []
    assert not preview.k8s(definition=widget("three"), state="absent")["changed"]
    assert kubectl("get", "crd", definition["metadata"]["name"], "--ignore-not-found") == ""


def test_a_field_that_an_earlier_task_would_add_to_a_crd_is_known(run, preview, namespace):
    definition, widget = custom_kind(namespace, spec_schema=COLOUR)
    run.k8s(definition=[definition, widget(colour="red")])
    assert "size" in preview.k8s(definition=widget(size="big"), fails=True)["msg"]
    wider = {"type": "object", "properties": COLOUR["properties"] | {"size": {"type": "string"}}}
    preview.k8s(definition=custom_kind(namespace, spec_schema=wider)[0])
    assert not preview.k8s(definition=widget(colour="red"))["changed"]
    assert preview.k8s(definition=widget(size="big"))["result"]["spec"] == {"colour": "red", "size": "big"}
    run.k8s(definition=definition, state="absent")


@pytest.mark.parametrize("options", [{}, {"apply": True}, SERVER_SIDE], ids=["patch", "apply", "server-side"])
def test_the_changes_are_those_of_the_real_run(run, preview, options):
    steps = [
        ("k8s", {"definition": secret(word="walnut"), **options}),
        ("k8s", {"definition": secret(word="walnut"), **options}),
        ("k8s", {"definition": secret(word="hazelnut"), **options}),
        ("k8s", {"definition": workload(), **options}),
        ("k8s_scale", {"kind": "Deployment", "name": "web", "replicas": 0, "wait": False}),
        ("k8s_scale", {"kind": "Deployment", "name": "web", "replicas": 2, "wait": False}),
        (
            "k8s",
            {"kind": "Secret", "name": "item", "state": "patched", "definition": {"metadata": {"labels": {"a": "b"}}}},
        ),
        (
            "k8s_json_patch",
            {"kind": "Secret", "name": "item", "patch": [{"op": "remove", "path": "/metadata/labels/a"}]},
        ),
        ("k8s", {"kind": "Secret", "name": "item", "state": "absent"}),
        ("k8s", {"kind": "Secret", "name": "item", "state": "absent"}),
        ("k8s_secret", {"name": "made", "generate": ["password"]}),
        ("k8s_secret", {"name": "made", "generate": ["password"]}),
        ("k8s_secret", {"name": "made", "reveal": True}),
    ]
    predicted = [preview.call(module, **step)["changed"] for module, step in steps]
    assert predicted == [run.call(module, **step)["changed"] for module, step in steps]
    assert predicted.count(True) == 8


def test_what_is_remembered_holds_no_value_of_a_secret(preview):
    preview.k8s(definition=secret(word="walnut"), apply=True)
    assert preview.remembers("word")
    assert not preview.remembers("walnut") and not preview.remembers(base64.b64encode(b"walnut").decode())


def test_a_prediction_ends_when_a_task_writes_the_object_for_real(preview):
    preview.k8s(definition=config_map(data={"a": "foreseen"}))
    preview.k8s(definition=config_map(data={"a": "real"}), check=False)
    assert not preview.k8s(definition=config_map(data={"a": "real"}))["changed"]


def test_a_single_task_in_check_mode_gets_the_same_answer_each_time(tmp_path, namespace):
    single = Preview(tmp_path, namespace, is_whole_run=False)
    assert [single.k8s(definition=workload())["changed"] for _run in range(2)] == [True, True]
    assert single.k8s_scale(kind="Deployment", name="web", replicas=1)["changed"]


@pytest.mark.warns("no earlier task brings it")
def test_a_wait_for_what_is_foreseen_ends_at_once(preview, fresh):
    preview.k8s(definition=workload(replicas=1))
    available = {"wait_condition": {"type": "Available"}, "wait_timeout": 600}
    waited = preview.k8s_info(kind="Deployment", name="web", **available)
    assert [found["metadata"]["name"] for found in waited["resources"]] == ["web"] and "warnings" not in waited
    assert preview.k8s_info(kind="Deployment", name="web")["resources"] == []
    assert "warnings" not in preview.k8s_info(kind="Pod", label_selectors=["app=web"], **available)
    assert preview.k8s_log(kind="Deployment", name="web", wait_for="ready", wait_timeout=600)["log"] == ""
    assert preview.k8s_exec(kind="Deployment", name="web", command="true")["skipped"]
    assert preview.k8s_cp(pod="web-0", content="a", remote_path="/a")["changed"]
    assert preview.k8s_info(namespace=fresh, kind="Secret", name="by-an-operator", **available)["warnings"]
    preview.k8s_info(kind="Deployment", name="wbe", fails=True, **available | {"wait_timeout": 1})
    preview.k8s_log(kind="Deployment", name="wbe", fails=True)


@pytest.mark.warns("later.yaml does not exist, so the task is not checked")
def test_a_missing_file_gets_a_warning_in_check_mode_alone(preview, tmp_path):
    later = tmp_path / "later.yaml"
    for module, options in [
        ("k8s", {"src": later}),
        ("k8s_config_map", {"name": "a", "from_files": [later]}),
        ("k8s_cp", {"pod": "a", "local_path": later, "remote_path": "/a"}),
    ]:
        checked = preview.call(module, **options)
        assert checked["changed"] and len(checked["warnings"]) == 1
        assert "later.yaml" in preview.call(module, check=False, fails=True, **options)["msg"]
