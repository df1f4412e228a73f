# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files that a local task names, in Ansible's search path, and opens vaulted ones."""

from __future__ import annotations

import base64
import os
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

Json = dict[str, Any]
MANIFESTS = (".yaml", ".yml", ".json")
VAULT_HEADER = b"$ANSIBLE_VAULT;"


def locate(action: ActionBase, args: Json) -> None:
    """Rewrites the paths in `args`. One that is not found stays as it is, for the module to report."""
    vaulted: dict[str, str] = {}

    def find(path: object) -> object:
        if not isinstance(path, str) or not path or "://" in path:
            return path
        try:
            found = str(action._find_needle("files", os.path.expanduser(os.path.expandvars(path))))
        except AnsibleError:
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
    if vaulted:
        args["_ferrokube_files"] = vaulted


def _is_open_folder(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK)


def _is_vaulted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
