- name: Read the database's password
  ferrokube.core.k8s_secret_info:
    namespace: shop
    name: database
  register: database  # The password is database.data.DB_PASSWORD.

- name: Wait until cert-manager has issued a certificate
  ferrokube.core.k8s_secret_info:
    namespace: shop
    name: web-tls
    wait_keys: [tls.crt]
    wait_timeout: 300
  register: certificate
