- name: Return to the last revision that worked
  ferrokube.core.helm_rollback:
    name: shop
    namespace: shop
    wait: true

- name: Return to revision 4, unless the release is there already
  ferrokube.core.helm_rollback:
    name: shop
    namespace: shop
    revision: 4
