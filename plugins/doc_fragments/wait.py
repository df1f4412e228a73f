# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
# Generated from the Rust source by `make docs`.


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  wait:
    default: false
    description:
    - Wait until the object has rolled out, or is gone.
    - >-
      Deployments, StatefulSets and DaemonSets follow the rules of C(kubectl rollout status); a
      Pod must be ready and a Job complete. Other kinds return at once. A failed Job or Pod, or
      a progress deadline that has passed since the last change, fails at once. A paused
      Deployment needs only its Pods available, and an OnDelete StatefulSet only its Pods to exist.
    type: bool
  wait_condition:
    description:
    - >-
      Wait for this entry of C(status.conditions) in place of the rollout. Implies C(wait),
      unless that is false.
    suboptions:
      reason:
        description:
        - The reason that it must give.
        type: str
      status:
        choices:
        - "True"
        - "False"
        - Unknown
        default: "True"
        description:
        - The status that it must have.
        type: str
      type:
        description:
        - The condition's type, such as C(Available). If it is empty, C(wait_condition) is ignored.
        type: str
    type: dict
  wait_fields:
    description:
    - >-
      Wait until all of these fields exist, or have their values, in place of the rollout.
      Implies C(wait).
    elements: dict
    suboptions:
      path:
        description:
        - A JSONPath as C(kubectl wait) takes it, such as C(.status.phase).
        required: true
        type: str
      value:
        description:
        - The value to wait for. Without it the field need only exist.
        type: raw
    type: list
  wait_ready:
    default: false
    description:
    - "Wait until the object is really usable, whatever its kind: a PersistentVolumeClaim bound, a
       LoadBalancer given an address, a custom resource C(Ready) at its current generation. Implies C(wait)."
    type: bool
  wait_sleep:
    default: 5
    description:
    - The seconds between polls, for an account that may not watch.
    type: int
  wait_timeout:
    default: 120
    description:
    - >-
      The seconds after which a wait fails, also that for the end of an object that is in a new
      one's way.
    type: int
"""
