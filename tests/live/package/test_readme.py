"""The README's first task, as it is printed."""

import re
import shlex

from support.harness import PROJECT, kubectl

SECTION = (PROJECT / "README.md").read_text().split("\n## A first task\n")[1].split("\n## ")[0]
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", SECTION, re.DOTALL))


def test_the_command_reads_a_namespace(ansible):
    assert '"name": "default"' in ansible.run(*shlex.split(BLOCKS["sh"]))


def test_the_playbook_changes_the_cluster_once(ansible, tmp_path):
    (tmp_path / "play.yml").write_text(BLOCKS["yaml"])
    first, second = (ansible.run("ansible-playbook", "play.yml") for _run in range(2))
    assert "changed=1" in first and "changed=0" in second
    kubectl("delete", "configmap", "shop-settings", "--namespace=default")
