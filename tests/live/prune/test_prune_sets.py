"""Which set a task means, and the members that a record must not lose sight of."""

import base64
import hashlib
import json
from contextlib import closing

import pytest
from support.fault_proxy import status
from support.harness import KUBECONFIG, Kube, api_status, connect, eventually, kubectl
from support.kubeconfigs import flattened_kubeconfig
from support.objects import SERVER_SIDE, config_map, custom_kind, secret
from support.prune import PART_OF, pruned


@pytest.fixture
def namespace_from_context(tmp_path, namespace):
    """The options of a task that names no namespace, and whose context names the test's."""
    config = flattened_kubeconfig()
    config["contexts"][0]["context"]["namespace"] = namespace
    (tmp_path / KUBECONFIG.name).write_text(json.dumps(config))
    return {"namespace": None, "kubeconfig": tmp_path / KUBECONFIG.name}


@pytest.fixture
def stages(namespace):
    """Two more namespaces."""
    names = [f"{namespace}-{stage}" for stage in ("dev", "prod")]
    for name in names:
        assert api_status("POST", "/api/v1/namespaces", {"metadata": {"name": name}}) == 201
    yield [Kube(name) for name in names]
    for name in names:
        assert api_status("DELETE", f"/api/v1/namespaces/{name}") == 200


def create_first_format_set(home, kinds, namespaces, members):
    """Creates the set `shop` as the collection's first release wrote it."""
    digest = hashlib.sha256(f"shop.{home}.Secret.".encode()).digest()
    identity = f"applyset-{base64.urlsafe_b64encode(digest).decode().rstrip('=')}-v1"
    notes = {"tooling": "ferrokube/v1.0.0", "contains-group-kinds": kinds, "additional-namespaces": namespaces}
    metadata = {
        "name": "shop",
        "namespace": home,
        "labels": {"applyset.kubernetes.io/id": identity},
        "annotations": {f"applyset.kubernetes.io/{key}": value for key, value in notes.items() if value},
    }
    for member in members:
        member["metadata"]["labels"] = {PART_OF: identity}
    objects = [{"apiVersion": "v1", "kind": "Secret", "metadata": metadata}, *members]
    kubectl("create", "--field-manager=ferrokube", "-f-", stdin={"apiVersion": "v1", "kind": "List", "items": objects})


@pytest.mark.warns("and they stay", "delete it by that name")
def test_one_name_in_two_namespaces_is_two_sets(run, kube, namespace_from_context, stages):
    def deploy(stage, names, **options):
        objects = [config_map(name, namespace=stage.namespace) for name in names]
        return run.k8s(definition=objects, prune="shop", **namespace_from_context, **options)

    dev, prod = stages
    deploy(dev, "ab")
    first = deploy(prod, "ab")
    assert first["pruned"] == [] and f"this task has the set shop.in.{prod.namespace}" in first["warnings"][0]
    assert pruned(deploy(prod, "a")) == ["ConfigMap/b"] and dev.names("configmaps") == ["a", "b"]
    assert pruned(deploy(dev, "b")) == ["ConfigMap/a"] and prod.names("configmaps") == ["a"]
    assert not deploy(prod, "a")["changed"]
    rest = run.k8s(prune="shop", state="absent", **namespace_from_context)
    assert pruned(rest) == ["ConfigMap/b"] and f"the set shop.in.{prod.namespace} stays" in rest["warnings"][0]
    deploy(prod, "a", state="absent")
    assert (prod.names("configmaps"), kube.names("secrets")) == ([], [])


@pytest.mark.warns("and they stay")
def test_objects_that_fit_two_sets_are_refused(run, namespace_from_context, stages):
    objects = [config_map(namespace=stage.namespace) for stage in stages]
    for item in objects:
        run.k8s(definition=item, prune="shop", **namespace_from_context)
    reply = run.k8s(definition=objects, prune="shop", fails=True, **namespace_from_context)
    assert "the objects fit both the set shop and the set shop.in." in reply["msg"] and not reply["changed"]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_set_of_the_first_format_is_found_and_pruned(run, kube, namespace_from_context, stages, is_named):
    away = stages[0].namespace
    members = [config_map(name, namespace=away) for name in ("kept", "gone")]
    members.append(secret() | {"metadata": {"name": "gone", "namespace": away}})
    create_first_format_set(kube.namespace, "ConfigMap,Secret", away, members)
    options = {
        "definition": config_map("kept", namespace=away),
        "prune": "shop",
        **({} if is_named else namespace_from_context),
    }
    assert pruned(run.k8s(**options)) == ["ConfigMap/gone", "Secret/gone"]
    assert not run.k8s(**options)["changed"] and kube.names("secrets") == ["shop"]


def test_a_set_of_the_first_format_is_left_as_it_is(run, kube, proxy):
    create_first_format_set(kube.namespace, "ConfigMap", None, [config_map(namespace=kube.namespace)])
    assert not run.k8s(definition=config_map(), prune="shop", **proxy.options)["changed"] and proxy.writes() == []


def test_an_object_that_two_groups_serve_stays(run, kube):
    about = {"kind": "ConfigMap", "name": "item", "namespace": kube.namespace}
    shared = {"kind": "Event", "metadata": {"name": "seen"}, "reason": "Seen", "action": "Look", "type": "Normal"}
    shared |= {"eventTime": "2026-01-01T00:00:00.000000Z", "reportingInstance": "one"}
    core = shared | {"apiVersion": "v1", "involvedObject": about, "reportingComponent": "example.com/a"}
    uid = run.k8s(definition=core, prune="shop")["result"]["metadata"]["uid"]
    moved = {"apiVersion": "events.k8s.io/v1", "kind": "Event", "metadata": {"name": "seen"}}
    assert run.k8s(definition=moved, prune="shop")["pruned"] == []
    assert kube.get("event", "seen")["metadata"]["uid"] == uid


@pytest.mark.parametrize("state", ["present", "absent"])
@pytest.mark.warns("does not serve Widget")
def test_a_kind_that_is_not_served_just_now_stays_in_the_record(run, kube, stages, state):
    def serve(is_served):
        definition["spec"]["versions"][0]["served"] = is_served
        run.k8s(definition=definition, wait_ready=True)
        eventually(lambda: is_served == (definition["spec"]["group"] in all_kinds()))

    def all_kinds():
        with closing(connect()) as connection:
            accept = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"
            connection.request("GET", "/apis", headers={"Accept": accept})
            return connection.getresponse().read().decode()

    definition, widget = custom_kind(kube.namespace)
    serve(True)
    far = widget() | {"metadata": {"name": "one", "namespace": stages[0].namespace}}
    run.k8s(definition=[config_map(), far], prune="shop")
    serve(False)
    assert run.k8s(definition=config_map(), prune="shop", state=state)["pruned"] == []
    serve(True)
    assert pruned(run.k8s(definition=config_map(), prune="shop")) == ["Widget/one"]


@pytest.mark.parametrize("way", [{}, SERVER_SIDE])
def test_a_member_with_an_owner_is_pruned(run, way):
    uid = run.k8s(definition=secret("owner"))["result"]["metadata"]["uid"]
    owned = config_map("owned", ownerReferences=[{"apiVersion": "v1", "kind": "Secret", "name": "owner", "uid": uid}])
    run.k8s(definition=owned, prune="shop", **way)
    assert pruned(run.k8s(definition=config_map(), prune="shop")) == ["ConfigMap/owned"]


@pytest.mark.warns("injected 403")
def test_a_refused_deletion_stops_no_other_where_the_task_goes_on(run, kube, proxy):
    run.k8s(definition=[config_map(name) for name in "abc"] + [secret()], prune="shop")
    proxy.on(lambda request: request.command == "DELETE" and "/configmaps/a" in request.path, status(403))
    reply = run.k8s(definition=secret(), prune="shop", continue_on_error=True, **proxy.options)
    assert pruned(reply) == ["ConfigMap/b", "ConfigMap/c"] and "injected 403" in json.dumps(reply)
    assert pruned(run.k8s(definition=secret(), prune="shop")) == ["ConfigMap/a"]


def test_a_selector_narrows_the_deletion_of_a_set(run, kube):
    run.k8s(definition=[config_map(name, labels={"tier": name}) for name in "ab"], prune="shop")
    assert pruned(run.k8s(prune="shop", state="absent", label_selectors=["tier=a"])) == ["ConfigMap/a"]
    assert pruned(run.k8s(prune="shop", state="absent")) == ["ConfigMap/b"] and kube.names("secrets") == []
