- name: Migrate the database
  ferrokube.core.k8s_job:
    namespace: shop
    name: migrate
    definition:
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: migrate
                image: registry.example.com/shop:1.4.2
                command: [./manage, migrate]
  register: migration
  changed_when: "'No migrations to apply' not in migration.log"

- name: Run the nightly backup now
  ferrokube.core.k8s_job:
    namespace: shop
    from_cronjob: backup
    wait_timeout: 3600
