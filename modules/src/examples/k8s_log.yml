- name: Read the last lines of one Pod of a Deployment
  ferrokube.core.k8s_log:
    kind: Deployment
    name: web
    namespace: shop
    tail_lines: 100
  register: web

- name: Read why a worker crashed
  ferrokube.core.k8s_log:
    namespace: shop
    label_selectors: [tier=worker]
    previous: true
  register: crash

- name: Wait until every Pod of a Deployment says that it listens
  ferrokube.core.k8s_log:
    kind: Deployment
    name: web
    namespace: shop
    all_pods: true
    wait_for: '^listening on port \d+'
    wait_timeout: 60
  register: started
