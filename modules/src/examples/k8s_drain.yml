- name: Empty a node, and wait up to ten minutes for its Pods to go
  ferrokube.core.k8s_drain:
    name: worker-3
    delete_options:
      ignore_daemonsets: true
      delete_emptydir_data: true
      wait_timeout: 600

- name: Let Pods back on it
  ferrokube.core.k8s_drain:
    name: worker-3
    state: uncordon
