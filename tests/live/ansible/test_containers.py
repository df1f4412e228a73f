"""Where an execution environment or an operator runs a task: a read-only collection, and a user that nobody knows."""

import json
import shutil
import subprocess

import pytest
from support.harness import COLLECTIONS, KUBECONFIG, RELEASES, Ansible
from support.objects import config_map

NOBODY = "54321"
# The user can reach none of the three folders by its real path.
IN_A_CONTAINER = f"""\
mount -t tmpfs tmpfs /mnt && mkdir /mnt/python /mnt/collections /mnt/work
mount --bind -o ro "$1" /mnt/python && mount --bind -o ro "$2" /mnt/collections && mount --bind "$3" /mnt/work
mount --bind -o ro /mnt/work/switch /mnt/work/switch && cd /mnt/work
exec setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups /mnt/python/bin/python -m ansible playbook play.yml
"""


@pytest.mark.node
def test_a_switched_playbook_runs_read_only_and_without_a_home(tmp_path, kube, namespace):
    Ansible(tmp_path).run("ansible-playbook", "ferrokube.core.drop_in", "-e", f"dest={tmp_path}/switch")
    shutil.copy(KUBECONFIG, tmp_path / "kubeconfig")
    (tmp_path / "kubeconfig").chmod(0o644)
    home = 'data = { home = pathexpand("~/.kube") }'
    (tmp_path / "main.tf").write_text(
        f'resource "kubernetes_config_map_v1" "a" {{\nmetadata {{ name = "a" }}\n{home}\n}}'
    )
    found = f"lookup('kubernetes.core.k8s', kind='ConfigMap', namespace='{namespace}', resource_name='item')"
    tasks = [
        {"kubernetes.core.k8s": {"namespace": namespace, "definition": config_map()}},
        {"assert": {"that": f"{found}.data.a == '1'"}},
        {"ferrokube.core.k8s_terraform": {"path": "."}},
    ]
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))
    tmp_path.chmod(0o777)
    variables = {
        "PATH": "/usr/bin:/bin",
        "LC_ALL": "C.UTF-8",
        "KUBECONFIG": "/mnt/work/kubeconfig",
        "ANSIBLE_COLLECTIONS_PATH": "/mnt/work/switch:/mnt/collections",
        # Ansible itself needs one folder to write to.
        "ANSIBLE_HOME": "/mnt/work/ansible",
    }
    folders = [RELEASES["newest"].parent, COLLECTIONS, tmp_path]
    command = ["unshare", "--mount", "sh", "-ec", IN_A_CONTAINER, "sh", *folders]
    done = subprocess.run(command, env=variables, input="", capture_output=True, text=True, timeout=240, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert kube.names("configmaps") == ["item"]
