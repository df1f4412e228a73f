# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Opens vaulted files on the controller."""

from __future__ import annotations

import base64
import os
import tempfile
from collections.abc import Mapping

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.dataloader import DataLoader

from .controller_files import is_vaulted


def carried(loader: DataLoader, paths: Mapping[str, str]) -> dict[str, str]:
    """The vaulted ones of `paths` by their names, to send as `_ferrokube_files`. That leaves no clear copy on disk."""
    return {name: base64.b64encode(_decrypt(loader, path)).decode() for name, path in paths.items() if is_vaulted(path)}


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
