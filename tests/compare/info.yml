- name: Create objects to read
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: read-1
          labels:
            read: "{{ space }}"
        data: {a: '1'}
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: read-2
          labels:
            read: "{{ space }}"
        data: {a: '1'}

- name: Read by name
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: read-1

- name: Read what does not exist
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: missing

- name: Read by label in all namespaces
  ferrokube.core.k8s_info:
    kind: configmaps
    label_selectors:
      - "read={{ space }}"

- name: Read by field, with hidden fields
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: cm
    field_selectors: [metadata.name=read-2]
    hidden_fields: [data]

- name: Read metadata alone
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: read-1
    metadata_only: true

- name: Read with a wait
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: read-1
    wait: true
    wait_sleep: 1

- name: Wait for what never comes
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: missing
    wait: true
    wait_sleep: 1
    wait_timeout: 1

- name: Read an unknown kind
  ferrokube.core.k8s_info:
    namespace: "{{ space }}"
    kind: Nonesuch

- name: Describe the cluster
  ferrokube.core.k8s_cluster_info: {}
  vars:
    differs: [apis.v1.List]
