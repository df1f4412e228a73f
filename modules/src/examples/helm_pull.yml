- name: Download a chart and unpack it
  ferrokube.core.helm_pull:
    chart_ref: web
    repo_url: https://charts.example.com
    chart_version: 1.4.2
    untar_chart: true
    destination: charts
