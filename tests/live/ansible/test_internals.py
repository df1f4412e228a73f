"""What plugins/plugin_utils/ansible_internals.py relies on still holds, and no other file relies on such things."""

import ast
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ConnectionBase
from ansible.plugins.lookup import LookupBase
from support.charts import script, write
from support.harness import COLLECTIONS, PROJECT, RELEASES, Ansible

INTERNALS = PROJECT / "plugins/plugin_utils/ansible_internals.py"
PROBE_FOLDER = Path(__file__).parent / "internals"
PROBE_ROUTING = {
    "modules": {"alias": {"redirect": "test.internals.borrower"}, "borrower": {"action_plugin": "test.internals.lent"}},
    "action": {"lent": {"redirect": "test.internals.probe"}},
}
# The arguments come back in hexadecimal, since Ansible would remove its own keys from a reply.
ECHO_MODULE = """\
# WANT_JSON
args=$(od -An -v -tx1 "$1" | tr -d ' \\n')
printf '{"args": "%s", "variables": "%s,%s", "folder": "%s"}' "$args" "$OF_PLAY" "$OF_TASK" "$PWD"
"""

# The names with an underscore that any file may use.
DOCUMENTED_NAMES = {
    # The examples of Ansible's guide "Developing plugins" use these.
    *("_task", "_loader", "_execute_module"),
    # A subclass must itself declare these, so no other file can do it.
    *("_supports_check_mode", "_supports_async", "_connect", "_connected"),
    # The guide "Ansible module architecture" lists these among a module's arguments.
    *("_ansible_verbosity", "_ansible_no_log"),
}
# What any file may import: the base classes, errors and helpers of that guide, the settings, and a type to annotate.
DOCUMENTED_IMPORTS = (
    "ansible.constants",
    "ansible.errors.",
    "ansible.module_utils.parsing.convert_bool.",
    "ansible.parsing.dataloader.DataLoader",
    "ansible.plugins.action.ActionBase",
    "ansible.plugins.connection.ConnectionBase",
    "ansible.plugins.lookup.LookupBase",
    "ansible.utils.display.Display",
)
DOCUMENTED_SETTINGS = {"DEFAULT_KEEP_REMOTE_FILES", "DEFAULT_STDOUT_CALLBACK"}
# These have no underscore, and no documentation either.
UNDOCUMENTED_NAMES = {"do_template", "get_basedir", "get_ds", "get_option_and_origin", "loop_with", "resolved_action"}
# With these a file could look into Ansible's processes, or pass over something that is missing.
INSPECTING_MODULES = {"inspect", "multiprocessing"}
INSPECTING_FUNCTIONS_OF_GC = {"get_objects", "get_referents", "get_referrers"}
INSPECTING_NAMES = {"getattr", "hasattr", "setattr", "AttributeError", "ImportError"}


def public_functions() -> set[str]:
    functions = (node for node in ast.parse(INTERNALS.read_text()).body if isinstance(node, ast.FunctionDef))
    return {function.name for function in functions if not function.name.startswith("_")}


def install_probe(ansible: Ansible) -> dict[str, object]:
    """Lays out the probe's collection and playbook, and returns the variables under which to run them."""
    collection = ansible.home / "collections/ansible_collections/test/internals"
    write(collection, {"meta/runtime.yml": {"plugin_routing": PROBE_ROUTING}, "plugins/modules/borrower.py": ""})
    write(
        collection, {"plugins/action/probe.py": (PROBE_FOLDER / "probe.py").read_text(), "plugins/modules/probe.py": ""}
    )
    playbook = shutil.copytree(PROBE_FOLDER, ansible.home / "playbook")
    write(playbook, {"templates/part.j2": "{{ n + 1 }}", "files/vaulted": ""})
    script(playbook / "programs/echo", ECHO_MODULE)
    script(playbook / "programs/sudo", 'echo "$*" | grep -o "BECOME-SUCCESS-[a-z]*"; echo become was asked')
    # Each release prints the standard error of a command that fails.
    script(playbook / "programs/ssh", 'echo "ssh answers $(echo "$*" | grep -o "no_log=[A-Za-z]*")" >&2; exit 1')
    write(ansible.home, {"password": "open sesame"})
    variables = {
        "ANSIBLE_COLLECTIONS_PATH": f"{ansible.home}/collections:{COLLECTIONS}",
        "ANSIBLE_LOCAL_TEMP": ansible.home / "local-tmp",
        "ANSIBLE_SFTP_EXTRA_ARGS": "-q",
        "ANSIBLE_VAULT_PASSWORD_FILE": ansible.home / "password",
    }
    (playbook / "files/vaulted").write_bytes(b"not UTF-8: \xff")
    ansible.run("ansible-vault", "encrypt", playbook / "files/vaulted", **variables)
    sealing = ["--name=sealed", "--output=playbook/sealed.yml", "sealed-word"]
    ansible.run("ansible-vault", "encrypt_string", *sealing, **variables)
    return variables


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.warns("Using a variable for a task's 'args' is unsafe", "Using a template for task args is unsafe")
def test_each_function_does_what_it_says(tmp_path: Path, release: str) -> None:
    ansible = Ansible(tmp_path, RELEASES[release])
    variables = install_probe(ansible)
    output = ansible.run("ansible-playbook", "playbook/play.yml", "-i", "web,db", "-vvv", **variables)
    ad_hoc_args = "checks='is_ad_hoc hide_task_source' password=typed-word"
    ad_hoc = ansible.run(
        "ansible", "localhost", "-m", "test.internals.probe", "-a", ad_hoc_args, fails=True, **variables
    )

    outcomes = [json.loads(line) for line in (tmp_path / "outcomes.jsonl").read_text().splitlines()]
    failures = [outcome["failure"] for outcome in outcomes if outcome["failure"]]
    assert not failures, "\n".join(failures)
    assert {outcome["function"] for outcome in outcomes} == public_functions()

    assert list((tmp_path / "local-tmp").iterdir()) == [], "run_folder"
    assert ("the secret is registered-word" in output) == (release != "newest"), "register_reply_secrets"
    assert "ssh answers no_log=False" in output and "ssh answers no_log=True" not in output, "set_connection_no_log"
    assert "hidden-word" not in output and "censored" in output, "hide_result"
    assert "fails as it should" in ad_hoc and "typed-word" not in ad_hoc, "hide_task_source"
    assert "a skipped item resolves to test.internals.probe" in output, "resolved_action"
    assert "a template resolves to " in output, "resolved_action"
    assert "rewritten for the callbacks" in output and "original-word" not in output, "rewrite_callback_results"
    assert "(item=rewritten label)" in output, "ITEM_LABEL_KEY"
    if release != "oldest":
        usual, quick = (json.loads((tmp_path / f"copied-{way}.json").read_text()) for way in ("as-usual", "quickly"))
        assert quick["copy"] == usual["copy"] and "sealed-word" not in output, "copy_plain_results_quickly"
        assert (usual["converted"], quick["converted"]) == (["tagged", "plain", "sealed"], ["tagged", "sealed"])


def test_each_function_has_a_check_and_says_what_it_relies_on() -> None:
    probe = ast.parse((PROBE_FOLDER / "probe.py").read_text())
    methods = {node.name for node in ast.walk(probe) if isinstance(node, ast.FunctionDef)}
    assert {name.removeprefix("check_") for name in methods if name.startswith("check_")} == public_functions()
    for node in ast.parse(INTERNALS.read_text()).body:
        if isinstance(node, ast.FunctionDef) and node.name in public_functions():
            assert "relies on" in " ".join(str(ast.get_docstring(node)).lower().split()), node.name


@pytest.mark.parametrize(
    ("removal", "missing"),
    [
        ("from ansible.plugins.action import ActionBase\ndel ActionBase._update_module_args", "._update_module_args"),
        ("from ansible.executor import task_result\ndel task_result.CLEAN_EXCEPTIONS", "task_result.CLEAN_EXCEPTIONS"),
    ],
    ids=["in a worker", "in the main process"],
)
def test_what_is_missing_is_named_with_the_version(tmp_path: Path, removal: str, missing: str) -> None:
    # As if Ansible had changed: a callback is loaded before any action.
    callback = "from ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase): pass\n"
    write(tmp_path, {"callback_plugins/changed.py": f"{removal}\n{callback}"})
    output = Ansible(tmp_path, RELEASES["oldest"]).play([{"ferrokube.core.k8s_info": {"kind": "Pod"}}], fails=True)
    assert f"{missing}, which ansible-core 2.16." in " ".join(output.split())


def uses_of_internals(source: str) -> Iterator[str]:
    """Each name by which `source` may reach a part of Ansible that is private or undocumented."""
    tree = ast.parse(source)
    own_names = names_defined_in_classes(tree)
    for node in ast.walk(tree):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            yield from filter(is_internal_import, imported_names(node))
        elif isinstance(node, ast.Attribute) and is_internal_attribute(node, own_names):
            yield node.attr
        elif isinstance(node, ast.Name) and node.id in INSPECTING_NAMES:
            yield node.id
        elif isinstance(node, ast.Constant) and str(node.value).startswith("_ansible_"):
            yield from {node.value} - DOCUMENTED_NAMES
    # Defining a private method of a base class overrides it.
    for name in own_names - DOCUMENTED_NAMES:
        if is_private(name) and any(hasattr(base, name) for base in (ActionBase, ConnectionBase, LookupBase)):
            yield name


def names_defined_in_classes(tree: ast.Module) -> set[str]:
    names = set()
    for definition in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for member in definition.body:
            if isinstance(member, ast.FunctionDef):
                names.add(member.name)
            elif isinstance(member, ast.AnnAssign):
                names.add(ast.unparse(member.target))
            elif isinstance(member, ast.Assign):
                names.update(map(ast.unparse, member.targets))
    return names


def imported_names(node: ast.Import | ast.ImportFrom) -> list[str]:
    package = f"{'.' * node.level}{node.module or ''}." if isinstance(node, ast.ImportFrom) else ""
    return [package + alias.name for alias in node.names]


def is_internal_import(name: str) -> bool:
    package = name.partition(".")[0]
    return package in INSPECTING_MODULES or (package == "ansible" and not name.startswith(DOCUMENTED_IMPORTS))


def is_internal_attribute(node: ast.Attribute, own_names: set[str]) -> bool:
    owner = ast.unparse(node.value)
    # To assign to another object's attribute is to patch it.
    if isinstance(node.ctx, ast.Store) and owner != "self":
        return True
    if owner == "gc":
        return node.attr in INSPECTING_FUNCTIONS_OF_GC
    if owner == "constants":
        return node.attr not in DOCUMENTED_SETTINGS
    if node.attr in DOCUMENTED_NAMES or (owner == "self" and node.attr in own_names):
        return False
    return is_private(node.attr) or (node.attr in UNDOCUMENTED_NAMES and owner != "ansible_internals")


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def test_no_other_file_uses_ansibles_internals() -> None:
    files = {*PROJECT.glob("plugins/**/*.py"), *PROJECT.glob("playbooks/**/*.py")} - {INTERNALS}
    assert len(files) > 20
    uses = [f"{file.relative_to(PROJECT)}: {name}" for file in files for name in uses_of_internals(file.read_text())]
    # That file loads ansible_internals.py, and so cannot ask it for the run's folder.
    assert sorted(uses) == ["plugins/plugin_utils/__init__.py: DEFAULT_LOCAL_TMP"]


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("action._task._uuid", "_uuid"),
        ("action._loader.get_basedir()", "get_basedir"),
        ("action._task.no_log = True", "no_log"),
        ("constants.LOCALHOST", "LOCALHOST"),
        ("getattr(task, name, None)", "getattr"),
        ("result['_ansible_item_label']", "_ansible_item_label"),
        ("from ansible.plugins.loader import module_loader", "ansible.plugins.loader.module_loader"),
        ("import multiprocessing", "multiprocessing"),
        ("class Action(ActionBase):\n def _find_needle(self): pass", "_find_needle"),
    ],
)
def test_the_scan_finds_each_kind_of_use(source: str, found: str) -> None:
    assert list(uses_of_internals(source)) == [found]
