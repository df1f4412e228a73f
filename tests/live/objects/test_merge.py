"""Patch, apply, force and server-side apply, on the real server and beside kubectl."""

import json
import random

import pytest
from support.harness import LAST_APPLIED
from support.objects import SERVER_SIDE, config_map, custom_kind, pod_spec, secret, service, workload


def random_objects(rng):
    """A Deployment, a Service and a ConfigMap whose fields come, go, change and move from one call to the next."""

    def some(names):
        return rng.sample(names, rng.randint(0, len(names)))

    def maybe(**fields):
        return {name: value for name, value in fields.items() if rng.random() < 0.6}

    def labels():
        return {key: rng.choice("12") for key in some("klm")}

    def container(name):
        values = [{"value": "1"}, {"value": "2"}, {"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}]
        return {"name": name, "image": f"registry.test/app:{rng.choice('12')}"} | maybe(
            env=[{"name": key} | rng.choice(values) for key in some("ABC")],
            ports=[{"containerPort": port} | maybe(name=f"p{port}") for port in some([80, 81])],
            args=some("xyz"),
            readinessProbe=rng.choice([{"tcpSocket": {"port": 80}}, {"httpGet": {"port": 80}}]),
            resources={"limits": maybe(cpu=rng.choice(["500m", "0.5", "1"]), memory="1024Mi")},
        )

    sources = [{"emptyDir": {}}, {"configMap": {"name": "c"}}, {"secret": {"secretName": "s"}}]
    pods = pod_spec(containers=[container(name) for name in some("abc") or "a"]) | maybe(
        volumes=[{"name": name} | rng.choice(sources) for name in some("uv")],
        tolerations=[{"key": key, "operator": "Exists"} for key in some("st")],
        nodeSelector=labels(),
    )
    strategy = rng.choice([{"type": "Recreate"}, {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 2}}])
    ports = [
        {"name": name, "port": base + rng.randint(0, 1)} | maybe(targetPort=9000)
        for name, base in some([("http", 80), ("admin", 90)]) or [("http", 80)]
    ]
    return [
        workload(template=pods, **maybe(strategy=strategy, minReadySeconds=rng.randint(1, 2))),
        service(ports=ports, **maybe(selector=labels(), sessionAffinity="ClientIP")),
        config_map(data=labels(), **maybe(labels=labels(), annotations=labels())),
    ]


def with_name(objects, name):
    return [item | {"metadata": item["metadata"] | {"name": name}} for item in objects]


def as_list(objects):
    return {"apiVersion": "v1", "kind": "List", "items": objects}


def comparable(item):
    annotations = item["metadata"].get("annotations", {})
    return {
        "spec": {key: value for key, value in item.get("spec", {}).items() if not key.startswith("clusterIP")},
        "data": item.get("data"),
        # kubectl removes another's label with its own last one, and we do not.
        "labels": {key: value for key, value in item["metadata"].get("labels", {}).items() if key != "theirs"},
        "annotations": {key: value for key, value in annotations.items() if "/" not in key},
    }


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.warns("duplicate port")
def test_apply_agrees_with_kubectl(run, kube, seed):
    rng = random.Random(seed)
    cases = range(12)
    sidecar = {"spec": {"template": {"spec": {"containers": [{"name": "sidecar", "image": "registry.test/side"}]}}}}
    foreign = [workload() | sidecar, service() | {"spec": {}}, config_map(data={"theirs": "1"}, labels={"theirs": "1"})]
    for _run in range(3):
        versions = [random_objects(rng) for _case in cases]
        ours, theirs = ([o for case in cases for o in with_name(versions[case], f"{side}{case}")] for side in "ok")
        run.k8s(definition=ours, apply=True)
        kube("apply", "--filename", "-", stdin=as_list(theirs))
        stored = json.loads(kube("get", "--filename", "-", "-ojson", stdin=as_list(ours + theirs)))["items"]
        for mine, reference in zip(stored[: len(ours)], stored[len(ours) :], strict=True):
            assert comparable(mine) == comparable(reference), mine["metadata"]["name"]
        assert not run.k8s(definition=ours + theirs, apply=True)["changed"]
        run.k8s(definition=[o for case in cases[::2] for side in "ok" for o in with_name(foreign, f"{side}{case}")])


@pytest.mark.parametrize("apply", [False, True])
@pytest.mark.warns("duplicate port")
def test_the_server_agrees_whenever_no_write_is_sent(run, kube, proxy, apply):
    rng = random.Random(7)
    skipped = []
    for case in range(25):
        first = with_name(random_objects(rng), f"case{case}")
        run.k8s(definition=first, apply=apply)
        desired = rng.choice([first, with_name(random_objects(rng), f"case{case}")])
        proxy.seen.clear()
        run.k8s(definition=desired, apply=apply, check=True, **proxy.options)
        written = "".join(path for _method, path in proxy.writes())
        skipped += [item for item in desired if f"/{item['kind'].lower()}s/" not in written]
    assert len(skipped) > 15
    stored = json.loads(kube("get", "--filename", "-", "-ojson", stdin=as_list(skipped)))["items"]
    for item, live in zip(skipped, stored, strict=True):
        verb = ["apply"] if apply else ["patch", "--patch", json.dumps(item)]
        tried = json.loads(kube(*verb, "--filename", "-", "--dry-run=server", "-ojson", stdin=item))
        assert comparable(tried) == comparable(live)


def test_apply_counts_string_data_as_data(run):
    run.k8s(definition=secret(kept="clear-text", retired="2"), apply=True)
    stored = run.k8s(definition=secret(kept="clear-text"), apply=True)["result"]
    assert list(stored["data"]) == ["kept"] and "clear-text" not in stored["metadata"]["annotations"][LAST_APPLIED]


def test_apply_beyond_the_annotations_limit(run):
    large = {"blob": "x" * 300_000}
    steps = [{"small": "1"}, large | {"dropped": "1"}, large, large]
    replies = [run.k8s(definition=config_map(data=data), apply=True) for data in steps]
    assert [reply["changed"] for reply in replies] == [True, True, True, False]
    assert [reply["result"]["data"] for reply in replies] == steps


def test_apply_adds_udp_beside_tcp(run):
    ports = [{"name": "tcp", "port": 53}, {"name": "udp", "port": 53, "protocol": "UDP"}]
    for wanted in (ports[:1], ports, ports[1:]):
        stored = run.k8s(definition=service(ports=wanted), apply=True)["result"]["spec"]["ports"]
        assert [port["name"] for port in stored] == [port["name"] for port in wanted]


def test_a_patch_follows_strategic_directives(run):
    containers = [{"name": name, "image": "registry.test/app"} for name in "ab"]
    run.k8s(definition=workload(template={"containers": containers}))
    stored = run.k8s(definition=workload(template={"containers": [{"name": "a", "$patch": "delete"}]}))["result"]
    assert [container["name"] for container in stored["spec"]["template"]["spec"]["containers"]] == ["b"]


def test_a_custom_resources_lists_are_replaced_and_force_works_on_it(run, namespace):
    definition, widget = custom_kind(namespace)
    run.k8s(definition=[definition, widget(parts=[{"name": "a"}], size=1)])
    assert run.k8s(definition=widget(parts=[{"name": "b"}]))["result"]["spec"] == {"parts": [{"name": "b"}], "size": 1}
    assert run.k8s(definition=widget(size=2), force=True)["result"]["spec"] == {"size": 2}


@pytest.mark.parametrize("manager", ["ferrokube", "OpenAPI-Generator"])
def test_server_side_apply_takes_over_from_plain_writes(run, kube, manager):
    kube("create", f"--field-manager={manager}", "-f-", stdin=config_map(data={"a": "1", "b": "1", "c": "1"}))
    assert run.k8s(definition=config_map(data={"a": "2", "b": "1"}), **SERVER_SIDE)["changed"]
    assert not run.k8s(definition=config_map(data={"a": "2", "b": "1"}), **SERVER_SIDE)["changed"]
    assert run.k8s(definition=config_map(data={"a": "2"}), **SERVER_SIDE)["result"]["data"] == {"a": "2", "c": "1"}


def test_server_side_apply_respects_other_managers(run, kube):
    kube.create(config_map())
    refused = run.k8s(definition=config_map(data={"a": "2"}), fails=True, **SERVER_SIDE)
    assert refused["reason"] == "Conflict" and "force_conflicts" in refused["msg"]
    forced = {"field_manager": "play", "force_conflicts": True}
    assert run.k8s(definition=config_map(data={"a": "2"}), apply=True, server_side_apply=forced)["changed"]


@pytest.mark.parametrize("way", [{}, {"apply": True}, {"force": True}, SERVER_SIDE])
def test_a_null_settles_in_one_run(run, way):
    nulls = config_map(data={"a": "1", "b": None}, labels={"gone": None}, annotations=None)
    container = {"env": [{"name": "A", "value": None}], "resources": {"limits": {"cpu": None}}}
    objects = [nulls, workload(template=pod_spec(container), paused=True)]
    first, second = (run.k8s(definition=objects, **way) for _run in range(2))
    assert first["changed"] and not second["changed"]
    assert first["result"]["results"][0]["result"]["data"] == second["result"]["results"][0]["result"]["data"]
