"""A release that helm, or an earlier version of this collection, has written is upgraded only for other inputs."""

import json
import shutil

import pytest
from support.chart_patterns import (
    FAILS_ON_UPGRADE,
    SUBCHART,
    VOLATILE_TEMPLATES,
    change_the_cluster,
    in_subchart,
    prepare_the_cluster,
)
from support.charts import changes_once, chart_metadata, config_map_template, script, write
from support.harness import kubectl
from support.objects import custom_kind

LABEL = "ferrokube/inputs"
RELEASE_SECRET = "sh.helm.release.v1.web.v1"


def inputs_label(kube):
    return kube.get("secret", RELEASE_SECRET)["metadata"]["labels"].get(LABEL, "")


def test_a_chart_without_subcharts_needs_no_helm_and_no_write(helm, kube):
    metadata = (
        "apiVersion: v2\nname: web\nversion: 1.0.0\nappVersion: 1.10\ndescription: |\n  Two\n  lines\nown: field\n"
    )
    chart = helm.chart(VOLATILE_TEMPLATES | {"templates/guard.yaml": FAILS_ON_UPGRADE, "Chart.yaml": metadata})
    prepare_the_cluster(kube)
    helm.other("install", "web", chart, "--set=greeting=hi")
    kube.patch("configmap", "web", {"data": {"greeting": "by-hand"}})
    before = change_the_cluster(kube)
    reply = helm.deploy(chart, values={"greeting": "hi"})
    assert (reply["changed"], helm.calls(), reply.get("warnings")) == (False, [], None)
    assert kube("get", "secrets,configmaps,deployments", "-ojson") == before


def test_each_edit_of_the_chart_itself_is_found(helm):
    chart = helm.chart(
        SUBCHART | {"values.yaml": "part: {a: 1}\nb: 2"}, dependencies=[{"name": "part", "version": "1.0.0"}]
    )
    helm("install", "web", chart)
    for number, edit in enumerate(
        [
            {"values.yaml": "part: {a: 1}"},
            {"values.yaml": "part: {a: 2}\nb: 2"},
            {"values.schema.json": {}},
            {"files/new": ""},
            {"Chart.yaml": chart_metadata(appVersion="3")},
        ]
    ):
        assert helm.deploy(write(shutil.copytree(chart, helm.home / str(number)), edit), check=True)["changed"], edit
    shutil.rmtree(chart / "charts")
    assert helm.deploy(write(chart, {"Chart.yaml": chart_metadata()}))["changed"]


@pytest.mark.warns("differs from a new render only where")
def test_subcharts_are_asked_about_once(helm, kube):
    chart = helm.chart(in_subchart(VOLATILE_TEMPLATES | {"templates/guard.yaml": FAILS_ON_UPGRADE}))
    prepare_the_cluster(kube)
    helm.other("install", "web", chart, TZ="Asia/Tokyo")
    before = change_the_cluster(kube)
    assert not helm.deploy(chart, check=True)["changed"]
    assert kube("get", "secrets,configmaps,deployments", "-ojson") == before
    first = helm.deploy(chart)
    assert not first["changed"] and "ConfigMap clock at data." in first["warnings"][0]
    assert len(first["warnings"]) == 1 and inputs_label(kube).startswith("v2.1.n.")
    again = helm.deploy(chart)
    assert (again["changed"], helm.calls(), again.get("warnings")) == (False, [], None)
    assert helm.history() == ["deployed"] and "once" in kube.names("secrets")


@pytest.mark.parametrize(
    "edit",
    [
        {"templates/mirror.yaml": VOLATILE_TEMPLATES["templates/mirror.yaml"] + "  more: text\n"},
        {"templates/_words.tpl": '{{ define "word" }}second{{ end }}'},
        {"templates/prose.yaml": ""},
    ],
    ids=["beside-a-lookup", "in-a-library", "an-object-less"],
)
def test_an_edit_of_a_subchart_is_found_among_what_is_volatile(helm, edit):
    library = {"templates/_words.tpl": '{{ define "word" }}first{{ end }}'}
    chart = helm.chart(
        in_subchart(VOLATILE_TEMPLATES | library) | {"templates/a.yaml": config_map_template("a", a='include "word" .')}
    )
    helm("install", "web", chart)
    assert changes_once(helm, write(chart, in_subchart(edit)))


@pytest.mark.warns("cannot be compared with a new render")
def test_a_render_that_fails_is_no_verdict(helm, kube):
    needy = config_map_template(
        "needy", a='required "no source" (lookup "v1" "ConfigMap" .Release.Namespace "source").kind'
    )
    chart = helm.chart(in_subchart({"templates/needy.yaml": needy}))
    prepare_the_cluster(kube)
    helm("install", "web", chart)
    reply = helm.deploy(chart)
    assert not reply["changed"] and "no source" in reply["warnings"][0] and inputs_label(kube) == ""


def test_a_kind_that_has_gone_fails_nothing(helm, run, namespace):
    definition, widget = custom_kind(namespace)
    run.k8s(definition=definition, wait=True, wait_condition={"type": "Established"})
    chart = helm.chart(in_subchart({"templates/widget.yaml": widget()}))
    helm("install", "web", chart)
    kubectl("delete", "crd", definition["metadata"]["name"])
    reply = helm.deploy(chart)
    assert not reply["changed"] and "warnings" not in reply


def test_the_work_of_a_post_renderer_that_the_task_lacks_is_undone(helm, kube):
    chart = helm.chart()
    helm.deploy(chart, post_renderer=script(helm.home / "render", "sed s/hello/altered/"))
    # The label is then one of another revision, as after an upgrade by hand.
    kube("label", "secret", RELEASE_SECRET, f"{LABEL}={inputs_label(kube).replace('v2.1.', 'v2.7.')}", "--overwrite")
    assert changes_once(helm, chart) and kube.get("configmap", "web")["data"]["greeting"] == "hello"


@pytest.mark.warns("cannot be fetched to compare")
def test_a_published_chart_is_fetched_once(helm, charts, kube):
    pinned = {"chart_repo_url": f"{charts.url}/private", "chart_version": "1.0.0"}
    helm("install", "web", charts.site / "web-1.0.0.tgz")
    assert "cannot be fetched to compare" in helm.deploy("web", **pinned)["warnings"][0]
    pinned["chart_repo_url"] = f"{charts.url}/open"
    for requests in (2, 0):
        charts.paths.clear()
        assert not helm.deploy("web", **pinned)["changed"] and (helm.calls(), len(charts.paths)) == ([], requests)
    helm("upgrade", "web", helm.chart({"values.yaml": "greeting: by-hand"}))
    assert changes_once(helm, "web", **pinned) and kube.get("configmap", "web")["data"]["greeting"] == "hello"


# The labels are those that version 0.2.0 wrote for this chart. Only the letter for what the chart reads is varied.
@pytest.mark.parametrize(("reach", "renders"), [("f", False), ("v", False), ("a", False), ("o", True)])
def test_a_label_of_the_first_format_starts_no_upgrade(helm, kube, reach, renders):
    chart = helm.chart(in_subchart({"templates/once.yaml": VOLATILE_TEMPLATES["templates/once.yaml"]}))
    helm("install", "web", chart, f"--labels={LABEL}=v1.1.{reach}.ba1a8e16da77469dec2407de2141f3db.c9a033986fa2527e")
    reply = helm.deploy(chart)
    assert not reply["changed"] and "warnings" not in reply and bool(helm.calls()) == renders
    assert inputs_label(kube).startswith("v2.1.n.") and json.loads(helm("list", "--output=json"))[0]["revision"] == "1"
    assert changes_once(
        helm, write(chart, {"charts/part/templates/part.yaml": config_map_template("part", a='"second"')})
    )
