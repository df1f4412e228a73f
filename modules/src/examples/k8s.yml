- name: Create a namespace
  ferrokube.core.k8s:
    kind: Namespace
    name: shop

- name: Apply a manifest and wait for its rollout
  ferrokube.core.k8s:
    namespace: shop
    src: shop.yaml
    apply: true
    wait: true

- name: Apply a template, sixteen objects at a time
  ferrokube.core.k8s:
    namespace: shop
    template: tenants.yaml.j2
    parallel: 16

- name: Change one field and remove another, if the object exists
  ferrokube.core.k8s:
    state: patched
    kind: ConfigMap
    name: settings
    namespace: shop
    definition:
      data:
        colour: green
        retired: null

- name: Delete Jobs by label, with their Pods
  ferrokube.core.k8s:
    state: absent
    kind: Job
    namespace: shop
    label_selectors: [purpose=migration]
    delete_options:
      propagationPolicy: Background
