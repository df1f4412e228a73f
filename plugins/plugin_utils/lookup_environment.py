# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The `environment` of the play, block and task in which a lookup is evaluated. Ansible gives it to modules alone."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from . import ansible_internals
from .binary import Json

Environment = dict[str, str]
# Without one of these, a lookup may give another answer.
DECISIVE_VARIABLE = re.compile(r"KUBECONFIG|K8S_AUTH_.*|TF_VAR_.*")
FILE_VARIABLE = re.compile(r"KUBECONFIG|K8S_AUTH_(KUBECONFIG|.*_CERT|.*_FILE|CLIENT_KEY)")
# What these say of a managed host is untrue of the controller.
MACHINE_VARIABLE = re.compile(r"PATH|HOME|TMPDIR|(?i:(HTTPS?|ALL|NO)_PROXY)|(SSL_CERT|LD_|PYTHON|XDG_).*")


class Evaluation:
    """An `environment` that is being templated, and the requests of the lookups that its own values have made."""

    def __init__(self) -> None:
        self.outer_levels: Environment = {}
        self.requests: list[Json] = []


# Not empty while templating an `environment` calls a lookup, which comes back here.
_evaluations: list[Evaluation] = []


def for_request(lookup: LookupBase, variables: Json, request: Json) -> Environment:
    """The environment in which the binary is to answer a lookup's `request`.

    A lookup inside an `environment` sees only the levels around that one: it cannot depend on its own answer.
    """
    if _evaluations:
        _evaluations[-1].requests.append(request)
        return _evaluations[-1].outer_levels
    evaluation = Evaluation()
    _evaluations.append(evaluation)
    try:
        for level in ansible_internals.environment_levels(variables):
            values = _templated_level(lookup, level, variables)
            # The level has made this very request, so the lookup is a part of it.
            if request in evaluation.requests:
                break
            evaluation.outer_levels.update(_for_controller(lookup, values, variables))
    finally:
        _evaluations.pop()
    return evaluation.outer_levels


def _templated_level(lookup: LookupBase, level: Any, variables: Json) -> Environment:
    """One `environment`, which is a mapping or a template of one, without the values that are not defined yet.

    A lookup in `loop` comes before `item`, and one in `when` may be the guard of the value.
    """
    templar = ansible_internals.templar_of(lookup)
    values: Json = {}
    # Each value is templated inside a mapping, where `omit` removes its key and is no error.
    if isinstance(level, Mapping):
        for name, value in level.items():
            try:
                values |= templar.template({name: value})
            except AnsibleError:
                if DECISIVE_VARIABLE.fullmatch(str(name)):
                    _warn_of_undefined(name)
    else:
        try:
            whole = templar.template({"level": level}).get("level")
            if isinstance(whole, Mapping):
                values |= whole
        except AnsibleError:
            _warn_of_undefined("a part")
    return {str(name): str(value) for name, value in ansible_internals.without_omitted(values, variables).items()}


def _warn_of_undefined(what: str) -> None:
    Display().warning(f"A lookup runs without {what} of the task's environment, which has no value yet.")


def _for_controller(lookup: LookupBase, values: Environment, variables: Json) -> Environment:
    """`values` as they apply to the controller, where a lookup runs even if its task is for another machine."""
    is_local = _is_task_local(lookup, variables)
    kept = {}
    for name, value in values.items():
        if not is_local and MACHINE_VARIABLE.fullmatch(name):
            continue
        if name == "PATH":
            value = _with_controller_path(value)
        elif FILE_VARIABLE.fullmatch(name) and _names_files(value):
            paths = _absolute_paths(lookup, value)
            if any(map(os.path.exists, paths)):
                value = ":".join(paths)
            elif not is_local:
                Display().warning(
                    f"A lookup runs without {name} of the task's environment: the controller lacks its file."
                )
                continue
        kept[name] = value
    return kept


def _with_controller_path(task_path: str) -> str:
    missing = [folder for folder in os.get_exec_path() if folder not in task_path.split(":")]
    return os.pathsep.join([task_path, *missing])


def _names_files(value: str) -> bool:
    """Whether a variable holds paths. It may instead hold the content, as YAML, JSON or PEM."""
    return bool(value) and "\n" not in value and not value.lstrip().startswith("{")


def _absolute_paths(lookup: LookupBase, value: str) -> list[str]:
    # A module would start in the playbook's folder, and a lookup may not.
    folder = ansible_internals.playbook_folder(lookup)
    return [os.path.join(folder, os.path.expanduser(os.path.expandvars(path))) for path in value.split(":") if path]


def _is_task_local(lookup: LookupBase, variables: Json) -> bool:
    """Whether the lookup's task runs on the controller. In doubt it does not."""
    keywords = {"delegate_to": None, "connection": variables.get("ansible_connection")}
    task = ansible_internals.worker_task()
    if task is not None:
        keywords = {"delegate_to": task.delegate_to, "connection": keywords["connection"] or task.connection}
    try:
        keywords = ansible_internals.templar_of(lookup).template(keywords)
    except AnsibleError:
        return False
    if delegate := keywords.get("delegate_to"):
        return ansible_internals.is_localhost(delegate)
    return str(keywords.get("connection")).rsplit(".", 1)[-1] == "local"
