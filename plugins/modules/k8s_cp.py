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
notes:
- >-
  B(Where the copy goes.) A copy of C(a) to a C(b) that does not exist is C(b), and so is
  that of a file to a file. A copy of C(a) to a folder C(b) is C(b/a). A copy of C(a/) to a
  folder C(b) goes into C(b) itself, which is the way to keep a folder up to date.
- >-
  B(A folder without the final slash.) A second run finds the C(b) that the first has made,
  so the folder C(a) is compared with it. If C(b) holds an exact copy of what is in C(a),
  the task changes nothing, or updates C(b/a) if that exists. Otherwise, if C(b) holds C(b/a)
  and lacks a name that is in C(a), it updates C(b/a). Otherwise, if C(b) holds a name that is
  in C(a) or is itself called C(a), the task is refused. In any other case it makes C(b/a).
- >-
  B(A copy writes only what differs), and deletes nothing. It is put together in a hidden
  folder C(.ferrokube-*) beside its destination, so it needs room for both the old and the new
  files. Once all have arrived, each is renamed into place, so a copy that fails never
  leaves half a file. The hidden folder goes with the task, or with its next run if the task is
  killed. A file that is itself a mount cannot be replaced, and fails the task.
- >-
  B(Special files.) Links are copied as links. Sockets, pipes and devices inside a folder
  are left out with a warning.
- >-
  B(Memory.) A copy is streamed. A file of 200 MB took about 25 MB of memory in either
  direction, as the peak resident size of a debug build on x86-64.
- >-
  B(To a Pod.) The container needs C(tar), C(mv) and C(rm), and BusyBox's will do. Missing
  parents are made only if it also has C(/bin/sh) and C(head). Files are compared by content
  and, without C(no_preserve), by mode. Owners and the modes of existing folders are not
  compared. The comparison reads the container's files over the connection. A folder where the
  source has a file, or the reverse, is refused.
- >-
  B(From a Pod.) A file needs C(cat), and either C(/bin/sh) or C(tar). A folder needs
  C(tar), or else C(/bin/sh), C(cat) and for links C(readlink), which costs one command for each
  file. Missing parents are made. New files get the container's mode under the local umask,
  and existing files keep theirs. A local link in the way is refused. So is a link that is
  absolute or leads out of the folder, so pack such a folder with C(tar) in the container, and
  copy that file.
- >-
  B(Which container.) Without C(container), it is the one that the annotation
  C(kubectl.kubernetes.io/default-container) names, or else the Pod's only one.
- >-
  B(Check mode) compares as a real run does. It fails if the destination is read-only, is
  closed to the user or lies beneath a file, and if a copy to a Pod lacks a program. In a
  container without C(/bin/sh) and C(head), it checks only for the programs and the parent
  folder. It does not foresee a full disk, or a file that is a mount.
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
