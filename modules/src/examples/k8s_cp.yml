- name: Keep a folder in a Pod up to date
  ferrokube.core.k8s_cp:
    namespace: shop
    pod: web-0
    local_path: /srv/assets/
    remote_path: /var/www/assets

- name: Write a file in a Pod
  ferrokube.core.k8s_cp:
    namespace: shop
    pod: web-0
    content: "Back at noon\n"
    remote_path: /var/www/notice.txt

- name: Fetch a dump
  ferrokube.core.k8s_cp:
    namespace: shop
    pod: db-0
    container: postgres
    state: from_pod
    remote_path: /tmp/shop.dump
    local_path: /backups/shop.dump
