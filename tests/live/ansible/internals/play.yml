- name: Check what needs two hosts
  hosts: web,db
  gather_facts: false
  connection: local
  tasks:
    - test.internals.probe: {checks: worker_task_id worker_host main_process_id}
      register: first
    - test.internals.probe: {checks: worker_task_id}

- name: Check the rest
  hosts: web
  gather_facts: false
  connection: local
  vars:
    colour: green
  vars_files: [sealed.yml]
  environment:
    OF_PLAY: "{{ colour }}"
  tasks:
    - test.internals.probe:
        checks: >-
          connection_of templar_of new_action_like option_is_default option_environment_variable is_ad_hoc is_localhost
          run_folder playbook_folder find_needle require_needle read_file task_environment with_environment_prefix
          remove_remote_tmp add_module_folder with_module_no_log environment_replaced environment_added render_template
          without_omitted can_register_secrets register_reply_secrets resolved_action
      environment:
        OF_TASK: it's {{ colour }}
      vars:
        with_omit: {kept: "{{ colour }}", left_out: "{{ omit }}"}

    - test.internals.alias: {checks: action_redirects resolved_module module_redirects}

    - test.internals.probe: {checks: play_context_of with_internal_args}
      check_mode: true
      diff: true
      no_log: true

    - test.internals.probe: {checks: foreground_check_mode}
      async: 30
      poll: 0

    - test.internals.probe: {checks: run_command becomes_unprivileged_user is_pipelining_enabled}
      become: true
      become_user: someone-else
      vars:
        ansible_become_exe: "{{ playbook_dir }}/programs/sudo"
        ansible_pipelining: false

    - test.internals.probe: {checks: becomes_unprivileged_user is_pipelining_enabled}
      become: true
      become_user: root
      vars:
        ansible_pipelining: true

    - name: Ask the worker
      test.internals.probe: {checks: worker_task worker_host environment_levels}
      delegate_to: localhost
      loop: [a]
      no_log: "{{ item == 'a' }}"
      environment:
        OF_TASK: "{{ item }}"

    - ansible.builtin.include_tasks: included.yml
      with_items: [localhost]
      loop_control: {loop_var: outer}

    - test.internals.probe: {checks: set_connection_no_log}
      connection: ssh
      vars:
        ansible_ssh_executable: "{{ playbook_dir }}/programs/ssh"

    - test.internals.probe: {checks: hide_result}
      register: hidden

    - name: the callbacks
      test.internals.probe: {checks: rewrite_callback_results}
      loop: [original label]
      register: rewritten

    - test.internals.probe: {checks: copy_plain_results_quickly}
      vars: {copied: as-usual}

    - test.internals.probe: {checks: copy_plain_results_quickly}
      vars: {copied: quickly}
      register: copied_quickly

    - ansible.builtin.assert:
        that:
          - copied_quickly.plain | length == 2
          - hidden.word is match('hidden')
          - rewritten.results[0].word is match('original')

    - name: Resolve an action that is a template, without a warning
      action: "{{ 'ansible.builtin.debug' }}"
      when: false
      loop: [a]
      vars: {shows_action: a template}

    - name: Resolve the action of a skipped item
      test.internals.probe: {checks: none}
      when: false
      loop: [a]
      vars: {shows_action: a skipped item}
