# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writes a kubernetes.core that routes to this collection. drop_in.yml sends the request as JSON on standard input."""

from __future__ import annotations

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]
# The content of each file of a collection, by its path inside it.
Files = dict[Path, bytes]
OUR_COLLECTION = Path(__file__).resolve().parents[2]
KUBERNETES_CORE = Path("ansible_collections/kubernetes/core")
RUNTIME = Path("meta/runtime.yml")
CONNECTION = Path("plugins/connection/kubectl.py")
# A plugin that extends the connection imports its file, and an import follows no redirect.
CONNECTION_TEXT = b"from ansible_collections.ferrokube.core.plugins.connection.kubectl import *\n"
MARKER = Path("FERROKUBE_DROP_IN")
MARKER_TEXT = b"Written by `ansible-playbook ferrokube.core.drop_in`, which replaces this folder on each run.\n"


def plugin_names(plugin_type: str) -> list[str]:
    return sorted(path.stem for path in (OUR_COLLECTION / "plugins" / plugin_type).glob("[!_]*.py"))


def with_redirects(runtime: Json) -> Json:
    """`runtime` with a redirect for each of our plugins."""
    ours = yaml.safe_load((OUR_COLLECTION / RUNTIME).read_bytes())
    runtime["requires_ansible"] = ours["requires_ansible"]
    routes = {plugin_type: plugin_names(plugin_type) for plugin_type in ("modules", "lookup", "filter", "connection")}
    # Otherwise the original's action plugins run our modules, and drop module_defaults without a word.
    routes["action"] = routes["modules"]
    for plugin_type, names in routes.items():
        section = runtime.setdefault("plugin_routing", {}).setdefault(plugin_type, {})
        section.update({name: {"redirect": f"ferrokube.core.{name}"} for name in names})
    for group in ours["action_groups"]:
        members = runtime.setdefault("action_groups", {}).setdefault(group, [])
        members.append({"metadata": {"extend_group": [f"ferrokube.core.{group}"]}})
    return runtime


def find_original(search_path: list[str]) -> Path | None:
    """The first kubernetes.core on `search_path` that this script has not written."""
    for entry in search_path:
        root = Path(entry).expanduser()
        # Ansible accepts an entry with or without this last folder.
        if root.name == "ansible_collections":
            root = root.parent
        folder = root / KUBERNETES_CORE
        if (folder / "plugins").is_dir() and not (folder / MARKER).exists():
            return folder
    return None


def read_tree(root: Path) -> Files:
    files = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in ("__pycache__", ".git")]
        paths = (Path(folder, name) for name in names)
        files.update({path.relative_to(root): path.read_bytes() for path in paths if path.is_file()})
    return files


def replace_tree(root: Path, files: Files) -> None:
    """Makes `files` the whole content of `root`."""
    root.parent.mkdir(parents=True, exist_ok=True)
    # Built beside `root` and renamed, since half a collection would send some tasks to the original.
    with tempfile.TemporaryDirectory(dir=root.parent, prefix=".") as scratch:
        for name, content in files.items():
            path = Path(scratch, "new", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        if root.exists():
            root.rename(Path(scratch, "old"))
        Path(scratch, "new").rename(root)


def main(request: Json) -> Json:
    target = Path(request["dest"]) / KUBERNETES_CORE
    if os.path.lexists(target) and not (target / MARKER).exists():
        sys.exit(f"{target} exists and was not written by this playbook; choose another dest.")
    search_path = request["collections_paths"] + (sys.path if request["scan_sys_path"] else [])
    original = find_original(search_path)
    if original and target.resolve().is_relative_to(original.resolve()):
        sys.exit(f"{target} lies within the installed kubernetes.core; choose another dest.")

    files = read_tree(original) if original else {}
    runtime = yaml.safe_load(files.get(RUNTIME, b"")) or {}
    files[RUNTIME] = yaml.safe_dump(with_redirects(runtime)).encode()
    files.setdefault(CONNECTION, CONNECTION_TEXT)
    files[MARKER] = MARKER_TEXT
    changed = files != read_tree(target)
    if changed and not request["check_mode"]:
        replace_tree(target, files)

    others = [path for path in request["collections_paths"] if Path(path).resolve() != Path(request["dest"])]
    if original:
        borrowing = f"Collections that import kubernetes.core's Python code get a copy of {original}."
    else:
        borrowing = "Your tasks need no kubernetes.core. Install it only for a collection that imports its Python code."
    advice = [
        f"To switch, set ANSIBLE_COLLECTIONS_PATH={os.pathsep.join([request['dest'], *others])}",
        borrowing,
        # ansible-lint follows the redirects, and asks for the name that they lead to. Without them, module_defaults
        # under one of the two names would not reach a task that has the other.
        "If you use ansible-lint, add this line to .ansible-lint: skip_list: ['fqcn[canonical]']",
    ]
    return {"changed": changed, "advice": advice}


if __name__ == "__main__":
    try:
        json.dump(main(json.load(sys.stdin)), sys.stdout)
    except (OSError, yaml.YAMLError) as error:
        sys.exit(f"Cannot write the drop-in: {' '.join(str(error).split())}")
