# The Helm modules that need no cluster, but for helm_registry_auth, which needs a registry. Both collections share
# one home, so each task list removes what it adds there.
- name: Pack the chart
  ansible.builtin.command: helm package {{ playbook_dir }}/files/chart --destination {{ playbook_dir }}/site

- name: Index the chart
  ansible.builtin.command: helm repo index {{ playbook_dir }}/site

- name: Add a repository
  ferrokube.core.helm_repository: &repository
    name: compared
    url: "{{ site }}"
  vars: &with_more_keys
    # ferrokube.core returns the same keys whether or not it has run helm.
    differs: [rc, repo_name, repo_url]

- name: Leave a repository alone
  ferrokube.core.helm_repository: *repository
  vars:
    differs: [rc, command, stdout, stdout_lines, stderr, stderr_lines]

- name: Refuse another URL for a repository
  ferrokube.core.helm_repository:
    <<: *repository
    url: "{{ site }}/other"
  ignore_errors: true

- name: Pull and unpack a chart
  ferrokube.core.helm_pull: &pull
    chart_ref: shop
    repo_url: "{{ site }}"
    chart_version: 1.0.0
    destination: "{{ playbook_dir }}"
    untar_chart: true

- name: Leave a pulled chart alone
  ferrokube.core.helm_pull: *pull

- name: Remove a repository
  ferrokube.core.helm_repository:
    name: compared
    state: absent
  vars: *with_more_keys

- name: Install a plugin
  ferrokube.core.helm_plugin: &plugin
    plugin_path: "{{ playbook_dir }}/files/plugin"

- name: Leave a plugin alone
  ferrokube.core.helm_plugin: *plugin
  vars:
    # kubernetes.core returns the output of an install that helm has refused.
    differs: [stdout, stderr]

- name: List the plugins
  ferrokube.core.helm_plugin_info:
  vars:
    differs: [changed]

- name: Uninstall a plugin
  ferrokube.core.helm_plugin:
    plugin_name: greet
    state: absent
