"""The modules helm and helm_info: the life of a release, their options, and the shapes of their results."""

import json

import pytest
from charts import showing, write
from fault_proxy import status
from harness import HOST, KUBECONFIG, eventually, kubectl
from objects import config_map, custom_kind

HOOK = {"templates/hook.yaml": config_map("hook", annotations={"helm.sh/hook": "post-install"})}
PASSWORD = "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {phrase: {{ .Values.phrase | quote }}}\n"
PORT = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: {{ .Values.port }}}]}\n"


def test_a_release_is_installed_upgraded_and_removed(helm, kube):
    chart = helm.chart({"templates/NOTES.txt": "Enjoy."})
    first = helm.deploy(chart, values={"greeting": "hi"})
    values = {"release_values": {"greeting": "hi"}, "values": {"greeting": "hi"}}
    assert first["changed"] and "Enjoy." in first["stdout"] and "upgrade web" in first["command"]
    assert first["status"] == json.loads(helm("list", "--output=json"))[0] | values
    again = helm.deploy(chart, values={"greeting": "hi"})
    assert (again["changed"], again["status"], again["stdout"], helm.calls()) == (False, first["status"], "", [])
    assert helm.deploy(chart)["status"]["revision"] == "2" and kube.get("cm", "web")["data"]["greeting"] == "hello"

    steps = [helm.module("helm", state="absent", purge=purge, wait=True) for purge in (False, False, True, True)]
    found = [(step["changed"], step["status"] and step["status"]["status"]) for step in steps]
    assert found == [(True, "uninstalled"), (False, "uninstalled"), (True, None), (False, None)]
    assert (kube.names("configmaps"), kube.names("secrets")) == ([], [])


def test_info_agrees_with_helm(helm):
    chart = helm.chart(HOOK | {"templates/NOTES.txt": "Enjoy.\n", "values.yaml": "greeting: a\nb: {c: 1, d: 2}\n"})
    for _revision in range(11):
        helm("upgrade", "--install", "web", chart, "--set=b.c=null,e=3", TZ="Asia/Tokyo")
    for zone in ("Asia/Tokyo", "UTC"):
        found = helm.module("helm_info", get_all_values=True, env={"TZ": zone})["status"]
        assert found.items() >= json.loads(helm("list", "--output=json", TZ=zone))[0].items()
    assert found["revision"] == "11" and helm.calls() == []
    assert found["release_values"] == json.loads(helm("get", "values", "web", "--all", "--output=json"))
    assert found["notes"] == helm("get", "notes", "web")
    assert [[item["metadata"]["name"] for item in found[part]] for part in ("manifest", "hooks")] == [["web"], ["hook"]]
    assert helm.module("helm_info", release_state="superseded")["status"]["revision"] == "10"
    for options in [{"release_state": ["failed", "pending"]}, {"name": "we"}, {"name": "web,a=b"}]:
        assert helm.module("helm_info", **options) == {"changed": False}


def test_check_mode_writes_nothing_and_the_diff_shows_no_secret(helm, kube):
    chart = helm.chart({"templates/secret.yaml": PASSWORD, "templates/echo.yaml": showing("echo", a=".Values.phrase")})
    fresh = helm.deploy(chart, values={"phrase": "old-phrase"}, check=True, diff=True)
    assert fresh["changed"] and fresh["status"]["values"] == {"current": {}, "declared": {}}
    assert f"+++ after: ConfigMap {kube.namespace}/web\n" in fresh["diff"]["prepared"] and kube.names("secrets") == []
    helm.deploy(chart, values={"phrase": "old-phrase"})

    new = {"values": {"phrase": "new-phrase", "greeting": "bye"}, "diff": True}
    checked = helm.deploy(chart, check=True, **new)
    removal = helm.module("helm", state="absent", check=True, diff=True)
    assert checked["status"]["release_values"]["current"] == {"phrase": "old-phrase"} and helm.history() == ["deployed"]
    text = helm.deploy(chart, **new)["diff"]["prepared"]
    assert text == checked["diff"]["prepared"] and "-  greeting: hello\n+  greeting: bye\n" in text
    assert "*** (after)" in text and "-kind: Secret" in removal["diff"]["prepared"]
    assert not any(secret in text + removal["diff"]["prepared"] for secret in ("-phrase", "b2xkLXBocmFzZQ"))


def test_check_mode_passes_a_chart_that_brings_its_own_kind(helm, namespace):
    definition, widget = custom_kind(namespace)
    chart = helm.chart({"crds/widgets.yaml": definition, "templates/widget.yaml": widget()})
    checked = helm.deploy(chart, check=True, diff=True)
    assert "+kind: Widget" in checked["diff"]["prepared"] and "warnings" not in checked
    assert "an earlier task brings its kinds" in helm.deploy(chart, check=True, skip_crds=True)["warnings"][0]
    assert "no matches for kind" in helm.deploy(chart, skip_crds=True, fails=True)["msg"]


def test_a_failed_or_pending_release_is_never_ok(helm, kube):
    chart = helm.chart({"templates/service.yaml": PORT})
    helm.deploy(chart, values={"port": 80})
    for _run in range(2):
        failed = helm.deploy(chart, values={"port": 70000}, fails=True)
        assert failed["msg"].startswith("Failure when executing Helm command. Exited 1. Error: UPGRADE FAILED")
        assert failed["changed"] and "70000" in failed["stderr"] and failed["status"]["status"] == "failed"
    assert helm.deploy(chart, values={"port": 80})["changed"] and helm.history()[-3:] == ["failed"] * 2 + ["deployed"]

    slow = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    slow["spec"] = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    # Without a class, the claim would be bound to another test's volume, and the wait would end.
    slow["spec"]["storageClassName"] = kube.namespace
    write(chart, {"templates/claim.yaml": slow})
    with helm.started("upgrade", "web", chart, "--wait"):
        eventually(lambda: "status" in helm.module("helm_info", release_state=["pending"]))
    assert "revision 5 is pending-upgrade" in helm.deploy(chart, values={"port": 80}, fails=True)["msg"]
    assert helm.module("helm", state="absent")["changed"] and kube.names("secrets") == []


def test_bad_input_gets_one_line_and_changes_nothing(helm, kube, charts):
    repository = {"chart_repo_url": f"{charts.url}/open"}
    broken = helm.chart({"templates/broken.yaml": "{{ .Values.no.such }}"}, name="broken")
    for chart, options, cause in [
        (helm.home / "missing", {}, 'missing" not found'),
        (helm.home / "bin", {}, "Chart.yaml file is missing"),
        (broken, {}, "templates/broken.yaml:1"),
        ("web", {"chart_version": "9.9.9", **repository}, "9.9.9"),
        ("web", {"chart_repo_url": f"http://reader:guesswork@{charts.host}/private"}, "401"),
        ("nowhere/web", {}, "repo nowhere not found"),
        (None, {}, "release_state is present but all of the following are missing: chart_ref"),
        (helm.chart(), {"name": "--dry-run"}, "invalid"),
        (helm.chart(), {"timeout": "soon"}, 'invalid argument "soon"'),
        (helm.chart(), {"values_files": ["/no/values.yaml"]}, "Cannot read /no/values.yaml"),
        (helm.chart(), {"env": {"PATH": "/nowhere"}}, "https://helm.sh/docs/intro/install/"),
        (helm.chart(), {"state": "absent", "namespace": ""}, "release_namespace is empty"),
    ]:
        reply = helm.deploy(chart, fails=True, **options)
        assert cause in reply["msg"] and not reply["changed"] and "guesswork" not in json.dumps(reply)
    assert kube.names("secrets") == []


def test_the_flags_of_each_version(helm, kube):
    chart = helm.chart(HOOK | {"values.schema.json": {"required": ["absent"]}})
    kube.create(config_map("web"))
    lenient = {"skip_schema_validation": True, "disable_hook": True}
    assert "invalid ownership" in helm.deploy(chart, fails=True, **lenient)["msg"]
    helm.deploy(chart, take_ownership=True, **lenient)
    assert kube.names("configmaps") == ["web"]
    for _run in range(3):
        assert helm.deploy(chart, force=True, atomic=True, cleanup_on_fail=True, history_max=2, **lenient)["changed"]
    assert helm.history() == ["superseded", "deployed"]
    helm.module("helm", state="absent", purge=False)
    assert " install web " in helm.deploy(chart, replace=True, **lenient)["command"]
    assert not helm.deploy(chart, replace=True, **lenient)["changed"]

    kube.patch("configmap", "web", {"data": {"greeting": "by-hand"}})
    taking = {"values": {"greeting": "back"}, "server_side": True, "force_conflicts": True, **lenient}
    reply = helm.deploy(chart, fails=helm.version == 3, **taking)
    assert reply.get("msg") == {3: "server_side needs Helm 4", 4: None}[helm.version]
    assert kube.get("configmap", "web")["data"]["greeting"] == {3: "by-hand", 4: "back"}[helm.version]


@pytest.mark.parametrize("driver", ["configmap", "sql"])
def test_a_release_in_another_store(helm, kube, driver):
    # For sql, the wrapper stands in for the database: helm alone knows where the releases are.
    wrapper = write(helm.home, {"wrapper": '#!/bin/sh\nHELM_DRIVER=configmap exec helm "$@"\n'}) / "wrapper"
    wrapper.chmod(0o755)
    chart, store = helm.chart(), {"env": {"HELM_DRIVER": driver}, "binary_path": wrapper}
    assert [helm.deploy(chart, **store)["changed"] for _run in range(2)] == [True, False]
    write(chart, {"values.yaml": "greeting: edited"})
    assert helm.deploy(chart, **store)["status"]["chart"] == "web-1.0.0" and kube.names("secrets") == []
    found = helm.module("helm_info", get_all_values=True, **store)["status"]
    assert (found["revision"], found["app_version"], found["values"]) == ("2", "2.5", {"greeting": "edited"})


def test_our_read_has_our_retries_and_errors(helm, proxy):
    chart, options = helm.chart(), {"host": proxy.url, "api_key": "the-proxy-signs-in"}
    helm.deploy(chart)
    proxy.on(lambda request: True, status(503), 2)
    assert not helm.deploy(chart, **options)["changed"] and len(proxy.seen) == 3
    proxy.on(lambda request: True, status(403))
    assert helm.module("helm", state="absent", fails=True, **options)["reason"] == "Forbidden"


def test_helm_reaches_our_cluster_as_our_user(helm, kube):
    chart, config = helm.chart(), json.loads(kubectl("config", "view", "--flatten", "-ojson"))
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    # The admin's certificate in KUBECONFIG would beat the token, and its authority is still needed.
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


def test_helm_signs_in_by_the_kubeconfigs_plugin_or_provider(helm, kube):
    reader = kube.account("reader", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}])
    version = "client.authentication.k8s.io/v1"
    credential = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": reader["api_key"]}}
    plugin = write(helm.home, {"folder/sign-in": f"#!/bin/sh\necho '{json.dumps(credential)}'\n"}) / "folder/sign-in"
    plugin.chmod(0o755)
    provider = {"id-token": reader["api_key"], "client-id": "a", "idp-issuer-url": HOST}
    config = json.loads(kubectl("config", "view", "--flatten", "-ojson"))
    for user in [
        {"exec": {"apiVersion": version, "command": "./sign-in", "interactiveMode": "Never"}},
        {"auth-provider": {"name": "oidc", "config": provider}},
    ]:
        config["users"][0]["user"] = user
        write(helm.home, {"folder/config": config})
        message = helm.deploy(helm.chart(), kubeconfig="~/folder/config", fails=True)["msg"]
        assert "Helm command" in message and f"serviceaccount:{kube.namespace}:reader" in message


def test_a_namespace_is_created_and_not_in_check_mode(helm, namespace):
    options = {"namespace": f"{namespace}-new", "create_namespace": True}
    for check, found in [(True, ""), (False, f"namespace/{namespace}-new\n")]:
        assert helm.deploy(helm.chart(), check=check, **options)["changed"]
        assert kubectl("get", "namespace", options["namespace"], "--ignore-not-found", "-oname") == found


def test_a_wrapper_may_bring_its_own_cluster(helm, kube):
    script = f'#!/bin/sh\nexec helm --kubeconfig={KUBECONFIG} "$@"\n'
    wrapper = write(helm.home, {"wrapper": script}) / "wrapper"
    wrapper.chmod(0o755)
    options = {"binary_path": wrapper, "env": {"KUBECONFIG": helm.home / "none"}}
    assert [helm.deploy(helm.chart(), **options)["changed"] for _run in range(2)] == [True, False]
    # Where we have read one cluster, it may not write to another.
    assert "ferrokube-task" in helm.deploy(helm.chart(), binary_path=wrapper, force=True, fails=True)["msg"]
    assert helm.history() == ["deployed"]


def test_no_value_is_on_a_command_line_or_in_a_failure(helm):
    label = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bad, labels: {a: {{ .Values.text | quote }}}}\n"
    entries = [{"value": "phrase=hunter-one,pin=8675309"}, {"value": 'more={"a":"hunter-two"}', "value_type": "json"}]
    chart = helm.chart({"templates/secret.yaml": PASSWORD, "templates/label.yaml": label})
    reply = helm.deploy(chart, values={"text": "hunter three!"}, set_values=entries, fails=True)
    assert "Invalid value" in reply["msg"] and "hunter" not in "".join(helm.calls())
    assert not any(secret in reply[key] for secret in ("hunter", "8675309") for key in ("msg", "stderr", "command"))
