"""OpenShift's extension APIs and an Ansible operator's cache, played by a proxy before the real server."""

import json

import pytest
from support.fault_proxy import status
from support.objects import config_map, pod_spec, workload

ALL_VERBS = ["create", "delete", "get", "list", "patch", "update", "watch"]
PROJECTS = "project.openshift.io/v1"


def serve_kinds(proxy, api_version, resources, namespaced=True):
    """Answers discovery for `resources`, each a plural, a kind and its verbs."""
    entries = [
        {"name": plural, "singularName": "", "kind": kind, "verbs": verbs, "namespaced": namespaced}
        for plural, kind, verbs in resources
    ]
    document = json.dumps({"kind": "APIResourceList", "groupVersion": api_version, "resources": entries}).encode()
    proxy.on(lambda request: request.path == f"/apis/{api_version}", lambda request: request.answer(200, document))


def stored_as(names):
    """Has the real server answer, under its own names for what the request names."""

    def translate(request):
        for ours, theirs in names.items():
            request.path = request.path.replace(ours, theirs)
            request.body = request.body.replace(ours.encode(), theirs.encode())
        code, body = request.upstream()
        for ours, theirs in names.items():
            body = body.replace(theirs.encode(), ours.encode())
        request.answer(code, body)

    return translate


def test_an_invalid_strategic_merge_is_not_sent_again_as_a_plain_one(run, kube, proxy):
    def template(*containers):
        return {"spec": {"template": {"spec": {"containers": containers}}}}

    api_version = "apps.openshift.io/v1"
    serve_kinds(proxy, api_version, [("deploymentconfigs", "DeploymentConfig", ALL_VERBS)])
    names = {api_version: "apps/v1", "/deploymentconfigs": "/deployments", '"DeploymentConfig"': '"Deployment"'}
    proxy.on(lambda request: api_version in request.path, stored_as(names))
    main = pod_spec({"ports": [{"name": "http", "containerPort": 80}]})["containers"][0]
    kube.create(workload(template={"containers": [main, {"name": "sidecar", "image": "none"}]}))
    moved = template(main | {"ports": [{"name": "http", "containerPort": 8080}]})
    options = {"api_version": api_version, "kind": "DeploymentConfig", "name": "web", **proxy.options}
    assert "Duplicate value" in run.k8s(definition=moved, fails=True, **options)["msg"]
    assert kube("get", "deploy/web", "-ojsonpath={.spec.template.spec.containers[*].name}") == "app sidecar"


def test_of_two_resources_of_one_kind_the_stored_one_is_used(run, kube, proxy):
    api_version = "template.openshift.io/v1"
    resources = [("processedtemplates", "Template", ["create"]), ("templates", "Template", ALL_VERBS)]
    serve_kinds(proxy, api_version, resources)
    names = {f"/apis/{api_version}": "/api/v1", f'"{api_version}"': '"v1"', "/templates": "/configmaps"}
    proxy.on(lambda request: "/templates" in request.path, stored_as(names | {'"Template"': '"ConfigMap"'}))
    assert run.k8s(api_version=api_version, kind="Template", name="item", **proxy.options)["changed"]
    assert kube.names("configmaps") == ["item"]


@pytest.fixture
def projects(proxy):
    """The projects of an account that may only ask for one, and is forbidden to read one that does not exist."""
    stored = {}

    def serve(request):
        name = request.path.split("?")[0].rsplit("/", 1)[1]
        if name == "projectrequests":
            project_request = json.loads(request.body)
            name = project_request["metadata"]["name"]
            shown_as = project_request.get("displayName")
            metadata = {"name": name, "resourceVersion": "1", "annotations": {"openshift.io/display-name": shown_as}}
            stored[name] = {"apiVersion": PROJECTS, "kind": "Project", "metadata": metadata}
        if name not in stored:
            return status(403, "Forbidden")(request)
        return request.answer(200, json.dumps(stored[name]).encode())

    resources = [("projectrequests", "ProjectRequest", ["create", "list"]), ("projects", "Project", ALL_VERBS)]
    serve_kinds(proxy, PROJECTS, resources, namespaced=False)
    proxy.on(lambda request: PROJECTS in request.path, serve)
    return stored


@pytest.mark.parametrize(
    "definition",
    [
        {"kind": "ProjectRequest", "metadata": {"name": "shop"}, "displayName": "Shop"},
        {"kind": "Project", "metadata": {"name": "shop", "annotations": {"openshift.io/display-name": "Shop"}}},
    ],
)
def test_a_project_is_requested_once(run, proxy, projects, definition):
    options = {"api_version": PROJECTS, "definition": definition, **proxy.options}
    assert run.k8s(check=True, **options)["changed"] and projects == {}
    assert [run.k8s(**options)["changed"] for _run in range(2)] == [True, False]
    assert projects["shop"]["metadata"]["annotations"] == {"openshift.io/display-name": "Shop"}


@pytest.mark.parametrize("since", ["changed", "deleted"])
def test_a_task_that_writes_does_not_go_by_an_operators_cache(run, kube, proxy, since):
    stale = json.dumps(run.k8s(definition=config_map())["result"]).encode()
    if since == "changed":
        kube.patch("configmap", "item", {"data": {"a": "2"}})
    else:
        kube("delete", "configmap", "item")
    proxy.on(lambda request: request.reads, lambda request: request.answer(200, stale, {"X-Cache": "HIT"}))
    assert [run.k8s(definition=config_map(), **proxy.options)["changed"] for _run in range(2)] == [True, False]
    assert kube.get("configmap", "item")["data"] == {"a": "1"}
