# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the files that a local task names, in Ansible's search path, and has vaulted ones opened."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

Json = dict[str, Any]
MANIFESTS = (".yaml", ".yml", ".json")
VAULT_HEADER = b"$ANSIBLE_VAULT;"
# These are not searched for: a file of the same name in `files` must not take the place of the one that is meant.
PLAIN_PATHS = {
    *("ca_cert", "ssl_ca_cert", "ca_file", "chart_ca_cert"),
    *("client_cert", "cert_file", "chart_ssl_cert_file", "client_key", "key_file", "chart_ssl_key_file"),
    *("chart_ref", "plugin_path", "keyring", "verify_chart_keyring", "values_files"),
}


def locate(action: ActionBase, args: Json) -> None:
    """Rewrites the paths in `args`. One that is not found stays as it is, for the module to report."""
    files: list[str] = []

    def find(path: object, endings: tuple[str, ...] = MANIFESTS) -> object:
        if not isinstance(path, str) or "://" in path or not (found := _search(action, path)):
            return path
        inside = [os.path.join(found, name) for name in os.listdir(found)] if _is_open_folder(found) else []
        files.extend([found, *(file for file in inside if file.lower().endswith(endings))])
        return found

    if (source := args.get("src")) is not None:
        args["src"] = [find(path) for path in source] if isinstance(source, list) else find(source)
    for option in args.keys() & {"kubeconfig", "kubeconfig_path"}:
        given = args[option]
        if isinstance(given, str) and "\n" not in given and not given.lstrip().startswith("{"):
            args[option] = ":".join(str(find(path)) for path in given.split(":"))
    if "local_path" in args and args.get("state") != "from_pod":
        args["local_path"] = _on_disk(action, args["local_path"], opens_folders=True)
    if args["_ferrokube_module"] in ("k8s_config_map", "k8s_secret"):
        _locate_keys(args, lambda path: path if "\n" in str(path) else find(path, endings=("",)))
    if args["_ferrokube_module"] == "k8s_terraform":
        for option in args.keys() & {"path", "var_files", "state_file"}:
            given = args[option]
            if isinstance(given, list):
                args[option] = [_on_disk(action, path) for path in given]
            else:
                args[option] = _on_disk(action, given)
    paths = {file: file for file in files}
    paths |= {name: os.path.join(action._loader.get_basedir(), name) for name in _plain_paths(args)}
    if any(map(is_vaulted, paths.values())):
        # Imported on demand, here and below: each task is a new process, and pays for every import.
        from .vault import carried

        args["_ferrokube_files"] = carried(action._loader, paths)


def _plain_paths(args: Json) -> list[str]:
    """Each text that the module may take for a path, in its spelling. It refuses a vaulted file that this misses."""
    given: list[str] = []
    for option in args.keys() & PLAIN_PATHS:
        given.extend(map(str, args[option]) if isinstance(args[option], list) else [str(args[option])])
    # One text may hold a list of paths, and an entry of set_values one path for each key.
    names = given + [part for text in given for part in _parts(text)]
    entries = args.get("set_values")
    for entry in entries if isinstance(entries, list) else [entries]:
        if "file" in str(entry):
            names.extend(_parts(str(entry.get("value") if isinstance(entry, dict) else entry)))
    return [os.path.expanduser(os.path.expandvars(name)) for name in names]


def _parts(text: str) -> list[str]:
    return [part.strip() for part in re.split(r"""[=,{}\[\]'"]| --set""", text)]


def _locate_keys(args: Json, find: Callable[[object], object]) -> None:
    def find_keyed(entry: object) -> object:
        key, equals, path = str(entry).partition("=")
        return f"{key}={find(path)}" if equals and "/" not in key else find(entry)

    for option, find_entry in (("from_files", find_keyed), ("from_env_files", find)):
        given = args.get(option)
        # An ad-hoc call gives a list as text.
        if isinstance(given, str) and "\n" not in given and not given.startswith("["):
            given = given.split(",")
        if isinstance(given, list):
            args[option] = [find_entry(entry) for entry in given]
    if isinstance(tls := args.get("tls"), dict):
        args["tls"] = {part: find(given) for part, given in tls.items()}


def _search(action: ActionBase, path: str) -> str | None:
    try:
        return str(action._find_needle("files", os.path.expanduser(os.path.expandvars(path)))) if path else None
    except AnsibleError:
        return None


def _on_disk(action: ActionBase, given: object, *, opens_folders: bool = False) -> object:
    """For a module that reads from disk itself."""
    if not isinstance(given, str) or not (found := _search(action, given)):
        return given
    from .vault import clear_file
    from .vaulted_folder import clear_folder

    path = (clear_folder if opens_folders and os.path.isdir(found) else clear_file)(action._loader, found)
    # A final slash means a folder's contents.
    return os.path.join(path, "") if given.endswith("/") and os.path.isdir(path) else path


def _is_open_folder(path: str) -> bool:
    return os.path.isdir(path) and os.access(path, os.R_OK)


def is_vaulted(path: str) -> bool:
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return file.read(len(VAULT_HEADER)) == VAULT_HEADER
