# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Opens vaulted files on the controller."""

from __future__ import annotations

import base64
import os
import tempfile
from collections.abc import Mapping

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.parsing.dataloader import DataLoader

from . import ansible_internals
from .controller_files import is_vaulted


def carried(loader: DataLoader, paths: Mapping[str, str]) -> dict[str, str]:
    """The value of `_ferrokube_files`: the decrypted content of each vaulted file in `paths`, under its name there.

    Sending a file among the arguments leaves no clear copy on disk.
    """
    return {name: base64.b64encode(_decrypt(loader, path)).decode() for name, path in paths.items() if is_vaulted(path)}


def clear_file(loader: DataLoader, path: str) -> str:
    """`path`, or a clear copy if it is a vaulted file."""
    if not is_vaulted(path):
        return path
    copy = temporary_path(path)
    write_clear(loader, path, copy)
    return copy


def temporary_path(path: str) -> str:
    """An unused path with the same file name, in a private folder that Ansible removes on exit."""
    folder = tempfile.mkdtemp(dir=ansible_internals.run_folder())
    return os.path.join(folder, os.path.basename(os.path.abspath(path)))


def write_clear(loader: DataLoader, path: str, copy: str) -> None:
    """Writes the decrypted content of `path` to `copy`, with the same mode."""
    with open(copy, "wb") as file:
        file.write(_decrypt(loader, path))
    os.chmod(copy, os.stat(path).st_mode)


def _decrypt(loader: DataLoader, path: str) -> bytes:
    try:
        # The loader would start a relative path at the playbook's folder.
        return ansible_internals.read_file(loader, os.path.abspath(path))
    except AnsibleError as error:
        raise AnsibleActionFail(f"Cannot open the vaulted file {path}: {error}") from None
