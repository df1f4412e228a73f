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
    support: full
author:
- The ferrokube project (!UNKNOWN)
description:
- Roll a Helm release back to an earlier revision.
- >-
  The rollback is a new revision. A release that is pending is rolled back only once it has
  been so for longer than C(timeout).
extends_documentation_fragment:
- ferrokube.core.helm_connection
module: helm_rollback
options:
  cleanup_on_fail:
    default: false
    description:
    - Delete the objects that a failed rollback has created.
    type: bool
  disable_hook:
    default: false
    description:
    - Run none of the chart's hooks.
    type: bool
  force_conflicts:
    default: false
    description:
    - >-
      Take fields that another manager holds, such as one that was edited by hand. It needs
      Helm 4.
    type: bool
  history_max:
    description:
    - How many revisions helm keeps; 0 for all.
    type: int
  release_name:
    aliases:
    - name
    description:
    - The name of the release.
    required: true
    type: str
  release_namespace:
    aliases:
    - namespace
    description:
    - The namespace of the release.
    required: true
    type: str
  revision:
    description:
    - The revision to return to. A release that has the contents of that one is left alone.
    - >-
      Without it, or with 0, each run returns to the last revision before the newest that did
      not fail.
    type: int
  timeout:
    aliases:
    - wait_timeout
    description:
    - >-
      How long helm waits for each hook and for the objects, such as C(90s) or C(10m). Its
      default is C(5m).
    type: str
  wait:
    default: false
    description:
    - >-
      Wait until the release's objects are ready. Of a release that is left alone, the
      workloads are waited for.
    type: bool
  wait_for_jobs:
    default: false
    description:
    - Wait, also for Jobs to complete.
    type: bool
short_description: Roll a Helm release back to an earlier revision
"""

EXAMPLES = r"""
- name: Return to the last revision that worked
  ferrokube.core.helm_rollback:
    name: shop
    namespace: shop
    wait: true

- name: Return to revision 4, unless the release is there already
  ferrokube.core.helm_rollback:
    name: shop
    namespace: shop
    revision: 4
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
diagnosis:
  description:
  - "After a failed wait: the object's C(kind), C(namespace), C(name) and C(state), the likeliest C(cause),
     its C(finalizers), its unready C(pods) (C(name), C(container), C(reason), C(message), C(exit_code),
     C(log)) and recent warning C(events)."
  returned: when it applies
  type: dict
diff:
  description:
  - In diff mode, C(prepared) holds the changes of each object as text, with Secrets masked.
  returned: when it applies
  type: dict
rc:
  description:
  - helm's exit code.
  returned: success
  type: int
reason:
  description:
  - >-
    The HTTP reason with which the server refused a request, such as C(Conflict) or
    C(Forbidden).
  returned: when it applies
  type: str
status:
  contains:
    app_version:
      description:
      - The version of the application in the chart.
      returned: success
      type: str
    chart:
      description:
      - The chart's name and version, such as C(web-1.0.0).
      returned: success
      type: str
    name:
      description:
      - The release's name.
      returned: success
      type: str
    namespace:
      description:
      - The release's namespace.
      returned: success
      type: str
    release_values:
      description:
      - The values that it was given.
      returned: success
      type: dict
    revision:
      description:
      - The number of its newest revision, as text.
      returned: success
      type: str
    status:
      description:
      - Such as C(deployed), C(failed) or C(uninstalled).
      returned: success
      type: str
    updated:
      description:
      - When it was deployed.
      returned: success
      type: str
    values:
      description:
      - The same as C(release_values), under its deprecated name.
      returned: success
      type: dict
  description:
  - The release after the task; null if there is none.
  - >-
    In check mode it has C(release_values) and C(values) alone, each with the stored values
    as C(current) and the stored status as C(declared).
  returned: success
  type: dict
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
