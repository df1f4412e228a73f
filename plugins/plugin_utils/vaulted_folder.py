# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Opens the vaulted files in a folder that is to be copied to a Pod, as `ansible.builtin.copy` does."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from ansible.errors import AnsibleActionFail
from ansible.parsing.dataloader import DataLoader

from .controller_files import is_vaulted
from .vault import temporary_path, write_clear


def clear_folder(loader: DataLoader, path: str) -> str:
    """`path`, or a clear copy if a file beneath it is vaulted. Links stay links."""
    files = (os.path.join(folder, name) for folder, _folders, names in os.walk(path) for name in names)
    if not any(is_vaulted(file) and not os.path.islink(file) for file in files):
        return path
    copy = temporary_path(path)
    try:
        _copy_decrypted(loader, os.path.realpath(path), copy)
    except OSError as error:
        raise AnsibleActionFail(f"Cannot open the vaulted files of {path}: {error}") from None
    return copy


def _copy_decrypted(loader: DataLoader, path: str, copy: str) -> None:
    if os.path.islink(path):
        os.symlink(os.readlink(path), copy)
    elif os.path.isdir(path):
        os.mkdir(copy)
        for name in os.listdir(path):
            _copy_decrypted(loader, os.path.join(path, name), os.path.join(copy, name))
    elif is_vaulted(path):
        write_clear(loader, path, copy)
    elif os.path.isfile(path):
        shutil.copyfile(path, copy)
    else:
        os.mkfifo(copy)  # The module passes over any special file, with a warning.
    _copy_owner_and_mode(path, copy)


def _copy_owner_and_mode(path: str, copy: str) -> None:
    original = os.lstat(path)
    # Only root may give a file away.
    with suppress(OSError):
        os.lchown(copy, original.st_uid, original.st_gid)
    if not os.path.islink(path):
        # Ansible could not remove the clear files from a folder that is closed to its owner.
        os.chmod(copy, original.st_mode | (0o700 if os.path.isdir(path) else 0))
