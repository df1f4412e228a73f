- name: Install a chart of one version, and undo an upgrade that does not get ready
  ferrokube.core.helm:
    name: shop
    namespace: shop
    create_namespace: true
    chart_ref: web
    chart_repo_url: https://charts.example.com
    chart_version: 1.4.2
    values:
      replicas: 2
    atomic: true
    timeout: 3m

- name: Deploy a chart from a folder, with values in layers
  ferrokube.core.helm:
    name: shop
    namespace: shop
    chart_ref: charts/web
    values_files: [values/common.yaml, values/production.yaml]
    set_values:
      - value: image.tag={{ version }}
        value_type: string

- name: Run helm each time, so that the release follows what its chart reads with lookup
  ferrokube.core.helm:
    name: mirror
    namespace: shop
    chart_ref: charts/mirror
    upgrade: always

- name: Keep a release as its chart has it, with its CRDs, and leave the replicas to an autoscaler
  ferrokube.core.helm:
    name: shop
    namespace: shop
    chart_ref: charts/web
    drift: repair
    ignore_fields: [spec.replicas]
    crds: upgrade
    recover_pending: true

- name: Remove a release
  ferrokube.core.helm:
    name: shop
    namespace: shop
    state: absent
    wait: true
