- name: Wait until the shop says that it is healthy
  ferrokube.core.k8s_uri:
    namespace: shop
    service: web
    path: /healthz
  register: health
  until: health.status == 200
  retries: 10
  delay: 3

- name: Create a folder in Grafana
  ferrokube.core.k8s_uri:
    namespace: monitoring
    service: grafana
    path: /api/folders
    method: POST
    headers:
      Authorization: Bearer {{ grafana_token }}
    body_format: json
    body:
      title: Shop
    status_code: [200, 409]
  register: folder
  changed_when: folder.status == 200

- name: Ask one Pod over TLS, whether it is ready or not
  ferrokube.core.k8s_uri:
    namespace: vault
    pod: vault-0
    port: 8200
    path: /v1/sys/seal-status
    ca_path: vault-ca.crt
    server_name: vault.vault.svc
  register: seal
