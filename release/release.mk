# `make release`: the package with a binary for each platform, and its checks. The Makefile includes this.

RELEASE := $(CACHE)/release
RUST := $(RELEASE)/rust
RELEASE_VENV := $(RELEASE)/venv
RUST_VERSION := 1.95.0
# Each folder under bin/, and its Rust target.
PUBLISHED := linux-x86_64 linux-aarch64 darwin-x86_64 darwin-aarch64
triple = $(subst linux-,,$(subst darwin-,,$(1)))-$(if $(filter linux-%,$(1)),unknown-linux-musl,apple-darwin)
TRIPLES := $(foreach platform,$(PUBLISHED),$(call triple,$(platform)))
# The unstable settings in cargo.toml need RUSTC_BOOTSTRAP. RUSTFLAGS would take the place of the flags there.
WITH_TOOLS := env -u RUSTFLAGS RUSTC_BOOTSTRAP=1 PATH="$(RUST)/bin:$(RELEASE_VENV)/bin:$(PATH)"

.PHONY: release release-binaries release-package release-installed release-contents release-live changelog

release: release-contents release-live
	@echo "$(PACKAGE) is built and checked."

release-contents release-live release-installed: export ANSIBLE_COLLECTIONS_PATH := $(RELEASE)/collections

# The package's size and files, and whether Galaxy and ansible-builder take it.
release-contents: release-installed
	env -u FERROKUBE_BINARY tests/cluster/disposable $(VENV)/bin/pytest -m published --numprocesses 2 $(PYTEST_ARGS)

# `make live` tests an unoptimised binary. The one that users get has another C library and allocator, and no unwinding.
release-live: release-installed live-tools
	env -u FERROKUBE_BINARY tests/run-live $(PYTEST_ARGS)

release-installed: release-package
	rm -rf $(RELEASE)/collections
	$(VENV)/bin/ansible-galaxy collection install $(PACKAGE) </dev/null

release-package: release-binaries $(VENV)/ready
	rm -rf $(RELEASE)/source
	tests/copy-source $(RELEASE)/source
	$(foreach platform,$(PUBLISHED),$(call add-binary,$(RELEASE)/target/$(call triple,$(platform))/published/ferrokube,$(RELEASE)/source,$(platform)))
	$(WITH_TOOLS) python release/licences.py $(TRIPLES) >$(RELEASE)/source/THIRD-PARTY-LICENSES.txt
	$(VENV)/bin/ansible-galaxy collection build --force --output-path dist $(RELEASE)/source </dev/null
	$(WITH_TOOLS) python release/repack.py $(PACKAGE)

release-binaries: $(RUST)/ready $(RELEASE_VENV)/ready
	$(WITH_TOOLS) cargo-zigbuild zigbuild --locked --config release/cargo.toml --profile published \
	  --package modules --bin ferrokube --target-dir $(RELEASE)/target $(addprefix --target ,$(TRIPLES))

changelog: $(RELEASE_VENV)/ready
	$(RELEASE_VENV)/bin/antsibull-changelog generate

$(RUST)/ready: | cluster-prerequisites
	$(call need,cc,install a C compiler)
	rm -rf $(RUST)
	tests/cluster/conda create -y -q -p $(RUST) --override-channels -c conda-forge \
	  rust=$(RUST_VERSION) rust-src=$(RUST_VERSION) qemu-execve-aarch64 >/dev/null
	touch $@

$(RELEASE_VENV)/ready: release/requirements.txt
	$(call make-venv,$(RELEASE_VENV),$<)
