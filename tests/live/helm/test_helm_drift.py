"""The option drift: what is reported, and what a repair leaves."""

import json

import pytest
from support.charts import write
from support.objects import config_map, custom_kind, job, pod_spec, secret, service, workload

pytestmark = pytest.mark.warns("has drifted from its manifest")


def found(reply):
    return {f"{entry['kind']} {entry['name']}": (entry["state"], entry["fields"]) for entry in reply["drift"]}


def application(image="registry.test/app:1", target_port=8080):
    container = {"image": image, "resources": {"limits": {"cpu": 0.5, "memory": "1024Mi"}}, "args": [], "stdin": False}
    return {
        "templates/web.yaml": workload(template=pod_spec(container, hostNetwork=False)),
        "templates/service.yaml": service(
            clusterIP="", ports=[{"name": "http", "port": 80, "targetPort": target_port}]
        ),
        "templates/secret.yaml": secret("web", word="walnut"),
    }


def test_a_report_names_what_was_edited_or_deleted_and_writes_nothing(helm, kube):
    chart = helm.chart(application())
    assert helm.deploy(chart, drift="report")["drift"] == []
    assert helm.deploy(chart, drift="report")["drift"] == [] and "drift" not in helm.deploy(chart)
    kube.patch("cm", "web", {"data": {"greeting": "by-hand", "added": "by-others"}})
    kube.patch("secret", "web", {"stringData": {"word": "hazelnut"}})
    kube("delete", "service", "web")
    kube("label", "deployment", "web", "added=1")
    report = helm.deploy(chart, drift="report", diff=True)
    assert found(report) == {
        "ConfigMap web": ("modified", ["data.greeting"]),
        "Secret web": ("modified", ["data.word"]),
        "Service web": ("missing", []),
    }
    diff = report["diff"]["prepared"]
    assert "-  greeting: by-hand\n+  greeting: hello\n" in diff and "+kind: Service" in diff and "*** (after)" in diff
    assert not any(word in json.dumps(report) for word in ("walnut", "hazelnut", "d2FsbnV0", "aGF6ZWxudXQ"))
    assert not report["changed"] and helm.calls() == []
    assert helm.deploy(chart, drift="repair", check=True)["changed"]
    assert kube.get("service", "web") is None and kube.get("cm", "web")["data"]["greeting"] == "by-hand"


def test_a_repair_makes_no_revision_and_leaves_no_conflict(helm, kube):
    chart = helm.chart(application())
    helm.deploy(chart)
    kube.patch("cm", "web", {"data": {"greeting": "by-hand", "added": "by-others"}})
    kube.patch("service", "web", {"spec": {"ports": [{"name": "http", "port": 81, "targetPort": 1}]}})
    kube("set", "image", "deployment/web", "app=registry.test/app:hotfix")
    kube("delete", "secret", "web")
    repaired = helm.deploy(chart, drift="repair")
    assert repaired["changed"] and len(repaired["drift"]) == 4 and helm.history() == ["deployed"]
    again = helm.deploy(chart, drift="repair")
    assert not again["changed"] and again["drift"] == []
    assert kube.get("cm", "web")["data"].items() >= {"greeting": "hello", "added": "by-others"}.items()
    assert [port["port"] for port in kube.get("service", "web")["spec"]["ports"]] == [80]
    assert kube.get("secret", "web")["metadata"]["annotations"]["meta.helm.sh/release-name"] == "web"

    write(chart, application("registry.test/app:2", 9090) | {"templates/secret.yaml": secret("web", word="other")})
    assert helm.deploy(chart, values={"greeting": "later"})["status"]["revision"] == "2"
    assert helm.deploy(chart, values={"greeting": "later"}, drift="report")["drift"] == []


def test_an_upgrade_takes_an_edited_field_or_names_force_conflicts(helm, kube):
    chart = helm.chart()
    helm.deploy(chart)
    kube.patch("cm", "web", {"data": {"greeting": "by-hand"}})
    assert list(found(helm.deploy(chart, values={"greeting": "two"}, drift="repair"))) == ["ConfigMap web"]
    assert kube.get("cm", "web")["data"]["greeting"] == "two"
    if helm.version == 4:
        kube.patch("cm", "web", {"data": {"greeting": "by-hand"}})
        assert helm.deploy(chart, fails=True)["msg"].endswith("; set force_conflicts to take these fields")


def test_an_upgrade_repairs_without_a_return_to_the_old_revision(helm, kube, namespace):
    definition, widget = custom_kind(namespace)
    files = {"crds/widgets.yaml": definition, "templates/widget.yaml": widget(size=1)}
    chart = helm.chart(files | application())
    helm.deploy(chart)
    kube("set", "image", "deployment/web", "app=registry.test/app:hotfix")
    kube.patch(definition["metadata"]["name"], "one", {"spec": {"size": 2}})
    generation = kube.get("deployment", "web")["metadata"]["generation"]
    write(chart, application("registry.test/app:2"))
    assert set(found(helm.deploy(chart, drift="repair"))) == {"Deployment web", "Widget one"}
    deployment = kube.get("deployment", "web")
    assert deployment["spec"]["template"]["spec"]["containers"][0]["image"] == "registry.test/app:2"
    assert deployment["metadata"]["generation"] == generation + 1
    assert kube.get(definition["metadata"]["name"], "one")["spec"] == {"size": 1}


def test_an_upgrade_takes_no_ignored_field_by_force(helm, kube):
    chart = helm.chart({"templates/web.yaml": workload(template=pod_spec(schedulerName="nobody"))})
    helm.deploy(chart)
    kube("scale", "deployment", "web", "--replicas=2")
    kube.patch("cm", "web", {"data": {"greeting": "by-hand"}})
    options = {"drift": "repair", "ignore_fields": ["spec.replicas"], "values": {"greeting": "two"}}
    if helm.version == 4:
        assert "force_conflicts" in helm.deploy(chart, fails=True, **options)["msg"]
        assert kube.get("deployment", "web")["spec"]["replicas"] == 2
    else:
        assert helm.deploy(chart, **options)["status"]["revision"] == "2"


@pytest.mark.warns("ignore_fields has no effect")
def test_an_ignored_field_is_neither_reported_nor_repaired(helm, kube):
    chart = helm.chart({"templates/web.yaml": workload(template=pod_spec(schedulerName="nobody"))})
    options = {"drift": "repair", "ignore_fields": ["spec.replicas"]}
    helm.deploy(chart, **options)
    kube("scale", "deployment", "web", "--replicas=2")
    assert not helm.deploy(chart, **options)["changed"]
    kube("set", "image", "deployment/web", "app=registry.test/app:hotfix")
    assert found(helm.deploy(chart, **options)) == {
        "Deployment web": ("modified", ["spec.template.spec.containers[0].image"])
    }
    assert kube.get("deployment", "web")["spec"]["replicas"] == 2
    assert helm.deploy(chart, ignore_fields=["spec.replicas"])["warnings"]
    assert "unclosed [" in helm.deploy(chart, drift="report", ignore_fields=["a[0"], fails=True)["msg"]


def test_a_custom_resource_is_repaired_and_what_is_meant_to_go_is_not(helm, kube, namespace):
    definition, widget = custom_kind(namespace)
    files = {
        "crds/widgets.yaml": definition,
        "templates/widget.yaml": widget(sizes=[1, 2], enabled=False),
        "templates/hook.yaml": config_map("hook", annotations={"helm.sh/hook": "post-install"}),
        "templates/job.yaml": job(suspend=True, ttlSecondsAfterFinished=5),
    }
    chart = helm.chart(files)
    helm.deploy(chart)
    kube("delete", "configmap/hook", "job/task")
    kube.patch(definition["metadata"]["name"], "one", {"spec": {"sizes": [1], "enabled": None}})
    assert found(helm.deploy(chart, drift="repair")) == {"Widget one": ("modified", ["spec.enabled", "spec.sizes"])}
    assert kube.get(definition["metadata"]["name"], "one")["spec"] == {"sizes": [1, 2], "enabled": False}
    kube("delete", "crd", definition["metadata"]["name"])
    assert found(helm.deploy(chart, drift="report")) == {"Widget one": ("missing", [])}


def test_an_account_that_only_reads_gets_the_same_report(helm, kube):
    chart = helm.chart(application())
    helm.deploy(chart)
    reader = kube.account("reader", [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}])
    kube.patch("cm", "web", {"data": {"greeting": "by-hand"}})
    assert list(found(helm.deploy(chart, drift="report", **reader))) == ["ConfigMap web"]
    refused = helm.deploy(chart, drift="repair", fails=True, **reader)
    assert "Failed to repair it" in refused["msg"] and not refused["changed"]


def test_an_object_that_another_release_has_taken_is_not_taken_back(helm, kube):
    chart = helm.chart()
    helm.deploy(chart)
    annotations = {"meta.helm.sh/release-name": "other"}
    kube.patch("cm", "web", {"metadata": {"annotations": annotations}, "data": {"greeting": "theirs"}})
    assert f"belongs to the release {kube.namespace}/other" in helm.deploy(chart, drift="repair", fails=True)["msg"]
    assert kube.get("cm", "web")["data"]["greeting"] == "theirs"
