- name: Read a release, with its chart's defaults
  ferrokube.core.helm_info:
    name: shop
    namespace: shop
    get_all_values: true
  register: release

- name: Find out whether an upgrade was cut off
  ferrokube.core.helm_info:
    name: shop
    namespace: shop
    release_state: [pending]
  register: stuck
