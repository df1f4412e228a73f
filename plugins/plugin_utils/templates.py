# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Renders the `template` option on the controller."""

from __future__ import annotations

import codecs
import json
import os
from typing import Any

import jinja2
from ansible import template as templating
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase

Json = dict[str, Any]
MARKERS = ("block_start_string", "block_end_string", "variable_start_string", "variable_end_string")
SWITCHES = {"trim_blocks": True, "lstrip_blocks": False}
NEWLINES = {"\n": "\n", "\r": "\r", "\r\n": "\r\n", "\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}

# These import a codec and compile Jinja's patterns once, in Ansible's main process, and not in each worker.
codecs.lookup("utf-8-sig")
jinja2.Environment(trim_blocks=True).parse("")


def render_all(action: ActionBase, option: object, task_vars: Json) -> list[Json]:
    """The value that the module reads: each template's path, with its rendered text."""
    rendered = []
    for entry in option if isinstance(option, list) else [option]:
        settings = {"path": entry} if isinstance(entry, str) else entry
        if not isinstance(settings, dict) or not isinstance(settings.get("path"), str) or not settings["path"]:
            raise AnsibleActionFail("template must be a path, a dictionary with a path, or a list of these.")
        try:
            path = str(action._find_needle("templates", settings["path"]))
            rendered.append({"path": path, "rendered": _render(action, path, _overrides(settings), task_vars)})
        except (AnsibleError, OSError, TypeError, UnicodeError) as error:
            raise AnsibleActionFail(f"template {settings['path']}: {error}") from None
    return rendered


def _overrides(settings: Json) -> Json:
    if unknown := sorted(set(settings) - {"path", "newline_sequence", *MARKERS, *SWITCHES}):
        raise AnsibleError(f"unsupported key {', '.join(unknown)}")
    given = {key: value for key, value in settings.items() if value is not None}
    newline = NEWLINES.get(given.get("newline_sequence", "\n"))
    if newline is None:
        raise AnsibleError(r"newline_sequence must be \n, \r or \r\n")
    markers = {key: str(given[key]) for key in MARKERS if key in given}
    switches = {key: boolean(given.get(key, default)) for key, default in SWITCHES.items()}
    return markers | switches | {"newline_sequence": newline}


def _read(action: ActionBase, path: str) -> str:
    content: bytes = action._loader._get_file_contents(path)[0]
    try:
        return content.decode("utf-16" if content[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError:
        raise AnsibleError("the text is neither UTF-8 nor UTF-16; save it as UTF-8") from None


def _render(action: ActionBase, path: str, overrides: Json, task_vars: Json) -> str:
    text = _read(action, path)
    folders = [*task_vars.get("ansible_search_path", []), action._loader.get_basedir(), os.path.dirname(path)]
    environment: Json = {
        "searchpath": [place for folder in folders for place in (os.path.join(folder, "templates"), folder)],
        "available_variables": {"template_path": path, "template_fullpath": path, "ansible_managed": "Ansible managed"}
        | task_vars,
    }
    if hasattr(templating, "trust_as_template"):  # ansible-core 2.19 and later
        templar = action._templar.copy_with_new_env(**environment)
        result = templar.template(templating.trust_as_template(text), escape_backslashes=False, overrides=overrides)
    else:
        templar = action._templar.copy_with_new_env(environment_class=templating.AnsibleEnvironment, **environment)
        result = templar.do_template(text, escape_backslashes=False, overrides=overrides)
    # A template that is one expression may give that expression's own value.
    return str(result) if isinstance(result, str) else json.dumps(result)
