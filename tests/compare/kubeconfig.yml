- name: Predict a kubeconfig
  ferrokube.core.kubeconfig:
    path: "{{ playbook_dir }}/config"
    clusters:
      - name: shop
        cluster: {server: 'https://shop.example.com', disable-compression: true}
    users:
      - name: deployer
        user: {token: open-sesame}
    contexts:
      - name: shop
        context: {cluster: shop, user: deployer}
    current_context: shop
    preferences: {colors: true}
  check_mode: true

- name: Write a kubeconfig
  ferrokube.core.kubeconfig:
    path: "{{ playbook_dir }}/config"
    clusters:
      - name: shop
        cluster: {server: 'https://shop.example.com', disable-compression: true}
    users:
      - name: deployer
        user: {token: open-sesame}
    contexts:
      - name: shop
        context: {cluster: shop, user: deployer}
    current_context: shop
    preferences: {colors: true}

- name: Write the kubeconfig again
  ferrokube.core.kubeconfig:
    path: "{{ playbook_dir }}/config"
    clusters:
      - name: shop
        cluster: {server: 'https://shop.example.com', disable-compression: true}
    users:
      - name: deployer
        user: {token: open-sesame}
    contexts:
      - name: shop
        context: {cluster: shop, user: deployer}
    current_context: shop
    preferences: {colors: true}

- name: Merge, keep and replace entries
  ferrokube.core.kubeconfig:
    path: "{{ playbook_dir }}/config"
    clusters:
      - name: shop
        cluster: {tls-server-name: inner}
    contexts:
      - name: shop
        behavior: keep
        context: {namespace: other}
    users:
      - name: deployer
        behavior: replace
        user: {username: robot}

- name: Copy the kubeconfig without an entry
  ferrokube.core.kubeconfig:
    path: "{{ playbook_dir }}/config"
    dest: "{{ playbook_dir }}/copy"
    users:
      - {name: deployer, behavior: remove}
