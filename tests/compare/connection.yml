# The connection kubectl. The Pod has no Python, so only `raw` and `script` can run in it.
- name: Start a Pod to connect to
  ferrokube.core.k8s:
    namespace: "{{ space }}"
    wait: true
    wait_sleep: 1
    definition:
      apiVersion: v1
      kind: Pod
      metadata: {name: connected}
      spec:
        terminationGracePeriodSeconds: 0
        containers:
          - {name: first, image: "registry.test/app:1", command: [sleep, "3600"], env: [{name: ME, value: first}]}
          - {name: second, image: "registry.test/app:1", command: [sleep, "3600"], env: [{name: ME, value: second}]}

- name: Work in that Pod
  vars:
    ansible_connection: ferrokube.core.kubectl
    ansible_kubectl_namespace: "{{ space }}"
    ansible_kubectl_pod: connected
    ansible_kubectl_container: second
    ansible_remote_tmp: /tmp
  block:
    - name: Run a command in the chosen container
      ansible.builtin.raw: echo $ME; printf '[%s]' '' 'a b'; echo warning >&2

    - name: Run a command that fails in the container
      ansible.builtin.raw: echo out; exit 3
      ignore_errors: true
      vars:
        # kubectl adds a line of its own that names the exit code.
        differs: [stderr]

    - name: Send a script and run it
      ansible.builtin.script: files/count.sh one "two words"

    - name: Connect to a Pod that does not exist
      ansible.builtin.raw: "true"
      ignore_errors: true
      vars:
        ansible_kubectl_pod: missing
        differs: [stderr]
