# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files that a local task names, in Ansible's search path, and has vaulted ones decrypted.

The keyword `x-controller` in an option's schema gives its role, and `module_table.py` brings that here:

manifests    A file or a folder of manifests, or a list of those. The option `recursive` adds the subfolders.
file         A file or a folder, or a dictionary of those.
files        A list of files or folders.
keyed-files  The same list, where an entry may be `KEY=PATH`.
kubeconfig   Paths joined by colons, or a kubeconfig's text.
upload       What is copied to a Pod. The module streams it from disk, so a vaulted file gets a clear copy there.
unsearched   Paths that are not searched for: a file of the same name in `files` must not replace the one that is meant.
set-values   Helm's `--set` entries, of which `--set-file` names unsearched paths.

The roles `template` and `prune` name no file, and are the action plugin's.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ansible.plugins.action import ActionBase

from . import ansible_internals
from .binary import Json
from .module_table import MODULES

MANIFEST_ENDINGS = (".yaml", ".yml", ".json")
ANY_ENDING = ("",)
VAULT_HEADER = b"$ANSIBLE_VAULT;"


def locate(action: ActionBase, args: Json) -> None:
    """Rewrites the paths in `args`. One that is not found stays as it is, for the module to report."""
    files = _TaskFiles(action)
    for option, role in MODULES[args["_ferrokube_module"]].items():
        given = args.get(option)
        if given is None:
            continue
        if role == "manifests":
            args[option] = files.manifests(given, bool(args.get("recursive")))
        elif role == "file":
            args[option] = files.file(given)
        elif role == "files":
            args[option] = files.file_list(given)
        elif role == "keyed-files":
            args[option] = files.keyed_file_list(given)
        elif role == "kubeconfig":
            args[option] = files.kubeconfig(given)
        elif role == "upload" and args.get("state") != "from_pod":
            args[option] = _upload(action, given)
        elif role == "unsearched":
            files.note_unsearched(_possible_paths(given))
        elif role == "set-values":
            files.note_unsearched(_paths_in_set_values(given))

    if any(map(is_vaulted, files.paths.values())):
        # Imported on demand, here and below: each task is a new process, and pays for every import.
        from .vault import carried

        args["_ferrokube_files"] = carried(action._loader, files.paths)


class _TaskFiles:
    """Searches for a task's files, and keeps the list of those that the module may read."""

    def __init__(self, action: ActionBase) -> None:
        self.action = action
        # Each path as the module will spell it, and where it leads.
        self.paths: dict[str, str] = {}

    def manifests(self, given: object, is_recursive: bool) -> object:
        if isinstance(given, list):
            return [self.manifests(path, is_recursive) for path in given]
        found = self._find(given, MANIFEST_ENDINGS)
        if is_recursive and isinstance(found, str):
            for folder in _subfolders(found):
                self.paths |= readable_files(folder, MANIFEST_ENDINGS)
        return found

    def file(self, given: object) -> object:
        if isinstance(given, dict):
            return {key: self.file(path) for key, path in given.items()}
        # Several lines are the contents themselves, such as a certificate.
        return given if "\n" in str(given) else self._find(given, ANY_ENDING)

    def file_list(self, given: object) -> object:
        entries = _as_list(given)
        return given if entries is None else [self.file(entry) for entry in entries]

    def keyed_file_list(self, given: object) -> object:
        entries = _as_list(given)
        return given if entries is None else [self._keyed_file(entry) for entry in entries]

    def kubeconfig(self, given: object) -> object:
        if not isinstance(given, str) or "\n" in given or given.lstrip().startswith("{"):
            return given
        return ":".join(str(self._find(path, MANIFEST_ENDINGS)) for path in given.split(":"))

    def note_unsearched(self, paths: list[str]) -> None:
        for path in map(_expand, paths):
            self.paths[path] = os.path.join(ansible_internals.playbook_folder(self.action), path)

    def _keyed_file(self, entry: object) -> object:
        key, equals, path = str(entry).partition("=")
        return f"{key}={self.file(path)}" if equals and "/" not in key else self.file(entry)

    def _find(self, path: object, endings: tuple[str, ...]) -> object:
        """Where `path` is found. Of a folder, the module may read the files with one of these `endings`."""
        if not isinstance(path, str) or "://" in path:
            return path
        found = _search(self.action, path)
        if found is None:
            return path
        self.paths |= readable_files(found, endings)
        return found


def readable_files(path: str, endings: tuple[str, ...] = ANY_ENDING) -> dict[str, str]:
    """`path` and, for a folder, its files with one of these `endings`, in the form that `vault.carried` takes."""
    files = [path]
    if os.path.isdir(path) and os.access(path, os.R_OK):
        files += [os.path.join(path, name) for name in os.listdir(path) if name.lower().endswith(endings)]
    return {file: file for file in files}


def _subfolders(root: str) -> Iterator[str]:
    """The folders that the module searches beneath `root`: it follows links, and leaves hidden ones out."""
    for folder, names, _files in os.walk(root, followlinks=True):
        # The module refuses a link that leads back to a folder above it.
        here = Path(folder).resolve()
        names[:] = [
            name for name in names if not name.startswith(".") and not here.is_relative_to((here / name).resolve())
        ]
        yield folder


def _as_list(given: object) -> list[object] | None:
    """The entries of a list, which an ad-hoc call gives as text with commas. None for what the module must judge."""
    if isinstance(given, str) and "\n" not in given and not given.startswith("["):
        return list(given.split(","))
    return given if isinstance(given, list) else None


def _possible_paths(given: object) -> list[str]:
    """Each text that the module may take for a path. It refuses a vaulted file that this misses."""
    texts = [str(entry) for entry in given] if isinstance(given, list) else [str(given)]
    # One text may hold a list of paths.
    return texts + [part for text in texts for part in _parts(text)]


def _paths_in_set_values(given: object) -> list[str]:
    paths: list[str] = []
    for entry in given if isinstance(given, list) else [given]:
        if "file" in str(entry):
            paths.extend(_parts(str(entry.get("value") if isinstance(entry, dict) else entry)))
    return paths


def _parts(text: str) -> list[str]:
    """`text` cut at each sign that parts the paths of a list or of a `--set` entry."""
    return [part.strip() for part in re.split(r"""[=,{}\[\]'"]| --set""", text)]


def _expand(path: str) -> str:
    return os.path.expanduser(os.path.expandvars(path))


def _search(action: ActionBase, path: str) -> str | None:
    return ansible_internals.find_needle(action, "files", _expand(path)) if path else None


def _upload(action: ActionBase, given: object) -> object:
    """Where the file or folder `given` is found, or its clear copy if it holds something vaulted."""
    if not isinstance(given, str):
        return given
    found = _search(action, given)
    if found is None:
        return given
    from .vault import clear_file
    from .vaulted_folder import clear_folder

    if not os.path.isdir(found):
        return clear_file(action._loader, found)
    folder = clear_folder(action._loader, found)
    # A final slash means a folder's contents.
    return os.path.join(folder, "") if given.endswith("/") else folder


def is_vaulted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
