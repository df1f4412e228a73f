"""An empty option or variable never lets a write fall back on another cluster, user, namespace or set of objects."""

import functools

import pytest
from support.charts import write
from support.harness import BINARY, RELEASES, Ansible, Modules, kubectl
from support.kubeconfigs import kubeconfig
from support.objects import config_map, service, workload

OMITTED = "is empty, so it counts as omitted"
TARGETS = ["context", "host", "api_key", "username", "password", "client_cert", "client_key"]
TARGETS += ["impersonate_user", "impersonate_groups"]
EMPTY = [(option, "") for option in TARGETS] + [("api_key", "\n")]
EMPTY += [("kubeconfig", empty) for empty in ("", {}, "{}", " \n")]
WEB = {"kind": "Deployment", "name": "web"}
WRITES = {
    "k8s": {"definition": config_map()},
    "k8s_service": {"name": "web", "resource_definition": service()},
    "k8s_secret": {"name": "item", "data": {"a": "1"}},
    "k8s_config_map": {"name": "item", "data": {"a": "1"}},
    "k8s_scale": WEB | {"replicas": 1},
    "k8s_rollback": WEB,
    "k8s_json_patch": WEB | {"patch": []},
    "k8s_exec": {"pod": "web", "command": "true"},
    "k8s_cp": {"pod": "web", "remote_path": "/a", "local_path": "a", "state": "from_pod"},
    "helm": {"name": "web", "chart_ref": "shop/web"},
    "k8s_taint": {"name": "node", "taints": [{"key": "a", "effect": "NoSchedule"}], "namespace": None},
    "k8s_drain": {"name": "node", "state": "cordon", "namespace": None},
}


@pytest.mark.warns(OMITTED)
def test_an_empty_option_stops_a_write_and_warns_a_read(run, kube):
    kube.create(config_map("kept"))
    for option, empty in EMPTY:
        for write_to in [{"definition": config_map("kept"), "state": "absent"}, {"definition": config_map()}]:
            assert run.k8s(fails=True, **write_to, **{option: empty})["msg"].startswith(f"{option} is empty")
        (warning,) = run.k8s_info(kind="ConfigMap", **{option: empty})["warnings"]
        assert warning.startswith(f"{option} is empty")
    assert kube.names("configmap") == ["kept"]


@pytest.mark.parametrize("module", WRITES)
def test_every_module_that_writes_has_the_rule(run, proxy, module):
    options = {"kubeconfig": kubeconfig({"server": proxy.url})} | WRITES[module]
    for option in ["context", "impersonate_user"] + (["namespace"] if "namespace" not in options else []):
        message = run.call(module, fails=True, **options | {option: ""})["msg"]
        assert option in message and "empty" in message
    assert proxy.writes() == []


@pytest.mark.warns("is set and empty", "is empty, and hides", OMITTED)
def test_an_empty_variable_counts_as_an_empty_option(run, kube):
    for variable in [f"K8S_AUTH_{option.upper()}" for option in [*TARGETS, "kubeconfig"]]:
        assert f"{variable} is empty" in run.k8s(definition=config_map(), env={variable: ""}, fails=True)["msg"]
        assert f"{variable} is set and empty" in run.k8s_info(kind="Pod", env={variable: ""})["warnings"][0]
    assert kube.names("configmap") == []
    hidden = run.k8s_info(kind="Pod", api_key="", env={"K8S_AUTH_API_KEY": "unused"})
    assert "api_key is empty, and hides K8S_AUTH_API_KEY" in hidden["warnings"][0]
    passed_over = {"K8S_AUTH_CONTEXT": "", "K8S_AUTH_HOST": "", "K8S_AUTH_PROXY": "", "K8S_AUTH_SSL_CA_CERT": ""}
    assert run.k8s(definition=config_map(), context="test", env=passed_over)["changed"]


@pytest.mark.warns(OMITTED, "is set and empty")
def test_an_empty_option_that_would_not_be_used_stops_nothing(run, kube, proxy):
    kube.create(config_map())
    unused = dict.fromkeys(["kubeconfig", "context", "username", "password", "client_cert", "ca_cert"], "")
    delete = functools.partial(run.k8s, definition=config_map(), state="absent")
    reply = delete(**proxy.options, **unused, validate_certs=False, impersonate_groups=[])
    assert reply["changed"] and len(reply["warnings"]) == len(unused)
    variables = {f"K8S_AUTH_{option.upper()}": value for option, value in (proxy.options | unused).items()}
    assert not delete(env=variables)["changed"]
    for route in ("proxy", "ca_cert"):
        assert f"{route} is empty" in delete(fails=True, **{route: ""})["msg"]
        assert f"{route} is empty" in run.k8s(definition=config_map(), **{route: ""})["warnings"][0]
    patch = {"kind": "Namespace", "name": kube.namespace, "patch": []}
    assert "warnings" not in run.k8s_json_patch(namespace="", **patch)


@pytest.mark.warns(OMITTED, "is set and empty", "is empty, and hides")
def test_an_empty_kubeconfig_passes_only_on_a_machine_with_one_server(run, kube):
    create = functools.partial(
        Modules(run.home, run.namespace, ["env", "-u", "KUBECONFIG", BINARY]).k8s, definition=config_map()
    )
    config = kubeconfig()
    write(run.home, {".kube/config": config})
    assert create(kubeconfig="")["changed"]
    assert not run.k8s(definition=config_map(), env={"KUBECONFIG": ""})["changed"]
    assert "kubeconfig is empty" in create(kubeconfig="", state="absent", fails=True)["msg"]
    named = {"K8S_AUTH_KUBECONFIG": "~/.kube/config"}
    assert "while K8S_AUTH_KUBECONFIG names" in create(kubeconfig="", env=named, fails=True)["msg"]

    config["clusters"].append({"name": "other", "cluster": {"server": "https://127.0.0.1:1"}})
    write(run.home, {".kube/config": config})
    assert "leaves a choice of servers" in create(kubeconfig="", fails=True)["msg"]
    assert "KUBECONFIG is empty" in run.k8s(definition=config_map(), env={"KUBECONFIG": ""}, fails=True)["msg"]
    assert not create()["changed"]


def test_a_scaling_is_never_widened(run, kube):
    for name in ("web", "db"):
        deployment = workload(name=name)
        deployment["metadata"]["labels"] = {"team": kube.namespace}
        kube.create(deployment)
    team = f"team={kube.namespace}"
    scale = functools.partial(run.k8s_scale, kind="Deployment", label_selectors=[team], replicas=1, wait=False)
    assert "An entry of label_selectors is empty" in scale(label_selectors=[team, ""], fails=True)["msg"]
    assert "name is empty" in scale(name="", fails=True)["msg"]
    assert "Set namespace to say" in scale(namespace=None, fails=True)["msg"]
    replicas = ["get", "deployments", "-A", "-l", team, "-ojsonpath={.items[*].spec.replicas}"]
    assert kubectl(*replicas) == "0 0"
    assert scale(namespace=None, kubeconfig=kubeconfig(namespace=kube.namespace))["changed"]
    assert kubectl(*replicas) == "1 1"


@pytest.mark.warns(OMITTED)
@pytest.mark.parametrize("release", RELEASES)
def test_the_kubectl_connection_has_the_same_rules(tmp_path, proxy, release):
    def refused(cause, **variables):
        variables = {f"ansible_kubectl_{name}": value for name, value in variables.items()}
        return {"raw": "true", "register": "it", "failed_when": f"'{cause}' not in it.stderr", "vars": variables}

    ansible = Ansible(tmp_path, RELEASES[release])
    play = {"hosts": "all", "connection": "ferrokube.core.kubectl"}
    tasks = [refused(f"{name} is empty", **{name: ""}) for name in ("context", "host", "namespace", "kubeconfig")]
    in_shop = kubeconfig(namespace="shop")
    tasks += [
        refused("api_key is empty", token=""),
        refused("Pod default/missing not found"),
        refused("Pod shop/missing not found", kubeconfig=in_shop, host=proxy.url, token="any"),
    ]
    ansible.play(tasks, "-i", "missing,", play=play)
    ansible.play([refused('User "guest"')], "-i", "missing,", play=play, K8S_AUTH_IMPERSONATE_USER="guest")
    ansible.play([refused("K8S_AUTH_HOST names", context="test")], "-i", "missing,", play=play, K8S_AUTH_HOST=proxy.url)
