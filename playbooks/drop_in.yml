# ansible-playbook ferrokube.core.drop_in -e dest=DIR
- name: Write a kubernetes.core that routes to ferrokube.core
  hosts: localhost
  connection: local
  gather_facts: false
  become: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
  tasks:
    - name: Check that a folder is named
      ansible.builtin.fail:
        msg: Name the folder to write with -e dest=DIR.
      when: not dest | default('')

    - name: Write the collection
      ansible.builtin.command:
        argv:
          - "{{ ansible_playbook_python }}"
          - "{{ playbook_dir }}/files/drop_in.py"
        stdin: "{{ request | to_json }}"
      vars:
        request:
          dest: "{{ dest | expanduser | realpath }}"
          collections_paths: "{{ query('ansible.builtin.config', 'COLLECTIONS_PATHS') | flatten }}"
          scan_sys_path: "{{ lookup('ansible.builtin.config', 'COLLECTIONS_SCAN_SYS_PATH') }}"
          check_mode: "{{ ansible_check_mode }}"
      # The script honours check mode itself, where Ansible would skip the command.
      check_mode: false
      register: written
      changed_when: written.rc == 0 and (written.stdout | from_json).changed

    - name: Say how to use it
      ansible.builtin.debug:
        msg: "{{ (written.stdout | from_json).advice }}"
