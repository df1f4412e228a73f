# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Everything that the collection uses of Ansible and that Ansible keeps private or leaves undocumented.

Each function says what it relies on and why no public way serves, and has a check of its name in
tests/live/ansible/internals/probe.py. What is missing raises `MissingInternalError`, and a difference between
supported releases is a comparison with `VERSION`.
"""

from __future__ import annotations

import importlib
import marshal
import multiprocessing
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from ansible import constants
from ansible.errors import AnsibleFileNotFound
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.plugins.lookup import LookupBase
from ansible.release import __version__

Json = dict[str, Any]
# An `ansible.playbook.task.Task`. That class is private too, and so is not imported for annotations.
Task = Any

VERSION = tuple(int(number) for number in re.findall(r"\d+", __version__)[:3])
# The key under which `rewrite_callback_results` can get data from an action. Ansible prints no key with this prefix,
# and before ansible-core 2.21 registers none.
CALLBACK_DATA_KEY = "_ansible_ferrokube_display"
# The key of a loop's result that callbacks print as `item=...`.
ITEM_LABEL_KEY = "_ansible_item_label"


class MissingInternalError(RuntimeError):
    """This ansible-core lacks something that the collection relies on.

    It is no `AnsibleError`, since callers take those for a missing file or an undefined variable, and go on.
    """

    def __init__(self, name: str) -> None:
        super().__init__(
            f"ferrokube.core needs {name}, which ansible-core {__version__} lacks. "
            "Upgrade ferrokube.core, or use an earlier ansible-core."
        )


def _attribute(owner: object, name: str) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError as error:
        raise MissingInternalError(f"{getattr(owner, '__name__', type(owner).__name__)}.{name}") from error


def _set_attribute(owner: object, name: str, value: object) -> None:
    # Python would create an attribute that Ansible has dropped, and nothing would read it.
    _attribute(owner, name)
    setattr(owner, name, value)


@contextmanager
def _attribute_replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = _attribute(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingInternalError(name) from error


def _imported(module: str, name: str) -> Any:
    return _attribute(_module(module), name)


# What a plugin is given


def connection_of(action: ActionBase) -> ConnectionBase:
    """The task's connection, after delegation. Relies on `_connection`, which has no accessor."""
    return _attribute(action, "_connection")


def templar_of(plugin: ActionBase | LookupBase) -> Any:
    """The `Templar` with the task's variables. Relies on `_templar`, which has no accessor."""
    return _attribute(plugin, "_templar")


def play_context_of(connection: ConnectionBase) -> Any:
    """The task's `remote_addr`, `executable` and `no_log`. Relies on `_play_context`: they are no plugin options."""
    return _attribute(connection, "_play_context")


def new_action_like(action: ActionBase, action_class: type[ActionBase]) -> ActionBase:
    """Another action plugin for the same task.

    Relies on `ActionBase` keeping its constructor's arguments under their names with an underscore. Ansible's loader
    is no way to the class, since it follows redirects.
    """
    names = ("task", "connection", "play_context", "loader", "templar", "shared_loader_obj")
    return action_class(**{name: _attribute(action, f"_{name}") for name in names})


def option_is_default(plugin: ConnectionBase, option: str, host_variables: Json | None) -> bool:
    """Whether nobody has set a plugin's option. Relies on the origin "default": `get_option` gives only the value."""
    return _option_origin(plugin, option, host_variables) == "default"


def option_environment_variable(plugin: ConnectionBase, option: str, host_variables: Json | None) -> str | None:
    """The environment variable that set a plugin's option, if any.

    Relies on the origin "env: NAME": `get_option` gives only the value.
    """
    origin = _option_origin(plugin, option, host_variables)
    return origin.removeprefix("env: ") if origin.startswith("env: ") else None


def _option_origin(plugin: ConnectionBase, option: str, host_variables: Json | None) -> str:
    _value, origin = _attribute(plugin, "get_option_and_origin")(option, hostvars=host_variables)
    return str(origin)


# The run, and its files


def is_ad_hoc() -> bool:
    """Whether the command is `ansible`. Relies on `context.CLIARGS`: plugins are not told which command runs them."""
    return "module_name" in _imported("ansible.context", "CLIARGS")


def is_localhost(host: str) -> bool:
    """Whether Ansible takes this name for the controller. Relies on `constants.LOCALHOST`, which is no setting."""
    return host in _attribute(constants, "LOCALHOST")


def run_folder() -> str:
    """A private folder on the controller, which all forks of the run share and Ansible removes at its end.

    Relies on `DEFAULT_LOCAL_TMP` being a new folder inside the configured one. No hook tells a plugin of the run's end.
    """
    return str(_attribute(constants, "DEFAULT_LOCAL_TMP"))


def playbook_folder(plugin: ActionBase | LookupBase) -> str:
    """The folder in which Ansible starts a local module.

    Relies on the loader's `get_basedir`, as the local connection does. A user may override `playbook_dir`.
    """
    return str(_attribute(plugin._loader, "get_basedir")())


def find_needle(action: ActionBase, folder: str, path: str) -> str | None:
    """The file that `copy` would take for `path`, where `folder` is "files", or None if there is none.

    Relies on `_find_needle`. Only lookups have a public search.
    """
    try:
        return require_needle(action, folder, path)
    except AnsibleFileNotFound:
        return None


def require_needle(action: ActionBase, folder: str, path: str) -> str:
    """The file that `find_needle` gives. Relies on `_find_needle`, whose error lists the places searched."""
    return str(_attribute(action, "_find_needle")(folder, path))


def read_file(loader: DataLoader, path: str) -> bytes:
    """A file's bytes, decrypted if it is vaulted.

    Relies on `_get_file_contents`. The public ways decode the text, or leave a clear copy on disk.
    """
    content, _was_clear = _attribute(loader, "_get_file_contents")(path)
    return bytes(content)


# Redirects


def action_redirects(action: ActionBase) -> list[str]:
    """The names by which Ansible came to this action plugin, in order.

    Relies on `_redirected_names`. The task names only its module, which may route to another collection's action.
    """
    return list(_attribute(action, "_redirected_names"))


def resolved_module(task: Task) -> str:
    """The full name of the task's module. Relies on `module_loader`: `resolved_action` may name the action plugin."""
    return str(_attribute(_find_module(task), "resolved_fqcn"))


def module_redirects(task: Task) -> list[str]:
    """The names by which Ansible came to the task's module. Relies on `module_loader`, which alone keeps them."""
    return list(_attribute(_find_module(task), "redirect_list"))


def _find_module(task: Task) -> Any:
    find = _attribute(_imported("ansible.plugins.loader", "module_loader"), "find_plugin_with_context")
    return find(task.action, collection_list=task.collections)


# Running a module. The one public way, `_execute_module`, copies the module to the host for each task, so the faster
# ways take its steps one by one.


def with_internal_args(action: ActionBase, args: Json, task_vars: Json) -> Json:
    """`args` with `_ansible_check_mode` and the others that each module gets. Relies on `_update_module_args`."""
    complete = dict(args)
    _attribute(action, "_update_module_args")(action._task.action, complete, task_vars)
    return complete


def task_environment(action: ActionBase) -> Json:
    """The `environment` of the play, blocks and task, merged and templated. Relies on `_compute_environment_string`."""
    environment: Json = {}
    _attribute(action, "_compute_environment_string")(environment)
    return environment


def with_environment_prefix(action: ActionBase, command: str) -> str:
    """A shell command that runs `command` under the task's `environment`. Relies on `_compute_environment_string`."""
    return f"{_attribute(action, '_compute_environment_string')()} {command}".strip()


def run_command(action: ActionBase, command: str, *, stdin: bytes | None = None, may_become: bool = True) -> Json:
    """The `rc`, `stdout` and `stderr` of a shell command on the task's host.

    Relies on `_low_level_execute_command`. The connection's public `exec_command` does not apply `become`.
    """
    return dict(_attribute(action, "_low_level_execute_command")(command, sudoable=may_become, in_data=stdin))


def is_pipelining_enabled(action: ActionBase) -> bool:
    """Whether Ansible would send a module over standard input.

    Relies on `_is_pipelining_enabled`, which weighs the settings of the connection and of the become plugin.
    """
    # Ansible pipelines only the modules of the style "new", which are Python's.
    return bool(_attribute(action, "_is_pipelining_enabled")("new"))


def becomes_unprivileged_user(action: ActionBase) -> bool:
    """Whether `become` leads to a user who is neither an administrator nor the login.

    Relies on `_is_become_unprivileged`, which weighs the settings of the connection, shell and become plugins.
    """
    return bool(_attribute(action, "_is_become_unprivileged")())


def remove_remote_tmp(action: ActionBase) -> None:
    """Removes the folder that Ansible has made on the host for the task, if any.

    Relies on `_remove_tmp_path` and the shell plugin's `tmpdir`, as Ansible's own action plugins do.
    """
    shell = _attribute(connection_of(action), "_shell")
    _attribute(action, "_remove_tmp_path")(_attribute(shell, "tmpdir"))


def add_module_folder(folder: str) -> None:
    """Lets `_execute_module` find the files of `folder` as `ansible.legacy.NAME`.

    Relies on `module_loader.add_directory`. The public place, plugins/modules, cannot hold a binary: it breaks
    `ansible-doc --list`.
    """
    _attribute(_imported("ansible.plugins.loader", "module_loader"), "add_directory")(folder)


def with_module_no_log(task_vars: Json) -> Json:
    """`task_vars` under which a module gets `_ansible_no_log`, while its result is shown as usual.

    Relies on `ansible_no_target_syslog` having that effect. `_execute_module` overwrites each internal argument that
    its caller gives.
    """
    return task_vars | {"ansible_no_target_syslog": True}


@contextmanager
def environment_replaced(action: ActionBase, environment: Json) -> Iterator[None]:
    """Has modules run under `environment` alone.

    Relies on Ansible reading `task.environment` for each command: `_execute_module` takes no environment.
    """
    with _attribute_replaced(action._task, "environment", [environment]):
        yield


@contextmanager
def environment_added(action: ActionBase, environment: Json) -> Iterator[None]:
    """Has modules run with `environment` over the task's own. Relies on what `environment_replaced` does."""
    levels = [*_as_list(_attribute(action._task, "environment")), environment]
    with _attribute_replaced(action._task, "environment", levels):
        yield


@contextmanager
def foreground_check_mode(action: ActionBase) -> Iterator[None]:
    """Has modules run in check mode and without `async`.

    Relies on Ansible reading the task's `check_mode` and `async_val` for each module: `_execute_module` takes neither.
    """
    with _attribute_replaced(action._task, "check_mode", True), _attribute_replaced(action._task, "async_val", 0):
        yield


# The worker: the process that Ansible forks for one task on one host. Lookups and connections are given neither.


def worker_task() -> Task | None:
    """The task that this process runs, or None in Ansible's main process. Relies on `WorkerProcess._task`.

    Its keywords may not be templated yet: a loop templates a copy for each item.
    """
    worker = _worker()
    return None if worker is None else _attribute(worker, "_task")


def worker_host() -> str | None:
    """The inventory host of `worker_task`, or None in Ansible's main process. Relies on `WorkerProcess._host`."""
    worker = _worker()
    return None if worker is None else str(_attribute(_attribute(worker, "_host"), "name"))


def worker_task_id() -> str:
    """A name that the workers of one task share, on all hosts. Relies on `Task._uuid`: task names may repeat."""
    task = worker_task()
    return str(os.getpid() if task is None else _attribute(task, "_uuid"))


def main_process_id() -> int:
    """The process that runs the playbook. Relies on `_parent_pid`, which stays true once that has been killed."""
    worker = _worker()
    return os.getpid() if worker is None else int(_attribute(worker, "_parent_pid"))


def _worker() -> Any:
    process = multiprocessing.current_process()
    return process if isinstance(process, _imported("ansible.executor.process.worker", "WorkerProcess")) else None


def environment_levels(variables: Json) -> list[Any]:
    """Each `environment` that applies to a lookup, from the play's to the task's, before it is templated.

    Relies on `task.environment` listing them. The main process has only the undocumented variable `environment`,
    which a user's variable of that name hides.
    """
    task = worker_task()
    if task is None:
        levels = variables.get("environment")
        return list(levels) if isinstance(levels, list) else []
    return [level for level in _as_list(_attribute(task, "environment")) if level]


# A task as it was written. An action plugin is given only the task as it is templated for the current item.


def enclosing_loops(task: Task) -> list[Task]:
    """The task, if it loops, and each looping include around it, from the inside out. Relies on `_parent`."""
    task_class = _imported("ansible.playbook.task", "Task")
    loops = []
    node = task
    while node is not None:
        # The other nodes are blocks.
        if isinstance(node, task_class) and _attribute(node, "loop") is not None:
            loops.append(node)
        node = _attribute(node, "_parent")
    return loops


def written_loop(task: Task) -> Any:
    """The task's `loop` before templating, or None if it loops by `with_...`. Relies on `loop_with` and `get_ds`."""
    return None if _attribute(task, "loop_with") else _source(task).get("loop")


def written_args(task: Task) -> list[Any]:
    """The task's arguments before templating, as mappings or templates of mappings, of which a later one wins.

    Relies on `ModuleArgsParser`, which alone knows each way to write them, and on the keys under which it leaves
    arguments that are given as one template.
    """
    _action, args, _delegate = _parse(task)
    return [*(args[key] for key in ("_variable_params", "_raw_params") if key in args), args]


def written_delegate(task: Task) -> str | None:
    """The `delegate_to` that applies, before templating. Relies on `ModuleArgsParser`, which knows `local_action`."""
    _action, _args, delegate = _parse(task)
    # For a keyword that is not set, Ansible has None or a marker of its own.
    for host in (delegate, _inherited(task, "delegate_to")):
        if isinstance(host, str):
            return host
    return None


def written_levels(task: Task, keyword: str) -> list[Any]:
    """Each `environment` or `module_defaults` from the play's to the task's, before templating.

    Relies on `get_ds`, and on `_get_parent_attribute` of the task's block.
    """
    levels = [*_as_list(_inherited(task, keyword)), *_as_list(_source(task).get(keyword))]
    return [level for level in levels if isinstance(level, (Mapping, str))]


def _source(task: Task) -> Mapping[str, Any]:
    source = _attribute(task, "get_ds")()
    if not isinstance(source, Mapping):
        raise MissingInternalError("the task's source from Task.get_ds")
    return source


def _parse(task: Task) -> Any:
    parser_class = _imported("ansible.parsing.mod_args", "ModuleArgsParser")
    parser = parser_class(task_ds=_source(task), collection_list=task.collections)
    return _attribute(parser, "parse")(skip_action_validation=True)


def _inherited(task: Task, keyword: str) -> Any:
    return _attribute(_attribute(task, "_parent"), "_get_parent_attribute")(keyword)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


# Templating


def render_template(action: ActionBase, text: str, variables: Json, search_path: list[str], overrides: Json) -> Any:
    """`text` rendered as the `template` module renders a file.

    Before ansible-core 2.19, which made this public, it relies on `do_template` and `AnsibleEnvironment`: `template`
    would turn a text that looks like a list into one.
    """
    copy_templar = _attribute(templar_of(action), "copy_with_new_env")
    if VERSION >= (2, 19):
        templar = copy_templar(searchpath=search_path, available_variables=variables)
        trusted = _imported("ansible.template", "trust_as_template")(text)
        return templar.template(trusted, escape_backslashes=False, overrides=overrides)
    text_only = _imported("ansible.template", "AnsibleEnvironment")
    templar = copy_templar(environment_class=text_only, searchpath=search_path, available_variables=variables)
    return _attribute(templar, "do_template")(text, escape_backslashes=False, overrides=overrides)


def without_omitted(templated: Json, variables: Json) -> Json:
    """A templated mapping without the keys whose value is `omit`.

    From ansible-core 2.19, templating removes them. Before, this relies on `omit` being a text, which Ansible removes
    from a task's arguments and keywords alone.
    """
    # A plugin that calls a lookup may give it variables of its own, without `omit`.
    if VERSION >= (2, 19) or "omit" not in variables:
        return templated
    return {key: value for key, value in templated.items() if value != variables["omit"]}


# Ansible's display


def can_register_secrets() -> bool:
    """Whether Ansible can mask a value in all that it prints. Relies on the version: no feature can be asked for."""
    return VERSION >= (2, 22)


def register_reply_secrets(reply: Json) -> None:
    """Takes the secrets that a module lists out of its reply, and has Ansible mask them.

    Relies on the key `_ansible_new_secrets`, which Ansible reads only in a reply that `_execute_module` has fetched.
    """
    if can_register_secrets():
        _imported("ansible.module_utils.secrets", "register_secrets")(reply.pop("_ansible_new_secrets", []))


def set_connection_no_log(action: ActionBase, no_log: bool) -> None:
    """Sets whether the connection keeps a command's output out of `-vvv`, until the task ends.

    Relies on ssh reading `no_log` of its play context. The keyword would hide the task's result as well.
    """
    _set_attribute(play_context_of(connection_of(action)), "no_log", no_log)


def hide_result(action: ActionBase, result: Json) -> Json:
    """`result`, hidden as the keyword `no_log` would hide it.

    Relies on the task's `no_log` being read after the action, and on the key `_ansible_no_log`. An action has no public
    way to set a keyword.
    """
    _set_attribute(action._task, "no_log", True)
    return result | {"_ansible_no_log": True}


def hide_task_source(action: ActionBase) -> None:
    """Keeps the task's source out of its error, which quotes it from ansible-core 2.19.

    Relies on the error finding it in `Task._ds`. No setting turns the quotation off.
    """
    _set_attribute(action._task, "_ds", None)


def resolved_action(task: Task) -> str | None:
    """The full name of the task's action, or None where a template hides it.

    From ansible-core 2.19.4 this relies on `_resolved_action`, since the public property warns for such a task.
    """
    if VERSION >= (2, 19, 4):
        name = _attribute(task, "_resolved_action")
    elif VERSION >= (2, 19):
        # These releases resolve the action only of a task that runs, and so not for a skipped item.
        name = _attribute(task, "resolved_action") or _attribute(_find_module(task), "resolved_fqcn")
    else:
        name = _attribute(task, "resolved_action")
    return None if name is None else str(name)


def rewrite_callback_results(rewrite: Callable[[Json, Task], None]) -> bool:
    """Has `rewrite` change each result on its way to the callbacks, which alone print; `register` gets the original.

    Returns False in a fork, from where the main process cannot be changed. Relies on the copy that Ansible makes for
    callbacks, and patches the code that makes it. No public way hides a value and yet registers it: `no_log` hides the
    message and the diff as well, and what ansible-core 2.22 masks by value it masks in `debug` too.
    """
    if multiprocessing.parent_process() is not None:
        return False
    task_result = _module("ansible.executor.task_result")
    if VERSION < (2, 21):
        # The copy loses each key with Ansible's prefix that is not listed here.
        task_result.CLEAN_EXCEPTIONS = (*_attribute(task_result, "CLEAN_EXCEPTIONS"), CALLBACK_DATA_KEY)

    def rewritten_result(make_result: Callable[[], Json], task: Task) -> Json:
        result = make_result()
        rewrite(result, task)
        return result

    if VERSION >= (2, 19):
        _wrap_result_property(rewritten_result)
    else:
        _patch_clean_copy(_attribute(task_result, "TaskResult"), rewrite)
    return True


def _wrap_result_property(wrapper: Callable[[Callable[[], Json], Task], Json]) -> None:
    """Has `wrapper` give each callback's result. It gets the function that gave it so far, and the result's task."""
    cached_property = _attribute(_imported("ansible.executor.task_result", "CallbackTaskResult"), "result")
    make_result = _attribute(cached_property, "func")

    def wrapped_result(copy: Any) -> Json:
        return wrapper(lambda: make_result(copy), _attribute(copy, "task"))

    cached_property.func = wrapped_result


def _patch_clean_copy(result_class: Any, rewrite: Callable[[Json, Task], None]) -> None:
    make_copy = _attribute(result_class, "clean_copy")

    def rewritten_copy(original: Any) -> Any:
        copy = make_copy(original)
        rewrite(_attribute(copy, "_result"), _attribute(copy, "_task"))
        return copy

    result_class.clean_copy = rewritten_copy


def copy_plain_results_quickly(applies_to: Callable[[Task], bool]) -> None:
    """Saves time in making the callbacks' copy for the tasks that `applies_to` accepts. The copy stays the same.

    From ansible-core 2.19, a result passes through `transform_to_native_types`, which for many objects takes longer
    than the module. This relies on that function only copying a value that has none but Python's own types.
    """
    if VERSION < (2, 19):
        return
    variable_utils = _module("ansible.utils.vars")
    transform = _attribute(variable_utils, "transform_to_native_types")

    def transform_quickly(value: object, redact: bool = True) -> Any:
        if not isinstance(value, dict):
            return transform(value, redact)
        copies = _copies_of_plain_members(value)
        # The placeholders keep the keys in their order.
        return transform(value | dict.fromkeys(copies), redact) | copies

    def quick_result(make_result: Callable[[], Json], task: Task) -> Json:
        if not applies_to(task):
            return make_result()
        with _attribute_replaced(variable_utils, "transform_to_native_types", transform_quickly):
            return make_result()

    _wrap_result_property(quick_result)


def _copies_of_plain_members(result: Json) -> Json:
    """Deep copies of the members that hold no type of Ansible's, such as a vaulted text. marshal refuses the others."""
    copies = {}
    for key, member in result.items():
        with suppress(ValueError):
            # In a later format, two places could share one copy, for which YAML would print an anchor.
            copies[key] = marshal.loads(marshal.dumps(member, 2))
    return copies
