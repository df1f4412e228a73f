- name: Run three replicas, and wait until they are ready
  ferrokube.core.k8s_scale:
    kind: Deployment
    name: web
    namespace: shop
    replicas: 3
    wait_timeout: 120

- name: Stop every worker that runs one replica
  ferrokube.core.k8s_scale:
    kind: Deployment
    namespace: shop
    label_selectors: [tier=worker]
    current_replicas: 1
    replicas: 0
