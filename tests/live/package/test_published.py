"""The package of `make release`: what it holds, and whether Galaxy and ansible-builder take it."""

import hashlib
import os
import re
import shutil
import subprocess
import tarfile

import pytest
import yaml
from support.executables import Elf, MachO
from support.harness import BINARY, COLLECTIONS, INSTALLED, KUBECONFIG, PORT, PROJECT, Modules
from support.objects import config_map, workload

pytestmark = pytest.mark.published
VERSION = yaml.safe_load((PROJECT / "galaxy.yml").read_text())["version"]
PACKAGE = PROJECT / f"dist/ferrokube-core-{VERSION}.tar.gz"
TOOLS = PROJECT / ".cache/release"
PLATFORMS = ["darwin-aarch64", "darwin-x86_64", "linux-aarch64", "linux-x86_64"]
# Galaxy takes 20 MB. The difference is room for further modules.
MAX_PACKAGE_BYTES = 19_500_000


def binary(platform):
    return INSTALLED / "bin" / platform / "ferrokube"


def tool(name, *arguments, folder):
    variables = os.environ | {"PATH": f"{TOOLS}/venv/bin:{os.environ['PATH']}"}
    command = [TOOLS / "venv/bin" / name, *arguments]
    done = subprocess.run(command, cwd=folder, env=variables, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def evaluated(run, expression, folder, seen_as, preamble=""):
    """The text that Terraform's `expression` comes to. The binary knows the folder by the path `seen_as`."""
    resource = (
        f'resource "kubernetes_config_map_v1" "a" {{\nmetadata {{ name = "a" }}\ndata = {{ it = {expression} }}\n}}'
    )
    (folder / "main.tf").write_text(preamble + resource)
    return run.k8s_terraform(path=seen_as, namespace=None)["resources"][0]["data"]["it"]


def test_it_is_small_enough_and_any_user_can_read_and_run_it():
    assert PACKAGE.stat().st_size <= MAX_PACKAGE_BYTES
    with tarfile.open(PACKAGE) as archive:
        modes = {member.name: member.mode for member in archive if member.isfile()}
    assert all(mode & 0o444 == 0o444 for mode in modes.values())
    programs = sorted(name for name, mode in modes.items() if name.startswith("bin/") and mode == 0o755)
    assert programs == [f"bin/{platform}/ferrokube" for platform in PLATFORMS]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_binary_has_its_checksum_and_no_path_of_this_machine(platform):
    content = binary(platform).read_bytes()
    assert binary(platform).with_suffix(".sha256").read_text().strip() == hashlib.sha256(content).hexdigest()
    assert str(PROJECT).encode() not in content and b"/registry/src/" not in content


@pytest.mark.parametrize("machine", ["aarch64", "x86_64"])
def test_a_linux_binary_is_static(machine):
    program = Elf(binary(f"linux-{machine}").read_bytes())
    assert (program.machine, program.is_static) == (machine, True)


@pytest.mark.parametrize("machine", ["aarch64", "x86_64"])
def test_a_mac_binary_needs_only_what_macos_has(machine):
    program = MachO(binary(f"darwin-{machine}").read_bytes())
    assert (program.machine, program.is_executable, program.oldest_macos) == (machine, True, 13)
    assert sorted(program.libraries) == [
        "/System/Library/Frameworks/CoreFoundation.framework/Versions/A/CoreFoundation",
        "/System/Library/Frameworks/Security.framework/Versions/A/Security",
        "/usr/lib/libSystem.B.dylib",
        "/usr/lib/libcharset.1.dylib",
        "/usr/lib/libiconv.2.dylib",
    ]


def test_the_arm_mac_binary_is_signed_as_macos_demands():
    assert MachO(binary("darwin-aarch64").read_bytes()).has_valid_signature


def test_the_arm_binary_works_under_qemu(tmp_path, kube, namespace):
    run = Modules(tmp_path, namespace, [TOOLS / "rust/bin/qemu-execve-aarch64", binary("linux-aarch64")])
    (tmp_path / "app.yaml").write_text(yaml.safe_dump_all([config_map(), workload()]))
    task = {"src": tmp_path / "app.yaml", "apply": True, "wait": True, "host": f"https://localhost:{PORT}"}
    assert [run.k8s(**task)["changed"] for _run in range(2)] == [True, False]
    assert (kube.names("configmaps"), kube.names("deployments")) == (["item"], ["web"])
    # Deep enough to need a second stack, which takes code of the platform's own.
    chain = "".join(f"n{index + 1} = local.n{index} + 1\n" for index in range(500))
    assert evaluated(run, "local.n500", tmp_path, tmp_path, f"locals {{\nn0 = 0\n{chain}}}\n") == "500"


def test_the_linux_binary_needs_no_library_and_no_user_table(tmp_path, kube, namespace):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hosts").write_text("127.0.0.1 localhost\n")
    (tmp_path / "kubeconfig").write_text(KUBECONFIG.read_text())
    shutil.copy(BINARY, tmp_path / "ferrokube")
    alone = ["env", "-i", "KUBECONFIG=/kubeconfig", "unshare", "--map-user=54321", f"--root={tmp_path}"]
    run = Modules(tmp_path, namespace, [*alone, "/ferrokube"])
    assert run.k8s(definition=config_map(), host=f"https://localhost:{PORT}")["changed"]
    assert kube.names("configmaps") == ["item"]
    assert evaluated(run, 'pathexpand("~/.kube")', tmp_path, "/") == "~/.kube"


def test_a_playbook_needs_no_cargo(ansible, namespace, tmp_path):
    task = [{"ferrokube.core.k8s": {"namespace": namespace, "definition": config_map()}}]
    assert "changed=1" in ansible.play(task, PATH=tmp_path)


def test_the_licences_are_those_of_what_is_linked():
    titles = set(re.findall(r"^(\S+) ", (INSTALLED / "THIRD-PARTY-LICENSES.txt").read_text(), re.MULTILINE))
    assert titles >= {"kube", "ring", "musl", "dlmalloc", "security-framework"}
    assert not titles & {"proptest", "serde_derive", "reconcile"}


def test_the_changelog_is_current(tmp_path):
    shutil.copytree(INSTALLED / "changelogs", tmp_path / "changelogs")
    shutil.copy(PROJECT / "galaxy.yml", tmp_path)
    tool("antsibull-changelog", "lint-changelog-yaml", "--strict", "changelogs/changelog.yaml", folder=tmp_path)
    tool("antsibull-changelog", "generate", folder=tmp_path)
    changelog = (INSTALLED / "CHANGELOG.rst").read_text()
    assert f"\nv{VERSION}\n" in changelog and changelog == (tmp_path / "CHANGELOG.rst").read_text()


def test_galaxy_imports_it_without_a_warning(tmp_path):
    log = tool("python", "-m", "galaxy_importer.main", PACKAGE, folder=tmp_path)
    assert "Importer processing completed successfully" in log
    assert not re.findall(r"^(?:WARNING|ERROR).*", log, re.MULTILINE)


def test_ansible_builder_has_nothing_to_add_and_takes_the_documented_definition(tmp_path):
    found = tool("ansible-builder", "introspect", COLLECTIONS, folder=tmp_path)
    assert yaml.safe_load(found) == {"python": [], "system": []}
    definition = re.search(r"```yaml\n(.*?)```", (PROJECT / "docs/containers.md").read_text(), re.DOTALL)[1]
    (tmp_path / "execution-environment.yml").write_text(definition)
    shutil.copy(PACKAGE, tmp_path)
    tool("ansible-builder", "create", "--output-filename=Containerfile", folder=tmp_path)
    assert "ferrokube.core.drop_in" in (tmp_path / "context/Containerfile").read_text()
    assert (tmp_path / "context/_build/packages" / PACKAGE.name).exists()
