namespace: ferrokube
name: core
version: 0.1.0
description: Kubernetes modules written in Rust, with the options and results of kubernetes.core
readme: README.md
authors:
  - The ferrokube project
license:
  - GPL-3.0-or-later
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
  - pyproject.toml
  - target
  - tests
