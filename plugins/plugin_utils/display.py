# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps secrets out of what Ansible prints, and leaves them in what a task registers.

Ansible's main process makes a copy of each result for the callbacks, which alone print. That copy is masked, by the
instructions that the binary gives in module_utils/task/src/display.rs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ansible import constants
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import ansible_internals, binary, masking
from .ansible_internals import CALLBACK_DATA_KEY, ITEM_LABEL_KEY, Task
from .binary import Json

if TYPE_CHECKING:
    from .context import Audience

# The key of the instructions in the binary's reply.
REPLY_KEY = "_ferrokube_display"


def with_audience(action: ActionBase, args: Json) -> Json:
    """`args` with what the binary needs to know of how its result will be shown."""
    task = action._task
    may_fail_later = bool(task.failed_when or task.until)
    audience: Audience = {
        "is_printed": Display().verbosity > 0 or may_fail_later or not is_default_playbook_output(),
        # The reply of an async task goes past the action plugin, so it must hold no list of secrets.
        "masks_item": task.loop is not None and not task.async_val,
    }
    return binary.with_context(args, {"display": audience})


def is_default_playbook_output() -> bool:
    """Whether the default callback shows a playbook. Programs parse the others' output, which has every result."""
    return bool(constants.DEFAULT_STDOUT_CALLBACK.endswith("default")) and not ansible_internals.is_ad_hoc()


def with_masking_instructions(action: ActionBase, result: Json, task_vars: Json) -> Json:
    """`result` with the instructions by which the main process masks it. The list of secrets stays in the worker."""
    task = action._task
    if result.get("failed") and ansible_internals.is_ad_hoc():
        # The source of an ad-hoc task is its arguments as they were typed, secrets included.
        ansible_internals.hide_task_source(action)
    from_binary = result.pop(REPLY_KEY, {})
    instructions = {"replace": from_binary.get("replace", [])}
    if "secrets" in from_binary:
        item = task_vars[task_vars["ansible_loop_var"]]
        masked_item = masking.without_secrets(item, from_binary["secrets"], from_binary["public_names"])
        instructions["item"] = None if masked_item == item else masked_item
    # Ansible adds the item, or the reply of an async task, once the action has ended.
    is_complete = task.loop is None and not task.async_val
    if is_complete and not instructions["replace"] and masking.without_secret_fields(result) == result:
        return result
    if MASKS_CALLBACK_RESULTS:
        return result | {CALLBACK_DATA_KEY: instructions}
    # Where the callbacks' copy cannot be masked, all of it is hidden.
    if result.get("failed") and not task.no_log:
        Display().warning(f"The result may hold secrets, so it is hidden. Its message: {result.get('msg')}")
    return ansible_internals.hide_result(action, result)


def _mask(result: Json, task: Task) -> None:
    """Masks the callbacks' copy of any task's result, as far as it is from one of our modules."""
    item_results = result.get("results")
    if isinstance(item_results, list):
        for item_result in item_results:
            if isinstance(item_result, dict) and "ansible_loop_var" in item_result:
                _mask(item_result, task)
    # The binary's own key is in the result of an async task, and of `async_status`.
    instructions = result.pop(CALLBACK_DATA_KEY, {}) | result.pop(REPLY_KEY, {})
    loop_var = result.get("ansible_loop_var")
    # An item that is skipped, or that fails before the action runs, has no instructions.
    if loop_var in result and (instructions or _is_our_module(task)):
        _mask_item(result, str(loop_var), instructions)
    if instructions:
        # The binary has masked the diff and the warnings already.
        for key in result.keys() - {"diff", "warnings", "deprecations"}:
            result[key] = masking.without_secret_fields(result[key])
        for path, shown in instructions["replace"]:
            masking.replace(result, path, shown)


def _mask_item(result: Json, loop_var: str, instructions: Json) -> None:
    item = result[loop_var]
    if "item" in instructions:
        shown = instructions["item"] or item
    elif "skip_reason" in result:
        shown = item
    else:
        # The task ended before it knew its secrets, so any part of the item may be one.
        shown = masking.names_only(item)
    shown = masking.without_secret_fields(masking.without_secret_keys(shown))
    # A `label` that the task has chosen is shown as `debug` would show it.
    if str(result.get(ITEM_LABEL_KEY)) == str(item):
        result[ITEM_LABEL_KEY] = shown
    result[loop_var] = shown
    # With `loop_control.extended`, each result also holds the other items.
    for key in ("allitems", "nextitem", "previtem"):
        masking.replace(result, ["ansible_loop", key], masking.MASK)


def _is_our_module(task: Task) -> bool:
    action = ansible_internals.resolved_action(task)
    return action is not None and action.startswith("ferrokube.core.")


# The main process imports this file with the action plugin, before it starts the task's forks.
MASKS_CALLBACK_RESULTS = ansible_internals.rewrite_callback_results(_mask)
if MASKS_CALLBACK_RESULTS:
    ansible_internals.copy_plain_results_quickly(_is_our_module)
