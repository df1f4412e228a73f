"""Prints the licences of all that is linked into the published binaries. The arguments are their Rust targets."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

Crate = dict[str, Any]
LICENCE_FILE = re.compile(r"(LICEN[CS]E|UNLICENSE|COPYING|COPYRIGHT|NOTICE)", re.IGNORECASE)
RULE = "=" * 100


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def linked_crates(targets: list[str]) -> list[Crate]:
    """Without the project's own, and without those that only run while it is built."""
    tree = ["cargo", "tree", "--locked", "--package=modules", "--edges=normal,no-proc-macro", "--prefix=none"]
    lines = output_of(*tree, *(f"--target={target}" for target in targets)).splitlines()
    linked = {tuple(line.split()[:2]) for line in lines}
    platforms = (f"--filter-platform={target}" for target in targets)
    crates = json.loads(output_of("cargo", "metadata", "--locked", "--format-version=1", *platforms))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def licence_files(folder: Path) -> list[Path]:
    named = (path for path in folder.rglob("*") if LICENCE_FILE.match(path.name) and path.suffix != ".rs")
    return sorted(path for path in named if path.is_file() and "tests" not in path.relative_to(folder).parts)


def crate_licences(crate: Crate, standard_texts: Path) -> Iterator[tuple[str, Path]]:
    title = f"{crate['name']} {crate['version']} ({crate['license']})"
    files = licence_files(Path(crate["manifest_path"]).parent)
    if not files:
        # Such a crate only names its licence and its authors.
        title += f", by {', '.join(crate['authors']) or 'its authors'}"
        files = [standard_texts / f"{name}.txt" for name in re.split(r" OR | AND |/", crate["license"])]
    for path in files:
        yield title, path


def toolchain_licences(standard_texts: Path) -> Iterator[tuple[str, Path]]:
    rust = "Rust's standard library ((MIT OR Apache-2.0) AND Unicode-3.0), by the Rust Project Developers"
    for name in ("MIT", "Apache-2.0", "Unicode-3.0"):
        yield rust, standard_texts / f"{name}.txt"
    zig = Path(str(distribution("ziglang").locate_file("ziglang")))
    yield "Zig's compiler runtime (MIT)", zig / "LICENSE"
    yield "musl (MIT), on Linux", zig / "lib/libc/musl/COPYRIGHT"
    yield "libunwind (Apache-2.0 WITH LLVM-exception)", zig / "lib/libunwind/LICENSE.TXT"


def main(targets: list[str]) -> None:
    standard_texts = Path(output_of("rustc", "--print=sysroot").strip(), "share/doc/rust/licenses")
    licences = list(toolchain_licences(standard_texts))
    for crate in linked_crates(targets):
        licences.extend(crate_licences(crate, standard_texts))
    titles_by_text = defaultdict(set)
    for title, path in licences:
        titles_by_text[path.read_text(encoding="utf-8").strip()].add(title)
    print("The binaries under bin/ hold the following works. Each text follows the names of those that it applies to.")
    for text, titles in titles_by_text.items():
        print("", RULE, *sorted(titles), RULE, "", text, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
