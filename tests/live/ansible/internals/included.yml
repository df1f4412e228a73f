- name: Check what reads a task as it was written
  delegate_to: "{{ outer }}"
  environment:
    OF_BLOCK: "{{ outer }}"
  module_defaults:
    ansible.builtin.debug: {msg: "{{ outer }}"}
  block:
    - test.internals.probe:
        checks: enclosing_loops written_loop written_args written_delegate written_levels
        word: "{{ item }}"
      loop: "{{ [colour] }}"
      environment:
        OF_TASK: "{{ item }}"
      module_defaults:
        ansible.builtin.debug: {msg: "{{ item }}"}
      vars:
        delegate_variable: outer

    - test.internals.probe:
      args: "{{ all_args }}"
      delegate_to: "{{ inventory_hostname }}"
      vars:
        all_args: {checks: written_args written_delegate}
        delegate_variable: inventory_hostname
