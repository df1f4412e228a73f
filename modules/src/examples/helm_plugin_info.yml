- name: Look for a plugin
  ferrokube.core.helm_plugin_info:
    plugin_name: greet
  register: found
