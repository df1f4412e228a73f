"""The installed collection, through Ansible's own commands."""

import base64
import json
import shutil
from pathlib import Path

import pytest
from support.harness import KUBECONFIG, PROJECT, RELEASES, Ansible
from support.objects import config_map, secret


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.warns("was not found but will not be created")
def test_the_protocols_edge_cases(tmp_path, namespace, release):
    shutil.copytree(Path(__file__).parent / "protocol", tmp_path, dirs_exist_ok=True)
    ansible = Ansible(tmp_path, RELEASES[release])
    (tmp_path / "password").write_text("open sesame")
    (tmp_path / "variables.yml").write_text("vaulted: opened")
    (tmp_path / "vaulted.yaml").write_text(json.dumps(config_map("from-vault")))
    shutil.copy(KUBECONFIG, tmp_path / "vaulted-kubeconfig")
    vault = ["--vault-password-file", "password"]
    ansible.run("ansible-vault", "encrypt", *vault, "variables.yml", "vaulted.yaml", "vaulted-kubeconfig")
    variables = ["-e", "@variables.yml", "-e", f"space={namespace} ansible_async_dir={tmp_path}/async"]
    output = ansible.run("ansible-playbook", "play.yml", "-v", "-i", "elsewhere,", *vault, *variables)
    assert "[WARNING]: resource 'kind=ConfigMap,name=missing' was not found" in output
    assert "-  town: Zürich" in output and "quieted" not in output and "[DEPRECATION" not in output


def test_ad_hoc_calls(ansible, namespace):
    def call(module, args):
        return ansible.run("ansible", "localhost", "-m", f"ferrokube.core.{module}", "-a", args)

    args = json.dumps({"name": "web", "namespace": namespace, "ports": [{"port": 80}]})
    assert "localhost | CHANGED" in call("k8s_service", args)
    assert "localhost | SUCCESS" in call("k8s_service", args)
    as_text = f"""name=web namespace={namespace} apply=no selector=app=web ports='[{{"port": 80}}]'"""
    assert '"app": "web"' in call("k8s_service", as_text)


def test_secrets_stay_out_of_the_most_verbose_output(ansible, kube, proxy, tmp_path):
    def quote_the_request(request):
        message = f"refused {request.body.decode()} from {request.headers['Authorization']}"
        request.answer(400, json.dumps({"kind": "Status", "code": 400, "message": message}).encode())

    proxy.on(lambda request: request.writes, quote_the_request)
    account = {name: str(value) for name, value in kube.account("nobody", []).items()}
    # Ansible itself prints the playbook's lines around a failure, so the secrets come from another file.
    (tmp_path / "private.json").write_text(json.dumps({"phrase": "very-private", "token": account["api_key"]}))
    args = {"api_key": "{{ token }}", "namespace": kube.namespace, "definition": secret(phrase="{{ phrase }}")}
    tasks = [{"ferrokube.core.k8s": way | args, "ignore_errors": True} for way in (account, proxy.options)]
    output = ansible.play(tasks, "-vvvv", "--diff", "-e", "@private.json")
    assert "403 Forbidden" in output and "refused {" in output and "from Bearer " in output
    secrets = ("very-private", base64.b64encode(b"very-private").decode(), account["api_key"])
    assert [value for value in secrets if value in output] == []


def test_ansible_doc_lists_and_shows_every_module(ansible):
    listed = ansible.run("ansible-doc", "--list", "ferrokube.core")
    assert all(f"ferrokube.core.{path.stem} " in listed for path in PROJECT.glob("plugins/modules/*.py"))
    shown = ansible.run("ansible-doc", "ferrokube.core.k8s_scale")
    assert all(part in shown for part in ("current_replicas", "K8S_AUTH_HOST", "EXAMPLES", "RETURN VALUES"))


@pytest.mark.parametrize("no_log", [False, True])
def test_a_long_wait_shows_its_progress(ansible, namespace, no_log):
    args = {"namespace": namespace, "definition": config_map(), "wait_fields": [{"path": ".data.b"}], "wait_timeout": 6}
    output = ansible.play([{"ferrokube.core.k8s": args, "no_log": no_log}], fails=True)
    assert output.count(f"[localhost]  ... ConfigMap {namespace}/item: .data.b is not set\n") == (0 if no_log else 1)
