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
  0.3.0:
    changes:
      release_summary: >-
        A task on a distant cluster takes one round trip, and ``--check --diff`` previews a whole playbook on an empty cluster.
        New modules run a Job, call a Service, read a Secret, get a token and roll a release back.
        A Helm release is upgraded only when its inputs differ, and its drift and its CRDs can be looked after.
        A task acts only on the cluster and as the user that it names, and Ansible's output has no secret.
        By default nothing is lost, no input is dropped, and a task that succeeds is done, so read the breaking changes.
        Releases and objects from 0.2.0 need no migration.
      breaking_changes:
        - A write is refused if its ``context``, ``host``, ``namespace``, credential or impersonation is empty, or the
          ``K8S_AUTH_*`` or ``HELM_KUBE*`` variable of one. That includes ``k8s_exec``, ``k8s_cp``, ``helm`` and the connection. Give it a
          value, use ``omit``, or unset the variable.
        - A write with an empty ``kubeconfig``, ``K8S_AUTH_KUBECONFIG`` or ``KUBECONFIG`` is refused unless no variable names a
          kubeconfig and the machine knows one server. Use ``omit``, or unset the variable.
        - A write is refused if ``name`` beside selectors, or an entry of the selectors, is empty. Leave it out.
        - A write is refused if ``K8S_AUTH_HOST`` names another server than the task's own ``context`` or ``kubeconfig``.
          Unset the variable, or give ``host`` as an option.
        - A credential of the task's is the only one sent, so ``api_key`` no longer loses to a client certificate. Leave it out
          to act as the kubeconfig's user, or give ``client_cert`` and ``client_key`` too where both are needed.
        - "``impersonate_user`` no longer keeps the groups of the kubeconfig's impersonation. Give ``impersonate_groups``."
        - "``KUBECONFIG`` beats a Pod's service account, even if its files are missing. Unset it to use the account."
        - A kubeconfig's credentials are not sent over plain HTTP, except to loopback. Use ``https://``, or give ``api_key``.
        - Only the credential plugins of AWS, Azure and Google Cloud run once for a playbook run. Set
          ``cache_credentials=true`` for another, if the playbook does not change who is signed in.
        - A kubeconfig's credential plugin is not run beside its client certificate, as in kubectl. Remove the certificate to
          use the plugin.
        - Refreshed OIDC tokens are saved in their kubeconfig, which loses its comments. ``persist_config=false`` keeps the file.
        - The values of Secrets and releases, and tokens, are masked in Ansible's output, that of ad-hoc calls included.
          To see or parse one, register the result and use ``debug``.
        - A failed wait quotes a log only if it can read each Secret of the Pod. Give the account ``get`` on them.
        - A field that the cluster does not know fails the task, unless it is null. Correct it, or give ``k8s`` the option
          ``validate`` without ``fail_on_error``.
        - A manifest, a kubeconfig or a file of Helm values is refused if it repeats a key with another value, or has an unquoted
          ``&word`` that reads as null. Keep one value, or quote the text. A file of values is also refused for an unquoted
          ``!word``, and under Helm 3 for a second document. Quote the text, or make it one document.
        - "``wait_condition`` implies ``wait``. Set ``wait=false`` where the task is not to wait."
        - A wait for a condition fails if the object never comes. Use a plain ``wait`` where it may be missing.
        - "``wait_ready`` needs a status from a custom resource whose kind shows one. Use ``wait`` for one that has no controller."
        - An object that is to be present, and is being deleted, is waited for and created anew. Use ``state=patched`` to write
          to it as it is.
        - A write that fails and may have been stored reports ``changed``. Test ``is succeeded`` too where that must be sure.
        - k8s - what an object owns is deleted with it, a Job's Pods too. Set ``delete_options.propagationPolicy=Orphan`` to keep
          them.
        - k8s - a deletion fails under a misspelt kind whose object exists, and with a ``kind`` alone. Correct the kind, or give
          ``name``, ``label_selectors`` or ``delete_all``.
        - k8s - an ``apply`` that leaves out a mapping or a list keeps what others have put there. Give it as ``null`` to remove
          it whole.
        - k8s - an ``apply`` whose keys no annotation can hold, even compressed, is refused. Use ``server_side_apply`` or ``force``.
        - k8s - a first server-side apply removes what a client-side apply set and the definition lacks. Put those fields into
          the definition, or use ``state=patched``.
        - k8s - ``server_side_apply`` without ``apply`` is refused. Set ``apply=true``, or ``apply=false`` to go on patching.
        - k8s - a task is refused that would prune what an earlier task of the run has listed, or anything in a loop whose item
          does not choose the set. Give all definitions to one task, or put the item into ``prune`` or ``namespace``. A set
          ``NAME.in.NAMESPACE`` is reached by giving that as ``prune``.
        - A folder in ``src`` that holds no manifest is refused. Leave it out.
        - k8s_config_map, k8s_secret - only the keys that these modules have set are removed, and a generated key only when
          ``data`` gives it as null. Set ``exclusive=true`` for exactly the listed keys. On an object from 0.2.0, run the task
          once before a key leaves it, or give that key as null.
        - k8s_config_map, k8s_secret - a null in ``data`` removes its key, where it was refused. Use the filter ``mandatory`` or
          ``default`` on a variable that may be null.
        - k8s_config_map, k8s_secret - a folder without a file, an empty env file, an env line whose variable is not set, and an
          empty ``data`` that would remove keys are refused. Leave the source out, write ``KEY=``, or set ``exclusive=true``.
        - k8s_config_map, k8s_secret - a link to a file in a folder gives a key. Name the files where one is not to be stored.
        - k8s_secret - a task with ``reveal`` and nothing to write fails if the Secret is missing. Create it in an earlier task.
        - k8s_drain - waits for budgets and for its Pods to go, by default for their grace period and two minutes more. Set
          ``delete_options.wait=false`` where it is not to wait.
        - k8s_rollback - fails for a named workload that is missing. Look with ``k8s_info`` first where it may be.
        - "k8s_exec - check mode skips every command. Give a task that only reads ``check_mode: false``."
        - k8s_exec - ``stdin`` is refused in a container without a shell. Give the input as an argument or in a mounted file.
        - k8s_exec, k8s_log, connection kubectl - a default-container annotation that names no container fails in a Pod of
          several. Name the container.
        - k8s_cp - a folder is refused if the destination has its name or shares an entry's name with it, and is no exact copy.
          End the source with ``/``, and name the folder that is to be the copy.
        - k8s_cp, connection kubectl - a copy to a Pod needs ``mv`` and ``rm``, the connection's also ``wc``, and room for both
          the old and the new file. Add the programs, or use a container that shares the volume.
        - k8s_cp, connection kubectl - a file that is itself a mount, or lies in a folder that is closed to writing, is no longer
          written in place. Mount its folder, or copy to another path.
        - k8s_cp - links in a fetched folder are copied, and one that is absolute or leads out is refused. Pack such a folder
          with ``tar``, and copy that file.
        - k8s_log - ``wait_for`` counts only Pods of the workload's current revision. Use ``label_selectors`` for any revision.
        - k8s_terraform, lookup terraform - a module that is not installed, or is out of date, fails the task. Run
          ``terraform init``, or name it in ``skip_modules``.
        - k8s_terraform, lookup terraform - a field that the configuration sets and Terraform ignores comes from the state or is a
          missing value. Give a refreshed ``state_file``, or put the field in ``values``, where null leaves it out.
        - k8s_terraform, lookup terraform - these are missing values too - the name of an object with ``generate_name``, another
          provider's attribute on which the configuration and the state disagree, and the unknown result of a conditional that
          decides its type. Give a current ``state_file``, or ``values``.
        - k8s_terraform, lookup terraform - a key of ``values`` that nothing reads fails if it names what a converted resource
          sets, or what ``state_file`` lacks. Correct it, or take it out.
        - k8s_terraform, lookup terraform - a certificate signing request is skipped. Make it with ``k8s`` if it is needed.
        - k8s_terraform - a release without ``version`` takes the state's, or is a missing value. Set ``version``, ``state_file``
          or ``values``.
        - k8s_terraform - a release with an argument that ``helm`` lacks, such as ``verify`` or ``repository_password``, is skipped
          and is not among ``addresses``. To convert it without, set that argument to null in ``values``.
        - k8s_terraform - a release that cannot be converted always fails the task, and ``releases`` is always returned. Set
          ``skip_releases=true`` for the objects alone.
        - k8s_scale - a scaling by label needs a namespace from the task or its context. Loop over the namespaces.
        - k8s_exec - is refused if a ``pod`` names another default container than its first. Set ``container``.
        - k8s_exec, k8s_cp - an empty ``container`` is refused for a Pod that has several. Give it a value, or use ``omit``.
        - k8s_exec, k8s_log - a workload stands only for the Pods that it owns. Use ``label_selectors`` for all that match.
        - lookup k8s - an unknown option or an unnamed argument is refused, and selectors apply beside a name. Remove them.
        - lookup kustomize - an unnamed argument is the folder, and an unknown option is refused. Remove what was ignored.
        - connection kubectl - keeps the context's namespace beside a host and a token. Set ``ansible_kubectl_namespace`` to
          ``default`` where that was meant.
        - The Helm modules and the connection obey every ``K8S_AUTH_*`` variable, such as ``K8S_AUTH_IMPERSONATE_USER``. Unset
          one that was for the other tasks alone.
        - helm, helm_info - ``validate_certs=true`` beats a kubeconfig's ``insecure-skip-tls-verify``. Leave it out to follow
          the kubeconfig.
        - helm_plugin, helm_repository - a plugin gets the task's cluster in ``KUBECONFIG``, and no longer in ``HELM_KUBE*``.
          A hook that reads those variables can ask kubectl.
        - helm_template, k8s_terraform - a file that holds a Secret gets the mode 0600, also if it exists. Copy it where other
          users must read it.
        - helm - what a chart reads with ``lookup`` or from ``.Capabilities`` starts no upgrade. To follow it restarted Pods,
          and deleted objects that a chart makes only once. Set ``upgrade=always`` where a release must follow it.
        - helm - with ``wait`` or ``atomic``, an unchanged release is waited for too, and a missing or unready workload fails
          the task. Leave both out where that is not wanted.
        - helm - ``wait_for_jobs`` implies ``wait``. Leave it out where the task is not to wait.
        - helm - ``reuse_values`` or ``reset_then_reuse_values`` alone keeps the values. Leave it out to drop them.
        - helm - an upgrade creates the CRDs of ``crds/`` that the cluster lacks. Set ``skip_crds`` where they are not wanted.
        - helm - in check mode ``status`` has the same shape for an unchanged release as for any other. Read
          ``status.release_values.declared.revision`` in the place of ``status.revision``.
        - helm, helm_info - a failure no longer has the HTTP code in ``status``. Read ``reason``.
        - helm, helm_template - a ``$NAME`` in ``set_values`` whose variable is set is refused. Use the lookup ``env`` for the
          variable, or give the text in ``values``.
        - helm, helm_template - ``update_repo_cache`` and ``dependency_update`` fail if a repository that the chart needs cannot
          be updated. Leave the option out to use the cached index.
        - helm_plugin - ``state=latest`` fails for a plugin that is missing. Install it first with ``state=present``.
        - helm, helm_pull, helm_template - check mode fails for a namespace, a kind or a repository that is missing and that no
          earlier task of this collection brings. Give a task that brings it in another way ``check_mode=false``, or skip
          the later one when ``ansible_check_mode`` is true.
        - Under ``--check``, a task that repeats an earlier task's change reports ``ok``, as in the real run. To ask about the
          cluster as it is, run without ``--check`` and give the task ``check_mode=true``.
      minor_changes:
        - k8s - ``ignore_fields`` leaves fields to others once the object exists, in every way of updating.
        - k8s, k8s_scale, k8s_service, lookup k8s - ``recursive`` reads the subfolders of a folder in ``src``.
        - k8s_info - ``wait_absent`` waits until nothing matches.
        - k8s_info - takes a kind with its group, such as ``deployments.apps``, and warns of a misspelt one.
        - k8s_secret - ``from_secret`` copies another Secret.
        - The manual has a guide, recipes, a page for troubleshooting, and a reference of each module and plugin.
        - The switch prints the line that ansible-lint needs under it.
        - Check mode goes by what earlier tasks would have brought, so ``--check --diff`` gets through a playbook on an empty
          cluster. A missing local file gets a warning there.
        - helm - ``drift`` reports or repairs objects that were edited by hand, apart from ``ignore_fields``.
        - helm - ``crds=upgrade`` applies a chart's changed CRDs, and ``recover_pending`` deploys over a release that was cut off.
        - helm - takes ``repo_username``, ``repo_password`` and ``chart_ca_cert``. A conflict names ``force_conflicts``.
        - helm_info - lists ``releases`` where it is given no name, and returns a release's ``history``.
        - helm_template - takes ``kube_version`` and ``api_versions``.
        - A line of progress names its host. A release that is not waited for prints only those of its hooks.
        - With ``-vvv`` a task shows its cluster and identity, where each came from, each request, and each call of helm.
        - Connections stay open for the playbook run, so a task on a distant cluster takes one round trip in the place of three.
          ``keep_connections=false`` or ``K8S_AUTH_KEEP_CONNECTIONS=false`` turns that off.
        - A typed List such as ``ConfigMapList`` needs no discovery, and a lookup or a connection loads faster.
        - From ansible-core 2.19, a result with many objects reaches the callbacks faster.
        - A task's own ``loop`` that prunes a set for each item takes time in proportion to its length, unless it has ``register``.
        - k8s_cp - a small copy to a Pod takes two commands in the place of four.
        - k8s_json_patch - a patch that is sure to change nothing is not sent.
        - k8s_log - a Pod and its log are read together.
        - The Helm modules take the connection options of ``k8s``.
        - k8s_terraform, lookup terraform - a vaulted file directly in the root module's folder is opened, and no vaulted
          file is copied to disk.
        - k8s_terraform, lookup terraform - ``skip_modules`` leaves modules out.
        - lookup k8s - takes ``name``, ``label_selectors`` and ``field_selectors``.
        - A credential plugin may print YAML, and what it asks is shown while it waits. One that fails runs once for all forks.
        - helm - ``upgrade`` is ``changed``, ``always`` or ``never``.
        - helm - a chart whose version may move needs no helm while its repository's index has the same versions.
        - helm - a warning names each CRD that the cluster has in another form than the chart's ``crds/``.
        - A vaulted certificate, key, keyring, chart archive or file of ``set_values`` is opened.
        - Manifests may have the spellings that kubectl takes although YAML forbids them, such as a comment with no space
          before it.
      security_fixes:
        - A download is no longer led from HTTPS to plain HTTP by a redirect that spells the scheme in capitals.
        - The items of a ``SecretList`` in a chart are masked although they omit their kind.
        - On ansible-core 2.19.0 to 2.19.3, a skipped item of a loop is masked too.
        - A quoted log is masked for every Secret that its Pod refers to.
        - At ``-vvv`` ssh shows neither a module's reply nor a token in the task's ``environment``.
        - helm_plugin - the login in a plugin's URL is on no command line.
        - A Helm task that is cut off leaves no copy of the cluster's credentials.
        - A token in the URL of a chart repository is neither on helm's command line nor in ``command``.
      bugfixes:
        - k8s_json_patch - a refused patch of many ``copy`` operations no longer uses up the memory.
        - helm - a task that is cut off interrupts helm, which records the failure or rolls back, and leaves no pending release.
        - lookup k8s - no longer warns that its valid options are ignored.
        - k8s, k8s_secret - an object that ``recreate`` has deleted and cannot create again is returned whole, whatever
          ``hidden_fields`` says, and is saved in a private file.
        - k8s - an aggregated ClusterRole keeps the rules that the cluster has gathered.
        - k8s - an ``apply`` with more keys than the last-applied annotation holds removes one that is left out later.
        - k8s - a patch of a variable that ``env`` lists twice takes effect.
        - k8s - ``validate`` passes a field that the cluster knows and Kubernetes 1.34 lacks.
        - k8s_cp, connection kubectl - a copy that fails or is cut off leaves the old file whole, and its parts are cleared away.
        - k8s_exec, connection kubectl - a command of 128 KB runs, and piped input arrives whole.
        - k8s_log - ``wait_for`` watches, obeys ``request_timeout``, and no longer stalls on many Pods with sidecars.
        - Every wait obeys ``Retry-After``.
        - k8s_terraform - an override file's ``lifecycle`` is merged argument by argument.
        - An object whose CRD an earlier task has just written waits until that is served.
        - A failed wait for a StatefulSet names the Pod that Kubernetes will not replace.
        - helm - a release that ends pending fails the task.
        - helm - a plugin that fetches values or a chart gets the task's cluster, and a credential plugin the user's kubeconfig.
        - helm - works with a wrapper that brings its own kubeconfig, with several kubeconfigs that each have a current
          context, and with a helm that prints its version without ``v``.
        - helm - a pinned chart follows the query of ``chart_repo_url``.
        - helm, helm_info - a release that has failed is read without its history.
        - Files of values, chart folders, ``.helmignore`` and passwords that end in a line break are read as helm reads them.
        - Every failure of a Helm module has ``command``, ``stdout`` and ``stderr``, and masking leaves kinds and names readable.
        - Forks no longer lose each other's writes to helm's repositories and registry logins.
        - helm_pull - a login no longer loses the certificate authority of an added repository.
        - An option of nothing but whitespace counts as empty everywhere. ``k8s_info`` listed every object for such a name.
        - A SOCKS proxy that refuses the password is not asked again.
        - k8s - ``validate.only`` needs no cluster for a typed or a nested List.
        - k8s_cp - a hard link that names a file which is already fetched fails the copy. It emptied that file.
        - k8s_drain - a selector that cannot be read is blamed on ``pod_selectors``.
        - k8s_terraform - a vaulted file that cannot be opened, an unreadable ``.terraform/environment`` and a state that is not
          UTF-8 fail the task. ``pathexpand`` cleans its path, as in Terraform.
    modules:
      - name: helm_rollback
        description: Roll a Helm release back to an earlier revision
        namespace: ''
      - name: k8s_job
        description: Run a Job now, wait for its end, and return its log
        namespace: ''
      - name: k8s_secret_info
        description: Read the values of a Secret, decoded
        namespace: ''
      - name: k8s_token
        description: Get a token of a service account that expires, and a kubeconfig with it
        namespace: ''
      - name: k8s_uri
        description: Call a Service, a workload or a Pod over HTTP, with no route to it
        namespace: ''
    release_date: '2027-01-03'
