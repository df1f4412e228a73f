"""`prune` among the tasks and loops of one run: none deletes the objects of another."""

import json
import shutil

import pytest
from support.harness import KUBECONFIG, RELEASES, Ansible, Kube
from support.objects import config_map

REFUSED = "{0} is failed and 'loop' in {0}.msg".format


def pruning(definition, name="shop", **options):
    return {"ferrokube.core.k8s": {"prune": name, "definition": definition} | options}


def play(ansible, namespace, tasks, conditions=(), *arguments, **settings):
    defaults = {"ferrokube.core.k8s": {"namespace": namespace}}
    check = [{"assert": {"that": list(conditions)}}] if conditions else []
    return ansible.play([*tasks, *check], "-v", *arguments, play={"module_defaults": defaults} | settings)


def write_tasks(path, *tasks):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"- {json.dumps(task)}\n" for task in tasks))


def with_members(run, *names):
    """Gives each named set the member `old-NAME`, as an earlier run would have."""
    for name in names:
        run.k8s(definition=config_map(f"old-{name}"), prune=name)


def old_members(kube):
    return sorted(name.removeprefix("old-") for name in kube.names("configmaps") if name.startswith("old-"))


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.warns("[Uu]sing a (template|variable) for (a )?task")
def test_a_tasks_own_loop(tmp_path, run, kube, namespace, release):
    shared = ["list", "found", "twice", "whole"]
    own = [f"{stem}-{letter}" for stem in ("each", "derived", "defaulted", "with", "args") for letter in "ab"]
    with_members(run, *shared, *own, "single")
    both = {"loop": ["a", "b"]}
    refusable = {"ignore_errors": True}
    whole = "{{ {'prune': stem ~ suffix, 'kind': 'ConfigMap', 'name': stem ~ '-' ~ item} }}"
    tasks = [
        pruning(config_map("new-{{ item }}"), "new") | both | refusable | {"register": "new"},
        pruning(config_map("list-{{ item }}"), "list") | both | refusable | {"register": "listed"},
        pruning(config_map("found-{{ letter }}"), "{{ name_of_set }}")
        | {"with_list": "{{ letters }}", "loop_control": {"loop_var": "letter"}, "register": "found"}
        | {"vars": {"name_of_set": "found", "letters": ["a", "b"]}, "environment": {"A": "{{ letter }}"}}
        | refusable,
        # The set depends on the item, and is the same for two of them.
        pruning(config_map("{{ item.name }}"), "{{ item.set }}")
        | {"loop": [{"set": "twice", "name": "first"}, {"set": "twice", "name": "old-twice"}], "register": "twice"}
        | refusable,
        {"ferrokube.core.k8s": whole, "vars": {"stem": "whole", "suffix": ""}, "register": "whole"} | both | refusable,
        {"ferrokube.core.k8s": whole, "vars": {"stem": "args", "suffix": "-{{ item }}"}} | both,
        pruning(config_map("each-{{ item }}"), "each-{{ item }}") | both,
        pruning(config_map("with-{{ item }}"), "with-{{ item }}") | {"with_items": ["a", "b"]},
        pruning(config_map("{{ own }}"), "{{ own }}") | both | {"vars": {"own": "derived-{{ item | default('') }}"}},
        {"ferrokube.core.k8s": {"definition": config_map("defaulted-{{ item }}")}}
        | {"module_defaults": {"group/ferrokube.core.k8s": {"prune": "defaulted-{{ item }}"}}}
        | both,
        pruning(config_map("single"), "single") | {"loop": "{{ ['only'] }}"},
    ]
    refused = ["new.results[1]", *(f"{name}.results[0]" for name in ("listed", "found", "twice", "whole"))]
    output = play(
        Ansible(tmp_path, RELEASES[release]), namespace, tasks, ["new.results[0] is changed", *map(REFUSED, refused)]
    )
    assert old_members(kube) == sorted(shared) and {"new-a", "single", *own} <= set(kube.names("configmaps"))
    assert "_ferrokube" not in output


@pytest.mark.parametrize("release", RELEASES)
def test_a_long_loop_templates_each_name_only_a_few_times(tmp_path, run, kube, namespace, release):
    with_members(run, "set-11")
    counted = f"set-{{{{ item }}}}{{{{ lookup('pipe', 'echo >>{tmp_path}/templated') }}}}"
    task = pruning(config_map("new-{{ item }}"), counted) | {"loop": list(range(12))}
    play(Ansible(tmp_path, RELEASES[release]), namespace, [task])
    # For the task, for the item's own set, and once for all the other items.
    assert (tmp_path / "templated").read_text().count("\n") == 3 * 12
    assert old_members(kube) == []


def test_a_set_that_an_earlier_items_result_chooses_is_judged_anew(ansible, run, kube, namespace):
    with_members(run, "a", "later")
    task = pruning(config_map("new-{{ item }}"), "{{ 'later' if earlier is defined else item }}")
    looped = task | {"loop": ["a", "b", "c"], "register": "earlier", "ignore_errors": True}
    play(ansible, namespace, [looped], ["earlier.results[0] is changed", REFUSED("earlier.results[1]")])
    assert old_members(kube) == ["later"]


@pytest.mark.parametrize("release", RELEASES)
def test_a_result_that_leads_a_later_item_to_this_items_set_stops_the_pruning(tmp_path, run, kube, namespace, release):
    with_members(run, "a", "b")
    task = pruning(config_map("new-{{ item }}"), "{{ 'b' if earlier is defined else item }}")
    looped = task | {"loop": ["a", "b", "c"], "register": "earlier", "ignore_errors": True}
    play(Ansible(tmp_path, RELEASES[release]), namespace, [looped], [REFUSED("earlier.results[1]")])
    assert old_members(kube) == ["b"]


@pytest.mark.parametrize("release", RELEASES)
def test_the_loop_of_an_include(tmp_path, run, kube, namespace, release):
    task = pruning(config_map("{{ group }}-{{ item }}"), "{{ name_of_set | default(group) }}")
    write_tasks(tmp_path / "roles/app/tasks/main.yml", task | {"ignore_errors": True, "register": "last"})
    write_tasks(tmp_path / "outer.yml", {"block": [{"include_tasks": "roles/app/tasks/main.yml"}]})
    inner = {"include_role": {"name": "app"}, "loop": ["a", "b"], "vars": {"name_of_set": "{{ group }}-{{ item }}"}}
    write_tasks(tmp_path / "looping.yml", inner)
    with_members(run, "role", "nested", "each-a", "each-b", "outer-a", "outer-b", "one")

    def looped(include, group, items, refused, **variables):
        verdict = REFUSED("last") if refused else "last is changed and last is not failed"
        return [include | {"loop": items, "vars": {"group": group} | variables}, {"assert": {"that": verdict}}]

    role = {"include_role": {"name": "app"}}
    nested = {"include_tasks": "outer.yml"}
    tasks = [
        *looped(role, "role", ["a", "b"], refused=True),
        *looped(nested, "nested", ["a", "b"], refused=True),
        *looped(role, "each", ["a", "b"], refused=False, name_of_set="each-{{ item }}"),
        *looped(role, "one", ["a"], refused=False),
        # The inner items have their own sets, and the outer ones share them.
        *looped({"include_tasks": "looping.yml", "loop_control": {"loop_var": "stage"}}, "outer", [1, 2], refused=True),
    ]
    assert "_ferrokube" not in play(Ansible(tmp_path, RELEASES[release]), namespace, tasks)
    assert old_members(kube) == ["nested", "outer-a", "outer-b", "role"]


def test_a_loop_over_namespaces_prunes_in_each(ansible, run, kube, namespace):
    other = f"{namespace}-other"
    run.k8s(kind="Namespace", name=other)
    for place in (namespace, other):
        run.k8s(definition=config_map("old"), prune="shop", namespace=place)
    write_tasks(ansible.home / "one.yml", pruning(config_map("new")))
    block = {"block": [{"include_tasks": "one.yml", "loop": [namespace, other]}]}
    play(ansible, "{{ item }}", [block])
    assert kube.names("configmaps") == Kube(other).names("configmaps") == ["new"]
    run.k8s(kind="Namespace", name=other, state="absent")


@pytest.mark.parametrize("keyword", ["environment", "delegate_to"])
def test_an_item_that_chooses_the_cluster_has_its_own_set(ansible, run, kube, namespace, tmp_path, keyword):
    with_members(run, "shop")
    shutil.copy(KUBECONFIG, tmp_path / "other")
    loops = {
        "environment": {"environment": {"KUBECONFIG": "{{ item }}"}, "loop": [str(KUBECONFIG), f"{tmp_path}/other"]},
        "delegate_to": {"delegate_to": "{{ item }}", "loop": ["localhost", "127.0.0.1"]},
    }
    play(ansible, namespace, [pruning(config_map("new")) | loops[keyword]])
    assert kube.names("configmaps") == ["new"]


@pytest.mark.parametrize("keywords", [{}, {"async": 60, "poll": 1}])
def test_a_second_task_does_not_prune_what_the_first_has_listed(ansible, run, kube, namespace, tmp_path, keywords):
    with_members(run, "shop")
    first = config_map("first")
    second = config_map("second")
    tasks = [
        pruning([first, second]) | keywords,
        pruning(second) | {"ignore_errors": True, "register": "narrower"},
        pruning([first, second, config_map("third")]),
        pruning(config_map("apart"), "other"),
        # What the playbook has deleted is nobody's.
        {"ferrokube.core.k8s": {"prune": "other", "state": "absent"}},
        pruning(config_map("anew"), "other"),
    ]
    conditions = ["narrower is failed and 'an earlier task' in narrower.msg and narrower is not changed"]
    play(ansible, namespace, tasks, conditions, "-e", f"ansible_async_dir={tmp_path}/async")
    assert kube.names("configmaps") == ["anew", "first", "second", "third"]
    play(ansible, namespace, [pruning(second)])
    assert kube.names("configmaps") == ["anew", "second"]


def second_item_is_refused(ansible, kube, keywords, *arguments, **settings):
    task = pruning(config_map("{{ item }}")) | {"ignore_errors": True, "register": "last"} | keywords
    write_tasks(ansible.home / "one.yml", task)
    tasks = [{"include_tasks": "one.yml", "loop": ["a", "b"]}]
    output = play(ansible, kube.namespace, tasks, [REFUSED("last")], *arguments, **settings)
    assert "a" in kube.names("configmaps") and "_ferrokube_listed" not in output


def test_a_second_async_item_is_refused(ansible, kube, tmp_path):
    second_item_is_refused(ansible, kube, {"async": 60, "poll": 1}, "-e", f"ansible_async_dir={tmp_path}/async")


@pytest.mark.node
def test_a_second_item_with_become_is_refused(ansible, kube):
    second_item_is_refused(ansible, kube, {"become": True, "environment": {"KUBECONFIG": str(KUBECONFIG)}})


@pytest.mark.node
def test_a_second_item_on_a_managed_host_is_refused(ansible, kube, host):
    settings = {"hosts": "all", "vars": host.variables(), "environment": {"KUBECONFIG": "/etc/kubeconfig"}}
    second_item_is_refused(ansible, kube, {}, "-i", "bare,", "-e", "ansible_ssh_args=-oControlMaster=no", **settings)
