# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files that a local task names, in Ansible's search path, and opens vaulted ones."""

from __future__ import annotations

import base64
import os
import tempfile
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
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
        for file in filter(_is_vaulted, [found, *(file for file in inside if file.lower().endswith(MANIFESTS))]):
            # Sent with the arguments, so that no clear copy is left on disk.
            vaulted[file] = base64.b64encode(action._loader._get_file_contents(file)[0]).decode()
        return found

    if (source := args.get("src")) is not None:
        args["src"] = [find(path) for path in source] if isinstance(source, list) else find(source)
    kubeconfig = args.get("kubeconfig")
    if isinstance(kubeconfig, str) and "\n" not in kubeconfig and not kubeconfig.lstrip().startswith("{"):
        args["kubeconfig"] = ":".join(str(find(path)) for path in kubeconfig.split(":"))
    if "local_path" in args and args.get("state") != "from_pod":
        args["local_path"] = _on_disk(action, args["local_path"])
    if args["_ferrokube_module"] == "k8s_terraform":
        for option in args.keys() & {"path", "var_files"}:
            given = args[option]
            args[option] = (
                [_on_disk(action, path) for path in given] if isinstance(given, list) else _on_disk(action, given)
            )
    if vaulted:
        args["_ferrokube_files"] = vaulted


def _search(action: ActionBase, path: str) -> str | None:
    try:
        return str(action._find_needle("files", os.path.expanduser(os.path.expandvars(path)))) if path else None
    except AnsibleError:
        return None


def _on_disk(action: ActionBase, given: object) -> object:
    """For a module that reads from disk itself. A vaulted file is opened into a folder that Ansible removes on exit."""
    if not isinstance(given, str) or not (path := _search(action, given)):
        return given
    if not _is_vaulted(path):
        # A final slash means a folder's contents.
        return os.path.join(path, "") if given.endswith("/") else path
    copy = os.path.join(tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP), os.path.basename(path))
    with open(copy, "wb") as file:
        file.write(action._loader._get_file_contents(path)[0])
    os.chmod(copy, os.stat(path).st_mode)
    return copy


def _is_open_folder(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK)


def _is_vaulted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
