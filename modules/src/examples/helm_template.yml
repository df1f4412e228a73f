- name: Render a chart
  ferrokube.core.helm_template:
    name: shop
    chart_ref: charts/web
    values:
      replicas: 2
  register: rendered

- name: Render one of a repository into a folder
  ferrokube.core.helm_template:
    chart_ref: shop/web
    chart_version: 1.4.2
    output_dir: build/manifests
