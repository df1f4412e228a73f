- name: Reserve a node
  ferrokube.core.k8s_taint:
    name: worker-3
    taints:
      - key: dedicated
        value: batch
        effect: NoSchedule

- name: Release it
  ferrokube.core.k8s_taint:
    name: worker-3
    state: absent
    taints:
      - key: dedicated
