- name: Add a cluster, and switch to it
  ferrokube.core.kubeconfig:
    path: ~/.kube/config
    clusters:
      - name: shop
        cluster:
          server: https://shop.example.com:6443
          certificate-authority: /etc/shop/ca.crt
    users:
      - name: deployer
        user:
          token: "{{ deployer_token }}"
    contexts:
      - name: shop
        context:
          cluster: shop
          user: deployer
    current_context: shop

- name: Write a copy without the administrator
  ferrokube.core.kubeconfig:
    path: ~/.kube/config
    dest: ~/.kube/for-ci
    users:
      - name: admin
        behavior: remove
