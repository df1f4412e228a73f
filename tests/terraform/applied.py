"""Has OpenTofu apply a case, and compares what it made with the conversion.

The objects and releases are taken over with our modules, which must change nothing. They are then removed and made
again from the conversion, and must come out the same. Beside its configuration a case may have:

  earlier.tfvars  variables for a first apply. Its state, which is then out of date, is the conversion's state_file
  others.json     kubectl commands that change what was applied. The refreshed state is the conversion's state_file
  remote/         files that become the git repository in var.remote, for `init` to install modules from
  values.json     the conversion's `values`. It is written anew: what one failure names, as `tofu console` gives it
"""

import base64
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import stored
import tofu

CONVERTED = re.compile(r"(module\.[^.]+\.)*(kubernetes|kubectl|helm)_")


def publish(folder):
    """Makes a git repository of `remote/`, and names it in var.remote."""
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], [*identity, "commit", "-m", "Modules"], ["tag", "v1"]):
        subprocess.run(["git", *arguments], cwd=folder / "remote", check=True, capture_output=True)
    (folder / "remote.auto.tfvars").write_text(f'remote = "git::file://{folder}/remote"\n')


def save_state(folder):
    """Saves the state as it is stored and as `show -json` prints it. Returns the options that name each."""
    shutil.copy(folder / "terraform.tfstate", folder / "state.json")
    (folder / "shown.json").write_text(tofu.run(folder, "show", "-json"))
    return [{"state_file": str(folder / name)} for name in ("state.json", "shown.json")]


def apply(folder):
    """Has OpenTofu apply the case. Returns the options of its conversion, once for each form of its state."""
    if (folder / "remote").exists():
        publish(folder)
    tofu.run(folder, "init")
    options = [{}]
    if (folder / "earlier.tfvars").exists():
        tofu.run(folder, "apply", "-auto-approve", "-var-file=earlier.tfvars")
        options = save_state(folder)
    tofu.run(folder, "apply", "-auto-approve")
    if (folder / "others.json").exists():
        for command in json.loads((folder / "others.json").read_text()):
            subprocess.run(["kubectl", *command.split()], check=True, capture_output=True)
        tofu.run(folder, "apply", "-auto-approve", "-refresh-only")
        options = save_state(folder)
    return [{"values": missing_values(folder)}] if (folder / "values.json").exists() else options


def missing_values(folder):
    """The value that `tofu console` gives for each reference that the conversion asks to have filled in."""
    try:
        tofu.module("k8s_terraform", path=str(folder))
    except RuntimeError as error:
        references = re.findall(r"(?m)^  '(.+)': FILL_IN", str(error))
        printed = tofu.run(
            folder, "console", stdin=f"nonsensitive(base64encode(jsonencode([{', '.join(references)}])))\n"
        )
        return dict(zip(references, json.loads(base64.b64decode(json.loads(printed))), strict=True))
    raise RuntimeError("the conversion misses no value")


def faults(case):
    """Yields a line for each difference between OpenTofu's objects and releases and ours."""
    objects = []
    releases = []

    def read():
        return stored.read(objects) | stored.read_releases(releases, tofu.module)

    def make():
        made = [tofu.module("k8s", definition=objects), *(tofu.module("helm", **it) for it in releases)]
        return any(it["changed"] for it in made)

    def remove():
        stored.delete_releases(releases, tofu.module)
        stored.delete(objects)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(case, name, dirs_exist_ok=True))
        try:
            ways = apply(folder)
            ours, *others = [tofu.module("k8s_terraform", path=name, **options) for options in ways]
            if unneeded := [warning for warning in ours.get("warnings", []) if "nothing needed" in warning]:
                yield ", ".join(unneeded)
            objects = ours["resources"]
            releases = ours["releases"]
            if any((other["resources"], other["releases"]) != (objects, releases) for other in others):
                yield "the two forms of the state give different results"
            addresses = sorted(filter(CONVERTED.match, tofu.run(folder, "state", "list").splitlines()))
            if addresses != sorted(ours["addresses"]):
                yield f"OpenTofu made {addresses}, not {sorted(ours['addresses'])}"
            theirs = read()
            # Only `init` can install a module, so such a case is not for the tests that go by records.
            if not (folder / "remote").exists():
                tofu.record(case / "recorded.json", dict(sorted(theirs.items())))
            if others:
                state = json.loads((folder / "state.json").read_text())
                tofu.record(case / "state.json", state)
            if values := ways[0].get("values"):
                tofu.record(case / "values.json", values)
            if make():
                yield "taking the objects over changed them"
            yield from stored.differences(theirs, read())
            tofu.run(folder, "state", "rm", *ours["addresses"])
            remove()
            make()
            yield from stored.differences(theirs, read())
            print(f"{case.name}: compared {len(objects)} objects and {len(releases)} releases")
        except RuntimeError as error:
            yield str(error)
        finally:
            remove()
