- name: Create an object to look up
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: sought
        labels:
          sought: "{{ space }}"
      data: {a: '1'}

- name: Look up by name
  ansible.builtin.set_fact:
    found: "{{ lookup('ferrokube.core.k8s', kind='ConfigMap', namespace=space, resource_name='sought') }}"

- name: Look up what does not exist
  ansible.builtin.set_fact:
    found: "{{ query('ferrokube.core.k8s', kind='ConfigMap', namespace=space, resource_name='missing') }}"

- name: Look up by label
  ansible.builtin.set_fact:
    found: "{{ query('ferrokube.core.k8s', kind='ConfigMap', label_selector='sought=' ~ space) }}"

- name: Look up by field
  ansible.builtin.set_fact:
    found: "{{ query('ferrokube.core.k8s', kind='ConfigMap', namespace=space, field_selector='metadata.name=sought') }}"

- name: Look up by definition
  ansible.builtin.set_fact:
    found: "{{ query('ferrokube.core.k8s', resource_definition=sought) }}"
  vars:
    sought:
      kind: ConfigMap
      metadata:
        name: sought
        namespace: "{{ space }}"

- name: Look up the version
  ansible.builtin.set_fact:
    found: "{{ query('ferrokube.core.k8s', cluster_info='version') }}"

- name: Look up the API groups
  ansible.builtin.set_fact:
    found: "{{ lookup('ferrokube.core.k8s', cluster_info='api_groups') | sort }}"

- name: Look up an unknown kind
  ansible.builtin.set_fact:
    found: "{{ query('ferrokube.core.k8s', kind='Nonesuch') }}"
  ignore_errors: true

- name: Build a kustomization
  ansible.builtin.set_fact:
    found: "{{ lookup('ferrokube.core.kustomize', dir=playbook_dir ~ '/files/overlay') }}"

- name: Build it with kubectl
  ansible.builtin.set_fact:
    found: "{{ lookup('ferrokube.core.kustomize', dir=overlay, binary_path='kubectl', environment='A=b') }}"
  vars:
    overlay: "{{ playbook_dir }}/files/overlay"

- name: Hash names
  ansible.builtin.set_fact:
    found: "{{ objects | map('ferrokube.core.k8s_config_resource_name') | list }}"
  vars:
    objects:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: one}
        data: {town: Zürich}
      - kind: Secret
        metadata: {name: two}
        type: Opaque
        data: {a: YQ==}
