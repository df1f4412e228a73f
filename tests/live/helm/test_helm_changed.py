"""A release is upgraded exactly when something that it is made from has changed."""

import shutil

import pytest
from support.chart_patterns import SUBCHART, VOLATILE_TEMPLATES, change_the_cluster, prepare_the_cluster
from support.charts import PASSWORD, USER, changes_once, config_map_template, script, write


def test_what_a_chart_reads_from_the_cluster_the_clock_or_chance_is_no_input(helm, kube):
    chart = helm.chart(VOLATILE_TEMPLATES)
    prepare_the_cluster(kube)
    helm.deploy(chart)
    before = change_the_cluster(kube)
    again = helm.deploy(chart)
    assert (again["changed"], helm.calls(), again.get("warnings")) == (False, [], None)
    assert kube("get", "secrets,configmaps,deployments", "-ojson") == before


def test_always_follows_the_cluster_and_never_only_installs(helm, kube):
    chart = helm.chart({"templates/mirror.yaml": VOLATILE_TEMPLATES["templates/mirror.yaml"]})
    assert changes_once(helm, chart, upgrade="never")
    kube("create", "configmap", "source", "--from-literal=colour=red")
    assert not helm.deploy("nowhere/web", upgrade="never", values={"other": 1})["changed"] and helm.calls() == []
    assert helm.deploy(chart, upgrade="always", check=True)["changed"] and helm.history() == ["deployed"]
    assert helm.deploy(chart, upgrade="always")["changed"] and kube.get("cm", "mirror")["data"]["seen"] == "red"
    assert "upgrade=never" in helm.deploy(chart, upgrade="never", force=True, fails=True)["msg"]
    helm.module("helm", state="absent", purge=False)
    assert changes_once(helm, chart, upgrade="never")


def test_each_edit_of_a_local_chart_is_deployed(helm):
    chart = helm.chart(SUBCHART | {".helmignore": "*.swp"})
    helm.deploy(chart)
    write(chart, {"templates/settings.yaml.swp": "draft"})
    assert not helm.deploy(shutil.copytree(chart, helm.home / "checkout"))["changed"] and helm.calls() == []
    for edit in [
        {"values.yaml": "greeting: edited"},
        {"charts/part/templates/part.yaml": config_map_template("part", a="randAlphaNum 8")},
        {"charts/part/templates/part.yaml": config_map_template("part", a="randAlphaNum 16")},
    ]:
        assert changes_once(helm, write(chart, edit))
    helm("package", chart, "--destination", helm.home)
    assert not helm.deploy(helm.home / "web-1.0.0.tgz")["changed"]


def test_an_upgrade_or_a_rollback_by_hand_is_put_right(helm, kube):
    chart = helm.chart()
    edited = shutil.copytree(helm.chart(), helm.home / "edited")
    write(edited, {"values.yaml": "greeting: by-hand"})
    helm.deploy(chart)
    # The label of our revision is carried over to these.
    helm("upgrade", "web", edited)
    assert changes_once(helm, chart)
    helm("rollback", "web", 2)
    assert changes_once(helm, chart) and kube.get("configmap", "web")["data"]["greeting"] == "hello"
    helm("rollback", "web", 1)
    assert not helm.deploy(chart)["changed"] and helm.calls() == []


def test_a_post_renderer_is_followed_and_so_is_its_removal(helm, kube):
    chart = helm.chart()
    for word in ("first", "second"):
        program = script(helm.home / "my $tools/render", f"sed s/hello/{word}/")
        assert changes_once(helm, chart, post_renderer=program) and kube.get("cm", "web")["data"]["greeting"] == word
    helm("rollback", "web", 1)
    assert changes_once(helm, chart) and kube.get("configmap", "web")["data"]["greeting"] == "hello"


@pytest.mark.warns("differs from a new render only where")
def test_under_a_post_renderer_only_its_own_work_counts(helm, kube):
    # Like kustomize, it drops the comments that name the templates. It also stamps the time.
    edits = "/^# Source/d; s/STAMP/$(date +%s)/; s/edition: first/edition: $(cat ~/edition)/"
    program = script(helm.home / "render", f'sed "{edits}"')
    chart = helm.chart(VOLATILE_TEMPLATES | {"templates/stamp.yaml": config_map_template("stamp", at='"STAMP"')})
    write(helm.home, {"edition": "second"})
    prepare_the_cluster(kube)
    helm.deploy(chart, post_renderer=program)
    before = change_the_cluster(kube)
    again = helm.deploy(chart, post_renderer=program)
    assert not again["changed"] and "the cluster, the clock or chance" in again["warnings"][0]
    assert kube("get", "secrets,configmaps,deployments", "-ojson") == before
    # The template of this object may be volatile anywhere, and the edit is still known as the post-renderer's.
    write(helm.home, {"edition": "third"})
    assert helm.deploy(chart, post_renderer=program, check=True)["changed"]


def test_a_number_that_becomes_an_integer_is_a_change(helm, kube):
    chart = helm.chart()
    for options, shown in [
        ({"values": {"greeting": 10000000, "gone": None, "empty": {}}}, "1e+07"),
        ({"values": {"gone": None, "empty": {}}, "set_values": [{"value": "greeting=10000000"}]}, "10000000"),
        ({"values": {"greeting": 10000000, "gone": None, "empty": {}}}, "1e+07"),
    ]:
        assert changes_once(helm, chart, **options) and kube.get("configmap", "web")["data"]["greeting"] == shown


@pytest.mark.parametrize("way", [{"reuse_values": True}, {"reset_then_reuse_values": True}])
def test_reused_values_settle(helm, way):
    chart = helm.chart()
    helm.deploy(chart, values={"a": {"b": 1}})
    assert changes_once(helm, chart, values={"a": {"c": 2}}, **way) and helm.calls() == []
    kept = helm.deploy(chart, reset_values=False)
    assert not kept["changed"] and kept["status"]["values"] == {"a": {"b": 1, "c": 2}}
    removals = [helm.deploy(chart, values={"a": {"b": None}}, **way)["changed"] for _run in range(3)]
    assert (removals[0], removals[2]) == (True, False)
    # helm drops a stored null at the next upgrade.
    for number in range(2):
        assert changes_once(helm, chart, values={"gone": None, "number": number}, **way)


def test_the_old_defaults_go_when_values_are_no_longer_reused(helm, kube):
    chart = helm.chart()
    helm.deploy(chart)
    assert changes_once(helm, write(chart, {"values.yaml": "greeting: new"}), reuse_values=True)
    assert kube.get("configmap", "web")["data"]["greeting"] == "hello"
    assert changes_once(helm, chart) and kube.get("configmap", "web")["data"]["greeting"] == "new"


def test_a_pinned_chart_needs_no_helm_and_any_other_follows_its_source(helm, charts):
    helm.module("helm_repository", name="shop", url=f"{charts.url}/open")
    helm.module("helm_registry_auth", host=charts.host, username=USER, password=PASSWORD, plain_http=True)
    sources = {
        "added": ("shop/web", {}),
        "direct": ("web", {"chart_repo_url": f"http://{USER}:{PASSWORD}@{charts.host}/private"}),
        "registry": (f"oci://{charts.host}/charts/web", {"plain_http": True}),
    }
    for name, (chart, options) in sources.items():
        command = helm.deploy(chart, name=name, chart_version="1.0.0", **options)["command"]
        assert PASSWORD not in "".join(helm.calls()) + command and "/ferrokube-" not in command
        assert f" {name} {chart} " in command and "--version=1.0.0" in command
        assert not helm.deploy(chart, name=name, chart_version="1.0.0", **options)["changed"] and helm.calls() == []
        assert changes_once(helm, chart, name=name, chart_version="^1.0.0", **options)
        # A registry has no index to go by.
        assert [call.split()[0] for call in helm.calls()] == (["pull"] if name == "registry" else [])
    charts.publish("1.2.0")
    assert not helm.deploy("shop/web", name="added")["changed"]
    for name, (chart, options) in sources.items():
        assert helm.deploy(chart, name=name, update_repo_cache=True, **options)["status"]["chart"] == "web-1.2.0"
    assert changes_once(helm, f"{charts.url}/open/web-1.0.0.tgz") and helm.calls() == []


def test_a_version_outside_the_range_is_looked_at_once(helm, charts):
    options = {"chart_repo_url": f"{charts.url}/open", "chart_version": "~1.0"}
    helm.deploy("web", **options)
    charts.publish("2.0.0")
    assert not helm.deploy("web", **options)["changed"] and len(helm.calls()) == 1
    assert not helm.deploy("web", **options)["changed"] and helm.calls() == []


def test_the_query_of_a_repository_is_a_part_of_the_pin(helm, charts, kube):
    def pinned(branch):
        return {"chart_repo_url": f"{charts.url}/open?ref={branch}", "chart_version": "1.0.0"}

    helm.deploy("web", **pinned("stable"))
    assert not helm.deploy("web", **pinned("mirror"))["changed"]
    helm("package", helm.chart({"values.yaml": "greeting: fixed"}), "--destination", charts.site)
    assert changes_once(helm, "web", **pinned("fix")) and kube.get("configmap", "web")["data"]["greeting"] == "fixed"
    assert "/open/web-1.0.0.tgz?ref=fix" in charts.paths


def test_dependencies_are_updated_and_check_mode_leaves_the_chart_alone(helm, kube):
    part = write(helm.home / "part", {name.removeprefix("charts/part/"): text for name, text in SUBCHART.items()})
    chart = helm.chart(dependencies=[{"name": "part", "version": "1.0.0", "repository": "file://../part"}])
    checked = helm.deploy(chart, dep_up=True, check=True, diff=True)
    assert "+  a: first" in checked["diff"]["prepared"] and not (chart / "charts").exists()
    assert changes_once(helm, chart, dep_up=True)
    write(part, {"templates/part.yaml": config_map_template("part", a='"second"')})
    assert helm.deploy(chart, dep_up=True, check=True)["changed"]
    assert changes_once(helm, chart, dep_up=True) and kube.get("configmap", "part")["data"] == {"a": "second"}
