# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether the set of a task that prunes in a loop is its item's own.

An item knows nothing of what those after it will list. So it may prune only where the options that choose its set,
templated for any other item, come out otherwise. In any doubt they do not.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.mod_args import ModuleArgsParser
from ansible.plugins.action import ActionBase

from . import binary

Json = dict[str, Any]
OPTIONS = ("prune", "namespace", "kubeconfig", "context", "host")
VARIABLES = ("KUBECONFIG", "K8S_AUTH_KUBECONFIG", "K8S_AUTH_CONTEXT", "K8S_AUTH_HOST")
# Where Ansible keeps arguments that are given as one template.
ALL_ARGUMENTS = ("_variable_params", "_raw_params")
# Stands for the value of an option that has none for some item.
UNDEFINED = "undefined for this item"


def may_share_its_set(action: ActionBase, task_vars: Json) -> bool:
    """Whether another item of the task's own loop, or of that of an include around it, may choose the same set."""
    loops = [task for task in _task_and_parents(action._task) if getattr(task, "loop", None) is not None]
    if not loops:
        return False
    try:
        names = [_loop_variables(loop, action._templar) for loop in loops]
        # An inner loop of the same variable hides the outer one's item.
        if len({item_name for item_name, _index_name in names}) < len(loops):
            return True
        own = _choice(action, task_vars)
        for loop, (item_name, index_name) in zip(loops, names, strict=True):
            others = _other_items(loop, item_name, index_name, action._templar, task_vars)
            if any(_choice(action, variables) == own for variables in others):
                return True
    except AnsibleError:
        return True
    return False


def _task_and_parents(task: Any) -> Iterator[Any]:
    while task:
        yield task
        task = task._parent


def _loop_variables(loop: Any, templar: Any) -> tuple[str, str | None]:
    """The names of the item and of its index."""
    control = loop.loop_control
    return templar.template(control.loop_var) or "item", templar.template(control.index_var)


def _other_items(loop: Any, item_name: str, index_name: str | None, templar: Any, task_vars: Json) -> Iterator[Json]:
    """The task's variables for each other item. Where those are not known, the variables without any item."""
    itemless = {name: value for name, value in task_vars.items() if name not in (item_name, index_name, "ansible_loop")}
    # The items of `with_...` come from a lookup, which may not give the same twice.
    items = [] if loop.loop_with else templar.template(loop.get_ds().get("loop"))
    own_item = task_vars.get(item_name)
    if not isinstance(items, list) or own_item not in items:
        yield itemless
        return
    for index, item in enumerate(items):
        if item != own_item:
            yield itemless | {item_name: item} | ({index_name: index} if index_name else {})


def _choice(action: ActionBase, variables: Json) -> Json:
    """All that chooses the set, as it comes out with these `variables`."""
    task = action._task
    templar = action._templar.copy_with_new_env(available_variables=variables)
    # By now Ansible has templated the task itself, so this goes back to its text.
    written = task.get_ds()
    parser = ModuleArgsParser(task_ds=written, collection_list=task.collections)
    _action, args, delegate_to = parser.parse(skip_action_validation=True)
    inherited = task._parent._get_parent_attribute
    levels = [*_as_list(inherited("module_defaults")), *_as_list(written.get("module_defaults"))]
    defaults = [options for level in levels for options in level.values()]
    options = [*defaults, *(args[name] for name in ALL_ARGUMENTS if name in args), args]
    environments = [*_as_list(inherited("environment")), *_as_list(written.get("environment"))]

    delegates = [host for host in (inherited("delegate_to"), delegate_to) if isinstance(host, str)]
    chosen: Json = {"delegate_to": delegates[-1:]}
    for sources, names in ((options, OPTIONS), (environments, VARIABLES)):
        for source in sources:
            given = source if isinstance(source, Mapping) else templar.template(source)
            if isinstance(given, Mapping):
                chosen |= {name: given[name] for name in names if name in given}
    return binary.plain({name: _templated(templar, value) for name, value in chosen.items()})


def _templated(templar: Any, value: Any) -> Any:
    try:
        return templar.template(value)
    except AnsibleError:
        return UNDEFINED


def _as_list(levels: Any) -> list[Any]:
    """The levels of a keyword that are set. For one that is not, Ansible has None or a marker of its own."""
    return [level for level in (levels if isinstance(levels, list) else [levels]) if isinstance(level, (Mapping, str))]
