# demo: see it work.  sandbox: try it by hand.  test: run every check.  dist: make the package.
# docs: regenerate what ansible-doc shows, and docs/reference.
# release: make and check the package for every platform.  test-versions: the live tests on the oldest and the newest.
# test-release: check the package of `dist`, and the release build of an install from a git URL.
# bench and compare: measure it, and check its results, beside the tools that it replaces.

SHELL := bash
PYTHON ?= python3
CACHE := $(CURDIR)/.cache
VENV := $(CACHE)/venv
DOCS_VENV := $(CACHE)/docs-venv
INSTALLED := $(CACHE)/collections
VERSION := $(shell sed -n 's/^version: //p' galaxy.yml)
UNDER_TEST := $(CACHE)/under-test
PACKAGE := dist/ferrokube-core-$(VERSION).tar.gz
PLATFORM := $(shell uname -sm | tr 'A-Z ' 'a-z-' | sed 's/arm64/aarch64/; s/amd64/x86_64/')
# A fixed address spares each task the relocation of every pointer in the binary.
STATIC := $(if $(filter linux-%,$(PLATFORM)),-C target-feature=+crt-static -C relocation-model=static)
# Python without the ending, which the tools would not find.
SCRIPTS := tests/compare/run tests/terraform/compare
TARGET := $(or $(CARGO_TARGET_DIR),target)

export PATH := $(VENV)/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(INSTALLED)

need = @command -v $(1) >/dev/null || { echo "$(1) is missing: $(2)" >&2; exit 1; }

# Puts the binary $(1), with its checksum, into the collection in the folder $(2), for the platform $(3).
define add-binary
mkdir -p $(2)/bin/$(3)
install $(1) $(2)/bin/$(3)/ferrokube
openssl dgst -sha256 -r $(1) | cut -c 1-64 >$(2)/bin/$(3)/ferrokube.sha256

endef

# Makes the virtual environment $(1) from the requirements $(2).
define make-venv
$(call need,$(PYTHON),install Python 3.10 or later)
$(PYTHON) -m venv --clear $(1)
$(1)/bin/pip install --quiet --disable-pip-version-check --requirement $(2)
touch $(1)/ready
endef

.PHONY: demo test test-release test-versions lint lint-rust lint-python unit live live-tools test-binary test-package sanity
.PHONY: sandbox lint-docs dist installed bench compare docs prerequisites cluster-prerequisites clean

demo: cluster-prerequisites installed
	demo/run

sandbox: cluster-prerequisites installed
	demo/sandbox

# Each check prints its output in one piece when it ends.
test: prerequisites cluster-prerequisites
	@echo "Running the checks side by side. The first build takes some minutes."
	@CARGO_TERM_QUIET=true $(MAKE) --jobs --output-sync=target --no-print-directory SIDE_BY_SIDE=1 live unit lint lint-docs sanity

# One cargo at a time. The binary comes first, so that the rest can use the time in which the live tests wait.
ifdef SIDE_BY_SIDE
unit: | test-binary
lint-rust: | unit
endif

lint: lint-python lint-rust

# The workspace includes the fuzz targets.
lint-rust: prerequisites
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings

lint-python: $(VENV)/ready
	$(VENV)/bin/ruff check . $(SCRIPTS)
	$(VENV)/bin/ruff format --check . $(SCRIPTS)
	$(VENV)/bin/mypy plugins release tests/cluster
	MYPYPATH=tests/bench $(VENV)/bin/mypy tests/bench

lint-docs: $(DOCS_VENV)/ready
	tests/docs/run check

unit: prerequisites
	cargo test --locked --workspace --lib --test '*'

live: test-package live-tools
	ANSIBLE_COLLECTIONS_PATH=$(UNDER_TEST)/collections tests/run-live $(PYTEST_ARGS)

# The last server is too old, and is there for the messages that say so.
test-versions: export ANSIBLE_COLLECTIONS_PATH := $(UNDER_TEST)/collections
test-versions: test-package live-tools
	CLUSTER_VERSION=1.25.3 FERROKUBE_ANSIBLE=oldest tests/run-live $(PYTEST_ARGS)
	FERROKUBE_ANSIBLE=newest tests/run-live $(PYTEST_ARGS)
	CLUSTER_VERSION=1.21.2 tests/cluster/disposable $(VENV)/bin/pytest tests/live/api_server/test_old_servers.py

test-release: installed live-tools
	tests/run-live -m release $(PYTEST_ARGS)

live-tools: cluster-prerequisites
	tests/install-live-tools >/dev/null

# The flags after -- reach the last crate alone, so the unit tests share all the others. That holds as long as no
# dev-dependency turns on a feature of a crate that the binary uses.
test-binary: prerequisites
	cargo rustc --locked --package modules --bin ferrokube -- $(STATIC) -C strip=symbols
	mkdir -p $(UNDER_TEST)
	install $(TARGET)/debug/ferrokube $(UNDER_TEST)/ferrokube

# The package with the unoptimised binary. It has a version of its own, and stays out of bin/ and dist/.
test-package: test-binary $(VENV)/ready
	rm -rf $(UNDER_TEST)/{source,collections,*.tar.gz}
	tests/copy-source $(UNDER_TEST)/source
	sed -i 's/^version: .*/&-test/' $(UNDER_TEST)/source/galaxy.yml
	$(call add-binary,$(UNDER_TEST)/ferrokube,$(UNDER_TEST)/source,$(PLATFORM))
	$(VENV)/bin/ansible-galaxy collection build --output-path $(UNDER_TEST) $(UNDER_TEST)/source </dev/null
	export ANSIBLE_COLLECTIONS_PATH=$(UNDER_TEST)/collections && \
	  $(VENV)/bin/ansible-galaxy collection install $(UNDER_TEST)/*.tar.gz </dev/null

sanity: $(VENV)/ready
	tests/run-sanity

dist: prerequisites $(VENV)/ready
	cargo rustc --release --locked --package modules --bin ferrokube -- $(STATIC)
	$(call add-binary,$(TARGET)/release/ferrokube,.,$(PLATFORM))
	$(VENV)/bin/ansible-galaxy collection build --force --output-path dist </dev/null

installed: dist
	$(VENV)/bin/ansible-galaxy collection install --force --collections-path $(INSTALLED) $(PACKAGE) </dev/null

bench: cluster-prerequisites installed
	tests/bench/run $(BENCH_ARGS)

compare: cluster-prerequisites installed
	eval "$$(tests/peer)" && PATH=$$(tests/helm 4):$$PATH tests/cluster/disposable --node tests/compare/run
	READING_SEEDS=1000 tests/run-live tests/live/helm/test_helm_reading.py
	tests/cluster/disposable tests/terraform/compare

docs: prerequisites $(DOCS_VENV)/ready
	UPDATE_DOCS=1 cargo test --locked --workspace --test documentation
	tests/docs/run write

prerequisites:
	$(call need,cargo,install Rust from https://rustup.rs)
	$(call need,cc,install a C compiler)
	$(call need,openssl,install OpenSSL)

cluster-prerequisites:
	@tests/cluster/conda --version >/dev/null

$(VENV)/ready: tests/requirements.txt
	$(call make-venv,$(VENV),$<)

$(DOCS_VENV)/ready: tests/docs/requirements.txt
	$(call make-venv,$(DOCS_VENV),$<)

clean:
	rm -rf .cache bin dist target

include release/release.mk
