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
- Copy files and folders to and from a container.
- >-
  Only what differs is written, and a file is replaced only by a whole one. The container
  needs C(tar), C(mv) and C(rm); for a copy from it, a shell and C(cat) will do.
- >-
  A copy goes inside a destination that is an existing folder. If that folder may itself be
  an outdated copy of the source, the task is refused. A source that ends in C(/) stands for
  the contents of its folder, and updates it.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_cp
options:
  container:
    description:
    - >-
      The container, which may be a running init container. The default is the one that the
      Pod's annotation C(kubectl.kubernetes.io/default-container) names, or else its only one.
    type: str
  content:
    description:
    - >-
      The text to write to the file C(remote_path), in place of C(local_path). The file gets
      the mode 0600.
    type: str
  copy_timeout:
    default: 300
    description:
    - The seconds after which a copy to the Pod fails.
    type: int
  local_path:
    description:
    - The file or folder on the host that runs the module.
    - Cannot be given with C(content).
    type: path
  namespace:
    description:
    - The Pod's namespace.
    required: true
    type: str
  no_preserve:
    default: false
    description:
    - >-
      Give what is copied from C(local_path) the container's user and umask, and not its local
      owner and mode.
    type: bool
  pod:
    description:
    - The Pod's name.
    required: true
    type: str
  remote_path:
    description:
    - The file or folder in the container.
    required: true
    type: path
  state:
    choices:
    - to_pod
    - from_pod
    default: to_pod
    description:
    - The direction of the copy.
    type: str
short_description: Copy files and folders to and from a container
"""

EXAMPLES = r"""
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
"""

RETURN = r"""
result:
  description:
  - What was copied, and where to.
  returned: when it applies
  type: str
"""
