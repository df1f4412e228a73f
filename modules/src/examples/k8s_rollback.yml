- name: Undo the last rollout
  ferrokube.core.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web

- name: Return to a known revision, and wait until it has rolled out
  ferrokube.core.k8s_rollback:
    kind: Deployment
    namespace: shop
    name: web
    revision: 3
    wait: true

- name: Undo the last rollout of every StatefulSet of one tier
  ferrokube.core.k8s_rollback:
    kind: StatefulSet
    namespace: shop
    label_selectors:
      - tier=storage
