"""The README's playbook, the guide and the recipes, followed as they are printed."""

import os
import re
import shutil
import subprocess
import textwrap

import pytest
from support.harness import CLUSTER, HOST, KUBECONFIG, PROJECT, check_warnings, environment, kubectl, warnings_in
from support.markdown import blocks, sections

RECIPES_PAGE = (PROJECT / "docs/recipes.md").read_text()
RECIPES = {title: text for title, text in sections(RECIPES_PAGE).items() if "recipe was not run" not in text}
WITH_PODS = ["A Secret that restarts its Pods", "A migration", "A chart", "A rollout that undoes itself"]


class Reader:
    """Does what a page says, in an empty folder. Its `shop` becomes `namespace`, so tests can run side by side."""

    def __init__(self, folder, namespace, programs):
        self.folder = folder
        self.namespace = namespace
        self.variables = {"PATH": f"{programs}:{PROJECT}/.cache/helm-4/bin:{os.environ['PATH']}"}
        self.output = ""

    def follow(self, markdown):
        steps = blocks(re.sub(r"\bshop\b", self.namespace, markdown))
        for step, following in zip(steps, [*steps[1:], None], strict=True):
            if step.language == "text":
                self.expect(step.text)
            elif step.language == "sh":
                self.run(step.text, fails=following is not None and "failed=1" in following.text)
            elif step.text.startswith("# "):
                self.save(step.text)
            else:
                self.paste(step.text)

    def save(self, text):
        path = self.folder / text.splitlines()[0].removeprefix("# ")
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)

    def paste(self, tasks):
        with (self.folder / "recipe.yml").open("a") as playbook:
            playbook.write(textwrap.indent(tasks, "    "))
        self.run("ansible-playbook recipe.yml")

    def run(self, script, fails=False):
        done = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.folder,
            env=environment(self.folder, **self.variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
            check=False,
        )
        self.output = done.stdout
        assert (done.returncode != 0) == fails, self.output
        check_warnings(warnings_in(self.output))
        return self.output

    def expect(self, shown):
        """The last output has the lines of `shown` in their order. Three dots stand for any text."""
        printed = iter(self.output.splitlines())
        for line in shown.splitlines():
            pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
            assert any(re.search(pattern, candidate) for candidate in printed), f"{line!r} is not in:\n{self.output}"


@pytest.fixture
def reader(tmp_path, namespace, ansible):
    """A reader whose namespace does not exist yet."""
    yield Reader(tmp_path, f"{namespace}-shop", ansible.programs)
    kubectl("delete", "namespace", f"{namespace}-shop", "--ignore-not-found", "--wait=false")


def test_the_readmes_playbook_changes_the_cluster_once(reader):
    reader.save(blocks((PROJECT / "README.md").read_text())[0].text)
    assert "changed=1" in reader.run("ansible-playbook first.yml")
    assert "changed=0" in reader.run("ansible-playbook first.yml")
    kubectl("delete", "configmap", "shop-settings", "--namespace=default")


@pytest.mark.node
def test_the_guide_prints_what_it_shows(reader):
    reader.follow((PROJECT / "docs/guide.md").read_text())
    assert '"changed": true' in reader.output


@pytest.fixture
def cook(reader, tmp_path):
    """A reader with the playbook that the recipes are pasted into, and with the contexts that one of them names."""
    introduction = RECIPES_PAGE.split("\n## ")[0]
    reader.follow(introduction)
    kubeconfig = shutil.copy(KUBECONFIG, tmp_path / "kubeconfig")
    reader.variables["KUBECONFIG"] = kubeconfig
    for context in ("staging", "production"):
        reader.run(f"kubectl config set-context {context} --cluster=test --user=admin")
    return reader


@pytest.mark.parametrize("title", [title for title in RECIPES if title not in ("CI", *WITH_PODS)])
def test_a_recipe_works(cook, title):
    cook.follow(RECIPES[title])
    assert "failed=0" in cook.output


def test_the_recipe_for_ci_needs_no_kubeconfig(cook, kube, namespace):
    token = kube.account("pipeline", [])["api_key"]
    kube("create", "clusterrole", namespace, "--verb=get,create", "--resource=namespaces")
    kube(
        "create",
        "clusterrolebinding",
        namespace,
        f"--clusterrole={namespace}",
        f"--serviceaccount={namespace}:pipeline",
    )
    cook.variables |= {"CLUSTER_URL": HOST, "CLUSTER_TOKEN": token, "CLUSTER_CA": CLUSTER / "ca.crt"}
    cook.follow("```sh\nunset KUBECONFIG\n" + RECIPES["CI"].split("```sh\n")[1])
    assert kube.get("namespace", cook.namespace) and token not in cook.output


@pytest.mark.node
def test_another_key_restarts_the_pods(cook):
    cook.follow(RECIPES["A Secret that restarts its Pods"])
    assert "changed=2" in cook.run("ansible-playbook recipe.yml -e payments_key=another-key")
    assert "another-key" not in cook.output


@pytest.mark.node
def test_the_chart_is_installed_once(cook):
    cook.follow(RECIPES["A chart"])
    assert "changed=0" in cook.run("ansible-playbook recipe.yml")


@pytest.mark.node
@pytest.mark.parametrize(
    ("title", "recap"), [("A migration", "failed=0"), ("A rollout that undoes itself", "rescued=1")]
)
def test_a_recipe_with_pods_works(cook, title, recap):
    cook.follow(RECIPES[title])
    assert recap in cook.output
