"""The switch, over a small stand-in for kubernetes.core."""

import json
import shutil

import pytest
import yaml
from harness import COLLECTIONS, KUBECONFIG, Ansible
from objects import config_map
from test_ansible import RELEASES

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
ACTION = "from ansible.plugins.action.normal import ActionModule\n"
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
    """Like the real one, it has an action plugin for each module, and those are links to one file."""
    runtime = {"requires_ansible": ">=2.16.0", "action_groups": {"helm": ["helm"], "k8s": ["k8s", "k8s_info"]}}
    files = {
        "meta/runtime.yml": json.dumps(runtime),
        "plugins/action/k8s_info.py": ACTION,
        "plugins/filter/k8s.py": FILTER,
    }
    files |= {f"plugins/modules/{name}.py": MODULE for name in ("helm", "k8s", "k8s_info")}
    files |= {f"plugins/lookup/{name}.py": LOOKUP for name in ("k8s", "kustomize")}
    root = tmp_path / "installed"
    for name, text in files.items():
        (root / CORE / name).parent.mkdir(parents=True, exist_ok=True)
        (root / CORE / name).write_text(text)
    for name in ("helm", "k8s"):
        (root / CORE / f"plugins/action/{name}.py").symlink_to("k8s_info.py")
    return root


def search(*folders):
    return {"ANSIBLE_COLLECTIONS_PATH": ":".join(map(str, [*folders, COLLECTIONS]))}


def switch(ansible, dest, *flags, **keywords):
    return ansible.run("ansible-playbook", "ferrokube.core.drop_in", "-e", f"dest={dest}", *flags, **keywords)


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def routes(namespace):
    """Tasks that each make a ConfigMap, in a namespace that only their module_defaults give."""
    defaults = {"kubeconfig": str(KUBECONFIG), "namespace": namespace}
    for number, (action, keywords, holder) in enumerate(ROUTES):
        name = f"route-{number}"
        yield {"name": name, action: {"definition": config_map(name)}, "module_defaults": {holder: defaults}} | keywords


@pytest.mark.parametrize("release", RELEASES)
def test_every_route_leads_to_us_and_helm_stays(tmp_path, original, kube, namespace, release):
    ansible, before = Ansible(tmp_path, RELEASES[release]), contents(original)
    switch(ansible, "switch", **search(original))
    (tmp_path / "kustomization.yaml").write_text("configMapGenerator: [{name: built, literals: [a=b]}]")
    writes = list(routes(namespace))
    holds = [
        "helm.original.release == 'from-defaults'",
        "info.resources | length == 1",
        "'name: built' in lookup('kubernetes.core.kustomize')",
        *(
            f"lookup('{prefix}k8s', kubeconfig=config, cluster_info='version').kubernetes.major == '1'"
            for prefix in PREFIXES
        ),
        *(f"empty | {prefix}k8s_config_resource_name == 'e-dk5k25c9dm'" for prefix in PREFIXES),
    ]
    others = [
        {"kubernetes.core.helm": {}, "register": "helm"},
        {"k8s_info": {"kind": "Namespace", "name": namespace}, "collections": ["kubernetes.core"], "register": "info"},
        {"assert": {"that": holds}},
    ]
    defaults = {
        "group/kubernetes.core.helm": {"release": "from-defaults"},
        "kubernetes.core.k8s_info": {"kubeconfig": str(KUBECONFIG)},
    }
    variables = {"config": str(KUBECONFIG), "empty": {"kind": "ConfigMap", "metadata": {"name": "e"}}}
    # With no cluster in the environment, a task that loses its defaults fails.
    ansible.play(
        writes + others,
        play={"module_defaults": defaults, "vars": variables},
        KUBECONFIG=tmp_path / "none",
        **search(tmp_path / "switch", original),
    )
    assert kube.names("configmaps") == sorted(task["name"] for task in writes)
    assert contents(original) == before


def test_it_works_without_the_original(ansible, tmp_path, kube, namespace):
    assert "no kubernetes.core is installed" in switch(ansible, "switch")
    task = next(routes(namespace))
    ansible.play([task], **search(tmp_path / "switch"))
    assert kube.names("configmaps") == [task["name"]]
    runtime = yaml.safe_load((tmp_path / "switch" / CORE / "meta/runtime.yml").read_text())
    ours = yaml.safe_load((COLLECTIONS / "ansible_collections/ferrokube/core/meta/runtime.yml").read_text())
    assert runtime["plugin_routing"]["action"].keys() == ours["plugin_routing"]["modules"].keys()


def test_running_it_again_and_undoing_it(ansible, tmp_path, original):
    dest = tmp_path / "switch"
    switched = search(dest, original)
    assert "changed=1" in switch(ansible, dest, "--check", **switched) and not dest.exists()
    assert "changed=1" in switch(ansible, dest, **switched)
    assert "changed=0" in switch(ansible, dest, **switched)
    (original / CORE / "plugins/modules/helm.py").unlink()
    assert "changed=1" in switch(ansible, dest, **switched) and not (dest / CORE / "plugins/modules/helm.py").exists()
    shutil.rmtree(dest)
    assert '"original"' in ansible.play([{"kubernetes.core.k8s": {}}], "-v", **switched)


def test_it_never_writes_over_an_installed_collection(ansible, original):
    before = contents(original)
    assert "choose another dest" in switch(ansible, original, fails=True, **search(original))
    assert "-e dest=DIR" in switch(ansible, "", fails=True)
    assert contents(original) == before
