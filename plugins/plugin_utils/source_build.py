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

from .binary import COLLECTION_ROOT, NAME, controller_platform

SOURCE_PATTERNS = ("Cargo.*", "modules/**/*.*", "module_utils/**/*.*")


def binary_path() -> str:
    """Where the binary is once it has been built."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.abspath(os.path.join(cache, NAME, f"{controller_platform()}-{_source_version()}", NAME))


def ensure_built() -> str:
    """The path of the binary, which is built first if this version of the source has none."""
    path = binary_path()
    if os.path.exists(path):
        return path
    cargo = _find_cargo()
    folder = os.path.dirname(path)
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
    """A digest that changes with the collection's source."""
    try:
        with open(os.path.join(COLLECTION_ROOT, "FILES.json"), "rb") as listing:
            state = listing.read()
    except FileNotFoundError:
        # An installed collection lists its files' checksums; a plain checkout has only their times.
        state = repr(_modification_times()).encode()
    return hashlib.sha256(state).hexdigest()[:16]


def _modification_times() -> list[tuple[str, int]]:
    paths = []
    for pattern in SOURCE_PATTERNS:
        paths += glob.glob(pattern, root_dir=COLLECTION_ROOT, recursive=True)
    return [(path, os.stat(os.path.join(COLLECTION_ROOT, path)).st_mtime_ns) for path in sorted(paths)]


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
    attempts: list[list[str]] = [static, []] if sys.platform == "linux" else [[]]
    for flags in attempts:
        done = subprocess.run(
            [*command, "--", *flags], cwd=COLLECTION_ROOT, capture_output=True, text=True, check=False
        )
        # cargo has one exit status for all failures, so only its text tells that the linker failed.
        if done.returncode == 0 or "linking with" not in done.stderr:
            break
    if done.returncode != 0:
        raise AnsibleActionFail(
            f"cargo could not build ferrokube.core in {COLLECTION_ROOT}: {done.stderr.strip()[-1500:]}"
        )
    # Other forks look for `path` without the lock, so it must appear whole.
    copy = shutil.copy(os.path.join(target, "release", NAME), f"{path}.new")
    os.replace(copy, path)
    shutil.rmtree(scratch, ignore_errors=True)
