- name: Foresee an install
  ferrokube.core.helm: &release
    name: charted
    namespace: "{{ space }}"
    chart_ref: "{{ playbook_dir }}/files/chart"
    values: {greeting: hi, nested: {a: 1}}
  check_mode: true
  vars: &with_rc
    differs: [rc]

- name: Install a release
  ferrokube.core.helm: *release
  vars: *with_rc

- name: Leave a release alone, although its chart would now find its own Secret
  ferrokube.core.helm: *release
  vars: *with_rc

- name: Foresee that a release is left alone
  ferrokube.core.helm: *release
  check_mode: true
  vars: *with_rc

- name: Foresee an upgrade
  ferrokube.core.helm:
    <<: *release
    values: {greeting: ho}
  check_mode: true
  vars: *with_rc

- name: Read a release
  ferrokube.core.helm_info: &read
    name: charted
    namespace: "{{ space }}"

- name: Read a release with its defaults
  ferrokube.core.helm_info:
    <<: *read
    get_all_values: true

- name: Read a release that does not exist
  ferrokube.core.helm_info:
    <<: *read
    name: missing

- name: Upgrade with single values
  ferrokube.core.helm:
    <<: *release
    values: {greeting: again}
    set_values:
      - value: size=10000000,title="two words"
      - value: code=007
        value_type: string
      - value: 'list=[1, "two"]'
        value_type: json
  vars: *with_rc

- name: Upgrade over the last values
  ferrokube.core.helm:
    <<: *release
    values: {nested: {b: 2}}
    reuse_values: true
    reset_values: false
  vars: *with_rc

- name: Fail an upgrade that the server refuses
  ferrokube.core.helm:
    <<: *release
    values: {port: 70000}
  ignore_errors: true
  vars:
    differs: [changed]

- name: Repair a release that has failed
  ferrokube.core.helm: *release
  vars: *with_rc

- name: Fail for a context that does not exist
  ferrokube.core.helm:
    <<: *release
    context: missing
  ignore_errors: true
  vars:
    differs: [command, stderr]

- name: Render a chart
  ferrokube.core.helm_template:
    chart_ref: "{{ playbook_dir }}/files/chart"
    name: rendered
    values: {greeting: hi}
  vars:
    differs: [changed]

- name: Install a release to remove
  ferrokube.core.helm:
    <<: *release
    name: passing
  vars: *with_rc

- name: Foresee a removal
  ferrokube.core.helm: &removal
    name: passing
    namespace: "{{ space }}"
    state: absent
  check_mode: true
  vars: *with_rc

- name: Remove a release
  ferrokube.core.helm: *removal
  vars: *with_rc

- name: Remove a release that is gone
  ferrokube.core.helm: *removal
  vars: *with_rc
