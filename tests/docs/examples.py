"""Writes every example of the manual and of ansible-doc into a playbook, for ansible-lint:  examples.py FOLDER

Those that name kubernetes.core go to FOLDER-switched, since they resolve only under the switch.
"""

import re
import sys
import textwrap
from pathlib import Path

import yaml

PROJECT = Path(__file__).resolve().parents[2]
PLAY = "- name: Run an example of {source}\n  hosts: localhost\n  tasks:\n"


def examples_of_the_manual():
    for page in [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]:
        for example in re.findall(r"^```yaml\n(.*?)^```$", page.read_text(), re.DOTALL | re.MULTILINE):
            yield page.stem, example


def examples_of_the_plugins():
    for path in sorted((PROJECT / "plugins").rglob("*.*")):
        if path.suffix == ".yml":
            yield path.stem, yaml.safe_load(path.read_text())["EXAMPLES"]
        elif path.suffix == ".py" and (
            found := re.search(r'^EXAMPLES = r?"""\n(.*?)"""', path.read_text(), re.S | re.M)
        ):
            yield path.stem, found[1]


def as_plays(source, example):
    """The plays for a list of plays or of tasks. Other YAML, such as a manifest or an inventory, gives None."""
    parsed = yaml.safe_load(example)
    if not isinstance(parsed, list):
        return None
    if "hosts" in parsed[0]:
        return example
    return PLAY.format(source=source) + textwrap.indent(example, "    ")


def main(folder):
    # ansible-lint starts Ansible anew for each file, so the plays share one.
    switched = folder.with_name(f"{folder.name}-switched")
    playbooks = {folder: "", switched: ""}
    for source, example in [*examples_of_the_manual(), *examples_of_the_plugins()]:
        if plays := as_plays(source, example):
            playbooks[switched if "kubernetes.core.k8s:" in plays else folder] += plays
    for destination, plays in playbooks.items():
        assert plays, f"no example was found for {destination}"
        destination.mkdir()
        (destination / "examples.yml").write_text(plays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
