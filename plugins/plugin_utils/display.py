# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Keeps secrets out of Ansible's display, and in what is registered.

Ansible has no public way to do both: `no_log` hides the message and the diff as well, and what ansible-core 2.22 masks
by value it masks in `debug` too. But its main process makes a copy of each result for the callbacks, which alone
print. So that copy is masked, as the binary says in module_utils/raw_module/src/display.rs.
"""

from __future__ import annotations

import multiprocessing
from typing import Any

from ansible import constants, context
from ansible.executor import task_result
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from . import binary, masking

Json = dict[str, Any]
REPLY_KEY = "_ferrokube_display"
# Ansible prints no key with this prefix, and before ansible-core 2.21 registers none.
RESULT_KEY = "_ansible_ferrokube_display"
LABEL_KEY = "_ansible_item_label"


def ask_for_instructions(action: ActionBase, args: Json) -> Json:
    """`args` with what the binary needs to know of how its result will be used."""
    task = action._task
    may_fail_later = bool(task.failed_when or task.until)
    audience = {
        "is_printed": Display().verbosity > 0 or may_fail_later or not is_for_people(),
        # The reply of an async task goes past the action plugin, so it must hold no list of secrets.
        "masks_item": task.loop is not None and not task.async_val,
    }
    return binary.with_context(args, display=audience)


def is_for_people() -> bool:
    """Whether the usual callback shows a playbook. Programs parse the others' output, which has every result."""
    return bool(constants.DEFAULT_STDOUT_CALLBACK.endswith("default")) and not _is_ad_hoc()


def prepare(action: ActionBase, result: Json, task_vars: Json) -> Json:
    """`result` with the instructions for the main process. The task's secrets stay in this one."""
    task = action._task
    if result.get("failed") and _is_ad_hoc():
        # From ansible-core 2.19 an error quotes its task's source, which here is the arguments as they were typed.
        task._ds = None
    instructions = result.pop(REPLY_KEY, {})
    prepared = {"replace": instructions.get("replace", [])}
    if "secrets" in instructions:
        item = task_vars[task_vars["ansible_loop_var"]]
        shown = masking.without_secrets(item, instructions["secrets"], instructions["public_names"])
        prepared["item"] = None if shown == item else shown
    # Ansible adds the item, or the reply of an async task, once the action has ended.
    is_final = task.loop is None and not task.async_val
    if is_final and not prepared["replace"] and masking.without_secret_fields(result) == result:
        return result
    if IS_INSTALLED:
        return result | {RESULT_KEY: prepared}
    # Where the callbacks' copy cannot be masked, all of it is hidden.
    if result.get("failed") and not task.no_log:
        Display().warning(f"The result may hold secrets, so it is hidden. Its message: {result.get('msg')}")
    task.no_log = True
    return result | {"_ansible_no_log": True}


def _is_ad_hoc() -> bool:
    return "module_name" in context.CLIARGS


def _mask(result: Json, task: Any) -> Json:
    """Masks the callbacks' copy of any task's result, as far as it is from one of our modules."""
    results = result.get("results")
    if isinstance(results, list):
        for member in results:
            if isinstance(member, dict) and "ansible_loop_var" in member:
                _mask(member, task)
    # The second key is in the result of an async task, and of `async_status`.
    instructions = result.pop(RESULT_KEY, {}) | result.pop(REPLY_KEY, {})
    loop_var = result.get("ansible_loop_var")
    if loop_var in result and (instructions or _is_ours(task)):
        _mask_item(result, str(loop_var), instructions)
    if instructions:
        for key in result.keys() - {"diff", "warnings", "deprecations"}:
            result[key] = masking.without_secret_fields(result[key])
        for path, shown in instructions["replace"]:
            masking.replace(result, path, shown)
    return result


def _mask_item(result: Json, loop_var: str, instructions: Json) -> None:
    item = result[loop_var]
    if "item" in instructions:
        shown = instructions["item"] or item
    elif "skip_reason" in result:
        shown = item
    else:
        shown = masking.names_alone(item)
    shown = masking.without_secret_fields(masking.without_secret_keys(shown))
    # A label of the task's own is shown as `debug` would show it.
    if str(result.get(LABEL_KEY)) == str(item):
        result[LABEL_KEY] = shown
    result[loop_var] = shown
    for key in ("allitems", "nextitem", "previtem"):
        masking.replace(result, ["ansible_loop", key], masking.MASK)


def _is_ours(task: Any) -> bool:
    # From ansible-core 2.19, the public property warns for a task whose action is a template.
    action = task._resolved_action if hasattr(task, "_resolved_action") else task.resolved_action
    return str(action).startswith("ferrokube.core.")


def _install() -> bool:
    """Has the main process mask each copy for a callback. False if this is a fork, or if Ansible has changed."""
    if multiprocessing.parent_process() is not None:
        return False
    # Before ansible-core 2.21, the copy loses every key with Ansible's prefix that is not listed there.
    if hasattr(task_result, "CLEAN_EXCEPTIONS"):
        task_result.CLEAN_EXCEPTIONS += (RESULT_KEY,)
    since_2_19 = getattr(getattr(task_result, "CallbackTaskResult", None), "result", None)
    if since_2_19 is not None and hasattr(since_2_19, "func"):
        make_result = since_2_19.func
        since_2_19.func = lambda copy: _mask(make_result(copy), copy.task)
        return True
    before_2_19 = getattr(task_result, "TaskResult", None)
    if before_2_19 is not None and hasattr(before_2_19, "clean_copy"):
        make_copy = before_2_19.clean_copy

        def masked_copy(original: Any) -> Any:
            copy = make_copy(original)
            _mask(copy._result, copy._task)
            return copy

        before_2_19.clean_copy = masked_copy
        return True
    return False


# The main process imports this file with the action plugin, before it starts the task's forks.
IS_INSTALLED = _install()
