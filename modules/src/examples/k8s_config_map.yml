- name: Keep a folder, one more file and a setting in a ConfigMap
  ferrokube.core.k8s_config_map:
    namespace: shop
    name: web
    from_files:
      - conf
      - nginx.conf=proxy/production.conf
    data:
      mode: fast

- name: Give each version of the settings a name of its own, for a Deployment to use as settings.name
  ferrokube.core.k8s_config_map:
    namespace: shop
    name: settings
    from_env_files: [shop.env]
    append_hash: true
    immutable: true
  register: settings
