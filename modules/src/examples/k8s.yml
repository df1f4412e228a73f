- name: Create a namespace
  ferrokube.core.k8s:
    kind: Namespace
    name: shop

- name: Apply a manifest and wait for its rollout
  ferrokube.core.k8s:
    namespace: shop
    src: shop.yaml
    apply: true
    wait: true

- name: Apply a template, sixteen objects at a time
  ferrokube.core.k8s:
    namespace: shop
    template: tenants.yaml.j2
    parallel: 16

- name: Change one field and remove another, if the object exists
  ferrokube.core.k8s:
    state: patched
    kind: ConfigMap
    name: settings
    namespace: shop
    definition:
      data:
        colour: green
        retired: null

- name: Delete Jobs by label, with their Pods
  ferrokube.core.k8s:
    state: absent
    kind: Job
    namespace: shop
    label_selectors: [purpose=migration]
    delete_options:
      propagationPolicy: Background

- name: Label every node of one pool, and take another label away
  ferrokube.core.k8s:
    state: patched
    kind: Node
    label_selectors: [pool=blue]
    definition:
      metadata:
        labels:
          tier: web
          draining: null

- name: Apply a folder, and delete what has since been taken out of it
  ferrokube.core.k8s:
    namespace: shop
    src: manifests/
    apply: true
    prune: shop
    wait_ready: true

- name: Run a Job again when its template has changed, and show why if it fails
  block:
    - name: Run it
      ferrokube.core.k8s:
        namespace: shop
        src: [migration-settings.yaml, migration-job.yaml]
        recreate: true
        wait: true
  rescue:
    - name: Show its Pods, their last log lines and recent warnings
      ansible.builtin.debug:
        var: ansible_failed_result.diagnosis

- name: Create a Secret once, and never overwrite it
  ferrokube.core.k8s:
    state: created
    kind: Secret
    name: session
    namespace: shop
    definition:
      stringData:
        key: "{{ lookup('ansible.builtin.password', '/dev/null') }}"

- name: Restart a Deployment, and wait for its new Pods
  ferrokube.core.k8s:
    state: restarted
    kind: Deployment
    name: web
    namespace: shop
    wait: true

- name: Set the status of a custom resource
  ferrokube.core.k8s:
    api_version: example.com/v1
    kind: Backup
    name: nightly
    namespace: shop
    subresource: status
    definition:
      status:
        phase: Verified

- name: Look for misspelt fields, with no cluster
  ferrokube.core.k8s:
    src: manifests/
    validate:
      fail_on_error: true
      only: true

- name: Apply a tree of folders, and leave the replicas to the autoscaler
  ferrokube.core.k8s:
    namespace: shop
    src: manifests/
    recursive: true
    apply: true
    ignore_fields: [spec.replicas]
