- name: Undo the last rollout
  ferrokube.core.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web

- name: Undo it for every StatefulSet of one tier
  ferrokube.core.k8s_rollback:
    kind: StatefulSet
    namespace: shop
    label_selectors:
      - tier=storage
