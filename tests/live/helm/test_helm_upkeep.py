"""A release after its install: its CRDs, a cut-off, a rollback, its history, and the list of releases."""

import json
import time

import pytest
from support.charts import PASSWORD, USER, ChartServer, chart_metadata, config_map_template, write
from support.harness import CLUSTER, eventually
from support.objects import PERSISTENT_VOLUME_CLAIM, custom_kind, service

PORT_TEMPLATE = json.dumps(service()).replace("80", "{{ .Values.port | default 80 }}")


def widgets(namespace, *fields, kind="Widget", **version):
    schema = {"type": "object", "properties": {field: {"type": "string"} for field in fields}}
    return custom_kind(namespace, kind, schema, **version)[0]


def fields_of(kube, definition):
    live = kube.get("crd", definition["metadata"]["name"])
    return sorted(live["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"])


@pytest.mark.warns("Set crds: upgrade")
def test_crds_are_upgraded_before_the_release_and_never_deleted(helm, kube, namespace):
    first = widgets(namespace, "colour", "old")
    unused = widgets(namespace, "a", kind="Unused")
    off = {"charts/off/Chart.yaml": chart_metadata("off"), "charts/off/crds/unused.yaml": unused}
    dependencies = [{"name": "off", "version": "1.0.0", "condition": "on_demand"}]
    chart = helm.chart({"crds/widgets.yaml": first, "values.yaml": "on_demand: false"} | off, dependencies=dependencies)
    helm.deploy(chart)
    assert not helm.deploy(chart, crds="upgrade")["changed"]

    write(chart, {"crds/widgets.yaml": widgets(namespace, "colour", "size")})
    assert helm.deploy(chart)["warnings"]
    checked = helm.deploy(chart, crds="upgrade", check=True, diff=True)
    assert checked["changed"] and fields_of(kube, first) == ["colour", "old"]
    upgraded = helm.deploy(chart, crds="upgrade", diff=True)
    assert upgraded["changed"] and upgraded["status"]["revision"] == "2" and upgraded["diff"] == checked["diff"]
    assert "size:" in upgraded["diff"]["prepared"] and fields_of(kube, first) == ["colour", "size"]
    assert not helm.deploy(chart, crds="upgrade")["changed"]

    uses_new_field = custom_kind(namespace)[1](shape="round")
    write(chart, {"crds/widgets.yaml": widgets(namespace, "shape"), "templates/widget.yaml": uses_new_field})
    helm.deploy(chart, crds="upgrade")
    assert kube.get(first["metadata"]["name"], "one")["spec"] == {"shape": "round"}
    (chart / "crds/widgets.yaml").unlink()
    helm.deploy(chart, crds="upgrade")
    assert fields_of(kube, first) == ["shape"] and kube.get("crd", unused["metadata"]["name"]) is None
    kube("delete", "crd", first["metadata"]["name"])


def test_a_crd_that_drops_a_stored_version_is_refused_before_any_write(helm, kube, namespace):
    gadgets = widgets(namespace, "a", kind="Gadget")
    chart = helm.chart({"crds/a.yaml": gadgets, "crds/b.yaml": widgets(namespace, "a")})
    helm.deploy(chart, crds="upgrade")
    write(
        chart,
        {"crds/a.yaml": widgets(namespace, "b", kind="Gadget"), "crds/b.yaml": widgets(namespace, "a", name="v2")},
    )
    refused = helm.deploy(chart, crds="upgrade", fails=True)
    assert "drops the version v1" in refused["msg"] and not refused["changed"]
    assert fields_of(kube, gadgets) == ["a"] and helm.history() == ["deployed"]
    assert "skip_crds" in helm.deploy(chart, crds="upgrade", skip_crds=True, fails=True)["msg"]
    kube("delete", "crd", gadgets["metadata"]["name"], f"widgets.{namespace}.example.com")


def cut_off(helm, kube, *arguments):
    """Leaves the release pending, by killing a helm that waits for a claim which nothing binds."""
    claim = PERSISTENT_VOLUME_CLAIM | {"apiVersion": "v1"}
    claim["spec"] = claim["spec"] | {"storageClassName": kube.namespace}
    slow = helm.chart({"templates/claim.yaml": claim}, name="slow")
    with helm.started(*arguments, "web", slow, "--wait"):
        eventually(lambda: kube.get("pvc", "data"))


@pytest.mark.parametrize("operation", ["install", "upgrade"])
def test_only_a_release_that_is_pending_for_longer_than_the_timeout_is_recovered(helm, kube, operation):
    chart = helm.chart()
    if operation == "upgrade":
        helm.deploy(chart)
    cut_off(helm, kube, operation)
    assert "set recover_pending: true" in helm.deploy(chart, fails=True)["msg"]
    young = helm.deploy(chart, recover_pending=True, fails=True)
    assert "timeout of 300 s" in young["msg"] and "another operation" in young["stderr"] and not young["changed"]
    assert "timeout of 300 s" in helm.module("helm_rollback", fails=True)["msg"]
    time.sleep(1)
    options = {"recover_pending": True, "timeout": "1s"}
    assert helm.deploy(chart, check=True, **options)["changed"] and helm.history()[-1] == f"pending-{operation}"
    assert helm.deploy(chart, **options)["changed"] and helm.history()[-1] == "deployed"
    assert not any(status.startswith("pending") for status in helm.history())
    assert not helm.deploy(chart, **options)["changed"]


def test_a_release_whose_uninstall_was_cut_off_is_recovered(helm, kube):
    held = config_map_template("held", a="1").replace("metadata:\n", "metadata:\n  finalizers: [example.com/hold]\n")
    chart = helm.chart({"templates/held.yaml": held})
    helm.deploy(chart)
    with helm.started("uninstall", "web", "--wait"):
        eventually(lambda: kube.get("cm", "web") is None and "deletionTimestamp" in kube.get("cm", "held")["metadata"])
    kube.patch("cm", "held", {"metadata": {"finalizers": None}})
    assert "is uninstalling; if that was cut off, set recover_pending" in helm.deploy(chart, fails=True)["msg"]
    time.sleep(1)
    assert helm.deploy(chart, recover_pending=True, timeout="1s")["status"]["status"] == "deployed"
    assert kube.names("cm") == ["held", "web"]
    kube.patch("cm", "held", {"metadata": {"finalizers": None}})


def test_a_rollback_to_a_revision_is_made_once(helm, kube):
    chart = helm.chart()
    assert "release: not found" in helm.module("helm_rollback", fails=True)["msg"]
    helm.deploy(chart, values={"greeting": "one"})
    assert "no earlier revision" in helm.module("helm_rollback", fails=True)["msg"]
    helm.deploy(chart, values={"greeting": "two"})
    assert helm.module("helm_rollback", revision=7, fails=True)["msg"].endswith("it has no revision 7; it has 2, 1")
    assert not helm.module("helm_rollback", revision=2)["changed"]
    checked = helm.module("helm_rollback", revision=1, check=True, diff=True)
    assert checked["changed"] and helm.history() == ["superseded", "deployed"]
    back = helm.module("helm_rollback", revision=1, diff=True, wait=True)
    assert back["changed"] and back["status"]["revision"] == "3" and back["status"]["values"] == {"greeting": "one"}
    assert back["diff"] == checked["diff"] and "-  greeting: two\n+  greeting: one\n" in back["diff"]["prepared"]
    assert not helm.module("helm_rollback", revision=1)["changed"] and helm.calls() == []
    assert not helm.deploy(chart, values={"greeting": "one"})["changed"]
    assert helm.module("helm_rollback")["changed"] and kube.get("cm", "web")["data"]["greeting"] == "two"


def test_a_rollback_passes_over_revisions_that_have_failed(helm, kube):
    chart = helm.chart({"templates/service.yaml": PORT_TEMPLATE})
    helm.deploy(chart)
    for greeting in ("two", "three"):
        helm.deploy(chart, values={"port": 70000, "greeting": greeting}, fails=True)
    assert helm.module("helm_rollback")["status"]["status"] == "deployed"
    assert kube.get("cm", "web")["data"]["greeting"] == "hello"


def test_the_list_and_the_history_agree_with_helm(helm, kube):
    chart = helm.chart({"templates/service.yaml": PORT_TEMPLATE})
    helm.deploy(helm.chart(name="plain"), name="alpha")
    helm.deploy(chart)
    helm.deploy(chart, values={"greeting": "two"})
    helm.deploy(chart, values={"port": 70000}, fails=True)
    helm.deploy(helm.chart(name="plain"), name="gone")
    helm.module("helm", name="gone", state="absent", purge=False)

    def listed(**options):
        return helm.module("helm_info", name=None, **options)["releases"]

    assert listed() == json.loads(helm("list", "--deployed", "--failed", "--output=json")) and helm.calls() == []
    assert [(row["name"], row["revision"]) for row in listed()] == [("alpha", "1"), ("web", "3")]
    assert [row["name"] for row in listed(release_state=["all"])] == ["alpha", "gone", "web"]
    everywhere = listed(namespace=None, all_namespaces=True)
    assert [row for row in everywhere if row["namespace"] == kube.namespace] == listed()
    history = helm.module("helm_info", history=True)["history"]
    assert history == json.loads(helm("history", "web", "--output=json")) and helm.calls() == []
    assert helm.module("helm_info", name="none", history=True) == {"changed": False, "history": []}
    for options in [{"name": ""}, {"name": None, "history": True}, {"all_namespaces": True}, {"namespace": None}]:
        assert "release_name" in helm.module("helm_info", fails=True, **options)["msg"]


@pytest.mark.warns("Secret .*damaged: it holds no release")
def test_a_list_has_every_page_and_goes_on_past_a_damaged_release(helm, kube):
    helm.deploy(helm.chart())
    stored = kube.get("secret", "sh.helm.release.v1.web.v1")
    labels = stored["metadata"]["labels"]
    copies = [stored | {"metadata": {"name": f"copy-{number}", "labels": labels}} for number in range(60)]
    kube.create(*copies, stored | {"metadata": {"name": "damaged", "labels": labels}, "data": {"release": "eA=="}})
    helm.deploy(helm.chart(), name="zulu")
    listed = helm.module("helm_info", name=None)
    assert [row["name"] for row in listed["releases"]] == ["web", "zulu"] and len(listed["warnings"]) == 1


def test_a_release_is_installed_from_a_repository_that_needs_a_login(helm, charts):
    options = {"chart_repo_url": f"{charts.url}/private", "chart_version": "1.0.0"}
    helm.deploy("web", fails=True, **options)
    login = {"repo_username": USER, "repo_password": PASSWORD}
    installed = helm.deploy("web", **options, **login)
    assert installed["changed"] and PASSWORD not in json.dumps(installed) + str(helm.calls())
    assert helm.deploy(f"oci://{charts.host}/web", chart_version="1.1.0", plain_http=True, **login)["changed"]
    assert "required together" in helm.deploy("web", repo_username=USER, fails=True, **options)["msg"]


def test_a_template_sees_the_version_and_the_apis_that_it_is_given(helm):
    seen = {"version": ".Capabilities.KubeVersion.Version", "has": '.Capabilities.APIVersions.Has "a.test/v1"'}
    chart = helm.chart({"templates/seen.yaml": config_map_template("seen", **seen)})
    rendered = helm.module("helm_template", chart_ref=chart, kube_version="1.29.3", api_versions=["a.test/v1"])[
        "stdout"
    ]
    assert 'version: "v1.29.3"' in rendered and 'has: "true"' in rendered
    assert 'has: "false"' in helm.module("helm_template", chart_ref=chart)["stdout"]


def test_a_release_is_installed_from_a_server_with_an_authority_of_its_own(helm):
    with ChartServer(helm, has_tls=True) as server:
        server.publish("1.0.0")
        options = {"chart_repo_url": f"https://{server.host}/private", "repo_username": USER, "repo_password": PASSWORD}
        assert "certificate" in helm.deploy("web", fails=True, **options)["msg"]
        assert helm.deploy("web", chart_ca_cert=CLUSTER / "ca.crt", **options)["changed"]
