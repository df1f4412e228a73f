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
- Get a token of a service account that expires, and a kubeconfig with it.
- >-
  The cluster stores nothing, so the task reports no change, and each run gets another
  token. A token cannot be revoked, except by deleting its service account.
- >-
  Check mode gets a real token for ten minutes, so that the later tasks can be checked with
  it.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_token
options:
  audiences:
    default: []
    description:
    - >-
      Who the token is meant for, such as C(vault). Without any, it is the API server, which
      takes no other token.
    elements: str
    type: list
  duration:
    default: 1h
    description:
    - >-
      How long the token is valid, such as C(15m) or C(24h), or in seconds. It is at least ten
      minutes. The server may shorten it.
    type: str
  namespace:
    description:
    - The service account's namespace. The default is the kubeconfig context's.
    type: str
  service_account:
    aliases:
    - name
    description:
    - The name of the service account.
    required: true
    type: str
short_description: Get a token of a service account that expires, and a kubeconfig with it
"""

EXAMPLES = r"""
- name: Get a token for a pipeline's service account
  ferrokube.core.k8s_token:
    namespace: shop
    service_account: ci
    duration: 15m
  register: ci

- name: Act as that account
  ferrokube.core.k8s_info:
    kubeconfig: "{{ ci.kubeconfig }}"
    kind: Deployment
    namespace: shop

- name: Save its kubeconfig
  ansible.builtin.copy:
    content: "{{ ci.kubeconfig | to_nice_yaml }}"
    dest: ci.kubeconfig
    mode: "0600"
  no_log: true
"""

RETURN = r"""
expires:
  description:
  - When the token expires, in RFC 3339.
  returned: success
  type: str
kubeconfig:
  description:
  - >-
    A kubeconfig with the server, its CA, the namespace and the token, and no other
    credential. The option C(kubeconfig) takes it as it is.
  returned: success
  type: dict
token:
  description:
  - The token, for C(register). Ansible's own output has a mask in its place.
  returned: success
  type: str
"""
