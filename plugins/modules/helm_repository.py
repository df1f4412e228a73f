#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts its result and changes nothing.
    support: full
  diff_mode:
    description: Shows what it changes.
    support: none
author:
- The ferrokube project (!UNKNOWN)
description:
- Add a chart repository to helm's list, or remove one.
- "Of a repository that is there, what the task gives is changed if it differs, and what it omits stays. No
   cluster is contacted: the options for one only reach helm's plugins."
extends_documentation_fragment: []
module: helm_repository
notes:
- >-
  B(What is a change.) The task changes something if the repository is missing, or if its
  password or a setting differs. What the task omits stays. Another URL needs C(force_update),
  which is always a change.
- >-
  B(The login.) C(username) and C(password) are the repository's here, and not the
  cluster's.
- >-
  B(Forks) take turns at helm's list of repositories. helm's plugins get the task's
  kubeconfig, or an empty one if the options lead nowhere.
options:
  api_key:
    description:
    - >-
      A bearer token. As any credential of the task's, it takes the place of all of the
      kubeconfig's.
    - If omitted, E(K8S_AUTH_API_KEY) or else E(HELM_KUBETOKEN) is used.
    type: str
  binary_path:
    description:
    - The helm to run, of version 3 or 4. Without it, the one on C(PATH).
    type: path
  ca_cert:
    aliases:
    - ssl_ca_cert
    description:
    - A PEM file of the authorities that the server's certificate is checked against.
    - >-
      If omitted, E(K8S_AUTH_CA_CERT) or else E(K8S_AUTH_SSL_CA_CERT) or else
      E(HELM_KUBECAFILE) is used.
    type: path
  cache_credentials:
    description:
    - >-
      Whether the answer of the kubeconfig's credential plugin serves the later tasks of the
      playbook run, until it expires or is refused. Without this option it does for the plugins of
      AWS, Azure and Google Cloud, since a new login shows in their files. Set it to true for
      another plugin if the playbook does not change who is signed in.
    - >-
      It is kept in Ansible's temporary folder on the controller. A task on a managed host
      always runs the plugin.
    - If omitted, E(K8S_AUTH_CACHE_CREDENTIALS) is used.
    type: bool
  client_cert:
    aliases:
    - cert_file
    description:
    - A PEM file with a client certificate.
    - If omitted, E(K8S_AUTH_CLIENT_CERT) or else E(K8S_AUTH_CERT_FILE) is used.
    type: path
  client_key:
    aliases:
    - key_file
    description:
    - A PEM file with the key of C(client_cert).
    - If omitted, E(K8S_AUTH_CLIENT_KEY) or else E(K8S_AUTH_KEY_FILE) is used.
    type: path
  context:
    aliases:
    - kube_context
    description:
    - The kubeconfig context to use in place of the current one.
    - If omitted, E(K8S_AUTH_CONTEXT) or else E(HELM_KUBECONTEXT) is used.
    type: str
  force_update:
    aliases:
    - force
    default: false
    description:
    - >-
      Write the repository anew and fetch its index, which is always a change. Another URL
      under the name needs this.
    type: bool
  host:
    description:
    - The URL of the API server.
    - If omitted, E(K8S_AUTH_HOST) or else E(HELM_KUBEAPISERVER) is used.
    type: str
  impersonate_groups:
    description:
    - The groups to act as, with C(impersonate_user).
    - If omitted, E(K8S_AUTH_IMPERSONATE_GROUPS) or else E(HELM_KUBEASGROUPS) is used.
    elements: str
    type: list
  impersonate_user:
    description:
    - The user to act as.
    - If omitted, E(K8S_AUTH_IMPERSONATE_USER) or else E(HELM_KUBEASUSER) is used.
    type: str
  insecure_skip_tls_verify:
    aliases:
    - skip_tls_certs_check
    description:
    - Do not check the repository's certificate. That of a new repository is checked.
    type: bool
  keep_connections:
    description:
    - >-
      Whether connections to the cluster stay open for the later tasks of the playbook run,
      which spares each task two round trips. They do unless this is false.
    - >-
      A small process on the controller holds them, and ends with the run. A task on a managed
      host opens its own.
    - If omitted, E(K8S_AUTH_KEEP_CONNECTIONS) is used.
    type: bool
  kubeconfig:
    aliases:
    - kubeconfig_path
    description:
    - >-
      The path of a kubeconfig, several paths apart by colons, or the configuration itself as a
      dictionary.
    - >-
      Without it C(KUBECONFIG) is used, or else C(~/.kube/config), or else a Pod's service
      account.
    - If omitted, E(K8S_AUTH_KUBECONFIG) is used.
    type: raw
  no_proxy:
    description:
    - >-
      Hosts, domains, addresses and networks to reach without a proxy, apart by commas. It is
      for the cluster alone.
    - If omitted, E(K8S_AUTH_NO_PROXY) is used.
    type: str
  pass_credentials:
    description:
    - >-
      Send the user and the password also to other hosts that the repository names. A new
      repository does not.
    type: bool
  persist_config:
    description:
    - >-
      Whether OIDC tokens are written back to their kubeconfig after a refresh. They are unless
      this is false.
    - If omitted, E(K8S_AUTH_PERSIST_CONFIG) is used.
    type: bool
  proxy:
    description:
    - >-
      The URL of an HTTP, HTTPS or SOCKS5 proxy. It beats the kubeconfig's C(proxy-url), which
      beats C(HTTPS_PROXY).
    - >-
      It is for the cluster alone. A URL in C(src) and an OIDC provider are reached as the
      environment says.
    - If omitted, E(K8S_AUTH_PROXY) is used.
    type: str
  proxy_headers:
    description:
    - Headers to send to an HTTP proxy.
    suboptions:
      basic_auth:
        description:
        - C(user:password), sent as C(Authorization).
        - If omitted, E(K8S_AUTH_PROXY_HEADERS_BASIC_AUTH) is used.
        type: str
      proxy_basic_auth:
        description:
        - C(user:password), sent as C(Proxy-Authorization).
        - If omitted, E(K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH) is used.
        type: str
      user_agent:
        description:
        - Sent as C(User-Agent).
        - If omitted, E(K8S_AUTH_PROXY_HEADERS_USER_AGENT) is used.
        type: str
    type: dict
  repo_name:
    aliases:
    - name
    description:
    - The name by which charts refer to the repository.
    required: true
    type: str
  repo_password:
    aliases:
    - password
    description:
    - The password that goes with C(repo_username).
    type: str
  repo_state:
    aliases:
    - state
    choices:
    - present
    - absent
    default: present
    description:
    - C(present) adds the repository, and C(absent) removes it.
    type: str
  repo_url:
    aliases:
    - url
    description:
    - The repository's URL. C(present) needs it.
    type: str
  repo_username:
    aliases:
    - username
    description:
    - The user for HTTP basic authentication.
    type: str
  request_timeout:
    default: 30
    description:
    - The seconds that one request, or a credential plugin, may take.
    - If omitted, E(K8S_AUTH_REQUEST_TIMEOUT) is used.
    type: int
  retries:
    default: 5
    description:
    - How often a request is sent again after throttling, a server error or a lost connection.
    - If omitted, E(K8S_AUTH_RETRIES) is used.
    type: int
  validate_certs:
    aliases:
    - verify_ssl
    default: true
    description:
    - >-
      Whether to check the server's certificate. It is checked unless the kubeconfig says
      otherwise and there is no C(ca_cert).
    - If omitted, E(K8S_AUTH_VALIDATE_CERTS) or else E(K8S_AUTH_VERIFY_SSL) is used.
    type: bool
short_description: Add a chart repository to helm's list, or remove one
"""

EXAMPLES = r"""
- name: Add a repository that needs a password
  ferrokube.core.helm_repository:
    name: shop
    url: https://charts.example.com
    username: deploy
    password: "{{ chart_password }}"

- name: Remove it
  ferrokube.core.helm_repository:
    name: shop
    state: absent
"""

RETURN = r"""
changed:
  description:
  - Whether the task changed anything.
  returned: success
  type: bool
command:
  description:
  - The command line of helm, without values and passwords.
  returned: success
  type: str
rc:
  description:
  - helm's exit code.
  returned: success
  type: int
repo_name:
  description:
  - The repository's name.
  returned: success
  type: str
repo_url:
  description:
  - The repository's URL, without a final slash and a password.
  returned: success
  type: str
stderr:
  description:
  - helm's warnings and errors.
  returned: success
  type: str
stdout:
  description:
  - What helm printed; empty where it did not run.
  returned: success
  type: str
"""
