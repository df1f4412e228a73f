- name: Get a token for a pipeline's service account
  ferrokube.core.k8s_token:
    namespace: shop
    service_account: ci
    duration: 15m
  register: ci

- name: Act as that account
  ferrokube.core.k8s_info:
    kubeconfig: "{{ ci.kubeconfig }}"
    kind: Deployment
    namespace: shop

- name: Save its kubeconfig
  ansible.builtin.copy:
    content: "{{ ci.kubeconfig | to_nice_yaml }}"
    dest: ci.kubeconfig
    mode: "0600"
  no_log: true
