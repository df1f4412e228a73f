- name: Log in to a registry
  ferrokube.core.helm_registry_auth:
    host: registry.example.com
    username: deploy
    password: "{{ registry_token }}"

- name: Log out
  ferrokube.core.helm_registry_auth:
    host: registry.example.com
    state: absent
