# The edges of Ansible's module protocol. test_ansible.py runs this on three releases of ansible-core.
- name: Protocol
  hosts: localhost
  gather_facts: false
  module_defaults:
    group/ferrokube.core.k8s:
      namespace: "{{ space }}"
    ferrokube.core.k8s_info:
      kind: ConfigMap
  roles:
    - app
  tasks:
    - name: Dates, templated numbers, vaulted values and braces survive
      ferrokube.core.k8s:
        kind: ConfigMap
        name: values
        wait: "yes"
        wait_timeout: "{{ 1 + 2 }}"
        definition:
          data:
            day: 2024-01-02
            vaulted: "{{ vaulted }}"
            braces: !unsafe "{{ 7 * 7 }}"
            town: Zürich

    - name: Module defaults apply
      ferrokube.core.k8s_info:
        name: values
      register: values

    - name: A vaulted manifest and a vaulted kubeconfig are opened
      ferrokube.core.k8s:
        src: vaulted.yaml
        kubeconfig: vaulted-kubeconfig
      environment:
        KUBECONFIG: /dev/null
      register: from_vault

    - name: Check mode and diff mode arrive
      ferrokube.core.k8s:
        kind: ConfigMap
        name: values
        state: absent
      check_mode: true
      diff: true
      register: checked

    - name: The task's environment arrives
      ferrokube.core.k8s_info:
      environment:
        K8S_AUTH_CONTEXT: it's not there
      register: other_context
      ignore_errors: true

    - name: Warnings arrive
      ferrokube.core.k8s:
        kind: ConfigMap
        name: missing
        state: patched

    - name: What JSON cannot carry is refused
      ferrokube.core.k8s:
        kind: ConfigMap
        name: infinite
        definition:
          size: .inf
      register: infinite
      ignore_errors: true

    - name: An undefined variable in a template is named
      ferrokube.core.k8s:
        template: roles/app/templates/in-role.yaml.j2
      register: undefined_variable
      ignore_errors: true

    - name: Async works, with a template
      ferrokube.core.k8s:
        template: roles/app/files/in-role.yaml
      async: 60
      poll: 1
      register: later

    - name: A timeout ends the task
      ferrokube.core.k8s_info:
        name: never
        wait: true
      timeout: 1
      register: cut_short
      ignore_errors: true

    - name: Nothing is shown under no_log
      ferrokube.core.k8s:
        kind: ConfigMap
        name: quiet
        definition:
          data:
            a: "{{ 'deteiuq' | reverse }}"
      no_log: true

    - name: All of it held
      ansible.builtin.assert:
        that:
          - values.resources[0].data.day == '2024-01-02'
          - values.resources[0].data.vaulted == 'opened'
          - values.resources[0].data.town == 'Zürich'
          - values.resources[0].data.braces | length == 11
          - from_vault.result.metadata.name == 'from-vault'
          - checked is changed and 'Zürich' in checked.diff.before
          - other_context.msg.startswith('In the kubeconfig, context "it' ~ "'" ~ 's not there" does not exist')
          - "'Infinity' in infinite.msg"
          - "'untouched' in undefined_variable.msg"
          - later is not changed and later.result.metadata.name == 'from-role'
          - cut_short is failed

- name: Delegation
  hosts: elsewhere
  gather_facts: false
  tasks:
    - name: A delegated task runs here, and its host is never contacted
      ferrokube.core.k8s_info:
        kind: ConfigMap
        name: values
        namespace: "{{ space }}"
      delegate_to: localhost
      register: delegated
      failed_when: delegated.resources | length != 1
