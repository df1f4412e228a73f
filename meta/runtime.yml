requires_ansible: ">=2.16.0"
action_groups:
  k8s:
    - k8s
    - k8s_cluster_info
    - k8s_info
    - k8s_scale
    - k8s_service
plugin_routing:
  modules:
    k8s:
      action_plugin: ferrokube.core.k8s
    k8s_cluster_info:
      action_plugin: ferrokube.core.k8s
    k8s_info:
      action_plugin: ferrokube.core.k8s
    k8s_scale:
      action_plugin: ferrokube.core.k8s
    k8s_service:
      action_plugin: ferrokube.core.k8s
    k8s_terraform:
      action_plugin: ferrokube.core.k8s
