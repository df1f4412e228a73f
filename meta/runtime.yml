# Generated from the Rust source by `make docs`.
requires_ansible: ">=2.16.0"
action_groups:
  helm:
    - helm
    - helm_info
    - helm_plugin
    - helm_plugin_info
    - helm_repository
    - helm_rollback
  k8s:
    - k8s
    - k8s_cluster_info
    - k8s_config_map
    - k8s_cp
    - k8s_drain
    - k8s_exec
    - k8s_info
    - k8s_job
    - k8s_json_patch
    - k8s_log
    - k8s_rollback
    - k8s_scale
    - k8s_secret
    - k8s_secret_info
    - k8s_service
    - k8s_taint
    - k8s_token
    - k8s_uri
plugin_routing:
  modules:
    k8s:
      action_plugin: ferrokube.core.k8s
    k8s_cluster_info:
      action_plugin: ferrokube.core.k8s
    k8s_config_map:
      action_plugin: ferrokube.core.k8s
    k8s_cp:
      action_plugin: ferrokube.core.k8s
    k8s_drain:
      action_plugin: ferrokube.core.k8s
    k8s_exec:
      action_plugin: ferrokube.core.k8s
    k8s_info:
      action_plugin: ferrokube.core.k8s
    k8s_job:
      action_plugin: ferrokube.core.k8s
    k8s_json_patch:
      action_plugin: ferrokube.core.k8s
    k8s_log:
      action_plugin: ferrokube.core.k8s
    k8s_rollback:
      action_plugin: ferrokube.core.k8s
    k8s_scale:
      action_plugin: ferrokube.core.k8s
    k8s_secret:
      action_plugin: ferrokube.core.k8s
    k8s_secret_info:
      action_plugin: ferrokube.core.k8s
    k8s_service:
      action_plugin: ferrokube.core.k8s
    k8s_taint:
      action_plugin: ferrokube.core.k8s
    k8s_terraform:
      action_plugin: ferrokube.core.k8s
    k8s_token:
      action_plugin: ferrokube.core.k8s
    k8s_uri:
      action_plugin: ferrokube.core.k8s
    kubeconfig:
      action_plugin: ferrokube.core.k8s
    helm:
      action_plugin: ferrokube.core.k8s
    helm_info:
      action_plugin: ferrokube.core.k8s
    helm_plugin:
      action_plugin: ferrokube.core.k8s
    helm_plugin_info:
      action_plugin: ferrokube.core.k8s
    helm_pull:
      action_plugin: ferrokube.core.k8s
    helm_registry_auth:
      action_plugin: ferrokube.core.k8s
    helm_repository:
      action_plugin: ferrokube.core.k8s
    helm_rollback:
      action_plugin: ferrokube.core.k8s
    helm_template:
      action_plugin: ferrokube.core.k8s
