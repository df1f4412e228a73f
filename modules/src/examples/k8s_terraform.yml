- name: Convert a Terraform configuration, with its state
  ferrokube.core.k8s_terraform:
    path: infra/
    state_file: infra/terraform.tfstate
    vars:
      env: prod
  register: converted

- name: Apply its objects
  ferrokube.core.k8s:
    definition: "{{ converted.resources }}"

- name: Install its Helm releases
  ferrokube.core.helm: "{{ item }}"
  loop: "{{ converted.releases }}"
  loop_control:
    label: "{{ item.release_name }}"

- name: Convert one cluster's objects once, and keep them as YAML
  ferrokube.core.k8s_terraform:
    path: infra/
    var_files: [infra/prod.tfvars]
    provider: kubernetes.east
    skip_modules: [module.vpc]
    values:
      aws_db_instance.main.address: db.example.com
    dest: files/east.yaml
