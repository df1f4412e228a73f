"""Installs and runs OpenTofu with the real providers, and runs our binary beside it."""

import base64
import json
import os
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ferrokube-terraform-tools"
PACKAGES = [
    "opentofu=1.11.5",
    "terraform-provider-kubernetes=3.1.0",
    "terraform-provider-helm=3.1.2",
    "terraform-provider-kubectl=2.1.3",
    "terraform-provider-random=3.7.2",
]
# One environment holds one version of a package.
OLDER_PACKAGES = ["terraform-provider-helm=2.17.0"]
# `tofu console` offers a provider's functions only to a configuration that calls one.
CONSOLE_CONFIGURATION = """
terraform {
  required_providers {
    kubernetes = { source = "hashicorp/kubernetes" }
  }
}
output "unused" { value = provider::kubernetes::manifest_decode_multi("") }
"""


def install():
    settings = TOOLS / "tofurc"
    mirror = f'provider_installation {{\n  filesystem_mirror {{ path = "{TOOLS}/mirror" }}\n}}\n'
    wanted = f"# {PACKAGES + OLDER_PACKAGES}\n{mirror}"
    if settings.exists() and settings.read_text() == wanted:
        return
    shutil.rmtree(TOOLS, ignore_errors=True)
    create = [HERE.parent / "cluster/conda", "create", "-y", "-q", "--override-channels", "-c", "conda-forge"]
    for name, packages in (("newer", PACKAGES), ("older", OLDER_PACKAGES)):
        subprocess.run([*create, "-p", TOOLS / name, *packages], check=True)
        # The providers are packaged under Terraform's registry, and OpenTofu looks under its own.
        packaged = TOOLS / name / "plugins/registry.terraform.io"
        shutil.copytree(packaged, TOOLS / "mirror/registry.opentofu.org", dirs_exist_ok=True)
    settings.write_text(wanted)


def attempt(folder, *arguments, stdin="", kubeconfig=None):
    """Runs OpenTofu, and returns the finished process even if it has failed."""
    settings = {"TF_CLI_CONFIG_FILE": str(TOOLS / "tofurc"), "KUBE_CONFIG_PATH": kubeconfig or os.environ["KUBECONFIG"]}
    command = [TOOLS / "newer/bin/tofu", *arguments, "-no-color"]
    return subprocess.run(
        command, cwd=folder, env=os.environ | settings, input=stdin, capture_output=True, text=True, check=False
    )


def run(folder, *arguments, stdin=""):
    done = attempt(folder, *arguments, stdin=stdin)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout


def answers(folder, expressions):
    """What `tofu console` gives for each expression: its value as JSON text, or None for an error."""
    calls = "".join(f"try(jsonencode(\n{expression}\n), null),\n" for expression in expressions)
    Path(folder, "main.tf").write_text(f"{CONSOLE_CONFIGURATION}locals {{\n answers = [\n{calls}]\n}}\n")
    if not Path(folder, ".terraform").exists():
        run(folder, "init")
    printed = run(folder, "console", stdin="base64encode(jsonencode(local.answers))\n")
    if not printed.startswith('"'):
        raise RuntimeError(printed)
    return json.loads(base64.b64decode(json.loads(printed)))


def record(path, answers):
    lines = [f"  {json.dumps(key)}: {json.dumps(answer, sort_keys=True)}" for key, answer in answers.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def module(name, **options):
    """The reply of one of our modules. A failure raises RuntimeError."""
    binary = os.environ.get("FERROKUBE_BINARY") or next(HERE.parents[1].glob("bin/*/ferrokube"))
    args = json.dumps(options | {"_ferrokube_module": name})
    reply = json.loads(subprocess.run([binary, "-"], input=args, capture_output=True, text=True, check=False).stdout)
    if reply.get("failed"):
        raise RuntimeError(f"{name}: {reply['msg']}")
    return reply
