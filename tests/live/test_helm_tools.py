"""The Helm modules that need no cluster. Each changes what differs, and then nothing."""

import subprocess

import yaml
from charts import PASSWORD, USER, write
from objects import config_map

LOGIN = {"username": USER, "password": PASSWORD}


def changes(helm, module, **options):
    """Whether check mode foresees a change, the task makes it, and a second run has nothing to do."""
    found = []
    for check in (True, False, False):
        found.append(helm.module(module, check=check, **options)["changed"])
        assert PASSWORD not in "".join(helm.calls())
    return found == [True, True, False]


def test_a_repository(helm, charts):
    def stored():
        return yaml.safe_load((helm.home / ".config/helm/repositories.yaml").read_text())["repositories"][0]

    shop = {"name": "shop", "url": f"{charts.url}/private/"}
    assert "401" in helm.module("helm_repository", **shop, username=USER, password="guesswork", fails=True)["msg"]
    assert changes(helm, "helm_repository", **shop, **LOGIN)
    charts.password = f"new-{PASSWORD}"
    assert changes(helm, "helm_repository", **shop, username=USER, password=charts.password)
    assert changes(helm, "helm_repository", **shop, pass_credentials=True)
    assert (stored()["password"], stored()["pass_credentials_all"]) == (charts.password, True)
    assert helm.module("helm_repository", **shop)["repo_url"] == f"{charts.url}/private"
    moved = {"name": "shop", "url": f"{charts.url}/open"}
    assert "already have a repository named shop" in helm.module("helm_repository", **moved, fails=True)["msg"]
    assert helm.module("helm_repository", **moved, force=True)["changed"] and stored()["password"] == ""
    assert changes(helm, "helm_repository", name="shop", state="absent")
    assert changes(helm, "helm_repository", name="-h", url=f"http://{USER}:{charts.password}@{charts.host}/private")


def test_an_index_that_cannot_be_updated_is_not_passed_over_in_silence(helm, charts):
    helm.module("helm_repository", name="shop", url=f"{charts.url}/private", **LOGIN)
    charts.password = "changed"
    reply = helm.module("helm_template", chart_ref=helm.chart(), update_repo_cache=True, fails=helm.version == 4)
    assert '"shop"' in reply["warnings"][0] and "401" in reply["warnings"][0]


def test_a_registry_login(helm, charts):
    registry = {"host": f"oci://{charts.host}/charts", "plain_http": True}
    assert (
        "401" in helm.module("helm_registry_auth", **registry, username=USER, password="guesswork", fails=True)["msg"]
    )
    assert "set username and password" in helm.module("helm_registry_auth", **registry, fails=True)["msg"]
    assert helm.module("helm_registry_auth", **registry, **LOGIN)["stderr"].endswith("Login Succeeded\n")
    charts.password = f"new-{PASSWORD}"
    assert changes(helm, "helm_registry_auth", **registry, username=USER, password=charts.password)
    assert changes(helm, "helm_registry_auth", **registry, state="absent")


def test_a_login_that_a_credential_helper_keeps(helm, charts):
    script = "#!/bin/sh\ncase $1 in store) cat >~/login ;; get) cat ~/login ;; erase) rm ~/login ;; esac\n"
    write(helm.home, {"bin/docker-credential-own": script, ".config/helm/registry/config.json": {"credsStore": "own"}})
    (helm.home / "bin/docker-credential-own").chmod(0o755)
    assert changes(helm, "helm_registry_auth", host=charts.host, plain_http=True, **LOGIN)
    assert changes(helm, "helm_registry_auth", host=charts.host, state="absent")


def test_a_chart_is_pulled_with_a_password_from_each_kind_of_source(helm, charts):
    helm("repo", "add", "shop", f"{charts.url}/private", f"--username={USER}", f"--password={PASSWORD}")
    sources = [
        {"chart_ref": "web", "repo_url": f"{charts.url}/private"},
        {"chart_ref": "shop/web"},
        {"chart_ref": f"{charts.url}/private/web-1.1.0.tgz"},
        {"chart_ref": f"oci://{charts.host}/charts/web", "plain_http": True},
    ]
    for number, source in enumerate(sources):
        folder = helm.home / f"new/{number}"
        assert (
            "401"
            in helm.module("helm_pull", **source, destination=folder, username=USER, password="guesswork", fails=True)[
                "msg"
            ]
        )
        assert not folder.exists() and changes(helm, "helm_pull", **source, destination=folder, **LOGIN)
        assert [file.name for file in folder.iterdir()] == ["web-1.1.0.tgz"]


def test_an_unpacked_chart_goes_only_by_force(helm, charts):
    folder = helm.home / "unpacked"
    options = {"chart_ref": "web", "repo_url": f"{charts.url}/open", "destination": folder, "untar_chart": True}
    assert changes(helm, "helm_pull", **options, chart_version="1.0.0") and helm.calls() == []
    write(folder, {"web/notes.txt": "mine"})
    assert "set force to replace it" in helm.module("helm_pull", **options, fails=True)["msg"]
    assert helm.module("helm_pull", **options, force=True)["changed"] and not (folder / "web/notes.txt").exists()
    assert (
        helm.module("helm_pull", **options)["msg"] == "Chart web version 1.1.0 already exists in destination directory"
    )
    assert [file.name for file in folder.iterdir()] == ["web"]
    assert "prov" in helm.module("helm_pull", **options, verify_chart=True, fails=True)["msg"]
    assert "9.9.9" in helm.module("helm_pull", **options, chart_version="9.9.9", check=True, fails=True)["msg"]
    checked = helm.module("helm_pull", chart_ref="later/web", destination=folder, check=True)
    assert checked["changed"] and "unless an earlier one" in checked["warnings"][0]


def test_a_template_is_helms_own(helm, charts):
    hook = config_map("hook", annotations={"helm.sh/hook": "test"})
    chart = helm.chart({"templates/hook.yaml": hook, "crds/kind.yaml": config_map("crd")})
    options = {"chart_ref": chart, "name": "shop", "release_namespace": helm.run.namespace}
    reply = helm.module("helm_template", **options, include_crds=True, env={"KUBECONFIG": "/none"})
    assert (reply["changed"], reply["stdout"]) == (False, helm("template", "shop", chart, "--include-crds"))
    assert "hook" not in helm.module("helm_template", **options, show_only=["templates/settings.yaml"])["stdout"]
    remote = {"chart_ref": "web", "chart_repo_url": f"{charts.url}/open", "chart_version": "1.0.0"}
    assert yaml.safe_load(helm.module("helm_template", **remote)["stdout"])["data"]["version"] == "1.0.0"

    folder = helm.home / "out"
    for values in ({}, {"greeting": "hi"}):
        assert changes(helm, "helm_template", **options, output_dir=folder, disable_hook=True, values=values)
    assert [file.name for file in folder.rglob("*.yaml")] == ["settings.yaml"]


def test_a_plugin_from_a_folder(helm):
    hook = 'echo "$HELM_KUBECONTEXT" >~/context'
    plugin = {"name": "greet", "version": "0.1.0", "command": "echo hello", "hooks": {"install": hook}}
    folder = write(helm.home / "source", {"plugin.yaml": plugin})
    assert changes(helm, "helm_plugin", plugin_path=folder, context="staging")
    assert (helm.home / "context").read_text() == "staging\n"
    again = helm.module("helm_plugin", plugin_path=folder)
    assert (again["msg"], again["rc"], again["failed"]) == ("Plugin already exists", 1, False)
    listed = helm.module("helm_plugin_info")
    assert not listed["changed"] and [(row["name"], row["version"]) for row in listed["plugin_list"]] == [
        ("greet", "0.1.0")
    ]
    assert helm.module("helm_plugin_info", plugin_name="other")["plugin_list"] == []
    assert changes(helm, "helm_plugin", plugin_name="greet", state="absent") and folder.exists()
    assert "not installed" in helm.module("helm_plugin", plugin_name="greet", state="latest")["warnings"][0]


def test_a_plugin_from_git(helm):
    def release(version):
        write(source, {"plugin.yaml": {"name": "greet", "version": version, "command": "echo hello"}})
        commit = "git -c user.name=test -c user.email=test@example.com commit -qm release"
        script = f"git init -q && git add . && {commit} && git tag v{version}"
        subprocess.run(script, shell=True, cwd=source, check=True)

    def installed():
        return helm.module("helm_plugin_info")["plugin_list"][0]["version"]

    source, url = helm.home / "source", "https://127.0.0.1/tools/helm-greet.git"
    write(helm.home, {".gitconfig": f'[url "{source}"]\ninsteadOf = {url}\n'})
    release("0.1.0")
    assert changes(helm, "helm_plugin", plugin_path=url, verify=False)
    release("0.2.0")
    assert changes(helm, "helm_plugin", plugin_name="greet", state="latest") and installed() == "0.2.0"
    assert changes(helm, "helm_plugin", plugin_path=url, plugin_version="v0.1.0", verify=False)
    assert (
        "9.9.9" in helm.module("helm_plugin", plugin_path=url, plugin_version="9.9.9", verify=False, fails=True)["msg"]
    )
    assert installed() == "0.1.0"
