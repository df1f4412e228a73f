# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether a task that prunes in a loop has a set of its own for each item.

An item knows nothing of what those after it will list. So it may prune only where the options that choose its set,
templated for any other item, come out otherwise. In any doubt, the set counts as shared.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from . import ansible_internals, binary
from .ansible_internals import Task
from .binary import Json

# Beside its name, these say which set a task means: they choose the cluster and the namespace.
LOCATING_OPTIONS = ("namespace", "kubeconfig", "context", "host")
LOCATING_VARIABLES = ("KUBECONFIG", "K8S_AUTH_KUBECONFIG", "K8S_AUTH_CONTEXT", "K8S_AUTH_HOST")
# Stands for the value of an option that has none for some item.
UNDEFINED = "undefined for this item"


class Loop(NamedTuple):
    """A task or an include that loops, and the names of the variables that it sets."""

    task: Task
    loop_var: str
    index_var: str | None


class Choice(NamedTuple):
    """An item of a loop, and all that chooses its set."""

    item: Any
    identity: Json


# One process runs all the items of a task's own loop. Without this, each would template all the others anew.
_choices_of_own_loop: list[Choice] = []


def may_share_its_set(action: ActionBase, option: str, task_vars: Json) -> bool:
    """Whether another item of the task's own loop, or of an include around it, may choose the set of `option` too."""
    looping_tasks = ansible_internals.enclosing_loops(action._task)
    if not looping_tasks:
        return False
    templar = ansible_internals.templar_of(action)
    try:
        loops = [_loop_of(task, templar) for task in looping_tasks]
        # An inner loop of the same variable hides the outer one's item.
        if len({loop.loop_var for loop in loops}) < len(loops):
            return True
        own_set = _set_identity(action, option, task_vars)
        return any(own_set in _sets_of_other_items(action, option, loop, own_set, task_vars) for loop in loops)
    except AnsibleError:
        return True


def _loop_of(task: Task, templar: Any) -> Loop:
    control = task.loop_control
    return Loop(task, templar.template(control.loop_var) or "item", templar.template(control.index_var))


def _sets_of_other_items(action: ActionBase, option: str, loop: Loop, own_set: Json, task_vars: Json) -> list[Json]:
    """The set of each other item. Where the items are not known, the set as it comes out without any item."""
    own_item = task_vars.get(loop.loop_var)
    # What one item registers may change the choice of any other, so with `register` none is kept.
    if loop.task is action._task and not loop.task.register:
        # A lookup may have changed its answer.
        if Choice(own_item, own_set) not in _choices_of_own_loop:
            _choices_of_own_loop[:] = _choices(action, option, loop, task_vars)
        choices = _choices_of_own_loop
    else:
        choices = _choices(action, option, loop, task_vars)
    if all(choice.item != own_item for choice in choices):
        return [_set_identity(action, option, _without_item(loop, task_vars))]
    return [choice.identity for choice in choices if choice.item != own_item]


def _choices(action: ActionBase, option: str, loop: Loop, task_vars: Json) -> list[Choice]:
    """What each item of `loop` chooses, if the items are known."""
    written = ansible_internals.written_loop(loop.task)
    # The items of `with_...` come from a lookup, which may not give the same twice.
    items = None if written is None else ansible_internals.templar_of(action).template(written)
    if not isinstance(items, list):
        return []
    without_item = _without_item(loop, task_vars)
    choices = []
    for index, item in enumerate(items):
        variables = without_item | {loop.loop_var: item}
        if loop.index_var:
            variables[loop.index_var] = index
        choices.append(Choice(item, _set_identity(action, option, variables)))
    return choices


def _without_item(loop: Loop, task_vars: Json) -> Json:
    set_by_loop = (loop.loop_var, loop.index_var, "ansible_loop")
    return {name: value for name, value in task_vars.items() if name not in set_by_loop}


def _set_identity(action: ActionBase, option: str, variables: Json) -> Json:
    """All that chooses the set, as it comes out with these `variables`."""
    task = action._task
    templar = ansible_internals.templar_of(action).copy_with_new_env(available_variables=variables)
    # Ansible has templated the task for its own item, so this goes back to the task as it was written.
    default_levels = ansible_internals.written_levels(task, "module_defaults")
    defaults = [options for level in default_levels for options in level.values()]
    option_levels = [*defaults, *ansible_internals.written_args(task)]
    environment_levels = ansible_internals.written_levels(task, "environment")

    written: Json = {"delegate_to": ansible_internals.written_delegate(task)}
    written |= _last_values(templar, option_levels, (option, *LOCATING_OPTIONS))
    written |= _last_values(templar, environment_levels, LOCATING_VARIABLES)
    return binary.to_json_types({name: _templated(templar, value) for name, value in written.items()})


def _last_values(templar: Any, levels: list[Any], names: Iterable[str]) -> Json:
    """For each of `names`, its value in the last level that has one. A level is a mapping, or a template of one."""
    values: Json = {}
    for level in levels:
        mapping = level if isinstance(level, Mapping) else templar.template(level)
        if isinstance(mapping, Mapping):
            values |= {name: mapping[name] for name in names if name in mapping}
    return values


def _templated(templar: Any, value: Any) -> Any:
    try:
        return templar.template(value)
    except AnsibleError:
        return UNDEFINED
