- name: Learn what the cluster serves
  ferrokube.core.k8s_cluster_info:
  register: cluster

- name: Add a monitor only where its operator is installed
  ferrokube.core.k8s:
    src: service-monitor.yaml
  when: "'monitoring.coreos.com/v1' in cluster.apis"
