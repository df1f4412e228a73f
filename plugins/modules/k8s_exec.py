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
- Run a command in a container of a Pod, or of any ready Pod of a workload.
- >-
  One of C(pod), C(name) and C(label_selectors) is required. The task fails if the
  command's exit code is not 0.
- "Check mode chooses the Pod and skips the command, as C(ansible.builtin.command) does. Give a task that
   only reads C(check_mode: false) to run it there too."
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_exec
notes:
- >-
  B(Which Pod.) A workload stands for the Pods that it owns, directly or by way of other
  objects, even if its selector matches those of another. An object that makes no Pods, such as
  a Service, stands for all that it selects. Without a Pod that is ready and not
  terminating, the task fails at once, and names the selector.
- >-
  B(Which container.) An annotation C(kubectl.kubernetes.io/default-container) that names
  none of the Pod's containers fails the task. If the Pod has only one container, it gets a
  warning instead.
- >-
  B(Long commands.) The command travels in the URL, as with kubectl. One of 128 KB runs,
  but a gateway may allow less. Give a longer script to C(sh) as C(stdin).
- >-
  B(Input.) containerd cuts the input of a command that redirects its standard output, and
  may never report the end of one that leaves much input unread. So with C(stdin), a shell
  stays as the command's parent. That is C(/bin/sh), or else C(sh), C(bash) or C(busybox sh)
  from the container's C(PATH). A program that does not exist then ends with 127. In a
  container with no shell, C(stdin) is refused, so give the input as an argument or in a mounted file.
- >-
  B(Failures.) A command that has started is a change, however it ends, and one that cannot
  start is none. If the connection is lost, the result has the output so far. If the output
  passes 256 MB, it has the first 1 MB of C(stdout) and of C(stderr).
- >-
  B(Time.) A command may run for any time, since C(request_timeout) bounds only the
  connecting. A connection that answers no ping for a minute fails the task. That does not hold with
  C(stdin), since a server that is busy with input answers none. Ansible's C(timeout) bounds
  that case.
- >-
  B(Check mode.) A Pod that is missing, and that no earlier task names, gets a warning,
  since a controller may bring it.
- B(Binary output.) Fetch it with M(ferrokube.core.k8s_cp).
options:
  api_version:
    aliases:
    - api
    - version
    default: v1
    description:
    - The group and version of C(kind). Without a group, the kind is looked for in every group.
    type: str
  argv:
    description:
    - The program and its arguments as a list. Each is passed as it is.
    elements: str
    type: list
  command:
    description:
    - "The program and its arguments, quoted as for a shell. No shell runs it: for pipes and variables, use
       C(sh -c). One of C(command) and C(argv) is required."
    - Cannot be given with C(argv).
    type: str
  container:
    description:
    - >-
      The container to run the command in. The default is the one that the Pod's annotation
      C(kubectl.kubernetes.io/default-container) names, or else its first. With C(pod) it must be
      given if those two differ.
    type: str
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
  name:
    description:
    - >-
      The object's name. Of a workload's own Pods, the one that has been ready for longest is
      taken.
    - Cannot be given with C(label_selectors).
    type: str
  namespace:
    description:
    - The Pod's namespace.
    required: true
    type: str
  pod:
    description:
    - The Pod's name.
    - Cannot be given with C(name).
    - Cannot be given with C(label_selectors).
    type: str
  stdin:
    description:
    - The command's standard input. No line break is added. The container needs a shell for it.
    type: str
short_description: Run a command in a container of a Pod, or of any ready Pod of a workload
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
  check_mode: false
  changed_when: false
  failed_when: probe.rc not in [0, 1]

- name: Feed a script to the database, in any ready Pod of its StatefulSet
  ferrokube.core.k8s_exec:
    namespace: shop
    kind: StatefulSet
    name: database
    argv: [psql, --set, ON_ERROR_STOP=1, --dbname, shop]
    stdin: "{{ lookup('file', 'schema.sql') }}"
"""

RETURN = r"""
pod:
  description:
  - The name of the Pod that was chosen.
  returned: success
  type: str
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
  - The command's standard error.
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
  - The command's standard output. Bytes that are not UTF-8 become U+FFFD.
  returned: success
  type: str
stdout_lines:
  description:
  - The lines of C(stdout).
  elements: str
  returned: success
  type: list
"""
