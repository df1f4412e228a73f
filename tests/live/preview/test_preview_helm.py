"""Check mode across tasks, for releases and for what helm keeps on the machine."""

import pytest
from support.charts import PASSWORD, USER
from support.harness import kubectl
from support.objects import config_map, custom_kind, secret, workload

ASKS_FOR_API = """\
{{ if not (.Capabilities.APIVersions.Has "GROUP/v1") }}{{ fail "install the operator first" }}{{ end }}
"""
LOOKS_UP = """\
{{ if not (lookup "v1" "Secret" .Release.Namespace .Values.secret) }}{{ fail "make the Secret first" }}{{ end }}
"""


@pytest.fixture
def helm(helm, preview):
    """Runs each module as a task of one run with `--check`."""
    helm.run = preview
    return helm


def test_a_release_brings_its_namespace_its_kinds_and_its_objects(helm, preview, namespace):
    fresh = f"{namespace}-new"
    in_folder, widget = custom_kind(namespace)
    in_templates, gadget = custom_kind(namespace, "Gadget")
    files = {"crds/a.yaml": in_folder, "templates/b.yaml": in_templates, "templates/web.yaml": workload(replicas=1)}
    chart = helm.chart(files)
    assert f'namespaces "{fresh}" not found' in helm.deploy(chart, namespace=fresh, fails=True)["msg"]
    changes = [helm.deploy(chart, namespace=fresh, create_namespace=True, wait=True)["changed"] for _run in range(2)]
    assert changes == [True, False]
    assert preview.k8s(namespace=fresh, definition=[widget(), gadget()])["changed"]
    assert preview.k8s_info(namespace=fresh, kind="Deployment", name="web", wait=True, wait_timeout=600)["resources"]
    assert preview.k8s_scale(namespace=fresh, kind="Deployment", name="web", replicas=3)["changed"]
    assert helm.deploy(chart, namespace=fresh, values={"greeting": "hi"})["changed"]
    assert helm.module("helm_rollback", namespace=fresh)["changed"]
    assert [helm.module("helm", namespace=fresh, state="absent")["changed"] for _run in range(2)] == [True, False]
    assert kubectl("get", "namespace", fresh, "--ignore-not-found") == ""


def test_a_chart_sees_the_kinds_of_earlier_tasks_and_no_others(helm, preview, namespace):
    definition, widget = custom_kind(namespace)
    uses = helm.chart({"templates/widget.yaml": widget()})
    asks = helm.chart({"templates/ask.yaml": ASKS_FOR_API.replace("GROUP", definition["spec"]["group"])}, name="asks")
    assert "no matches for kind" in helm.deploy(uses, fails=True)["msg"]
    assert "install the operator first" in helm.deploy(asks, name="asks", fails=True)["msg"]
    preview.k8s(definition=definition)
    assert "+kind: Widget" in helm.deploy(uses, diff=True)["diff"]["prepared"]
    assert helm.deploy(asks, name="asks")["changed"]
    other = helm.chart({"templates/gadget.yaml": custom_kind(namespace, "Gadget")[1]()}, name="other")
    assert 'no matches for kind "Gadget"' in helm.deploy(other, name="other", fails=True)["msg"]


@pytest.mark.warns("may look up Secret .*/database, which an earlier task would bring")
def test_a_chart_that_looks_up_a_foreseen_secret_gets_a_warning(helm, preview):
    chart = helm.chart({"templates/need.yaml": LOOKS_UP})
    preview.k8s(definition=secret("database", password="walnut"))
    assert "make the Secret first" in helm.deploy(chart, values={"secret": "databse"}, fails=True)["msg"]
    assert helm.deploy(chart, values={"secret": "database"})["warnings"]


def test_an_upgrade_brings_its_changes_to_live_objects(helm, preview):
    helm.deploy(helm.chart(), check=False)
    helm.deploy(helm.chart(), values={"greeting": "hi"})
    assert not preview.k8s(definition=config_map("web", {"greeting": "hi"}))["changed"]


def test_a_foreseen_repository_serves_its_charts(helm, charts):
    shop = {"name": "shop", "repo_url": f"{charts.url}/private", "repo_username": USER, "repo_password": PASSWORD}
    assert [helm.module("helm_repository", **shop)["changed"] for _run in range(2)] == [True, False]
    planned = helm.deploy("shop/web", update_repo_cache=True, diff=True)
    assert 'version: "1.1.0"' in planned["diff"]["prepared"] and PASSWORD not in str(planned)
    assert 'version: "1.0.0"' in helm.deploy("shop/web", chart_version="1.0.0", diff=True)["diff"]["prepared"]
    assert "shpo" in helm.deploy("shpo/web", fails=True)["msg"]
    helm.deploy("shop/web", chart_version="9.9.9", fails=True)
    assert [helm.module("helm_repository", name="shop", state="absent")["changed"] for _run in range(2)] == [
        True,
        False,
    ]
    assert not (helm.home / ".config/helm/repositories.yaml").exists()


def test_a_foreseen_login_opens_its_registry(helm, charts):
    options = {"chart_version": "1.0.0", "plain_http": True}
    helm.deploy(f"oci://{charts.host}/web", fails=True, **options)
    login = {"host": charts.host, "username": USER, "password": PASSWORD, "plain_http": True}
    assert [helm.module("helm_registry_auth", **login)["changed"] for _run in range(2)] == [True, False]
    assert helm.deploy(f"oci://{charts.host}/web", **options)["changed"]


@pytest.mark.parametrize(("untar", "pulled"), [(True, "web/"), (False, "web-1.0.0.tgz")])
def test_a_chart_that_would_be_pulled_is_rendered(helm, charts, untar, pulled):
    folder = helm.home / "pulled"
    source = {"chart_ref": "web", "repo_url": f"{charts.url}/open", "chart_version": "1.0.0"}
    assert helm.module("helm_pull", destination=folder, untar_chart=untar, **source)["changed"]
    assert 'version: "1.0.0"' in helm.deploy(f"{folder}/{pulled}", diff=True)["diff"]["prepared"]
    assert not folder.exists()


@pytest.mark.warns("later does not exist, so the task is not checked")
def test_a_missing_file_gets_a_warning(helm, charts):
    later = helm.home / "later"
    chart = helm.chart()
    remote = {"chart_repo_url": f"{charts.url}/open", "chart_ca_cert": later}
    for reference, options in [(later, {}), (chart, {"values_files": [later]}), ("web", remote)]:
        checked = helm.deploy(reference, **options)
        assert (checked["changed"], checked["rc"], len(checked["warnings"])) == (True, 0, 1)
    assert not helm.module("helm_template", chart_ref=chart, values_files=[later])["changed"]
