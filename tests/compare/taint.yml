- name: Create a node to taint
  ferrokube.core.k8s:
    kind: Node
    name: "{{ space }}"

- name: Predict a taint
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a, value: '1', effect: NoSchedule}
  check_mode: true
  vars:
    differs: [result]

- name: Add a taint
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a, value: '1', effect: NoSchedule}

- name: Add the taint again
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a, value: '1', effect: NoSchedule}

- name: Change the value of the taint
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a, value: '2', effect: NoSchedule}

- name: Add a second taint
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: b, effect: NoExecute}

- name: Remove a taint by key
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a}
    state: absent

- name: Remove the taint again
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a}
    state: absent

- name: Replace the taints
  ferrokube.core.k8s_taint:
    name: "{{ space }}"
    taints:
      - {key: a, value: '1', effect: NoSchedule}
    replace: true

- name: Taint a node that does not exist
  ferrokube.core.k8s_taint:
    name: missing
    taints:
      - {key: a, value: '1', effect: NoSchedule}
  ignore_errors: true

- name: Delete the tainted node
  ferrokube.core.k8s:
    kind: Node
    name: "{{ space }}"
    state: absent
