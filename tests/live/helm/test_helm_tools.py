"""The Helm modules that need no cluster. Each changes what differs, and then nothing."""

import json
import subprocess
from base64 import b64encode
from contextlib import ExitStack

import pytest
import yaml
from support.charts import PASSWORD, USER, ChartServer, script, write
from support.fault_proxy import Exchange, Loopback
from support.harness import CLUSTER
from support.objects import config_map, secret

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


@pytest.mark.warns("Unable to get an update")
def test_an_index_that_cannot_be_updated_is_not_passed_over_in_silence(helm, charts):
    helm.module("helm_repository", name="shop", url=f"{charts.url}/private", **LOGIN)
    charts.password = "changed"
    reply = helm.module("helm_template", chart_ref=helm.chart(), update_repo_cache=True, fails=helm.version == 4)
    assert '"shop"' in reply["warnings"][0] and "401" in reply["warnings"][0]
    # The index of a chart's own repository may not stay stale.
    dependent = helm.chart(name="shop", dependencies=[{"name": "web", "version": "^1", "repository": "@shop"}])
    for chart, options in [("shop/web", {"update_repo_cache": True}), (dependent, {"dependency_update": True})]:
        reply = helm.deploy(chart, fails=True, **options)
        assert not reply["changed"] and '"shop"' in reply["stderr"] and "401" in reply["msg"]


def test_a_token_in_a_url_signs_in_and_is_on_no_command_line(helm, charts):
    charts.password = ""
    url = f"http://{USER}@{charts.host}/private"
    for module, options in [
        ("helm_repository", {"name": "shop", "url": url}),
        ("helm_template", {"chart_ref": "shop/web"}),
        ("helm_template", {"chart_ref": "web", "chart_repo_url": url}),
        ("helm_pull", {"chart_ref": f"{url}/web-1.0.0.tgz", "destination": helm.home}),
    ]:
        assert USER not in json.dumps(helm.module(module, **options)) + "".join(helm.calls())
    assert not helm.module("helm_repository", name="shop", url=url)["changed"]
    assert "version: 1.1.0" in helm("show", "chart", "shop/web")
    wrong = helm.module("helm_repository", name="other", url=f"http://guesswork@{charts.host}/private", fails=True)
    assert "401" in wrong["msg"] and "guesswork" not in json.dumps(wrong) and "other" not in helm("repo", "list")


def test_a_pull_with_a_login_keeps_the_authority_of_its_repository(helm):
    with ChartServer(helm, has_tls=True) as server:
        server.publish("1.0.0")
        helm("repo", "add", "shop", f"https://{server.host}/open", "--ca-file", CLUSTER / "ca.crt")
        assert changes(helm, "helm_pull", chart_ref="shop/web", destination=helm.home / "pulled", **LOGIN)


def test_a_password_may_end_in_a_line_break(helm, charts):
    login = {"username": USER, "password": f"{PASSWORD}\r\n"}
    assert changes(helm, "helm_repository", name="shop", url=f"{charts.url}/private", **login)
    assert changes(helm, "helm_registry_auth", host=charts.host, plain_http=True, **login)


def test_forks_lose_none_of_each_others_writes(helm, background):
    def together(module, each):
        calls = [background(helm.run.call, module, env=helm.env, namespace=None, **options) for options in each]
        assert all(call.result()["changed"] for call in calls)

    with ExitStack() as stack:
        servers = [stack.enter_context(ChartServer(helm)) for _server in range(6)]
        servers[0].publish("1.0.0")
        together("helm_registry_auth", [{"host": server.host, "plain_http": True, **LOGIN} for server in servers])
        assert len(json.loads((helm.home / ".config/helm/registry/config.json").read_text())["auths"]) == 6
        together("helm_repository", [{"name": name, "url": f"{servers[0].url}/open"} for name in "abcdef"])
    together("helm_repository", [{"name": name, "state": "absent"} for name in "abcdef"])
    assert yaml.safe_load((helm.home / ".config/helm/repositories.yaml").read_text())["repositories"] == []


def test_dockers_registry_is_logged_out_of_by_either_name(helm):
    config = helm.home / ".config/helm/registry/config.json"
    write(helm.home, {config: {"auths": {"https://index.docker.io/v1/": {"auth": "YTpi"}}}})
    assert changes(helm, "helm_registry_auth", host="registry-1.docker.io", state="absent")


def test_an_older_helm_gets_only_the_flags_that_it_has(helm, charts):
    def older(version):
        text = f"""case "$*" in
          version*) echo {version}+gabcdef ;;
          *--plain-http*) echo "Error: unknown flag: --plain-http" >&2; exit 1 ;;
          "registry login"*) exec helm "$@" --plain-http ;;
          *) exec helm "$@" ;;
        esac"""
        return {"binary_path": script(helm.home / "older", text), "plain_http": True}

    assert changes(helm, "helm_registry_auth", host=charts.host, **older("3.17.3"), **LOGIN)
    dependency = {"name": "web", "version": "1.0.0", "repository": f"{charts.url}/open"}
    chart = helm.chart({"templates/settings.yaml": "", "values.yaml": ""}, name="shop", dependencies=[dependency])
    # It takes no labels either, so the task leaves its own.
    assert helm.deploy(chart, dep_up=True, **older("3.6.3"))["changed"] and "--labels" not in str(helm.calls())
    assert not helm.deploy(chart, **older("3.6.3"))["changed"] and helm.calls() == []
    assert "before 3.7" in helm.module("helm", state="absent", wait=True, fails=True, **older("3.6.3"))["msg"]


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
        refused = helm.module(
            "helm_pull", **source, destination=folder, username=USER, password="guesswork", fails=True
        )
        assert "401" in refused["msg"]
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
    assert "never" in helm.module("helm_pull", chart_ref="never/web", destination=folder, check=True, fails=True)["msg"]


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


@pytest.mark.warns("unless an earlier one installs")
def test_a_plugin_from_a_folder(helm):
    hook = "kubectl config view -ojsonpath={.clusters[0].cluster.server},{.users[0].user.as} >~/context"
    plugin = {"name": "greet", "version": "0.1.0", "command": "echo hello", "hooks": {"install": hook}}
    folder = write(helm.home / "source", {"plugin.yaml": plugin})
    assert changes(helm, "helm_plugin", plugin_path=folder, host="https://staging.test", impersonate_user="ann")
    assert (helm.home / "context").read_text() == "https://staging.test,ann"
    again = helm.module("helm_plugin", plugin_path=folder)
    assert (again["msg"], again["rc"], again["failed"]) == ("Plugin already exists", 1, False)
    listed = helm.module("helm_plugin_info")
    assert not listed["changed"] and [(row["name"], row["version"]) for row in listed["plugin_list"]] == [
        ("greet", "0.1.0")
    ]
    assert helm.module("helm_plugin_info", plugin_name="other")["plugin_list"] == []
    assert changes(helm, "helm_plugin", plugin_name="greet", state="absent") and folder.exists()
    assert "not installed" in helm.module("helm_plugin", plugin_name="greet", state="latest", fails=True)["msg"]
    assert "earlier one" in helm.module("helm_plugin", plugin_name="greet", state="latest", check=True)["warnings"][0]


def test_a_plugin_from_git(helm):
    def release(version):
        write(source, {"plugin.yaml": {"name": "greet", "version": version, "command": "echo hello"}})
        commit = "git -c user.name=test -c user.email=test@example.com commit -qm release"
        script = f"git init -q && git add . && {commit} && git tag v{version}"
        subprocess.run(script, shell=True, cwd=source, check=True)

    def installed():
        return helm.module("helm_plugin_info")["plugin_list"][0]["version"]

    source = helm.home / "source"
    url = "https://127.0.0.1/tools/helm-greet.git"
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


def test_the_login_for_a_plugins_archive_is_on_no_command_line(helm, charts):
    source = write(
        helm.home / "source/greet", {"plugin.yaml": {"name": "greet", "version": "1.0.0", "command": "true"}}
    )
    subprocess.run(["tar", "-czf", charts.site / "greet-1.0.0.tgz", "-C", source, "plugin.yaml"], check=True)
    url = f"http://{USER}:{PASSWORD}@{charts.host}/private/greet-1.0.0.tgz"
    refused = helm.module("helm_plugin", plugin_path=url.replace(PASSWORD, "wrong-word"), verify=False, fails=True)
    assert "401" in refused["msg"] and "wrong-word" not in str(refused)
    if helm.version == 4:
        assert "no provenance file" in helm.module("helm_plugin", plugin_path=url, fails=True)["msg"]
    helm.module("helm_plugin", plugin_path=f"oci://{USER}:{PASSWORD}@{charts.host}/greet:1", verify=False, fails=True)
    assert f"oci://{charts.host}/greet:1" in "".join(helm.calls())
    reply = helm.module("helm_plugin", plugin_path=url, verify=False)
    assert reply["changed"] and PASSWORD not in str(reply) + "".join(helm.calls())
    assert not helm.module("helm_plugin", plugin_path=url, verify=False)["changed"]
    assert helm.module("helm_plugin_info")["plugin_list"][0]["name"] == "greet"


@pytest.mark.parametrize(
    ("in_url", "sent"),
    [(f"{USER}:{PASSWORD}", f"{USER}:{PASSWORD}"), (PASSWORD, f"{PASSWORD}:"), ("ann", "ann:from-a-helper")],
)
def test_the_login_for_a_plugins_repository_is_on_no_command_line_and_serves_updates(helm, in_url, sent):
    def release(version):
        write(source, {"plugin.yaml": {"name": "greet", "version": version, "command": "true"}})
        commit = "git -c user.name=test -c user.email=test@example.com commit -qm release"
        subprocess.run(f"git init -q; git add .; {commit}; git update-server-info", shell=True, cwd=source, check=True)

    def serve(request):
        file = source / ".git" / request.path.split("?")[0].removeprefix("/tools/greet.git/")
        if request.headers["Authorization"] != "Basic " + b64encode(sent.encode()).decode():
            return request.answer(401, b"", {"WWW-Authenticate": 'Basic realm="git"'})
        return request.answer(*((200, file.read_bytes()) if file.is_file() else (404, b"")))

    source = helm.home / "source"
    release("0.1.0")
    with Loopback(Exchange) as server:
        server.choose = lambda request: serve
        url = server.url.replace("//", f"//{in_url}@") + "/tools/greet.git"
        of_helper = server.url.replace("//", "//ann:from-a-helper@")
        write(helm.home, {".gitconfig": "[credential]\nhelper = store\n", ".git-credentials": f"{of_helper}\n"})
        # git notes there each program that it starts, with its arguments.
        traced = {"GIT_TRACE": helm.home / "trace"}
        assert helm.module("helm_plugin", plugin_path=url, verify=False, env=traced)["changed"]
        assert PASSWORD not in "".join(helm.calls())
        release("0.2.0")
        assert helm.module("helm_plugin", plugin_name="greet", state="latest", env=traced)["changed"]
    assert "remote-http" in traced["GIT_TRACE"].read_text() and PASSWORD not in traced["GIT_TRACE"].read_text()
    files = [file for file in helm.home.glob(".local/share/helm/plugins/*/.git/*") if file.is_file()]
    assert {file.stat().st_mode & 0o777 for file in files if in_url.encode() in file.read_bytes()} == {0o600}


def test_a_rendered_file_that_holds_a_secret_is_private(helm):
    listed = {"apiVersion": "v1", "kind": "List", "items": [secret(key="walnut")]}
    mention = config_map(data={"kind": "Secret"})
    chart = helm.chart(
        {"templates/key.yaml": secret(key="walnut"), "templates/list.yaml": listed, "templates/mention.yaml": mention}
    )
    render = {"chart_ref": chart, "output_dir": helm.home / "out"}

    def private():
        return sorted(file.stem for file in helm.home.glob("out/web/templates/*") if not file.stat().st_mode & 0o044)

    assert changes(helm, "helm_template", **render) and private() == ["key", "list"]
    (helm.home / "out/web/templates/key.yaml").chmod(0o644)
    assert changes(helm, "helm_template", **render) and private() == ["key", "list"]
