# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.


class ModuleDocFragment:
    DOCUMENTATION = r"""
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
  password:
    description:
    - The password that goes with C(username).
    - If omitted, E(K8S_AUTH_PASSWORD) is used.
    type: str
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
  username:
    description:
    - The user for HTTP basic authentication.
    - If omitted, E(K8S_AUTH_USERNAME) is used.
    type: str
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
"""
