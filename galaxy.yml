namespace: ferrokube
name: core
version: 0.3.0
description: Kubernetes modules written in Rust, with the options and results of kubernetes.core
readme: README.md
authors:
  - The ferrokube project
license:
  - GPL-3.0-or-later
# Galaxy demands an address. This reserved one must give way to the real one before an upload.
repository: https://ferrokube.example/core
tags:
  - cloud
  - kubernetes
  - k8s
build_ignore:
  - .cache
  - .ci
  - .gitignore
  - .mypy_cache
  - .pytest_cache
  - .ruff_cache
  - Makefile
  - demo
  - dist
  - fuzz/run
  - fuzz/seeds
  - pyproject.toml
  - release
  - target
  - tests
