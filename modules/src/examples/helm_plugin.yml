- name: Install one version of a plugin
  ferrokube.core.helm_plugin:
    plugin_path: https://git.example.com/tools/helm-greet
    plugin_version: 1.2.0
    verify: false

- name: Remove it
  ferrokube.core.helm_plugin:
    plugin_name: greet
    state: absent
