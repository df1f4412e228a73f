- name: Read one Service
  ferrokube.core.k8s_info:
    kind: Service
    name: web
    namespace: shop
  register: web

- name: Wait until an application's Pods are ready
  ferrokube.core.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=web]
    wait: true

- name: List the pending Pods of every namespace
  ferrokube.core.k8s_info:
    kind: Pod
    field_selectors: [status.phase=Pending]
    metadata_only: true
  register: pending

- name: Wait until a claim is bound
  ferrokube.core.k8s_info:
    kind: PersistentVolumeClaim
    name: data
    namespace: shop
    wait_fields:
      - path: .status.phase
        value: Bound

- name: Wait until the old release's Pods are gone
  ferrokube.core.k8s_info:
    kind: Pod
    namespace: shop
    label_selectors: [app=legacy]
    wait_absent: true

- name: Name a kind with its group, as kubectl does
  ferrokube.core.k8s_info:
    kind: certificates.cert-manager.io
    namespace: shop
