#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts its result and changes nothing.
    support: partial
  diff_mode:
    description: Shows what it changes.
    support: none
author:
- The ferrokube project (!UNKNOWN)
description:
- Call a Service, a workload or a Pod over HTTP, with no route to it.
- >-
  The request goes through the API server's port-forward to one Pod, and has none of the
  cluster's credentials. One of C(service), C(pod), C(name) and C(label_selectors) is required.
  The options and results follow C(ansible.builtin.uri), and like that the task reports no
  change. Where there is no response, C(status) is -1.
- Check mode sends a GET or a HEAD, and skips any other request.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_uri
notes:
- >-
  B(The Pod's loopback address) is what a port-forward connects to. A server that listens
  only on the Pod's IP address cannot be reached, and NetworkPolicies and a service mesh's
  sidecar do not see the call.
- B(One attempt.) The request is sent once. Use C(until) to try again.
- >-
  B(The result) has a key for each header of the response, except where Ansible or the
  module gives that key a meaning, such as C(failed) or C(status).
- >-
  B(Secrets.) Ansible's own output has a mask for cookies, for a URL's query, and for
  C(content) and C(json) unless the status is 400 or more. They are all true in C(register).
- >-
  B(Speed.) A body without a stated length ends a second late, since the container runtime
  waits that long before it closes the connection. The body is not read unless it is JSON or
  C(return_content) is set.
- >-
  B(Check mode) skips a call that fails if an earlier task would have brought its Service
  or its Pods.
options:
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  body:
    description:
    - "The body: text, or data for C(body_format) to encode."
    - >-
      A form is a dictionary or a list of pairs. In C(form-multipart), a file is a dictionary
      of C(filename), C(content) and C(mime_type). Without C(content), the file is read on the
      host that runs the task.
    type: raw
  body_format:
    choices:
    - raw
    - json
    - form-urlencoded
    - form-multipart
    default: raw
    description:
    - >-
      How C(body) is encoded. All but C(raw) set C(Content-Type), which C(headers) can override
      for all but C(form-multipart).
    type: str
  ca_path:
    description:
    - "The authorities that the Pod's certificate is checked against: a PEM file, or PEM text. The default is
       the system's. For the cluster's, see C(ca_cert)."
    type: str
  follow_redirects:
    choices:
    - all
    - safe
    - none
    default: safe
    description:
    - "Which redirects are followed: with C(safe), those of a GET or a HEAD. One to another host, port or
       scheme never is."
    type: str
  headers:
    default: {}
    description:
    - Headers to send. C(Host) is by default the Service's name in the cluster.
    type: dict
  kind:
    default: Pod
    description:
    - "The kind of the object that C(name) names: a Pod, or any kind that selects Pods, such as a Deployment."
    type: str
  label_selectors:
    description:
    - Take a ready Pod whose labels match all of these.
    elements: str
    type: list
  method:
    default: GET
    description:
    - The HTTP method.
    type: str
  name:
    description:
    - >-
      The object's name. Of a workload's own Pods, the one that has been ready for longest is
      taken.
    - Cannot be given with C(label_selectors).
    type: str
  namespace:
    description:
    - The namespace of the Service or the Pod. The default is the kubeconfig context's.
    type: str
  path:
    default: /
    description:
    - The path, with any query, such as C(/api/items?page=2).
    type: str
  pod:
    description:
    - The Pod's name.
    - Cannot be given with C(name).
    - Cannot be given with C(label_selectors).
    type: str
  port:
    description:
    - >-
      The number or the name of a port of the Service, or else of the Pod. It is needed unless
      there is just one.
    type: str
  return_content:
    default: false
    description:
    - >-
      Return the body of the response in C(content). One that is JSON is in C(json) in any
      case. It may have 64 MB.
    type: bool
  scheme:
    choices:
    - http
    - https
    description:
    - >-
      Whether the Pod speaks TLS. The default is C(https) for port 443, for a port whose name
      or C(appProtocol) is C(https), and beside any other option for TLS.
    type: str
  server_name:
    description:
    - >-
      The name that the Pod's certificate must bear. The default is the Service's, in any of
      its forms from C(NAME) to C(NAME.NAMESPACE.svc.cluster.local).
    type: str
  service:
    description:
    - The name of a Service. Of its Pods, the one that has been ready for longest is called.
    - Cannot be given with C(pod).
    - Cannot be given with C(name).
    - Cannot be given with C(label_selectors).
    type: str
  status_code:
    default:
    - 200
    description:
    - The statuses with which the task succeeds.
    elements: int
    type: list
  timeout:
    default: 30
    description:
    - The seconds that the call may take, up to the end of its last response.
    type: int
  url_client_cert:
    description:
    - "A client certificate to show to the Pod: a PEM file, or PEM text. It may hold the key too."
    type: str
  url_client_key:
    description:
    - The key of C(url_client_cert), in the same way.
    type: str
  url_password:
    description:
    - The password that goes with C(url_username).
    type: str
  url_username:
    description:
    - >-
      The user for basic authentication with the Pod, which is sent with the first request. For
      the cluster's, see C(username).
    type: str
  url_validate_certs:
    default: true
    description:
    - Whether to check the Pod's certificate. For the cluster's, see C(validate_certs).
    type: bool
short_description: Call a Service, a workload or a Pod over HTTP, with no route to it
"""

EXAMPLES = r"""
- name: Wait until the shop says that it is healthy
  ferrokube.core.k8s_uri:
    namespace: shop
    service: web
    path: /healthz
  register: health
  until: health.status == 200
  retries: 10
  delay: 3

- name: Create a folder in Grafana
  ferrokube.core.k8s_uri:
    namespace: monitoring
    service: grafana
    path: /api/folders
    method: POST
    headers:
      Authorization: Bearer {{ grafana_token }}
    body_format: json
    body:
      title: Shop
    status_code: [200, 409]
  register: folder
  changed_when: folder.status == 200

- name: Ask one Pod over TLS, whether it is ready or not
  ferrokube.core.k8s_uri:
    namespace: vault
    pod: vault-0
    port: 8200
    path: /v1/sys/seal-status
    ca_path: vault-ca.crt
    server_name: vault.vault.svc
  register: seal
"""

RETURN = r"""
content:
  description:
  - With C(return_content), the body. Bytes that are not UTF-8 become U+FFFD.
  returned: when it applies
  type: str
cookies:
  description:
  - The cookies that the response sets, by name.
  returned: success
  type: dict
cookies_string:
  description:
  - The same, as the header C(Cookie) of a later request takes them.
  returned: success
  type: str
elapsed:
  description:
  - The whole seconds that the call took.
  returned: success
  type: int
json:
  description:
  - The body as data, if its C(Content-Type) says that it is JSON.
  returned: when it applies
  type: raw
msg:
  description:
  - C(OK) and the length of the body, or why the task failed.
  returned: when it applies
  type: str
pod:
  description:
  - The name of the Pod that was called.
  returned: when it applies
  type: str
redirected:
  description:
  - Whether a redirect was followed.
  returned: success
  type: bool
status:
  description:
  - >-
    The HTTP status; -1 if there was no response. For a call that check mode skips, the first
    of C(status_code).
  - >-
    Each header of the response is a key of the result too, in lower case and with C(_) for
    C(-).
  returned: success
  type: int
url:
  description:
  - The URL of the last response, as a caller inside the cluster would write it.
  returned: when it applies
  type: str
"""
