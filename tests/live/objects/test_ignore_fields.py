"""ignore_fields on k8s: written to a new object, and then left to others."""

import pytest
from support.kubeconfigs import b64
from support.objects import SERVER_SIDE, UNSCHEDULED, config_map, custom_kind, pod_spec, secret, workload

WAYS = {
    "patch": {},
    "merge": {"merge_type": ["merge"]},
    "apply": {"apply": True},
    "server-side": SERVER_SIDE,
    "force": {"force": True},
}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
REPLICAS = {"ignore_fields": ["spec.replicas"]}


def web(replicas=2, image="web:1", **spec):
    return workload("StatefulSet", replicas=replicas, template=pod_spec({"image": image}, **UNSCHEDULED), **spec)


def replicas_and_image(reply):
    spec = reply["result"]["spec"]
    return spec["replicas"], spec["template"]["spec"]["containers"][0]["image"]


@each_way
def test_the_field_is_written_once(run, kube, way):
    options = way | REPLICAS
    assert replicas_and_image(run.k8s(definition=web(), **options)) == (2, "web:1")
    # Nobody else has written the field yet, so a server-side apply without it would remove it.
    assert not run.k8s(definition=web(3), **options)["changed"]
    kube("scale", "statefulset", "web", "--replicas=5")
    assert not run.k8s(definition=web(), **options)["changed"]
    for check in (True, False):
        assert replicas_and_image(run.k8s(definition=web(image="web:2"), check=check, **options)) == (5, "web:2")
    without = web(image="web:2")
    del without["spec"]["replicas"]
    assert not run.k8s(definition=without, **options)["changed"]


@each_way
def test_a_field_within_a_custom_resources_list_is_left(run, kube, namespace, way):
    definition, widget = custom_kind(namespace)
    options = way | {"ignore_fields": ["spec.parts[*].image", "metadata.annotations[example.com/seen]"]}
    run.k8s(definition=[definition, widget(parts=[{"name": "b", "image": "b:1"}])], **options)
    edit = {"metadata": {"annotations": {"example.com/seen": "1"}}, "spec": {"parts": [{"name": "b", "image": "b:9"}]}}
    kube.patch(definition["metadata"]["name"], "one", edit)
    assert (
        run.k8s(definition=widget(parts=[{"name": "b", "image": "b:2"}]), **options)["result"]["spec"] == edit["spec"]
    )
    if way == SERVER_SIDE:
        options["server_side_apply"] = way["server_side_apply"] | {"force_conflicts": True}
    parts = [{"name": "a", "image": "a:1"}, {"name": "b", "image": "b:2"}]
    stored = run.k8s(definition=widget(parts=parts), **options)["result"]
    assert [part["image"] for part in stored["spec"]["parts"]] == ["a:1", "b:9"]
    assert stored["metadata"]["annotations"]["example.com/seen"] == "1"


@each_way
def test_a_password_that_is_new_in_each_run_is_kept(run, kube, way):
    options = way | {"ignore_fields": ["stringData.password"]}
    replies = [run.k8s(definition=secret(password=word), **options) for word in ("first", "second")]
    assert [reply["changed"] for reply in replies] == [True, False]
    assert kube.get("secret", "item")["data"] == {"password": b64(b"first")}


def test_neither_another_way_nor_a_recreation_resets_the_field(run, kube):
    run.k8s(definition=web(), apply=True)
    assert replicas_and_image(run.k8s(definition=web(3, "web:2"), **SERVER_SIDE, **REPLICAS)) == (2, "web:2")
    kube("scale", "statefulset", "web", "--replicas=5")
    reply = run.k8s(definition=web(serviceName="other"), apply=True, recreate=True, **REPLICAS)
    assert (reply["method"], replicas_and_image(reply)) == ("recreate", (5, "web:1"))


@each_way
def test_a_change_between_the_read_and_the_write_is_not_undone(run, kube, proxy, way):
    options = way | {"ignore_fields": ["data.count"]}
    run.k8s(definition=config_map(data={"count": "0", "a": "1"}), **options)

    def count_first(exchange):
        kube.patch("cm", "item", {"data": {"count": str(len(proxy.hits))}})
        exchange.forward()

    # After three conflicts, other writes stop naming a version.
    proxy.on(lambda request: request.writes, count_first, times=4)
    run.k8s(definition=config_map(data={"count": "0", "a": "2"}), **options, **proxy.options)
    assert kube.get("cm", "item")["data"] == {"count": str(len(proxy.hits)), "a": "2"}


def test_a_slip_in_a_path_changes_nothing_and_a_restart_ignores_none(run, kube):
    refused = run.k8s(definition=[config_map(), web()], ignore_fields=["spec.replica"], fails=True)
    assert "did you mean replicas?" in refused["msg"] and kube.names("cm") == []
    run.k8s(definition=web())
    assert run.k8s(definition=web(), state="restarted", ignore_fields=["spec.template.metadata"])["changed"]
