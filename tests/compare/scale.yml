- name: Create a Deployment to scale
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    template: files/workload.yaml.j2
  vars:
    workload: scaled

- name: Predict scaling
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: false
    replicas: 1
  check_mode: true
  diff: true

- name: Scale up
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: false
    replicas: 1
  diff: true

- name: Scale to the same count
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: false
    replicas: 1

- name: Scale with an unmet count
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: false
    replicas: 2
    current_replicas: 5

- name: Scale with an unmet version
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: false
    replicas: 2
    resource_version: '1'

- name: Scale by label
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    label_selectors: [app=scaled]
    replicas: 2
    wait: false

- name: Scale up, and wait in vain
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: true
    replicas: 3
    wait_timeout: 1
    wait_sleep: 1
  ignore_errors: true
  vars:
    differs: [changed]

- name: Scale down, and wait
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: scaled
    wait: true
    replicas: 0
    wait_sleep: 1

- name: Scale what does not exist
  ferrokube.core.k8s_scale:
    namespace: "{{ space }}"
    kind: Deployment
    name: missing
    wait: false
    replicas: 1
  ignore_errors: true
