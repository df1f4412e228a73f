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

- name: List the releases of the whole cluster
  ferrokube.core.helm_info:
    all_namespaces: true
  register: cluster

- name: Read the revisions of a release
  ferrokube.core.helm_info:
    name: shop
    namespace: shop
    history: true
  register: past
