- name: Deploy a small shop
  hosts: localhost
  gather_facts: false
  vars:
    greeting: Welcome
    sale: true
  tasks:
    - name: Create its namespace
      ferrokube.core.k8s:
        kind: Namespace
        name: shop

    - name: Apply its configuration and its Deployment
      ferrokube.core.k8s:
        namespace: shop
        template: shop.yaml.j2
        apply: true
        prune: shop
      register: applied

    - name: Say what was pruned
      ansible.builtin.debug:
        msg: "{{ item }} is no longer listed, so it was deleted"
      loop: "{{ applied.pruned | map(attribute='kind') | zip(applied.pruned | map(attribute='metadata.name')) | map('join', ' ') }}"

    - name: Install its banner from a chart
      ferrokube.core.helm:
        name: banner
        namespace: shop
        chart_ref: charts/banner
        values:
          text: "{{ greeting }} to the shop"

    - name: Expose it
      ferrokube.core.k8s_service:
        name: web
        namespace: shop
        selector:
          app: web
        ports:
          - name: http
            port: 80

    - name: Ask for three replicas
      ferrokube.core.k8s_scale:
        kind: Deployment
        name: web
        namespace: shop
        replicas: 3
        wait: false  # This cluster has no node to run them on.

    - name: Read the Service back
      ferrokube.core.k8s_info:
        kind: Service
        name: web
        namespace: shop
      register: web

    - name: Show its address
      ansible.builtin.debug:
        msg: The shop is at {{ web.resources[0].spec.clusterIP }}
