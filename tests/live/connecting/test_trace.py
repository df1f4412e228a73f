"""The trace of -vvv names the cluster, the identity and each request, and holds no secret."""

import json
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from support.charts import write
from support.fault_proxy import FaultProxy, status
from support.harness import BINARY, CLUSTER, HOST, KUBECONFIG, PORT, Modules
from support.kubeconfigs import RELAYED_CLUSTER, kubeconfig, write_json
from support.objects import config_map, pod
from support.relays import Connect, Relay

SECRET = "Zq81LmWx40PkRt27VbNc93Hs"
READER = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list"]}]


def trace(module: Callable[..., Any], **options: Any) -> list[str]:
    """The lines of a task's trace, with each time as `N ms`."""
    lines = module(_ansible_verbosity=3, **options)["_ferrokube_trace"]
    return [re.sub(r"\d+ ms", "N ms", line) for line in lines]


def trace_of_read(run: Modules, **options: Any) -> list[str]:
    return trace(run.k8s_info, kind="ConfigMap", name="web", **options)


def test_a_kubeconfig_is_named_with_what_chose_it(run: Modules, tmp_path: Path) -> None:
    path = write_json(tmp_path / "config", kubeconfig())
    write(run.home, {".kube/config": kubeconfig()})
    without_variable = Modules(run.home, run.namespace, ["env", "-u", "KUBECONFIG", BINARY])
    variables = {"K8S_AUTH_KUBECONFIG": path, "K8S_AUTH_CONTEXT": "c"}
    for modules, options, file, chosen_by in [
        (run, {"kubeconfig": path, "context": "c"}, f"{path} (the option kubeconfig)", "the option context"),
        (run, {"env": variables}, f"{path} (the variable K8S_AUTH_KUBECONFIG)", "the variable K8S_AUTH_CONTEXT"),
        (run, {"env": {"KUBECONFIG": f"{tmp_path}/no:{path}"}}, f"{path} (the variable KUBECONFIG)", "current-context"),
        (run, {"kubeconfig": kubeconfig()}, "an inline kubeconfig (the option kubeconfig)", "current-context"),
        (without_variable, {}, f"{run.home}/.kube/config (the default)", "current-context"),
    ]:
        assert trace_of_read(modules, **options) == [
            f"Cluster: {HOST}, from the cluster c in {file}, by the context c ({chosen_by})",
            f"Identity: client certificate, from the user c in {file}",
            f"GET /api/v1/namespaces/{run.namespace}/configmaps/web 404 N ms",
        ]
    assert "_ferrokube_trace" not in run.k8s_info(kind="ConfigMap", _ansible_verbosity=2)


def test_options_and_variables_are_named_without_their_secrets(run: Modules, kube: Any) -> None:
    account = kube.account("robot", READER)
    variables = {f"K8S_AUTH_{option.upper()}": value for option, value in account.items()}
    assert trace_of_read(run, **account)[:2] == [
        f"Cluster: {HOST}, from the option host",
        "Identity: token, from the option api_key",
    ]
    assert trace_of_read(run, env=variables)[:2] == [
        f"Cluster: {HOST}, from the variable K8S_AUTH_HOST",
        "Identity: token, from the variable K8S_AUTH_API_KEY",
    ]
    lines = trace_of_read(run, impersonate_user="jo", env={"K8S_AUTH_IMPERSONATE_GROUPS": "system:masters"})
    groups = "groups system:masters, from the variable K8S_AUTH_IMPERSONATE_GROUPS"
    assert f"Impersonation: user jo, from the option impersonate_user; {groups}" in lines
    with Relay(Connect) as relay:
        with_login = relay.url.replace("//", f"//me:{SECRET}@")
        lines = trace_of_read(run, kubeconfig=kubeconfig(RELAYED_CLUSTER), env={"HTTPS_PROXY": with_login})
    assert f"Proxy: {relay.url}, from the variable HTTPS_PROXY" in lines and SECRET not in str(lines)


def test_a_credential_plugin_is_run_or_cached(run: Modules, kube: Any, tmp_path: Path) -> None:
    token = kube.account("robot", READER)["api_key"]
    config = kubeconfig(user={"exec": {"command": "echo", "args": [json.dumps({"status": {"token": token}})]}})
    context = {
        "run": {"folder": tmp_path, "process": os.getpid(), "playbook_folder": tmp_path, "task": "task", "fork": 1}
    }
    for outcome in ["it ran for N ms", "its credential is taken from the run's cache"]:
        lines = trace_of_read(run, kubeconfig=config, cache_credentials=True, _ferrokube_context=context)
        assert lines[1].startswith("Identity: credential plugin echo, from the user c in ")
        assert lines[2] == f"The credential plugin echo: {outcome}" and token not in str(lines)


def test_an_oidc_refresh_is_traced_without_its_tokens(run: Modules, proxy: FaultProxy) -> None:
    metadata = json.dumps({"token_endpoint": f"{proxy.url}/token?key={SECRET}"}).encode()
    tokens = json.dumps({"id_token": SECRET}).encode()
    proxy.on(lambda request: ".well-known" in request.path, lambda request: request.answer(200, metadata))
    proxy.on(lambda request: request.path.startswith("/token"), lambda request: request.answer(200, tokens))
    provider = {"name": "oidc", "config": {"idp-issuer-url": proxy.url, "refresh-token": SECRET}}
    lines = trace_of_read(run, kubeconfig=kubeconfig({"server": proxy.url}, {"auth-provider": provider}))
    assert lines[1].startswith("Identity: auth-provider oidc, from the user c in ") and SECRET not in str(lines)
    assert lines[2:4] == [
        f"GET {proxy.url}/.well-known/openid-configuration 200 N ms",
        f"POST {proxy.url}/token 200 N ms",
    ]


@pytest.mark.warns("nothing matched")
def test_downloads_retries_writes_and_watches_have_their_lines(run: Modules, proxy: FaultProxy) -> None:
    manifest = json.dumps(config_map("web", data={"key": SECRET})).encode()
    proxy.on(lambda request: request.path.startswith("/web.json"), lambda request: request.answer(200, manifest))
    proxy.on(lambda request: request.command == "POST", status(429), times=1)
    source = proxy.url.replace("//", f"//me:{SECRET}@") + f"/web.json?token={SECRET}"
    lines = trace(run.k8s, src=source, **proxy.options)
    collection = f"/api/v1/namespaces/{run.namespace}/configmaps"
    assert f"GET {proxy.url}/web.json 200 N ms" in lines and SECRET not in str(lines)
    assert lines[-2:] == [f"POST {collection} 429 N ms", f"POST {collection} 201 N ms"]
    assert sum(line.startswith(("GET", "POST")) for line in lines) == len(proxy.seen)

    lines = trace(run.k8s_info, kind="ConfigMap", name="absent", wait=True, wait_timeout=1)
    assert f"GET {collection}?watch=true&fieldSelector=metadata.name=absent 200 N ms" in lines


def test_helm_modules_name_their_cluster_and_identity(helm: Any) -> None:
    lines = trace(helm.run.helm_info, name="web", env=helm.env)
    assert any(line.startswith(f"Cluster: {HOST}, from the cluster ") for line in lines)
    assert any(line.startswith("Identity: client certificate") and str(KUBECONFIG) in line for line in lines)


@pytest.mark.node
def test_an_exec_is_traced_without_its_command(run: Modules, kube: Any) -> None:
    kube.create(pod())
    kube.wait_for_pod("web")
    lines = trace(run.k8s_exec, pod="web", command=f"echo {SECRET}/x")
    assert re.fullmatch(r"GET /api/v1/namespaces/\S+/pods/web/exec(\?container=\w+)? 101 N ms", lines[-1])
    assert SECRET not in str(lines)
    assert re.search(r"/pods/web/log\S* 200 N ms", str(trace(run.k8s_log, name="web")))


@pytest.mark.node
def test_a_pods_service_account_is_named(run: Modules, kube: Any) -> None:
    write(run.home, {"account/token": kube.account("robot", READER)["api_key"]})
    shutil.copy(CLUSTER / "ca.crt", run.home / "account")
    mount = "mount -t tmpfs none /var/run && mkdir -p $1 && cp -R ~/account $1/serviceaccount && shift && exec $@"
    program = ["unshare", "--mount", "sh", "-c", mount, "sh", "/var/run/secrets/kubernetes.io", BINARY]
    in_pod = Modules(run.home, run.namespace, ["env", "-u", "KUBECONFIG", *program])
    assert trace_of_read(in_pod, env={"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": PORT})[:2] == [
        f"Cluster: https://127.0.0.1:{PORT}, from the in-cluster configuration",
        "Identity: token file, from the Pod's service account",
    ]
