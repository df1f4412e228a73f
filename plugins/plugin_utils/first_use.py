# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the binary of a collection that was installed from a git URL, or whose package lacks this platform."""

from __future__ import annotations

import fcntl
import glob
import hashlib
import os
import shutil
import subprocess
import sys

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from .binary import NAME, ROOT, controller_platform

SOURCES = ("Cargo.*", "modules/**/*.*", "module_utils/**/*.*")


def location() -> str:
    """Where the binary is once it has been built."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(cache, NAME, f"{controller_platform()}-{_source_version()}", NAME))


def built_binary() -> str:
    path = location()
    if not os.path.exists(path):
        cargo, folder = _find_cargo(), os.path.dirname(path)
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise AnsibleActionFail(
                f"ferrokube.core cannot build its binary for {controller_platform()} in {folder}: {error.strerror}. "
                "Set XDG_CACHE_HOME to a folder that may be written."
            ) from None
        # Forks that start together wait here for one build.
        with open(os.path.join(folder, "lock"), "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not os.path.exists(path):
                _build(cargo, folder, path)
    return path


def _source_version() -> str:
    """An installed collection lists its files' checksums; a plain checkout has only their times."""
    try:
        with open(os.path.join(ROOT, "FILES.json"), "rb") as listing:
            state = listing.read()
    except FileNotFoundError:
        paths = sorted(path for pattern in SOURCES for path in glob.glob(pattern, root_dir=ROOT, recursive=True))
        state = repr([(path, os.stat(os.path.join(ROOT, path)).st_mtime_ns) for path in paths]).encode()
    return hashlib.sha256(state).hexdigest()[:16]


def _find_cargo() -> str:
    if cargo := shutil.which("cargo") or shutil.which("cargo", path=os.path.expanduser("~/.cargo/bin")):
        return cargo
    raise AnsibleActionFail(
        f"ferrokube.core has no binary for {controller_platform()}, and cargo is not on PATH to build one. "
        "Install Rust (https://rustup.rs), and the next task builds it. "
        "A release package has binaries for Linux and macOS, on x86-64 and Arm."
    )


def _build(cargo: str, folder: str, path: str) -> None:
    Display().warning("ferrokube.core is building its modules with cargo. This happens once, and takes some minutes.")
    scratch = os.path.join(folder, "target")
    target = os.path.abspath(os.environ.get("CARGO_TARGET_DIR") or scratch)
    command = [cargo, "rustc", "--release", "--locked", "--package", "modules", "--bin", NAME, "--target-dir", target]
    # A static binary also runs on managed hosts with an older C library, but not every system can link one.
    static = ["-C", "target-feature=+crt-static", "-C", "relocation-model=static"]
    for flags in (static, []) if sys.platform == "linux" else ([],):
        done = subprocess.run([*command, "--", *flags], cwd=ROOT, capture_output=True, text=True, check=False)
        if done.returncode == 0 or "linking with" not in done.stderr:
            break
    if done.returncode != 0:
        raise AnsibleActionFail(f"cargo could not build ferrokube.core in {ROOT}: {done.stderr.strip()[-1500:]}")
    os.replace(shutil.copy(os.path.join(target, "release", NAME), f"{path}.new"), path)
    shutil.rmtree(scratch, ignore_errors=True)
