- name: Create a Deployment to roll back
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    template: files/workload.yaml.j2
  vars:
    workload: undone-deployment
    workload_kind: Deployment

- name: Let the Deployment record its first revision
  ansible.builtin.command: "kubectl wait --namespace {{ space }} deployment/undone-deployment --for=jsonpath={.status.observedGeneration}=1"

- name: Roll back a Deployment without history
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: Deployment
    name: undone-deployment

- name: Update the Deployment
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    template: files/workload.yaml.j2
  vars:
    workload: undone-deployment
    workload_kind: Deployment
    release: 2

- name: Let the Deployment record its second revision
  ansible.builtin.command: "kubectl wait --namespace {{ space }} deployment/undone-deployment --for=jsonpath={.status.observedGeneration}=2"

- name: Predict the rollback of the Deployment
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: Deployment
    name: undone-deployment
  check_mode: true
  vars:
    differs: [rollback_info.0.body.1.value, rollback_info.0.resources]

- name: Roll back the Deployment
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: Deployment
    name: undone-deployment
  vars:
    differs: [rollback_info.0.body.1.value]

- name: Create a DaemonSet to roll back
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    template: files/workload.yaml.j2
  vars:
    workload: undone-daemonset
    workload_kind: DaemonSet

- name: Let the DaemonSet record its first revision
  ansible.builtin.command: "kubectl wait --namespace {{ space }} daemonset/undone-daemonset --for=jsonpath={.status.observedGeneration}=1"

- name: Roll back a DaemonSet without history
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: DaemonSet
    name: undone-daemonset

- name: Update the DaemonSet
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    template: files/workload.yaml.j2
  vars:
    workload: undone-daemonset
    workload_kind: DaemonSet
    release: 2

- name: Let the DaemonSet record its second revision
  ansible.builtin.command: "kubectl wait --namespace {{ space }} daemonset/undone-daemonset --for=jsonpath={.status.observedGeneration}=2"

- name: Predict the rollback of the DaemonSet
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: DaemonSet
    name: undone-daemonset
  check_mode: true
  vars:
    differs: [rollback_info.0.resources]

- name: Roll back the DaemonSet
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: DaemonSet
    name: undone-daemonset

- name: Roll back what does not exist
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    api_version: apps/v1
    kind: Deployment
    name: missing
  ignore_errors: true
  vars: {differs: [failed, msg, rollback_info]}

- name: Roll back a kind without revisions
  ferrokube.core.k8s_rollback:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: kube-root-ca.crt
  ignore_errors: true
