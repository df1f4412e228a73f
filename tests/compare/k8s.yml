- name: Predict a create
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {a: '1'}
  check_mode: true

- name: Create an object
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {a: '1', b: '2'}

- name: Create it again
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {a: '1', b: '2'}
  diff: true

- name: Predict a patch
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {a: '2'}
  check_mode: true
  diff: true

- name: Patch with a null
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {a: '2', b: null}
    wait: true
  diff: true

- name: Patch a hidden field
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {a: '3'}
    hidden_fields: [data.a, metadata.managedFields]

- name: Replace with force
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: plain}
      data: {c: '1'}
    force: true

- name: Patch what does not exist
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: missing}
      data: {a: '1'}
    state: patched

- name: Apply
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: applied}
      data: {a: '1', b: '2'}
    apply: true

- name: Apply again
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: applied}
      data: {a: '1', b: '2'}
    apply: true

- name: Apply without a key
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: applied}
      data: {a: '1'}
    apply: true

- name: Apply on the server
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: served}
      data: {a: '1'}
    apply: true
    server_side_apply: {field_manager: one}

- name: Conflict on the server
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: served}
      data: {a: '2'}
    apply: true
    server_side_apply: {field_manager: two}
  ignore_errors: true

- name: Force the conflict
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: served}
      data: {a: '2'}
    apply: true
    server_side_apply: {field_manager: two, force_conflicts: true}

- name: Append a hash
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: hashed}
      data: {a: '1'}
    append_hash: true

- name: Generate a name
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: ConfigMap
    generate_name: generated-

- name: Create a Secret from stringData
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: Secret
      metadata: {name: login}
      stringData: {word: sesame}

- name: Filter a file by label
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    src: "{{ playbook_dir }}/files/pair.manifest"
    label_selectors: [rank=first]

- name: Create from a file
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    src: "{{ playbook_dir }}/files/pair.manifest"

- name: Create from a List
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMapList
      items:
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: listed-1}
          data: {a: '1'}
        - apiVersion: v1
          kind: ConfigMap
          metadata: {name: listed-2}
          data: {a: '2'}

- name: Create from a template, and wait
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    template: files/workload.yaml.j2
    wait: true
    wait_sleep: 1
  vars:
    workload: templated

- name: Patch by a plain merge
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: Deployment
    name: templated
    merge_type: [merge]
    definition:
      spec: {minReadySeconds: 1}

- name: Wait in vain for a condition
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: Deployment
    name: templated
    wait: true
    wait_timeout: 1
    wait_sleep: 1
    wait_condition: {type: Never}
  ignore_errors: true

- name: Create what the server refuses
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: Not_Valid}
      data: {a: '1'}
  ignore_errors: true

- name: Go on after an error
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: Not_Valid}
        data: {a: '1'}
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: after-error}
        data: {a: '1'}
    continue_on_error: true
  vars:
    differs: [result.results.0.error.status]

- name: Fail validation
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: invalid}
      data: {a: '1'}
      extra: 1
    validate: {fail_on_error: true, strict: true}
  ignore_errors: true

- name: Name an unknown kind
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: Nonesuch
    name: one
  ignore_errors: true

- name: Predict a deletion
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: listed-1
    state: absent
  check_mode: true

- name: Delete and wait
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: listed-1
    state: absent
    wait: true
    wait_sleep: 1

- name: Delete again
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: ConfigMap
    name: listed-1
    state: absent

- name: Delete by label
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: ServiceAccount
    label_selectors: [set=pair]
    state: absent

- name: Delete with options
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    kind: Deployment
    name: templated
    state: absent
    delete_options: {propagationPolicy: Background}
