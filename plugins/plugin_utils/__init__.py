# GNU General Public License v3.0+ (see COPYING or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Imports the two modules that every plugin needs, compiled once for a playbook run.

Ansible's loader for collections keeps no bytecode, and a lookup or a connection is loaded anew by each task's process.
Compiling these two would then take longer than the task's request.
"""

from __future__ import annotations

import importlib.util
import marshal
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import CodeType

from ansible import constants


def _compiled(path: str) -> CodeType:
    """The code of a source file. It is kept in Ansible's private folder, under a hash of all that it is made from."""
    with open(path, "rb") as file:
        source = file.read()
    digest = importlib.util.source_hash(os.fsencode(path) + source).hex()
    kept = os.path.join(constants.DEFAULT_LOCAL_TMP, f"ferrokube-code-{digest}")
    # A file that another fork has only half written does not load.
    with suppress(OSError, EOFError, ValueError), open(kept, "rb") as file:
        code: CodeType = marshal.loads(file.read())
        return code
    code = compile(source, path, "exec", dont_inherit=True)
    with suppress(OSError), open(kept, "xb") as new_file:
        new_file.write(marshal.dumps(code))
    return code


def _import(name: str) -> None:
    path = os.path.join(os.path.dirname(__file__), f"{name}.py")
    module = importlib.util.module_from_spec(ModuleSpec(f"{__name__}.{name}", loader=None, origin=path))
    vars(module)["__file__"] = path
    exec(_compiled(path), vars(module))
    sys.modules[module.__name__] = globals()[name] = module


_import("ansible_internals")
_import("binary")
