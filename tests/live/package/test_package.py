"""The two ways to install the collection: from its package, and from a git URL."""

import os
import subprocess

import pytest
from support.harness import BINARY, PROJECT
from support.objects import config_map

# Takes the one command that builds a static release binary, and answers it with the binary under test.
STAND_IN_CARGO = f"""\
#!/bin/sh -e
target=$9
build="rustc --release --locked --package modules --bin ferrokube --target-dir $target"
static="-C target-feature=+crt-static -C relocation-model=static"
[ "$*" = "$build -- $static" ] || {{ echo "unexpected arguments: $*" >&2; exit 1; }}
[ -f Cargo.lock ] || {{ echo "not the collection's folder: $PWD" >&2; exit 1; }}
mkdir -p "$target/release"
cp "{BINARY}" "$target/release/ferrokube"
"""


@pytest.mark.release
def test_the_package_of_make_dist_is_small_enough_for_galaxy():
    assert 0 < max(package.stat().st_size for package in (PROJECT / "dist").glob("*.tar.gz")) < 20_000_000


@pytest.fixture
def stand_in_cargo(tmp_path):
    cargo = tmp_path / "programs/cargo"
    cargo.parent.mkdir()
    cargo.write_text(STAND_IN_CARGO)
    cargo.chmod(0o755)
    return {"PATH": f"{cargo.parent}:{os.environ['PATH']}"}


@pytest.fixture
def real_cargo():
    # The project's own build folder holds the dependencies already, which saves minutes.
    return {"CARGO_TARGET_DIR": os.environ.get("CARGO_TARGET_DIR", PROJECT / "target")}


def cargo_inputs(root):
    patterns = ("Cargo.*", "fuzz/Cargo.toml", "modules/**/*.*", "module_utils/**/*.*")
    return {path.relative_to(root) for pattern in patterns for path in root.glob(pattern)}


@pytest.mark.parametrize("cargo", ["stand_in_cargo", pytest.param("real_cargo", marks=pytest.mark.release)])
@pytest.mark.warns("building its modules with cargo")
def test_an_install_from_git_builds_on_first_use(ansible, tmp_path, namespace, request, cargo):
    source = tmp_path / "source"
    subprocess.run([PROJECT / "tests/copy-source", source], check=True)
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm source"
    subprocess.run(commit, shell=True, cwd=source, check=True)
    elsewhere = {"ANSIBLE_COLLECTIONS_PATH": tmp_path / "collections"}
    ansible.run("ansible-galaxy", "collection", "install", f"git+file://{source}", **elsewhere)
    assert cargo_inputs(tmp_path / "collections/ansible_collections/ferrokube/core") == cargo_inputs(source)

    task = [{"ferrokube.core.k8s": {"namespace": namespace, "definition": config_map()}}]
    assert "cargo is not on PATH" in ansible.play(task, fails=True, PATH=tmp_path, **elsewhere)
    elsewhere |= request.getfixturevalue(cargo)
    first, second = (ansible.play(task, timeout=1200, **elsewhere) for _run in range(2))
    assert "building its modules" in first and "changed=1" in first
    assert "building its modules" not in second and "changed=0" in second
