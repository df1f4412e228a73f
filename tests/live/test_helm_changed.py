"""A release is upgraded exactly when something that it is made from has changed."""

import shutil

import pytest
from charts import PASSWORD, USER, about, showing, write
from objects import custom_kind

RANDOM = showing("random", token="randAlphaNum 16", revision=".Release.Revision", at="now | unixEpoch")
PART = {"charts/part/Chart.yaml": about("part"), "charts/part/templates/part.yaml": showing("part", a='"first"')}
LOOKUP = 'lookup "v1" "ConfigMap" .Release.Namespace "source" | dig "data" "colour" "none"'


def settles(helm, chart, **options):
    """Whether the task changes something, and then nothing."""
    return [helm.deploy(chart, **options)["changed"] for _run in range(2)] == [True, False]


@pytest.mark.parametrize("folder", ["templates", "charts/part/templates"])
def test_a_random_chart_that_helm_installed_is_left_alone(helm, kube, folder):
    chart = helm.chart((PART if "part" in folder else {}) | {f"{folder}/random.yaml": RANDOM})
    helm("install", "web", chart)
    kube.patch("configmap", "web", {"data": {"greeting": "by-hand"}})
    assert not helm.deploy(chart)["changed"] and helm.history() == ["deployed"]


def test_the_other_version_of_helm_changes_nothing(helm):
    hook = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: h, annotations: {helm.sh/hook: test}}\n"
    hook += "data:\n  last: |\n    line\n"
    chart = helm.chart(PART | {"templates/hook.yaml": hook}, dependencies=[{"name": "part", "version": "1.0.0"}])
    helm.other("install", "web", chart, "--set=greeting=hi")
    assert not helm.deploy(chart, values={"greeting": "hi"})["changed"]


def test_each_edit_of_a_local_chart_is_deployed(helm):
    chart = helm.chart(PART | {".helmignore": "*.swp"})
    helm.deploy(chart)
    write(chart, {"templates/settings.yaml.swp": "draft"})
    assert not helm.deploy(shutil.copytree(chart, helm.home / "checkout"))["changed"] and helm.calls() == []
    for edit in [
        {"values.yaml": "greeting: edited"},
        {"charts/part/templates/part.yaml": showing("part", a="randAlphaNum 8")},
        {"charts/part/templates/part.yaml": showing("part", a="randAlphaNum 16")},
    ]:
        assert settles(helm, write(chart, edit))
    helm("package", chart, "--destination", helm.home)
    assert not helm.deploy(helm.home / "web-1.0.0.tgz")["changed"]


def test_an_edit_of_a_library_is_found_in_a_release_that_helm_installed(helm):
    library = {
        "charts/lib/Chart.yaml": about("lib", type="library"),
        "templates/a.yaml": showing("a", a='include "w" .'),
    }
    chart = helm.chart(library | {"charts/lib/templates/_w.tpl": '{{ define "w" }}first{{ end }}'})
    helm("install", "web", chart)
    assert settles(helm, write(chart, {"charts/lib/templates/_w.tpl": '{{ define "w" }}second{{ end }}'}))


def test_an_upgrade_or_a_rollback_by_hand_is_put_right(helm, kube):
    chart, edited = helm.chart(), shutil.copytree(helm.chart(), helm.home / "edited")
    write(edited, {"values.yaml": "greeting: by-hand"})
    helm.deploy(chart)
    # The label of our revision is carried over to these.
    helm("upgrade", "web", edited)
    assert settles(helm, chart)
    helm("rollback", "web", 2)
    assert settles(helm, chart) and kube.get("configmap", "web")["data"]["greeting"] == "hello"
    helm("rollback", "web", 1)
    assert not helm.deploy(chart)["changed"]


def test_what_the_chart_reads_from_the_cluster_is_followed(helm, kube):
    file = f'printf "id=%s\\ncolour=%s\\n" (randAlphaNum 8) ({LOOKUP})'
    chart = helm.chart({"templates/seen.yaml": showing("seen", file=file, at="now | unixEpoch")})
    assert settles(helm, chart)
    kube("create", "configmap", "source", "--from-literal=colour=red")
    assert settles(helm, chart) and "colour=red" in kube.get("configmap", "seen")["data"]["file"]


def test_a_lookup_among_the_values_counts(helm, kube):
    chart = helm.chart({"templates/seen.yaml": showing("seen", a="tpl .Values.text .")})
    values = {"text": f"{{{{ {LOOKUP} }}}}"}
    helm.deploy(chart, values=values)
    kube("create", "configmap", "source", "--from-literal=colour=red")
    assert settles(helm, chart, values=values)


def test_the_servers_capabilities_are_followed_without_helm(helm, run, kube):
    chart = helm.chart({"templates/seen.yaml": showing("seen", a=".Capabilities.KubeVersion.Major")})
    assert settles(helm, chart) and helm.calls() == []
    definition, widget = custom_kind(kube.namespace)
    write(
        chart, {"templates/seen.yaml": showing("seen", a=f'.Capabilities.APIVersions.Has "{widget()["apiVersion"]}"')}
    )
    assert settles(helm, chart)
    run.k8s(definition=[definition, widget()])
    assert settles(helm, chart) and kube.get("configmap", "seen")["data"] == {"a": "true"}


def test_a_post_renderer_is_followed_and_so_is_its_removal(helm, kube):
    chart, program = helm.chart(), helm.home / "my $tools/render"
    for word in ("first", "second"):
        write(helm.home, {program: f"#!/bin/sh\nsed s/hello/{word}/\n"})
        program.chmod(0o755)
        assert settles(helm, chart, post_renderer=program) and kube.get("cm", "web")["data"]["greeting"] == word
    assert settles(helm, chart) and kube.get("configmap", "web")["data"]["greeting"] == "hello"


def test_a_number_that_becomes_an_integer_is_a_change(helm, kube):
    chart = helm.chart()
    for options, shown in [
        ({"values": {"greeting": 10000000, "gone": None, "empty": {}}}, "1e+07"),
        ({"values": {"gone": None, "empty": {}}, "set_values": [{"value": "greeting=10000000"}]}, "10000000"),
        ({"values": {"greeting": 10000000, "gone": None, "empty": {}}}, "1e+07"),
    ]:
        assert settles(helm, chart, **options) and kube.get("configmap", "web")["data"]["greeting"] == shown


@pytest.mark.parametrize("way", [{"reuse_values": True}, {"reset_then_reuse_values": True}])
def test_reused_values_settle(helm, way):
    chart, way = helm.chart(), {"reset_values": False, **way}
    helm.deploy(chart, values={"a": {"b": 1}})
    assert settles(helm, chart, values={"a": {"c": 2}}, **way) and helm.calls() == []
    kept = helm.deploy(chart, reset_values=False)
    assert not kept["changed"] and kept["status"]["values"] == {"a": {"b": 1, "c": 2}}
    removals = [helm.deploy(chart, values={"a": {"b": None}}, **way)["changed"] for _run in range(3)]
    assert (removals[0], removals[2]) == (True, False)


def test_a_pinned_chart_needs_no_helm_and_any_other_follows_its_source(helm, charts):
    helm.module("helm_repository", name="shop", url=f"{charts.url}/open")
    helm.module("helm_registry_auth", host=charts.host, username=USER, password=PASSWORD, plain_http=True)
    sources = {
        "added": ("shop/web", {}),
        "direct": ("web", {"chart_repo_url": f"http://{USER}:{PASSWORD}@{charts.host}/private"}),
        "registry": (f"oci://{charts.host}/charts/web", {"plain_http": True}),
    }
    for name, (chart, options) in sources.items():
        helm.deploy(chart, name=name, chart_version="1.0.0", **options)
        assert PASSWORD not in "".join(helm.calls())
        assert not helm.deploy(chart, name=name, chart_version="1.0.0", **options)["changed"] and helm.calls() == []
        assert settles(helm, chart, name=name, chart_version="^1.0.0", **options) and "--dry-run" not in str(
            helm.calls()
        )
    charts.publish("1.2.0")
    assert not helm.deploy("shop/web", name="added")["changed"]
    for name, (chart, options) in sources.items():
        assert helm.deploy(chart, name=name, update_repo_cache=True, **options)["status"]["chart"] == "web-1.2.0"
    assert settles(helm, f"{charts.url}/open/web-1.0.0.tgz")


def test_dependencies_are_updated_and_check_mode_leaves_the_chart_alone(helm, kube):
    part = write(helm.home / "part", {name.removeprefix("charts/part/"): text for name, text in PART.items()})
    chart = helm.chart(dependencies=[{"name": "part", "version": "1.0.0", "repository": "file://../part"}])
    checked = helm.deploy(chart, dep_up=True, check=True, diff=True)
    assert "+  a: first" in checked["diff"]["prepared"] and not (chart / "charts").exists()
    assert settles(helm, chart, dep_up=True)
    write(part, {"templates/part.yaml": showing("part", a='"second"')})
    assert helm.deploy(chart, dep_up=True, check=True)["changed"]
    assert settles(helm, chart, dep_up=True) and kube.get("configmap", "part")["data"] == {"a": "second"}
