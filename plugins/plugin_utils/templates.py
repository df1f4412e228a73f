# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Renders the `template` option on the controller."""

from __future__ import annotations

import codecs
import json
import os

import jinja2
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase

from . import ansible_internals
from .binary import Json

DELIMITERS = ("block_start_string", "block_end_string", "variable_start_string", "variable_end_string")
FLAG_DEFAULTS = {"trim_blocks": True, "lstrip_blocks": False}
# Outside double quotes, YAML leaves an escape as it is written.
NEWLINES = {"\n": "\n", "\r": "\r", "\r\n": "\r\n", "\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}

# These import a codec and compile Jinja's patterns once, in Ansible's main process, and not in each worker.
codecs.lookup("utf-8-sig")
jinja2.Environment(trim_blocks=True).parse("")


class MissingTemplateError(Exception):
    """In check mode, a template that another module may write in a real run."""


def render_all(action: ActionBase, option: object, task_vars: Json) -> list[Json]:
    """The value that the module reads: each template's path, with its rendered text."""
    rendered = []
    for entry in option if isinstance(option, list) else [option]:
        settings = {"path": entry} if isinstance(entry, str) else entry
        if not isinstance(settings, dict) or not isinstance(settings.get("path"), str) or not settings["path"]:
            raise AnsibleActionFail("template must be a path, a dictionary with a path, or a list of these.")
        try:
            path = ansible_internals.require_needle(action, "templates", settings["path"])
            rendered.append({"path": path, "rendered": _render(action, path, _overrides(settings), task_vars)})
        except (AnsibleError, OSError, TypeError, UnicodeError) as error:
            if action._task.check_mode and ansible_internals.find_needle(action, "templates", settings["path"]) is None:
                raise MissingTemplateError(settings["path"]) from None
            raise AnsibleActionFail(f"template {settings['path']}: {error}") from None
    return rendered


def _overrides(settings: Json) -> Json:
    """The settings of Jinja's environment for one template."""
    if unknown := sorted(set(settings) - {"path", "newline_sequence", *DELIMITERS, *FLAG_DEFAULTS}):
        raise AnsibleError(f"unsupported key {', '.join(unknown)}")
    given = {key: value for key, value in settings.items() if value is not None}
    newline = NEWLINES.get(given.get("newline_sequence", "\n"))
    if newline is None:
        raise AnsibleError(r"newline_sequence must be \n, \r or \r\n")
    delimiters = {key: str(given[key]) for key in DELIMITERS if key in given}
    flags = {key: boolean(given.get(key, default)) for key, default in FLAG_DEFAULTS.items()}
    return delimiters | flags | {"newline_sequence": newline}


def _read(action: ActionBase, path: str) -> str:
    content = ansible_internals.read_file(action._loader, path)
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return content.decode("utf-16" if is_utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        raise AnsibleError("the text is neither UTF-8 nor UTF-16; save it as UTF-8") from None


def _render(action: ActionBase, path: str, overrides: Json, task_vars: Json) -> str:
    # An `include` is searched for where the `template` module would look.
    folders = [
        *task_vars.get("ansible_search_path", []),
        ansible_internals.playbook_folder(action),
        os.path.dirname(path),
    ]
    search_path = [place for folder in folders for place in (os.path.join(folder, "templates"), folder)]
    variables = {"template_path": path, "template_fullpath": path, "ansible_managed": "Ansible managed"} | task_vars
    result = ansible_internals.render_template(action, _read(action, path), variables, search_path, overrides)
    # A template that is one expression may give that expression's own value.
    return str(result) if isinstance(result, str) else json.dumps(result)
