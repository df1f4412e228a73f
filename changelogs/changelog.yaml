ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: >-
        The ``k8s`` modules, ``kubeconfig``, the lookups and the filter of kubernetes.core as a Rust binary, a switch
        that needs no edit to a playbook, and the conversion of Terraform configurations.
    release_date: '2026-12-25'
  0.2.0:
    changes:
      release_summary: >-
        One package for Linux and macOS, the Helm modules, the connection ``kubectl``, modules for ConfigMaps and Secrets,
        and fast tasks on cloud clusters.
        Playbooks and clusters from 0.1.0 need no migration.
      major_changes:
        - The package has binaries for Linux and macOS, each on x86-64 and Arm, and needs no Rust there. The Linux ones
          need no C library. The macOS ones are built and inspected, and have not been run.
        - The Helm modules work with Helm 3 and 4. An unchanged release starts no ``helm``.
      minor_changes:
        - A credential plugin runs once for a playbook run. ``cache_credentials=false`` turns that off.
        - An unchanged object of a built-in kind costs one request.
        - Execution environments and Ansible operators work with a read-only collection and any uid.
        - Kubernetes 1.25 to 1.34 is supported. Messages name the release of a server that lacks evictions, a built-in API
          or a field.
        - Each connection option has a ``K8S_AUTH_*`` variable of its own name.
        - After a 401 the credentials are renewed, and the request is sent once more.
        - Lookups run under the ``environment`` of their task, and open vaulted files.
        - Under the switch, diffs have the form of kubernetes.core's, and collections that build on it keep working.
        - The server's warnings about a read reach the task.
        - "k8s - ``state: patched`` with ``label_selectors`` and no name patches every match."
        - k8s_exec - ``kind`` and ``name``, or ``label_selectors``, choose a ready Pod. ``argv`` and ``stdin`` are new.
        - k8s_log - ``all_pods`` reads every Pod, and ``wait_for`` follows logs until a line appears.
        - k8s_rollback - takes ``revision`` and the wait options.
        - k8s_terraform - ``state_file`` supplies what only an apply gives, and one failure names every value that is missing.
        - k8s_terraform - converts installed modules and ``kubectl_manifest``, and returns ``addresses``. Their objects
          were left out, and like any others need ``state_file`` or ``values`` for what only an apply gives.
        - k8s_terraform - has every function but ``rsadecrypt``.
        - k8s_terraform - returns each ``helm_release`` among ``releases``, unless ``skip_releases=true``.
        - Managed hosts of several platforms can share one home folder.
      security_fixes:
        - An explicit ``ca_cert`` is checked against the server even if the kubeconfig has ``insecure-skip-tls-verify``.
        - An OIDC refresh follows no redirect to another server.
        - A kubeconfig, key or token that is given in the wrong option is not quoted in the error, nor is the login in a URL.
      bugfixes:
        - A task that deletes or prunes is refused if its ``namespace``, ``context``, ``kubeconfig`` or a credential is
          empty, and no longer falls back on another target. ``docs/differences.md`` lists each refusal with its way out.
        - An empty ``name`` no longer stands for every object.
        - A deletion under an API version that is gone fails if the object exists under another.
        - k8s - ``prune`` in a loop, or beside another run of the same set, no longer deletes the other's objects.
        - k8s - a refused strategic merge is no longer sent again as a plain merge, which dropped list items.
        - k8s - ``recreate`` refuses a loss of data before the task's first write, also while a controller updates the object.
        - k8s_cp - a copy to a container without a shell no longer stalls on a server before Kubernetes 1.30.
        - A task that writes reads past the cache of an Ansible operator's proxy.
        - k8s_cluster_info - ``singular_name`` is no longer empty on an old server.
        - k8s_terraform - typed nulls, heredocs, Unicode text, repeated keys, ``manifest_decode``, autoscalers and settings that
          the provider never sends come out as in Terraform.
        - Variables in a kubeconfig that is given as text are left alone.
        - A user without ``HOME`` and without an entry in ``/etc/passwd`` no longer crashes the binary.
    modules:
      - name: helm
        description: Install, upgrade and remove a Helm release
        namespace: ''
      - name: helm_info
        description: Read a Helm release
        namespace: ''
      - name: helm_plugin
        description: Install, update and remove a plugin of helm's
        namespace: ''
      - name: helm_plugin_info
        description: List helm's plugins
        namespace: ''
      - name: helm_pull
        description: Download a chart, and perhaps unpack it
        namespace: ''
      - name: helm_registry_auth
        description: Log helm in to an OCI registry, or out
        namespace: ''
      - name: helm_repository
        description: Add a chart repository to helm's list, or remove one
        namespace: ''
      - name: helm_template
        description: Render a chart, with no cluster
        namespace: ''
      - name: k8s_config_map
        description: Make a ConfigMap from values, files and folders, and keep it so
        namespace: ''
      - name: k8s_secret
        description: Make a Secret from values, files, a certificate, a registry's login or new passwords, and keep it so
        namespace: ''
    plugins:
      connection:
        - name: kubectl
          description: Run tasks in a Pod, with no kubectl
          namespace: null
    release_date: '2026-12-31'
