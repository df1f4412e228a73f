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
- Cordon, uncordon or drain a node.
- >-
  A drain cordons the node and evicts its Pods concurrently, within their disruption
  budgets, and waits until they are gone. If the options do not allow one of the Pods to be
  removed, it changes nothing.
extends_documentation_fragment:
- ferrokube.core.connection
module: k8s_drain
notes:
- >-
  B(Steps.) A drain checks the node's Pods, cordons the node, and evicts up to 16 Pods at a
  time. It changes nothing if a Pod lacks the option that it needs. It then waits until
  those Pods are gone.
- >-
  B(Which Pods go.) A mirror Pod stays, with a warning, and one that has succeeded or
  failed goes. A DaemonSet's Pod needs C(ignore_daemonsets), and stays. A Pod without a controller
  needs C(force), and so does one whose DaemonSet no longer exists. Any other Pod with an
  C(emptyDir) volume also needs C(delete_emptydir_data).
- >-
  B(DaemonSets and selectors.) A DaemonSet that the account may not read, or whose kind is
  of another API group, counts as existing. A Pod goes only while it matches
  C(pod_selectors), and a blank entry in them is refused.
- >-
  B(How long it waits.) An eviction that a PodDisruptionBudget refuses is tried every
  C(wait_sleep) seconds. By default the task gives up after the longest grace period of the Pods
  and 120 s more. With C(wait_timeout) it gives up after that many seconds, and with 0 never.
  With C(wait=false) it fails at once if a budget refuses, and succeeds while Pods are still
  terminating. Where the server answers 429, its C(Retry-After) is obeyed.
- >-
  B(A node that is down.) Its Pods never end by themselves. A C(terminate_grace_period) of
  0 removes them.
- >-
  B(A failure) names each Pod and PodDisruptionBudget in the way, and leaves the node
  cordoned.
- >-
  B(Check mode) tries each eviction as a dry run, and also counts the Pods against each
  budget. Where a real run would wait it warns, and with C(wait=false) it fails.
options:
  delete_options:
    description:
    - Which Pods a drain may remove, and how.
    suboptions:
      delete_emptydir_data:
        default: false
        description:
        - Also remove Pods with an emptyDir volume, whose data is then lost.
        type: bool
      disable_eviction:
        default: false
        description:
        - Delete the Pods in place of evicting them, which ignores their disruption budgets.
        type: bool
      force:
        default: false
        description:
        - >-
          Also remove Pods that have no controller, or whose DaemonSet is gone. Nothing will
          replace them.
        type: bool
      ignore_daemonsets:
        default: false
        description:
        - Leave the Pods of DaemonSets where they are, in place of failing.
        type: bool
      terminate_grace_period:
        description:
        - >-
          The seconds that each Pod is given to end by itself; 0 removes it at once. The default is
          the Pod's own.
        type: int
      wait:
        default: true
        description:
        - >-
          With false, the task ends once the Pods are told to go, and fails at once if a budget
          refuses an eviction.
        type: bool
      wait_sleep:
        default: 5
        description:
        - >-
          The seconds between tries of a refused eviction, and between polls for an account that
          may not watch.
        type: int
      wait_timeout:
        description:
        - >-
          The seconds to wait for disruption budgets and for the Pods to go, after which the task
          fails; 0 is no limit.
        - The default is the longest grace period of the Pods, and 120 more.
        type: int
    type: dict
  name:
    description:
    - The node's name.
    required: true
    type: str
  pod_selectors:
    aliases:
    - label_selectors
    description:
    - Drain only Pods whose labels match all of these.
    elements: str
    type: list
  state:
    choices:
    - cordon
    - drain
    - uncordon
    default: drain
    description:
    - >-
      C(cordon) keeps new Pods off the node, C(uncordon) lets them back, and C(drain) cordons
      it and removes its Pods.
    type: str
short_description: Cordon, uncordon or drain a node
"""

EXAMPLES = r"""
- name: Empty a node, and wait up to ten minutes for its Pods to go
  ferrokube.core.k8s_drain:
    name: worker-3
    delete_options:
      ignore_daemonsets: true
      delete_emptydir_data: true
      wait_timeout: 600

- name: Let Pods back on it
  ferrokube.core.k8s_drain:
    name: worker-3
    state: uncordon
"""

RETURN = r"""
result:
  description:
  - What became of the node, and how many Pods were removed.
  returned: success
  type: str
"""
