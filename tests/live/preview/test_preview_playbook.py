"""Check mode across the tasks, the forks and the runs of ansible-playbook."""

import pytest
from support.objects import config_map


def k8s(**options):
    return {"ferrokube.core.k8s": options}


def test_forks_share_what_is_foreseen_and_nothing_outlives_the_run(ansible, namespace):
    fresh = f"{namespace}-new"
    creation = k8s(kind="Namespace", name=fresh) | {"when": "inventory_hostname == 'north'"}
    filling = k8s(namespace=fresh, definition=config_map("{{ inventory_hostname }}")) | {"register": "filled"}
    keys = {"ansible.builtin.assert": {"that": "filled.keys() | select('search', 'foreseen') | list == []"}}
    arguments = ["--check", "--diff", "--inventory=north,south", "--connection=local"]
    output = ansible.play([creation, filling, keys, filling], *arguments, play={"hosts": "all"})
    assert output.count("changed: [north]") == 2 and output.count("changed: [south]") == 1
    assert "not found" in ansible.play([filling], *arguments, play={"hosts": "all"}, fails=True)
    assert list((ansible.home / ".ansible/tmp").rglob("ferrokube-preview-*")) == []


@pytest.mark.warns("later.j2 does not exist, so the task is not checked")
def test_a_missing_template_gets_a_warning_in_check_mode_alone(ansible, namespace):
    tasks = [k8s(namespace=namespace, template="later.j2")]
    output = ansible.play(tasks, "--check")
    assert "changed=1" in output and "later.j2 does not exist" in output
    assert "template later.j2" in ansible.play(tasks, fails=True)
