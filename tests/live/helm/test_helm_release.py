"""The modules helm and helm_info: the life of a release, their options, and the shapes of their results."""

import json

import pytest
from support.charts import config_map_template, write
from support.fault_proxy import status
from support.harness import eventually, free_port, kubectl
from support.objects import config_map, custom_kind

HOOK = {"templates/hook.yaml": config_map("hook", annotations={"helm.sh/hook": "post-install"})}
SECRET_TEMPLATE = (
    "apiVersion: v1\nkind: Secret\nmetadata: {name: web}\nstringData: {phrase: {{ .Values.phrase | quote }}}\n"
)
SERVICE_TEMPLATE = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec: {ports: [{port: {{ .Values.port }}}]}\n"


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
    chart = helm.chart(
        {
            "templates/secret.yaml": SECRET_TEMPLATE,
            "templates/echo.yaml": config_map_template("echo", a=".Values.phrase"),
        }
    )
    fresh = helm.deploy(chart, values={"phrase": "old-phrase"}, check=True, diff=True)
    assert fresh["changed"] and fresh["status"]["values"] == {"current": {}, "declared": {}}
    assert f"+++ after: ConfigMap {kube.namespace}/web\n" in fresh["diff"]["prepared"] and kube.names("secrets") == []
    helm.deploy(chart, values={"phrase": "old-phrase"})

    new = {"values": {"phrase": "new-phrase", "greeting": "bye"}, "diff": True}
    checked = helm.deploy(chart, check=True, **new)
    removal = helm.module("helm", state="absent", check=True, diff=True)
    assert checked["status"]["release_values"]["current"] == {"phrase": "old-phrase"} and helm.history() == ["deployed"]
    same = helm.deploy(chart, values={"phrase": "old-phrase"}, check=True)
    assert not same["changed"] and same["status"] == checked["status"] == removal["status"]
    text = helm.deploy(chart, **new)["diff"]["prepared"]
    assert text == checked["diff"]["prepared"] and "-  greeting: hello\n+  greeting: bye\n" in text
    assert "*** (after)" in text and "-kind: Secret" in removal["diff"]["prepared"]
    assert not any(secret in text + removal["diff"]["prepared"] for secret in ("-phrase", "b2xkLXBocmFzZQ"))


def test_check_mode_passes_a_chart_that_brings_its_own_kind(helm, namespace):
    definition, widget = custom_kind(namespace)
    chart = helm.chart({"crds/widgets.yaml": definition, "templates/widget.yaml": widget()})
    checked = helm.deploy(chart, check=True, diff=True, values={"word": "kind", "other": "matches"})
    assert "+kind: Widget" in checked["diff"]["prepared"] and "warnings" not in checked
    assert "no matches for kind" in helm.deploy(chart, check=True, skip_crds=True, fails=True)["msg"]
    assert "no matches for kind" in helm.deploy(chart, skip_crds=True, fails=True)["msg"]


def test_a_failed_or_pending_release_is_never_ok(helm, kube):
    chart = helm.chart({"templates/service.yaml": SERVICE_TEMPLATE})
    helm.deploy(chart, values={"port": 80})
    for _run in range(2):
        failed = helm.deploy(chart, values={"port": 70000}, fails=True)
        assert failed["msg"].startswith("Failure when executing Helm command. Exited 1. Error: UPGRADE FAILED")
        assert failed["changed"] and "70000" in failed["stderr"] and failed["status"]["status"] == "failed"
    assert "revision 3 is failed" in helm.deploy(chart, upgrade="never", fails=True)["msg"]
    assert helm.deploy(chart, values={"port": 80})["changed"] and helm.history()[-3:] == ["failed"] * 2 + ["deployed"]

    slow = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    slow["spec"] = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    # Without a class, the claim would be bound to another test's volume, and the wait would end.
    slow["spec"]["storageClassName"] = kube.namespace
    write(chart, {"templates/claim.yaml": slow})
    with helm.started("upgrade", "web", chart, "--wait"):
        eventually(lambda: "status" in helm.module("helm_info", release_state=["pending"]))
    busy = helm.deploy(chart, values={"port": 80}, fails=True)
    assert "revision 5 is pending-upgrade" in busy["msg"] and "another operation" in busy["stderr"]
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
        (helm.chart(), {"upgrade": "sometimes"}, "upgrade"),
        (helm.chart(), {"context": "spare"}, 'Kubernetes cluster unreachable: In the kubeconfig, context "spare" does'),
        (helm.chart(), {"host": f"https://127.0.0.1:{free_port()}", "retries": 0}, "Kubernetes cluster unreachable"),
        (helm.chart(), {"timeout": "soon"}, 'invalid argument "soon"'),
        (helm.chart(), {"values_files": ["/no/values.yaml"]}, "Cannot read /no/values.yaml"),
        (helm.chart(), {"env": {"PATH": "/nowhere"}}, "https://helm.sh/docs/intro/install/"),
        (helm.chart(), {"state": "absent", "namespace": ""}, "release_namespace is empty"),
    ]:
        reply = helm.deploy(chart, fails=True, **options)
        assert cause in reply["msg"] and not reply["changed"] and "guesswork" not in json.dumps(reply)
        assert cause in reply["stderr"] and reply.keys() >= {"stdout", "command"}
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
    chart = helm.chart()
    store = {"env": {"HELM_DRIVER": driver}, "binary_path": wrapper}
    assert [helm.deploy(chart, **store)["changed"] for _run in range(2)] == [True, False]
    write(chart, {"values.yaml": "greeting: edited"})
    assert helm.deploy(chart, **store)["status"]["chart"] == "web-1.0.0" and kube.names("secrets") == []
    found = helm.module("helm_info", get_all_values=True, **store)["status"]
    assert (found["revision"], found["app_version"], found["values"]) == ("2", "2.5", {"greeting": "edited"})


def test_our_read_has_our_retries_and_errors(helm, proxy):
    chart = helm.chart()
    options = {"host": proxy.url, "api_key": "the-proxy-signs-in"}
    helm.deploy(chart)
    proxy.on(lambda request: True, status(503), 2)
    assert not helm.deploy(chart, **options)["changed"] and len(proxy.seen) == 3
    proxy.on(lambda request: True, status(403))
    refused = helm.module("helm", state="absent", fails=True, **options)
    assert refused["reason"] == "Forbidden" and "status" not in refused


def test_a_failed_release_is_read_without_its_history(helm, proxy):
    chart = helm.chart({"templates/service.yaml": SERVICE_TEMPLATE})
    helm.deploy(chart, values={"port": 80})
    for _run in range(4):
        helm.deploy(chart, values={"port": 70000}, fails=True)
    accepted = []
    proxy.on(lambda request: accepted.append("PartialObjectMetadata" in request.headers["Accept"]), None)
    assert helm.module("helm_info", host=proxy.url, api_key="the-proxy-signs-in")["status"]["revision"] == "5"
    first, _labels, newest = (path for _method, path in proxy.seen)
    assert "limit=3" in first and "version%3D5" in newest and accepted == [False, True, False]


def test_a_namespace_is_created_and_not_in_check_mode(helm, namespace):
    options = {"namespace": f"{namespace}-new", "create_namespace": True}
    for check, found in [(True, ""), (False, f"namespace/{namespace}-new\n")]:
        assert helm.deploy(helm.chart(), check=check, **options)["changed"]
        assert kubectl("get", "namespace", options["namespace"], "--ignore-not-found", "-oname") == found


def test_no_value_is_on_a_command_line_or_in_a_failure(helm):
    label = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: bad, labels: {a: {{ .Values.text | quote }}}}\n"
    entries = [{"value": "phrase=hunter-one,pin=8675309"}, {"value": 'more={"a":"hunter-two"}', "value_type": "json"}]
    chart = helm.chart({"templates/secret.yaml": SECRET_TEMPLATE, "templates/label.yaml": label})
    reply = helm.deploy(chart, values={"text": "hunter three!"}, set_values=entries, fails=True)
    assert "Invalid value" in reply["msg"] and "hunter" not in "".join(helm.calls())
    assert not any(secret in reply[key] for secret in ("hunter", "8675309") for key in ("msg", "stderr", "command"))


def test_kinds_and_names_stay_readable_when_they_are_values_too(helm, kube):
    chart = helm.chart({"templates/more.yaml": config_map_template("{{ .Values.name }}-settings", a='"b"')})
    values = {"name": "storefront", "kind": "ConfigMap", "tlsSecret": "web"}
    kube.create(config_map("storefront-settings", {"a": "b"}))
    reply = helm.deploy(chart, values=values, fails=True)
    assert f'ConfigMap "storefront-settings" in namespace "{kube.namespace}" exists' in reply["stderr"]
    reply = helm.deploy(chart, values=values | {"password": "storefront"}, take_ownership=True, diff=True)
    assert f"+++ after: ConfigMap {kube.namespace}/storefront-settings\n" in reply["diff"]["prepared"]
