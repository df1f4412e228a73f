# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files that a local task names, in Ansible's search path, and opens vaulted ones."""

from __future__ import annotations

import base64
import os
import tempfile
from collections.abc import Callable, Iterable
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.action import ActionBase

Json = dict[str, Any]
MANIFESTS = (".yaml", ".yml", ".json")
VAULT_HEADER = b"$ANSIBLE_VAULT;"


def locate(action: ActionBase, args: Json) -> None:
    """Rewrites the paths in `args`. One that is not found stays as it is, for the module to report."""
    vaulted: dict[str, str] = {}

    def find(path: object) -> object:
        if not isinstance(path, str) or "://" in path or not (found := _search(action, path)):
            return path
        inside = [os.path.join(found, name) for name in os.listdir(found)] if _is_open_folder(found) else []
        vaulted.update(carried(action._loader, [found, *(file for file in inside if file.lower().endswith(MANIFESTS))]))
        return found

    if (source := args.get("src")) is not None:
        args["src"] = [find(path) for path in source] if isinstance(source, list) else find(source)
    kubeconfig = args.get("kubeconfig")
    if isinstance(kubeconfig, str) and "\n" not in kubeconfig and not kubeconfig.lstrip().startswith("{"):
        args["kubeconfig"] = ":".join(str(find(path)) for path in kubeconfig.split(":"))
    if "local_path" in args and args.get("state") != "from_pod":
        args["local_path"] = _on_disk(action, args["local_path"], _clear_file_or_folder)
    if args["_ferrokube_module"] == "k8s_terraform":
        for option in args.keys() & {"path", "var_files"}:
            given = args[option]
            if isinstance(given, list):
                args[option] = [_on_disk(action, path, clear_file) for path in given]
            else:
                args[option] = _on_disk(action, given, clear_file)
    if vaulted:
        args["_ferrokube_files"] = vaulted


def _search(action: ActionBase, path: str) -> str | None:
    try:
        return str(action._find_needle("files", os.path.expanduser(os.path.expandvars(path)))) if path else None
    except AnsibleError:
        return None


def _on_disk(action: ActionBase, given: object, opened: Callable[[DataLoader, str], str]) -> object:
    """For a module that reads from disk itself."""
    if not isinstance(given, str) or not (found := _search(action, given)):
        return given
    path = opened(action._loader, found)
    # A final slash means a folder's contents.
    return os.path.join(path, "") if given.endswith("/") and os.path.isdir(path) else path


def _clear_file_or_folder(loader: DataLoader, path: str) -> str:
    if not os.path.isdir(path):
        return clear_file(loader, path)
    from .vaulted_folder import clear_folder

    return clear_folder(loader, path)


def carried(loader: DataLoader, paths: Iterable[str]) -> dict[str, str]:
    """The vaulted ones of `paths`, to send as `_ferrokube_files`. That leaves no clear copy on disk."""
    return {path: base64.b64encode(_decrypt(loader, path)).decode() for path in paths if is_vaulted(path)}


def clear_file(loader: DataLoader, path: str) -> str:
    """`path`, or a clear copy if it is a vaulted file."""
    if not is_vaulted(path):
        return path
    copy = temporary(path)
    write_clear(loader, path, copy)
    return copy


def temporary(path: str) -> str:
    """A place of the same name, in a private folder that Ansible removes on exit."""
    return os.path.join(tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP), os.path.basename(os.path.abspath(path)))


def write_clear(loader: DataLoader, path: str, copy: str) -> None:
    with open(copy, "wb") as file:
        file.write(_decrypt(loader, path))
    os.chmod(copy, os.stat(path).st_mode)


def _decrypt(loader: DataLoader, path: str) -> bytes:
    try:
        return bytes(loader._get_file_contents(os.path.abspath(path))[0])
    except AnsibleError as error:
        raise AnsibleActionFail(f"Cannot open the vaulted file {path}: {error}") from None


def _is_open_folder(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK)


def is_vaulted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
