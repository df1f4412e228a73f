- name: Deploy a small shop
  hosts: localhost
  gather_facts: false
  vars:
    image: busybox:1.37
    greeting: Welcome
    has_node: true  # Without one no Pod runs, so nothing is waited for.
  module_defaults:
    group/ferrokube.core.k8s:
      namespace: shop
  tasks:
    - name: Create its namespace
      ferrokube.core.k8s:
        kind: Namespace
        name: shop

    - name: Make the database's password, once
      ferrokube.core.k8s_secret:
        name: database
        data:
          DB_USER: shop
        generate: [DB_PASSWORD]

    - name: Install the database from a chart
      ferrokube.core.helm:
        name: database
        namespace: shop
        chart_ref: charts/database
        values:
          existingSecret: database
      register: database

    - name: Wait until it says that it is ready
      ferrokube.core.k8s_log:
        kind: StatefulSet
        name: database
        wait_for: ^ready for
      when: has_node

    - name: Migrate it with a Job, once for each change of the release
      ferrokube.core.k8s_job:
        src: migrate.yaml
        wait_timeout: 60
      register: migration
      when: has_node and database is changed

    - name: Show what the migration has done
      ansible.builtin.debug:
        var: migration.log_lines
      when: migration is not skipped

    - name: Store the site's folder, under a name that changes with it
      ferrokube.core.k8s_config_map:
        name: site
        from_files: [site]
        data:
          greeting: "{{ greeting }}"
        append_hash: true
      register: site

    - name: Expose the web servers
      ferrokube.core.k8s_service:
        name: web
        selector:
          app: web
        ports:
          - name: http
            port: 80

    - name: Roll them out, or else back
      block:
        - name: Apply their Deployment
          ferrokube.core.k8s:
            template: web.yaml.j2
            apply: true
            wait: "{{ has_node }}"
            wait_timeout: 20
      rescue:
        - name: Give up if nothing was written, since a rollback would then undo a good revision
          ansible.builtin.assert:
            that: ansible_failed_result is changed
            quiet: true

        - name: Return to the last revision that worked
          ferrokube.core.k8s_rollback:
            kind: Deployment
            name: web
            wait: true

    - name: Ask their Service for the greeting
      ferrokube.core.k8s_uri:
        service: web
        path: /greeting
        return_content: true
      register: answer
      when: has_node

    - name: Show it
      ansible.builtin.debug:
        msg: "{{ answer.pod }} says {{ answer.content }}"
      when: answer is not skipped
