# demo: see it work.  test: run every check.  dist: make the package.  docs: regenerate what ansible-doc shows.
# bench and compare: measure it, and check its results, beside the tools that it replaces.

SHELL := bash
PYTHON ?= python3
CACHE := $(CURDIR)/.cache
VENV := $(CACHE)/venv
INSTALLED := $(CACHE)/collections
VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
PACKAGE := dist/ferrokube-core-$(VERSION).tar.gz
PLATFORM := $(shell uname -sm | tr 'A-Z ' 'a-z-' | sed 's/arm64/aarch64/; s/amd64/x86_64/')
STATIC := $(if $(filter linux-%,$(PLATFORM)),-C target-feature=+crt-static)
# Python without the ending, which the tools would not find.
SCRIPTS := tests/compare/run tests/terraform/compare
TARGET := $(or $(CARGO_TARGET_DIR),target)

export PATH := $(VENV)/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(INSTALLED)

need = @command -v $(1) >/dev/null || { echo "$(1) is missing: $(2)" >&2; exit 1; }

.PHONY: demo test lint unit live sanity dist installed bench compare docs prerequisites cluster-prerequisites clean
.NOTPARALLEL:

demo: cluster-prerequisites installed
	demo/run

test: cluster-prerequisites lint unit live sanity

lint: prerequisites $(VENV)/ready
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings
	$(VENV)/bin/ruff check . $(SCRIPTS)
	$(VENV)/bin/ruff format --check . $(SCRIPTS)
	$(VENV)/bin/mypy plugins tests/cluster
	MYPYPATH=tests/bench $(VENV)/bin/mypy tests/bench

unit: prerequisites
	cargo test --locked --workspace --lib --test '*'

live: cluster-prerequisites installed
	tests/run-live $(PYTEST_ARGS)

sanity: $(VENV)/ready
	tests/run-sanity

dist: prerequisites $(VENV)/ready
	cargo rustc --release --locked --package modules --bin ferrokube -- $(STATIC)
	mkdir -p bin/$(PLATFORM)
	install $(TARGET)/release/ferrokube bin/$(PLATFORM)/ferrokube
	openssl dgst -sha256 -r bin/$(PLATFORM)/ferrokube | cut -c 1-64 >bin/$(PLATFORM)/ferrokube.sha256
	$(VENV)/bin/ansible-galaxy collection build --force --output-path dist </dev/null

installed: dist
	$(VENV)/bin/ansible-galaxy collection install --force --collections-path $(INSTALLED) $(PACKAGE) </dev/null

bench: cluster-prerequisites installed
	tests/bench/run $(BENCH_ARGS)

compare: cluster-prerequisites installed
	eval "$$(tests/peer)" && tests/cluster/disposable --node tests/compare/run
	tests/cluster/disposable tests/terraform/compare

docs: prerequisites
	UPDATE_DOCS=1 cargo test --locked --workspace --test documentation

prerequisites:
	$(call need,cargo,install Rust from https://rustup.rs)
	$(call need,cc,install a C compiler)
	$(call need,openssl,install OpenSSL)
	$(call need,$(PYTHON),install Python 3.10 or later)

cluster-prerequisites:
	@tests/cluster/conda --version >/dev/null

$(VENV)/ready: tests/requirements.txt | prerequisites
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

clean:
	rm -rf .cache bin dist target
