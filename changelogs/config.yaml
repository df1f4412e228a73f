# `make changelog` writes CHANGELOG.rst from changelog.yaml.
title: ferrokube.core
changes_file: changelog.yaml
changes_format: combined
changelog_filename_template: ../CHANGELOG.rst
changelog_filename_version_depth: 0
keep_fragments: false
use_fqcn: true
