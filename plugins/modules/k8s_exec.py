#!/usr/bin/python
# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.

DOCUMENTATION = r"""
attributes:
  check_mode:
    description: Predicts its result and changes nothing.
    support: none
  diff_mode:
    description: Shows what it changes.
    support: none
author:
- The ferrokube project (!UNKNOWN)
description:
- Run a command in a container of a Pod.
- >-
  The task fails if the command's exit code is not 0. As in kubernetes.core, the command
  runs in check mode too.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_exec
options:
  command:
    description:
    - "The program and its arguments, quoted as for a shell. No shell runs it: for pipes and variables, use
       C(sh -c)."
    required: true
    type: str
  container:
    description:
    - >-
      The container to run the command in. The default is the Pod's first, with a warning if
      its annotation C(kubectl.kubernetes.io/default-container) names another.
    type: str
  namespace:
    description:
    - The Pod's namespace.
    required: true
    type: str
  pod:
    description:
    - The Pod's name.
    required: true
    type: str
short_description: Run a command in a container of a Pod
"""

EXAMPLES = r"""
- name: Migrate the database
  ferrokube.core.k8s_exec:
    namespace: shop
    pod: web-0
    command: ./manage.py migrate

- name: Ask whether a file exists, in a container other than the first
  ferrokube.core.k8s_exec:
    namespace: shop
    pod: web-0
    container: proxy
    command: test -e /run/ready
  register: probe
  changed_when: false
  failed_when: probe.rc not in [0, 1]
"""

RETURN = r"""
rc:
  description:
  - >-
    The command's exit code. A command whose connection was lost, or whose output was too
    large, has none.
  returned: when it applies
  type: int
return_code:
  description:
  - The same as C(rc), under its deprecated name.
  returned: when it applies
  type: int
stderr:
  description:
  - Its standard error.
  returned: success
  type: str
stderr_lines:
  description:
  - The lines of C(stderr).
  elements: str
  returned: success
  type: list
stdout:
  description:
  - Its standard output. Bytes that are not UTF-8 become U+FFFD.
  returned: success
  type: str
stdout_lines:
  description:
  - The lines of C(stdout).
  elements: str
  returned: success
  type: list
"""
