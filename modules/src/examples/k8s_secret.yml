- name: Make the database's password once
  ferrokube.core.k8s_secret:
    namespace: shop
    name: database
    data:
      user: shop
    generate: [password]

- name: Read it, as database.data.password
  ferrokube.core.k8s_secret:
    namespace: shop
    name: database
    reveal: true
  register: database

- name: Remove one key, and leave the others
  ferrokube.core.k8s_secret:
    namespace: shop
    name: database
    data:
      old-password: null

- name: Store a certificate
  ferrokube.core.k8s_secret:
    namespace: shop
    name: web-tls
    tls:
      cert: shop.crt
      key: shop.key

- name: Let Pods pull from a private registry
  ferrokube.core.k8s_secret:
    namespace: shop
    name: pull
    registry:
      server: registry.example
      username: shop
      password: "{{ registry_token }}"

- name: Copy a registry's login from another namespace
  ferrokube.core.k8s_secret:
    namespace: shop
    name: registry
    from_secret:
      namespace: platform
      name: registry
