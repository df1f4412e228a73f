# The modules need no Python library and no system package, so ansible-builder has nothing to add.
version: 1
dependencies: {}
