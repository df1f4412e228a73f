# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  api_key:
    description:
    - A bearer token.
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
    - A PEM file of the authorities that the API server's certificate is checked against.
    - If omitted, E(K8S_AUTH_SSL_CA_CERT) or else E(HELM_KUBECAFILE) is used.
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
  validate_certs:
    aliases:
    - verify_ssl
    default: true
    description:
    - Whether to check the API server's certificate. A kubeconfig may turn the check off too.
    - If omitted, E(K8S_AUTH_VERIFY_SSL) is used.
    type: bool
"""
