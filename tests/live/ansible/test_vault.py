"""Vaulted files, beyond those that a module's options name one by one."""

import json
import shutil

import pytest
from support.harness import KUBECONFIG
from support.objects import config_map, pod

VAULT = ["--vault-password-file", "password"]


@pytest.fixture
def encrypt(ansible, tmp_path):
    (tmp_path / "password").write_text("open sesame")
    return lambda *paths: ansible.run("ansible-vault", "encrypt", *VAULT, *paths)


def test_lookups_open_vaulted_files(ansible, tmp_path, encrypt, kube, namespace):
    kube.create(config_map())
    (tmp_path / "main.tf").write_text("""
        variable "word" {}
        resource "kubernetes_namespace" "one" {
          metadata { name = var.word }
        }
    """)
    (tmp_path / "prod.tfvars").write_text('word = "opened"')
    (tmp_path / "sought.json").write_text(json.dumps(config_map(namespace=namespace)))
    shutil.copy(KUBECONFIG, tmp_path / "config")
    encrypt("main.tf", "prod.tfvars", "sought.json", "config")
    conditions = [
        "query('ferrokube.core.terraform', 'main.tf', var_files=['prod.tfvars'])[0].metadata.name == 'opened'",
        "query('ferrokube.core.k8s', src='sought.json', kubeconfig='config') | length == 1",
    ]
    ansible.play([{"assert": {"that": conditions}}], *VAULT, KUBECONFIG=tmp_path / "none")


@pytest.mark.node
def test_a_folder_reaches_a_pod_with_its_vaulted_files_opened(ansible, tmp_path, encrypt, kube, namespace):
    kube.create(pod())
    tree = tmp_path / "files/tree"
    (tree / "sub").mkdir(parents=True)
    (tree / "plain").write_text("plain ")
    (tree / "sub/key").write_text("opened")
    (tree / "link").symlink_to("sub/key")
    encrypt(tree / "sub/key")
    (tree / "sub/key").chmod(0o640)
    kube.wait_for_pod("web")

    def copy(source, target):
        return {"ferrokube.core.k8s_cp": dict(namespace=namespace, pod="web", local_path=source, remote_path=target)}

    assert "sub/key" in ansible.play([copy("tree", "/tmp/closed")], fails=True)
    tasks = [copy("tree", "/tmp"), copy("tree/", "/tmp/contents"), copy("tree/", "/tmp/contents")]
    assert "ok=3    changed=2" in ansible.play(tasks, *VAULT)
    script = "cd /tmp; test ! -e closed; cat tree/plain contents/sub/key; readlink tree/link; ls -l tree/sub/key"
    assert kube("exec", "web", "--", "sh", "-ec", script).startswith("plain openedsub/key\n-rw-r-----")
    assert list((tmp_path / ".ansible/tmp").rglob("key")) == []


def test_a_vaulted_manifest_in_a_subfolder_is_opened(ansible, tmp_path, encrypt, kube, namespace):
    (tmp_path / "files/tree/sub").mkdir(parents=True)
    (tmp_path / "files/tree/sub/item.json").write_text(json.dumps(config_map()))
    encrypt("files/tree/sub/item.json")
    ansible.play([{"ferrokube.core.k8s": {"namespace": namespace, "src": "tree", "recursive": True}}], *VAULT)
    assert kube.names("cm") == ["item"]
