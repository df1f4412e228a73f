- name: Add a repository that needs a password
  ferrokube.core.helm_repository:
    name: shop
    url: https://charts.example.com
    username: deploy
    password: "{{ chart_password }}"

- name: Remove it
  ferrokube.core.helm_repository:
    name: shop
    state: absent
