- name: Create an object to patch
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: patched}
      data: {a: '1'}

- name: Predict a JSON patch
  ferrokube.core.k8s_json_patch:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: patched
    patch:
      - {op: add, path: /data/b, value: '2'}
    wait: true
  check_mode: true
  diff: true

- name: Send a JSON patch
  ferrokube.core.k8s_json_patch:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: patched
    patch:
      - {op: add, path: /data/b, value: '2'}
    wait: true

- name: Send the JSON patch again
  ferrokube.core.k8s_json_patch:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: patched
    patch:
      - {op: add, path: /data/b, value: '2'}
  diff: true

- name: Move a hidden field
  ferrokube.core.k8s_json_patch:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: patched
    patch:
      - {op: move, from: /data/a, path: /data/c}
    hidden_fields: [data, metadata.managedFields]

- name: Fail a test operation
  ferrokube.core.k8s_json_patch:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: patched
    patch:
      - {op: test, path: /data/b, value: '3'}
  ignore_errors: true

- name: Send a JSON patch to nothing
  ferrokube.core.k8s_json_patch:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: missing
    patch:
      - {op: add, path: /data/b, value: '2'}
  ignore_errors: true
