- name: Migrate the database
  ferrokube.core.k8s_exec:
    namespace: shop
    pod: web-0
    command: ./manage.py migrate

- name: Ask whether a file exists, in a container other than the first
  ferrokube.core.k8s_exec:
    namespace: shop
    pod: web-0
    container: proxy
    command: test -e /run/ready
  register: probe
  check_mode: false
  changed_when: false
  failed_when: probe.rc not in [0, 1]

- name: Feed a script to the database, in any ready Pod of its StatefulSet
  ferrokube.core.k8s_exec:
    namespace: shop
    kind: StatefulSet
    name: database
    argv: [psql, --set, ON_ERROR_STOP=1, --dbname, shop]
    stdin: "{{ lookup('file', 'schema.sql') }}"
