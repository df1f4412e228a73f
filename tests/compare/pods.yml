# k8s_exec, k8s_log, k8s_cp and k8s_drain. Left out: a repeated copy, which kubernetes.core reports as a change,
# and a folder from a Pod, which it cannot fetch with the current Python client.
- name: Start a Pod to work in
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    wait: true
    wait_sleep: 1
    definition:
      apiVersion: v1
      kind: Pod
      metadata: {name: pods-shell, labels: {app: pods-shell}}
      spec:
        terminationGracePeriodSeconds: 0
        containers:
          - {name: first, image: "registry.test/app:1", command: [sh, -c, "seq 3; exec sleep 3600"]}
          - {name: second, image: "registry.test/app:1", command: [sh, -c, "echo second; exec sleep 3600"]}

- name: Run a command that fails
  ferrokube.core.k8s_exec:
    namespace: "{{ space }}"
    pod: pods-shell
    command: sh -c 'echo out; echo err >&2; exit 3'
  register: pods_failed
  ignore_errors: true
  vars:
    differs: [msg]

- name: Check what the failed command reports
  ansible.builtin.assert:
    that:
      - pods_failed is failed
      - pods_failed.rc == 3
      - pods_failed.stdout_lines == ['out']
      - pods_failed.stderr_lines == ['err']

- name: Read the end of one container's log
  ferrokube.core.k8s_log:
    namespace: "{{ space }}"
    name: pods-shell
    container: first
    tail_lines: 2
  register: pods_tail
  failed_when: pods_tail.log_lines != ['2', '3', '']

- name: Read every container's log by selector
  ferrokube.core.k8s_log:
    namespace: "{{ space }}"
    label_selectors: [app=pods-shell]
    all_containers: true
  register: pods_logs
  failed_when: pods_logs.log_lines != ['1', '2', '3', 'second', '']

- name: Make a local folder for copies
  ansible.builtin.tempfile:
    state: directory
  register: pods_folder

- name: Copy, and remove the local folder
  block:
    - name: Write content to a Pod
      ferrokube.core.k8s_cp:
        namespace: "{{ space }}"
        pod: pods-shell
        container: first
        content: hello
        remote_path: /tmp/greeting

    - name: Fetch a file from a Pod
      ferrokube.core.k8s_cp:
        namespace: "{{ space }}"
        pod: pods-shell
        container: first
        state: from_pod
        remote_path: /tmp/greeting
        local_path: "{{ pods_folder.path }}/greeting"

    - name: Copy a folder to a Pod
      ferrokube.core.k8s_cp:
        namespace: "{{ space }}"
        pod: pods-shell
        container: second
        local_path: "{{ pods_folder.path }}"
        remote_path: /tmp/folder

    - name: Read the copy with a command
      ferrokube.core.k8s_exec:
        namespace: "{{ space }}"
        pod: pods-shell
        container: second
        command: cat /tmp/folder/greeting
      register: pods_copy
      failed_when: pods_copy.stdout != 'hello'
  always:
    - name: Remove the local folder for copies
      ansible.builtin.file:
        path: "{{ pods_folder.path }}"
        state: absent

- name: Drain a Node, and delete it
  block:
    - name: Create a Node to drain, with a Pod
      ferrokube.core.k8s:
        definition:
          - apiVersion: v1
            kind: Node
            metadata: {name: "{{ space }}-drained"}
            spec:
              taints: [{key: compare, effect: NoSchedule}]
          - apiVersion: v1
            kind: Pod
            metadata: {name: pods-drained, namespace: "{{ space }}"}
            spec:
              nodeName: "{{ space }}-drained"
              containers: [{name: app, image: "registry.test/app:1"}]

    - name: Refuse to drain a Pod without an owner
      ferrokube.core.k8s_drain:
        name: "{{ space }}-drained"
      register: pods_refused
      failed_when: "'cannot delete Pods not managed by' not in pods_refused.msg"

    - name: Predict a drain
      ferrokube.core.k8s_drain:
        name: "{{ space }}-drained"
        delete_options: {force: true}
      check_mode: true

    - name: Drain the Node
      ferrokube.core.k8s_drain:
        name: "{{ space }}-drained"
        delete_options: {force: true, terminate_grace_period: 0, wait_timeout: 30, wait_sleep: 1}
      register: pods_drained
      failed_when: "'marked unschedulable. 1 Pod(s) deleted from node.' not in pods_drained.result"

    - name: Cordon the drained Node
      ferrokube.core.k8s_drain:
        name: "{{ space }}-drained"
        state: cordon

    - name: Uncordon the drained Node
      ferrokube.core.k8s_drain:
        name: "{{ space }}-drained"
        state: uncordon
  always:
    - name: Delete the drained Node
      ferrokube.core.k8s:
        kind: Node
        name: "{{ space }}-drained"
        state: absent
