"""`prune` inside Ansible's loops: no item deletes the objects of another."""

import json

import pytest
from harness import KUBECONFIG, RELEASES, Ansible
from objects import config_map

REFUSED = "{0} is failed and 'loop' in {0}.msg".format


def pruning(definition, name="shop", **options):
    return {"ferrokube.core.k8s": {"prune": name, "definition": definition} | options}


def play(ansible, namespace, tasks, holds=(), *arguments, **settings):
    defaults = {"ferrokube.core.k8s": {"namespace": namespace}}
    check = [{"assert": {"that": list(holds)}}] if holds else []
    return ansible.play([*tasks, *check], "-v", *arguments, play={"module_defaults": defaults} | settings)


def write_tasks(path, *tasks):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"- {json.dumps(task)}\n" for task in tasks))


@pytest.mark.parametrize("release", RELEASES)
def test_a_tasks_own_loop(tmp_path, run, kube, namespace, release):
    """Each set has a member from an earlier run, or gets its members from the loop."""
    run.k8s(definition=[config_map("list-a"), config_map("list-b")], prune="list")
    run.k8s(definition=[config_map("found-a"), config_map("found-b")], prune="found")
    uids = [kube.get("configmap", name)["metadata"]["uid"] for name in ("list-b", "found-b")]
    pruned = ["each-a", "each-b", "derived-a", "derived-b", "defaulted-a", "defaulted-b", "single", "chosen"]
    for name in pruned:
        run.k8s(definition=config_map(f"old-{name}"), prune=name)
    both = {"loop": ["a", "b"]}
    refusable = {"ignore_errors": True}
    tasks = [
        pruning(config_map("new-{{ item }}"), "new") | both | refusable | {"register": "new"},
        pruning(config_map("list-{{ item }}"), "list") | both | refusable | {"register": "listed"},
        pruning(config_map("found-{{ letter }}"), "{{ name_of_set }}")
        | {"with_list": "{{ letters }}", "loop_control": {"loop_var": "letter"}, "register": "found"}
        | {"vars": {"name_of_set": "found", "letters": ["a", "b"]}, "environment": {"A": "{{ name_of_set }}"}}
        | refusable,
        pruning(config_map("each-{{ item }}"), "each-{{ item }}") | both,
        pruning(config_map("{{ own }}"), "{{ own }}") | both | {"vars": {"own": "derived-{{ item | default('') }}"}},
        {"ferrokube.core.k8s": {"definition": config_map("defaulted-{{ item }}")}}
        | {"module_defaults": {"group/ferrokube.core.k8s": {"prune": "defaulted-{{ item }}"}}}
        | both,
        pruning(config_map("single"), "single") | {"loop": "{{ ['only'] }}"},
        pruning(config_map("chosen-{{ item }}"), "chosen") | both | {"when": "item == 'b'"},
    ]
    holds = ["new.results[0] is changed", *map(REFUSED, ["new.results[1]", "listed.results[0]", "found.results[0]"])]
    output = play(Ansible(tmp_path, RELEASES[release]), namespace, tasks, holds)
    left = kube.names("configmaps")
    assert {"new-a", "list-a", "found-a", "chosen-b", *pruned[:-1]} <= set(left)
    assert [name for name in left if name.startswith("old-")] == []
    assert [kube.get("configmap", name)["metadata"]["uid"] for name in ("list-b", "found-b")] == uids
    assert "_ferrokube" not in output


@pytest.mark.parametrize("release", RELEASES)
def test_the_loop_of_an_include(tmp_path, run, kube, namespace, release):
    task = pruning(config_map("{{ group }}-{{ item }}"), "{{ name_of_set | default(group) }}")
    write_tasks(tmp_path / "roles/app/tasks/main.yml", task | {"ignore_errors": True, "register": "last"})
    write_tasks(tmp_path / "outer.yml", {"block": [{"include_tasks": "roles/app/tasks/main.yml"}]})
    run.k8s(definition=config_map("old"), prune="each-b")

    def looped(include, group, items, refused, **variables):
        verdict = REFUSED("last") if refused else "last is changed and last is not failed"
        return [include | {"loop": items, "vars": {"group": group} | variables}, {"assert": {"that": verdict}}]

    role, nested = {"include_role": {"name": "app"}}, {"include_tasks": "outer.yml"}
    tasks = [
        *looped(role, "role", ["a", "b"], refused=True),
        *looped(nested, "nested", ["a", "b"], refused=True),
        *looped(role, "each", ["a", "b"], refused=False, name_of_set="each-{{ item }}"),
        # A later loop over the same file is an upgrade.
        *looped(role, "upgraded", ["v1"], refused=False),
        *looped(role, "upgraded", ["v2"], refused=False),
    ]
    assert "_ferrokube" not in play(Ansible(tmp_path, RELEASES[release]), namespace, tasks)
    left = set(kube.names("configmaps")) - {"role-b", "nested-b"}
    assert left == {"role-a", "nested-a", "each-a", "each-b", "upgraded-v2"}


def second_item_is_refused(ansible, kube, keywords, *arguments, **settings):
    task = pruning(config_map("{{ item }}")) | {"ignore_errors": True, "register": "last"} | keywords
    write_tasks(ansible.home / "one.yml", task)
    tasks = [{"include_tasks": "one.yml", "loop": ["a", "b"]}]
    output = play(ansible, kube.namespace, tasks, [REFUSED("last")], *arguments, **settings)
    assert "a" in kube.names("configmaps") and "_ferrokube_listed" not in output


def test_an_async_item(ansible, kube, tmp_path):
    second_item_is_refused(ansible, kube, {"async": 60, "poll": 1}, "-e", f"ansible_async_dir={tmp_path}/async")


@pytest.mark.node
def test_an_item_with_become(ansible, kube):
    second_item_is_refused(ansible, kube, {"become": True, "environment": {"KUBECONFIG": str(KUBECONFIG)}})


@pytest.mark.node
def test_an_item_on_a_managed_host(ansible, kube, host):
    settings = {"hosts": "all", "vars": host.variables(), "environment": {"KUBECONFIG": "/etc/kubeconfig"}}
    second_item_is_refused(ansible, kube, {}, "-i", "bare,", "-e", "ansible_ssh_args=-oControlMaster=no", **settings)
