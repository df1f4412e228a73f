- name: Change one container's image, and wait for the rollout
  ferrokube.core.k8s_json_patch:
    kind: Deployment
    namespace: shop
    name: web
    patch:
      - op: test
        path: /spec/template/spec/containers/0/name
        value: web
      - op: replace
        path: /spec/template/spec/containers/0/image
        value: nginx:1.29
    wait: true
