"""The switch, over a small stand-in for kubernetes.core."""

import json
import shutil

import pytest
import yaml
from support.charts import write
from support.drop_in import collections_path, switch
from support.harness import COLLECTIONS, KUBECONFIG, RELEASES, Ansible
from support.objects import config_map, secret, service, workload

CORE = "ansible_collections/kubernetes/core"
ROUTES = [
    ("kubernetes.core.k8s", {}, "group/kubernetes.core.k8s"),
    ("kubernetes.core.k8s", {}, "group/k8s"),
    ("kubernetes.core.k8s", {}, "kubernetes.core.k8s"),
    ("k8s", {}, "k8s"),
    ("ansible.builtin.k8s", {}, "group/k8s"),
    ("k8s", {"collections": ["kubernetes.core"]}, "group/kubernetes.core.k8s"),
]
PREFIXES = ["kubernetes.core.", ""]
MODULE = '#!/bin/sh\n# WANT_JSON\necho "{\\"original\\": $(cat "$1")}"\n'
ACTION = """\
from ansible.plugins.action import normal
class ActionModule(normal.ActionModule):
    def run(self, tmp=None, task_vars=None):
        return super().run(tmp, task_vars) | {"by_original_action": True}
"""
BORROWED = ["k8s", "k8s_info", "k8s_cp"]
LOOKUP = """\
from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, *terms, **options):
        return ["original"]
"""
FILTER = """\
class FilterModule:
    def filters(self):
        return {"k8s_config_resource_name": lambda resource: "original"}
"""


@pytest.fixture
def original(tmp_path):
    """A stand-in for kubernetes.core. As there, each module's action plugin is a link to one file."""
    runtime = {"requires_ansible": ">=2.16.0", "action_groups": {"helm": ["helm"], "k8s": ["k8s", "k8s_info"]}}
    files = {
        "meta/runtime.yml": json.dumps(runtime),
        "plugins/action/k8s_info.py": ACTION,
        "plugins/filter/k8s.py": FILTER,
    }
    files |= {f"plugins/modules/{name}.py": MODULE for name in ("helm", "k8s", "k8s_info")}
    files |= {f"plugins/lookup/{name}.py": LOOKUP for name in ("k8s", "kustomize")}
    files["plugins/module_utils/shared.py"] = "WORD = 'shared'"
    root = tmp_path / "installed"
    write(root / CORE, files)
    for name in ("helm", "k8s"):
        (root / CORE / f"plugins/action/{name}.py").symlink_to("k8s_info.py")
    return root


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def routes(namespace):
    """Tasks that each make a ConfigMap, in a namespace that only their module_defaults give."""
    defaults = {"kubeconfig": str(KUBECONFIG), "namespace": namespace}
    for number, (action, keywords, holder) in enumerate(ROUTES):
        name = f"route-{number}"
        yield {"name": name, action: {"definition": config_map(name)}, "module_defaults": {holder: defaults}} | keywords


@pytest.mark.parametrize("release", RELEASES)
def test_every_route_leads_to_us(tmp_path, original, kube, namespace, release):
    ansible = Ansible(tmp_path, RELEASES[release])
    before = contents(original)
    switch(ansible, "switch", **collections_path(original))
    (tmp_path / "kustomization.yaml").write_text("configMapGenerator: [{name: built, literals: [a=b]}]")
    writes = list(routes(namespace))
    conditions = [
        "helm.status is none and 'original' not in helm",
        "info.resources | length == 1",
        "'name: built' in lookup('kubernetes.core.kustomize')",
        *(
            f"lookup('{prefix}k8s', kubeconfig=config, cluster_info='version').kubernetes.major == '1'"
            for prefix in PREFIXES
        ),
        *(f"empty | {prefix}k8s_config_resource_name == 'e-dk5k25c9dm'" for prefix in PREFIXES),
    ]
    others = [
        {"kubernetes.core.helm": {"state": "absent"}, "register": "helm"},
        {"k8s_info": {"kind": "Namespace", "name": namespace}, "collections": ["kubernetes.core"], "register": "info"},
        {"assert": {"that": conditions}},
    ]
    defaults = {
        "group/kubernetes.core.helm": {"name": "web", "namespace": namespace, "kubeconfig": str(KUBECONFIG)},
        "kubernetes.core.k8s_info": {"kubeconfig": str(KUBECONFIG)},
    }
    variables = {"config": str(KUBECONFIG), "empty": {"kind": "ConfigMap", "metadata": {"name": "e"}}}
    # With no cluster in the environment, a task that loses its defaults fails.
    ansible.play(
        writes + others,
        play={"module_defaults": defaults, "vars": variables},
        KUBECONFIG=tmp_path / "none",
        **collections_path(tmp_path / "switch", original),
    )
    assert kube.names("configmaps") == sorted(task["name"] for task in writes)
    assert contents(original) == before


@pytest.mark.parametrize("release", RELEASES)
def test_a_collection_that_builds_on_the_original_keeps_working(tmp_path, original, namespace, release):
    actions = {name: {"redirect": f"kubernetes.core.{name}"} for name in [*BORROWED, "k8s_scale"]}
    modules = {
        "k8s_scale": {"redirect": "kubernetes.core.k8s_scale"},
        "routed": {"action_plugin": "kubernetes.core.k8s"},
    }
    runtime = {"action_groups": {"all": BORROWED}, "plugin_routing": {"action": actions, "modules": modules}}
    importer = (
        "#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\n"
        "from ansible_collections.kubernetes.core.plugins.module_utils.shared import WORD\n"
        "AnsibleModule({}).exit_json(word=WORD)\n"
    )
    files = {f"plugins/modules/{name}.py": MODULE for name in [*BORROWED, "routed"]}
    files |= {"meta/runtime.yml": json.dumps(runtime), "plugins/modules/importer.py": importer}
    write(original / "ansible_collections/other/kube", files)
    ansible = Ansible(tmp_path, RELEASES[release])
    switch(ansible, "switch", **collections_path(original))

    defaults = {"module_defaults": {"group/other.kube.all": {"colour": "green"}}}
    theirs = [
        *({f"other.kube.{name}": {}} | defaults for name in BORROWED),
        {"k8s": {}, "collections": ["other.kube"], "module_defaults": {"other.kube.k8s": {"colour": "green"}}},
        {"other.kube.routed": {"colour": "green"}},
    ]
    theirs_ran = {"register": "it", "failed_when": "not it.by_original_action or it.original.colour != 'green'"}
    scale = {"kind": "Deployment", "name": "none", "namespace": namespace, "replicas": 1}
    tasks = [
        *(task | theirs_ran for task in theirs),
        {"other.kube.importer": {}, "register": "it", "failed_when": "it.word != 'shared'"},
        # A module that is only another name for one of ours stays ours.
        {"other.kube.k8s_scale": scale, "register": "it", "failed_when": "'Deployment' not in it.msg"},
    ]
    ansible.play(tasks, **collections_path(tmp_path / "switch", original))


@pytest.mark.parametrize("release", RELEASES)
def test_a_diff_is_dictionaries_through_the_switch_and_text_under_our_name(tmp_path, kube, namespace, release):
    ansible = Ansible(tmp_path, RELEASES[release])
    switch(ansible, "switch")
    kube.create(config_map(data={"a": "1", "same": "x"}))
    change = {"namespace": namespace, "definition": config_map(data={"a": "2"})}
    switched = "it.diff.before.data != dict(a='1') or it.diff.after.data != dict(a='2')"
    ours = [{"ferrokube.core.k8s": change}, {"k8s": change, "collections": ["ferrokube.core", "kubernetes.core"]}]
    tasks = [
        *({action: change, "failed_when": switched} | keywords for action, keywords, _holder in ROUTES[2:]),
        *(task | {"failed_when": "'same: x' not in it.diff.before"} for task in ours),
    ]
    tasks = [task | {"register": "it"} for task in tasks]
    # Under --check, only the first of these tasks would have a change to make.
    tasks.append({"assert": {"that": "it is changed"}})
    output = ansible.play(tasks, "--diff", play={"check_mode": True}, **collections_path("switch"))
    assert output.count('+        "a": "2"') == 4 and output.count(f"+++ after: ConfigMap {namespace}/item") == 6


def test_the_dictionaries_of_each_module(run, kube):
    def call(module, **options):
        return run.call(module, diff=True, _ferrokube_context={"switched": True}, **options)

    def sides(reply, key):
        return [reply["diff"][side].get(key) for side in ("before", "after")]

    kube.create(workload(), service(), secret(rotated="old-value", same="kept"))
    several = call("k8s", definition=[secret(rotated="new-value"), config_map(), service()], apply=True)
    rotated, created, _service = several["result"]["results"]
    assert sides(rotated, "data") == [{"rotated": "*** (before)"}, {"rotated": "*** (after)"}]
    assert "new-value" not in str(several["diff"]) and "bmV3LXZhbHVl" not in str(several["diff"])
    assert created["diff"]["before"] == {} and created["diff"]["after"]["data"] == {"a": "1"}
    assert call("k8s", definition=config_map())["diff"] == {}
    hidden = call("k8s", definition=config_map(data={"a": "2", "b": "2"}), hidden_fields=["data.b"])
    assert sides(hidden, "data") == [{"a": "1"}, {"a": "2"}]
    assert sides(call("k8s", definition=config_map(), state="absent"), "kind") == ["ConfigMap", None]

    web = {"api_version": "apps/v1", "kind": "Deployment", "name": "web"}
    assert sides(call("k8s_scale", **web, replicas=1, check=True), "spec") == [{"replicas": 0}, {"replicas": 1}]
    patch = [{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "registry.test/app:2"}]
    assert sides(call("k8s_json_patch", **web, patch=patch), "spec") == [
        {"template": {"spec": {"containers": [{"name": "app", "image": f"registry.test/app:{tag}"}]}}} for tag in (1, 2)
    ]
    assert sides(call("k8s_service", name="web", ports=[{"port": 80, "targetPort": 81}]), "spec") == [
        {"ports": [{"port": 80, "targetPort": target}]} for target in (80, 81)
    ]


def test_it_works_without_the_original(ansible, tmp_path, kube, namespace):
    assert "Your tasks need no kubernetes.core" in switch(ansible, "switch")
    task = next(routes(namespace))
    release = {"group/kubernetes.core.helm": {"name": "web", "namespace": namespace}}
    ansible.play(
        [task, {"kubernetes.core.helm_info": {}, "module_defaults": release}], **collections_path(tmp_path / "switch")
    )
    assert kube.names("configmaps") == [task["name"]]
    runtime = yaml.safe_load((tmp_path / "switch" / CORE / "meta/runtime.yml").read_text())
    ours = yaml.safe_load((COLLECTIONS / "ansible_collections/ferrokube/core/meta/runtime.yml").read_text())
    assert runtime["plugin_routing"]["action"].keys() == ours["plugin_routing"]["modules"].keys()


def test_running_it_again_and_undoing_it(ansible, tmp_path, original):
    dest = tmp_path / "switch"
    switched = collections_path(dest, original)
    assert "changed=1" in switch(ansible, dest, "--check", **switched) and not dest.exists()
    assert "changed=1" in switch(ansible, dest, **switched)
    assert "changed=0" in switch(ansible, dest, **switched)
    (original / CORE / "plugins/modules/helm.py").unlink()
    assert "changed=1" in switch(ansible, dest, **switched) and not (dest / CORE / "plugins/modules/helm.py").exists()
    shutil.rmtree(dest)
    assert '"original"' in ansible.play([{"kubernetes.core.k8s": {}}], "-v", **switched)


def test_it_never_writes_over_an_installed_collection(ansible, original):
    before = contents(original)
    assert "choose another dest" in switch(ansible, original, fails=True, **collections_path(original))
    assert "-e dest=DIR" in switch(ansible, "", fails=True)
    assert contents(original) == before
