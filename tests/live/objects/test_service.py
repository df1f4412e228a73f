"""The module k8s_service."""

import pytest
from support.objects import config_map, service

HTTP = [{"name": "http", "port": 80}]


@pytest.mark.parametrize("how", [{}, {"apply": True}, {"force": True}])
@pytest.mark.parametrize(
    "options",
    [
        {"ports": HTTP},
        {"ports": HTTP, "type": "NodePort"},
        {"ports": HTTP, "type": "LoadBalancer"},
        {"ports": HTTP, "definition": {"spec": {"clusterIP": "None"}}},
        {"type": "ExternalName", "definition": {"spec": {"externalName": "db.example.com"}}},
    ],
)
def test_what_the_server_assigns_is_never_drift(run, kube, options, how):
    first, checked, second = (run.k8s_service(name="web", check=check, **options, **how) for check in (0, True, 0))
    assert (first["changed"], checked["changed"], second["changed"]) == (True, False, False)
    assert first["result"]["spec"] == second["result"]["spec"] == kube.get("service", "web")["spec"]


def test_every_form_of_target_port(run):
    targets = [{"targetPort": 8081}, {"targetPort": "8082"}, {"targetPort": "web"}, {}]
    ports = [{"name": f"p{index}", "port": str(81 + index)} | target for index, target in enumerate(targets)]
    stored = run.k8s_service(name="web", ports=ports)["result"]["spec"]["ports"]
    assert [(port["port"], port["targetPort"]) for port in stored] == [(81, 8081), (82, 8082), (83, "web"), (84, 84)]


def test_ports_and_type_change_in_place_and_omitted_options_change_nothing(run):
    def spec(**options):
        return run.k8s_service(name="web", **options)["result"]["spec"]

    first = spec(type="NodePort", ports=HTTP, selector={"App": "web"})
    moved = spec(ports=[{"name": "http", "port": 81}])
    assert moved == first | {"ports": [first["ports"][0] | {"port": 81, "targetPort": 81}]}
    both = spec(type="ClusterIP", ports=[{"name": "dns", "port": 81, "protocol": "UDP"}])
    assert sorted((port["port"], port["protocol"], "nodePort" in port) for port in both["ports"]) == [
        (81, "TCP", False),
        (81, "UDP", False),
    ]
    assert both["clusterIP"] == first["clusterIP"]
    assert len(spec(ports=HTTP, merge_type="merge")["ports"]) == 1
    assert "clusterIP" not in spec(type="ExternalName", definition={"spec": {"externalName": "db.example.com"}})
    assert "externalName" not in spec(type="ClusterIP")


def test_options_beat_the_definition(run, kube):
    run.k8s_service(name="web", ports=[{"port": 81}], definition=service("other", selector={"a": "b"}))
    spec = kube.get("service", "web")["spec"]
    assert (spec["ports"][0]["port"], spec["selector"], kube.names("services")) == (81, {"a": "b"}, ["web"])
    assert run.k8s_service(name="web", state="absent")["changed"] and kube.names("services") == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"definition": [service("a"), service("b")]}, "holds 2 objects"),
        ({"definition": config_map()}, "is of a v1 ConfigMap"),
        ({"definition": service(), "src": "a"}, "mutually exclusive"),
        ({"apply": True, "merge_type": ["merge"]}, "mutually exclusive"),
        ({"template": "a"}, "'template' is only a supported parameter for the 'k8s' and 'k8s_job' modules."),
    ],
)
def test_what_would_be_dropped_is_refused(run, kube, options, cause):
    assert cause in run.k8s_service(name="web", fails=True, **options)["msg"] and kube.names("services") == []
