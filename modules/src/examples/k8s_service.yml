- name: Expose Pods inside the cluster
  ferrokube.core.k8s_service:
    name: web
    namespace: shop
    selector:
      app: web
    ports:
      - name: http
        port: 80
        targetPort: 8080

- name: Open it on every node, leaving its selector and ports as they are
  ferrokube.core.k8s_service:
    name: web
    namespace: shop
    type: NodePort

- name: Make a headless Service
  ferrokube.core.k8s_service:
    name: db
    namespace: shop
    selector:
      app: db
    definition:
      spec:
        clusterIP: None

- name: Get a load balancer, and wait for its address
  ferrokube.core.k8s_service:
    name: web
    namespace: shop
    type: LoadBalancer
    wait_ready: true
