"""helm, its wrappers and its credential plugins reach the cluster that the task reads, as the task's user."""

import json

from support.charts import changes_once, script, write
from support.harness import CLUSTER, HOST, KUBECONFIG
from support.kubeconfigs import RELAYED_CLUSTER, TRUSTED_CLUSTER, b64, flattened_kubeconfig, kubeconfig
from support.relays import Connect, Relay


def test_helm_reaches_our_cluster_as_our_user(helm, kube):
    chart = helm.chart()
    config = flattened_kubeconfig()
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    # The authority in KUBECONFIG is still needed.
    token = {"host": HOST, "api_key": reader["api_key"]}
    assert f"serviceaccount:{kube.namespace}:reader" in helm.deploy(chart, fails=True, **token)["msg"]
    assert reader["api_key"] not in "".join(helm.calls())
    as_reader = {"HELM_KUBEASUSER": f"system:serviceaccount:{kube.namespace}:reader"}
    assert "forbidden" in helm.deploy(chart, env=as_reader, fails=True)["msg"]

    nowhere = {"KUBECONFIG": helm.home / "none", "HELM_NAMESPACE": "elsewhere"}
    helm.deploy(chart, kubeconfig=config, env=nowhere)
    config["clusters"][0]["cluster"] = {"server": HOST, "certificate-authority": "ca.crt"}
    write(helm.home, {"folder/config": config, "folder/ca.crt": reader["ca_cert"].read_text()})
    assert helm.deploy(chart, kubeconfig="~/folder/config", force=True, env=nowhere)["status"]["revision"] == "2"
    assert helm.deploy(chart, validate_certs=False, force=True)["status"]["revision"] == "3"


def test_helm_takes_the_connection_options_of_k8s(helm, kube):
    chart = helm.chart()
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    name = f"system:serviceaccount:{kube.namespace}:reader"
    for as_reader in [
        {"impersonate_user": name, "impersonate_groups": ["guests"]},
        {"env": {"K8S_AUTH_IMPERSONATE_USER": name}},
        {"api_key": reader["api_key"]},
    ]:
        message = helm.deploy(chart, fails=True, **as_reader)["msg"]
        assert "Helm command" in message and name in message
    files = {"K8S_AUTH_CA_CERT": "ca.crt", "K8S_AUTH_CLIENT_CERT": "admin.crt", "K8S_AUTH_CLIENT_KEY": "admin.key"}
    variables = {variable: CLUSTER / file for variable, file in files.items()} | {"KUBECONFIG": "/none"}
    assert helm.deploy(chart, host=HOST, env=variables)["changed"]

    # Only the proxy knows that name, so helm has gone through it if it succeeds.
    with Relay(Connect) as relay:
        options = {"proxy": relay.url, "proxy_headers": {"proxy_basic_auth": "me:p@ss"}}
        assert helm.deploy(chart, kubeconfig=kubeconfig(RELAYED_CLUSTER), force=True, **options)["changed"]
        assert {seen["proxy-authorization"] for seen in relay.seen} == {f"Basic {b64(b'me:p@ss')}"}
    dead_proxy = kubeconfig(TRUSTED_CLUSTER | {"proxy-url": "http://127.0.0.1:1"})
    assert helm.deploy(chart, kubeconfig=dead_proxy, no_proxy="127.0.0.1", force=True)["changed"]


def test_the_modules_of_the_helm_group_all_take_its_defaults(helm):
    defaults = {"impersonate_user": "ann", "proxy": "http://127.0.0.1:1", "context": "made-later", "retries": 0}
    assert helm.module("helm_plugin_info", **defaults)["plugin_list"] == []
    assert not helm.module("helm_repository", name="shop", state="absent", **defaults)["changed"]


def test_helm_signs_in_by_the_kubeconfigs_plugin_or_provider(helm, kube):
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": reader["api_key"]}}
    plugin = write(helm.home, {"folder/sign-in": f"#!/bin/sh\necho '{json.dumps(credential)}'\n"}) / "folder/sign-in"
    plugin.chmod(0o755)
    provider = {"id-token": reader["api_key"], "client-id": "a", "idp-issuer-url": HOST}
    config = flattened_kubeconfig()
    for user in [
        {"exec": {"apiVersion": version, "command": "./sign-in", "interactiveMode": "Never"}},
        {"auth-provider": {"name": "oidc", "config": provider}},
    ]:
        config["users"][0]["user"] = user
        write(helm.home, {"folder/config": config})
        message = helm.deploy(helm.chart(), kubeconfig="~/folder/config", fails=True)["msg"]
        assert "Helm command" in message and f"serviceaccount:{kube.namespace}:reader" in message


def test_a_credential_plugin_sees_the_users_own_kubeconfig(helm, kube):
    kube.account("robot", [{"apiGroups": [""], "resources": ["secrets", "configmaps"], "verbs": ["*"]}])
    config = flattened_kubeconfig()
    version = "client.authentication.k8s.io/v1"
    admin = config["contexts"][0]
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "%s"}})
    token = f"kubectl --context {admin['name']} -n {kube.namespace} create token robot"
    plugin = script(helm.home / "sign-in", f"token=$({token}) && printf '{credential}' \"$token\"")
    user = {"exec": {"apiVersion": version, "command": str(plugin), "interactiveMode": "Never"}}
    config["users"].append({"name": "robot", "user": user})
    config["contexts"].append({"name": "robot", "context": admin["context"] | {"user": "robot"}})
    write(helm.home, {"config": config})
    assert changes_once(helm, helm.chart(), context="robot", env={"KUBECONFIG": helm.home / "config"})
    by_option = {"context": "robot", "kubeconfig": "~/config", "env": {"KUBECONFIG": helm.home / "none"}}
    assert changes_once(helm, helm.chart(), values={"a": 1}, **by_option)


def test_of_several_kubeconfigs_the_first_has_the_current_context(helm):
    spare = {
        "current-context": "spare",
        "clusters": [{"name": "spare", "cluster": {"server": f"{HOST}/spare"}}],
        "contexts": [{"name": "spare", "context": {"cluster": "spare"}}],
    }
    write(helm.home, {"spare": spare})
    assert changes_once(helm, helm.chart(), env={"KUBECONFIG": f"{KUBECONFIG}:{helm.home}/spare"})


def test_a_wrapper_may_bring_its_own_kubeconfig(helm, kube, proxy):
    by_flag = script(helm.home / "by-flag", f'exec helm --kubeconfig={KUBECONFIG} "$@"')
    by_variable = script(helm.home / "by-variable", f'KUBECONFIG={KUBECONFIG} exec helm "$@"')
    chart = helm.chart()
    for number, wrapper in enumerate([by_flag, by_variable]):
        assert changes_once(
            helm, chart, binary_path=wrapper, values={"alone": number}, wait=True, env={"KUBECONFIG": "/none"}
        )
        assert changes_once(helm, chart, binary_path=wrapper, values={"beside": number})

    # Where one cluster was read, it may not write to another, nor as another user.
    config = flattened_kubeconfig()
    config["clusters"][0]["cluster"] = {"server": proxy.url}
    another = json.dumps({"metadata": {"uid": "another"}}).encode()
    proxy.on(lambda request: request.path.endswith("/kube-system"), lambda request: request.answer(200, another))
    assert "another cluster" in helm.deploy(chart, binary_path=by_flag, kubeconfig=config, fails=True)["msg"]
    removal = {"name": "only-there", "state": "absent", "binary_path": by_flag}
    assert "another cluster" in helm.module("helm", kubeconfig=config, fails=True, **removal)["msg"]
    assert not helm.module("helm", **removal)["changed"]
    robot = kube.account("robot", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    assert "as the task's user" in helm.deploy(chart, binary_path=by_flag, fails=True, **robot)["msg"]
    assert len(helm.history()) == 4


def test_a_wrapper_gets_its_values_as_a_file_and_may_leave_a_process_behind(helm, kube):
    checks = 'for word; do case $word in --values=*) test -f "${word#*=}" || exit 9 ;; esac; done'
    # What is left behind keeps the wrapper's output open until the test lets it go.
    stay = "while [ -e ~/stay ]; do sleep 0.2; done &"
    wrapper = script(write(helm.home, {"stay": ""}) / "wrapper", f'{checks}\n{stay}\nexec helm "$@"')
    try:
        helm.deploy(helm.chart(), binary_path=wrapper, values={"greeting": "hi"})
    finally:
        (helm.home / "stay").unlink()
    assert kube.get("configmap", "web")["data"]["greeting"] == "hi"
