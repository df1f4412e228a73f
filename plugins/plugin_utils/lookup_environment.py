# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The `environment` of the play, block and task in which a lookup is evaluated. Ansible gives it to modules alone."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase
from ansible.utils.display import Display

from . import worker

Json = dict[str, Any]
Variables = dict[str, str]
CHOOSES_THE_ANSWER = re.compile(r"KUBECONFIG|K8S_AUTH_.*|TF_VAR_.*")
NAMES_FILES = re.compile(r"KUBECONFIG|K8S_AUTH_(KUBECONFIG|.*_CERT|.*_FILE|CLIENT_KEY)")
DESCRIBES_A_MACHINE = re.compile(r"PATH|HOME|TMPDIR|(?i:(HTTPS?|ALL|NO)_PROXY)|(SSL_CERT|LD_|PYTHON|XDG_).*")


class Evaluation:
    """An `environment` that is being templated, and the requests of the lookups that its own values have made."""

    def __init__(self) -> None:
        self.so_far: Variables = {}
        self.requests: list[Json] = []


_under_way: list[Evaluation] = []


def for_request(lookup: LookupBase, variables: Json, request: Json) -> Variables:
    """A lookup inside an `environment` sees only the levels around that one: it cannot depend on its own answer."""
    if _under_way:
        _under_way[-1].requests.append(request)
        return _under_way[-1].so_far
    evaluation = Evaluation()
    _under_way.append(evaluation)
    try:
        for level in worker.environment_levels(variables):
            values = _templated(lookup, level, variables)
            if request in evaluation.requests:
                break
            evaluation.so_far |= _for_the_controller(lookup, values, variables)
    finally:
        _under_way.pop()
    return evaluation.so_far


def _templated(lookup: LookupBase, level: Any, variables: Json) -> Variables:
    """A value may not be defined yet: a lookup in `loop` comes before `item`, and one in `when` may be its guard."""
    values: Json = {}
    for name, value in level.items() if isinstance(level, Mapping) else [(None, level)]:
        try:
            # Inside a dictionary, `omit` removes its key.
            templated = lookup._templar.template({name or "level": value})
        except AnsibleError:
            if name is None or CHOOSES_THE_ANSWER.fullmatch(str(name)):
                Display().warning(
                    f"A lookup runs without {name or 'a part'} of the task's environment, which has no value yet."
                )
            continue
        if name:
            values |= templated
        elif isinstance(templated.get("level"), Mapping):
            values |= templated["level"]
    omitted = variables.get("omit")  # A text, before ansible-core 2.19
    return {str(name): str(value) for name, value in values.items() if not isinstance(omitted, str) or value != omitted}


def _for_the_controller(lookup: LookupBase, values: Variables, variables: Json) -> Variables:
    """A lookup runs on the controller, even where the task and its `environment` are for another machine."""
    is_local = _is_local(lookup, variables)
    kept = {}
    for name, value in values.items():
        if not is_local and DESCRIBES_A_MACHINE.fullmatch(name):
            continue
        if name == "PATH":
            value = os.pathsep.join([value, *(path for path in os.get_exec_path() if path not in value.split(":"))])
        elif NAMES_FILES.fullmatch(name) and value and "\n" not in value and not value.lstrip().startswith("{"):
            # A task starts in the playbook's folder.
            expanded = (os.path.expanduser(os.path.expandvars(path)) for path in value.split(":") if path)
            paths = [os.path.join(lookup._loader.get_basedir(), path) for path in expanded]
            if any(map(os.path.exists, paths)):
                value = ":".join(paths)
            elif not is_local:
                Display().warning(
                    f"A lookup runs without {name} of the task's environment: the controller lacks its file."
                )
                continue
        kept[name] = value
    return kept


def _is_local(lookup: LookupBase, variables: Json) -> bool:
    task = worker.task()
    place = {
        "delegate": getattr(task, "delegate_to", None),
        "connection": variables.get("ansible_connection") or getattr(task, "connection", None),
    }
    try:
        place = lookup._templar.template(place)
    except AnsibleError:
        return False
    if delegate := place.get("delegate"):
        return delegate in constants.LOCALHOST
    return str(place.get("connection")).rsplit(".", 1)[-1] == "local"
