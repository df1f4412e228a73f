# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The `no_log` of the task in which a lookup is evaluated. Ansible tells it to modules alone."""

from __future__ import annotations

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.lookup import LookupBase

from . import ansible_internals

# The lookups for which `no_log` is being templated. That template may itself call a lookup.
_asking: list[LookupBase] = []


def applies_to(lookup: LookupBase) -> bool:
    """Whether the lookup's task has `no_log`. Where that cannot be told, it counts as set."""
    task = ansible_internals.worker_task()
    # Ansible's main process, which templates a task's name among others, does not say which task it is at.
    if task is None or _asking:
        return True
    _asking.append(lookup)
    try:
        no_log = ansible_internals.templar_of(lookup).template(task.no_log)
        return no_log is not None and bool(boolean(no_log))
    except (AnsibleError, TypeError):
        # A lookup in `loop` comes before the `item` that `no_log` may depend on.
        return True
    finally:
        _asking.pop()
