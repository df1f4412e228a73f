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
- Describe a cluster's version and APIs, and the connection to it.
- An API that is down is left out, with a warning.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_cluster_info
options:
  invalidate_cache:
    default: true
    description:
    - Nothing is cached between tasks, so the answer is current with either value.
    type: bool
short_description: Describe a cluster's version and APIs, and the connection to it
"""

EXAMPLES = r"""
- name: Learn what the cluster serves
  ferrokube.core.k8s_cluster_info:
  register: cluster

- name: Add a monitor only where its operator is installed
  ferrokube.core.k8s:
    src: service-monitor.yaml
  when: "'monitoring.coreos.com/v1' in cluster.apis"
"""

RETURN = r"""
apis:
  description:
  - "By API version and then by kind: C(name) (the plural), C(singular_name), C(short_names), C(categories),
     C(namespaced) and C(preferred)."
  returned: success
  type: dict
connection:
  description:
  - >-
    C(host), C(ssl_ca_cert), C(cert_file), C(verify_ssl), C(proxy), C(username), and a mask
    in place of any C(password).
  returned: success
  type: dict
version:
  description:
  - >-
    C(server.kubernetes) is the server's own account of its version, and C(client) is this
    collection's version.
  returned: success
  type: dict
"""
