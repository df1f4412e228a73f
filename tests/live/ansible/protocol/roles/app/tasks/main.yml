- name: A role's files are found
  ferrokube.core.k8s:
    src: in-role.yaml
  register: from_role

- name: A role's templates are found, and rendered with their own markers
  ferrokube.core.k8s:
    template:
      - path: in-role.yaml.j2
        variable_start_string: "[["
        variable_end_string: "]]"
        block_start_string: "[%"
        block_end_string: "%]"
  vars:
    keys: [one]
  register: from_template

- name: Both arrived
  ansible.builtin.assert:
    that:
      - from_role.result.metadata.name == 'from-role'
      - from_template.result.data | list == ['included', 'one']
      - from_template.result.data.one | length == 20
