"""An action plugin that checks, inside Ansible, each function of plugins/plugin_utils/ansible_internals.py.

`check_NAME` checks the function NAME, under the keywords of the task in play.yml that lists it. Each outcome is added
to outcomes.jsonl. What a check has Ansible print, test_internals.py looks at.
"""

from __future__ import annotations

import json
import marshal
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleFileNotFound
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import connection_loader
from ansible.utils import vars as variable_utils
from ansible.utils.display import Display
from ansible_collections.ferrokube.core.plugins.plugin_utils import ansible_internals as internals

Json = dict[str, Any]
HOME = Path.home()
PLAYBOOK_FOLDER = HOME / "playbook"


def rewrite(result: Json, task: Any) -> None:
    if result.pop(internals.CALLBACK_DATA_KEY, None) == "rewrite":
        result["word"] = f"rewritten for {task.name}"
    if result.get(internals.ITEM_LABEL_KEY) == "original label":
        result[internals.ITEM_LABEL_KEY] = "rewritten label"
    if "shows_action" in task.vars:
        result["word"] = f"{task.vars['shows_action']} resolves to {internals.resolved_action(task)}"
    if "copied" in task.vars and internals.VERSION >= (2, 19):
        # marshal takes none but Python's own types, and in this format shows the order of keys and nothing else.
        copy = {"copy": marshal.dumps(result, 2).hex(), "converted": [key for key, value in CONVERTED.items() if value]}
        (HOME / f"copied-{task.vars['copied']}.json").write_text(json.dumps(copy))
        assert result["plain"][0] is not result["plain"][1]
        result["plain"].clear()


def noting_transform(value: Any, redact: bool = True) -> Any:
    if isinstance(value, dict) and "plain" in value:
        CONVERTED.update(value)
    return TRANSFORM(value, redact)


# The last result of a task with the variable `copied`, as Ansible was asked to convert it.
CONVERTED: Json = {}
if internals.VERSION >= (2, 19):
    TRANSFORM = variable_utils.transform_to_native_types
    variable_utils.transform_to_native_types = noting_transform


# Ansible's main process loads this file.
IN_MAIN_PROCESS = {
    "rewrite_callback_results": internals.rewrite_callback_results(rewrite),
    "copy_plain_results_quickly": internals.copy_plain_results_quickly(
        lambda task: task.vars.get("copied") == "quickly"
    ),
    "worker_task": internals.worker_task(),
    "worker_host": internals.worker_host(),
    "run_folder": internals.run_folder(),
    "main_process_id": (internals.main_process_id(), os.getpid()),
}


class ActionModule(ActionBase):
    _supports_async = True

    def run(self, tmp: None = None, task_vars: Json | None = None) -> Json:
        self.vars = task_vars or {}
        self.result = super().run(tmp, task_vars)
        for name in self._task.args["checks"].split():
            failure = None
            try:
                getattr(self, f"check_{name}")()
            except Exception:
                failure = traceback.format_exc()
            with open(HOME / "outcomes.jsonl", "a", encoding="utf-8") as outcomes:
                print(json.dumps({"function": name, "failure": failure}), file=outcomes)
        return self.result

    def run_module(self, task_vars: Json | None = None) -> Json:
        """The arguments and the variables that the module `echo` gets."""
        internals.add_module_folder(str(PLAYBOOK_FOLDER / "programs"))
        reply = self._execute_module("ansible.legacy.echo", module_args={}, task_vars=task_vars or self.vars)
        return reply | {"args": json.loads(bytes.fromhex(reply["args"]))}

    def check_connection_of(self) -> None:
        assert internals.connection_of(self).transport == "local"

    def check_templar_of(self) -> None:
        assert internals.templar_of(self).available_variables["colour"] == "green"

    def check_play_context_of(self) -> None:
        play_context = internals.play_context_of(internals.connection_of(self))
        assert (play_context.remote_addr, play_context.executable, play_context.no_log) == ("web", "/bin/sh", True)

    def check_new_action_like(self) -> None:
        other = internals.new_action_like(self, ActionModule)
        assert other is not self and other._task is self._task
        assert internals.run_command(other, "echo hello")["stdout"] == "hello\n"

    def ssh_with_options(self) -> tuple[Any, Json]:
        variables = {"ansible_ssh_extra_args": ""}
        ssh = connection_loader.get("ssh", internals.play_context_of(internals.connection_of(self)), os.devnull)
        ssh.set_options(var_options=variables)
        return ssh, variables

    def check_option_is_default(self) -> None:
        ssh, variables = self.ssh_with_options()
        assert internals.option_is_default(ssh, "scp_extra_args", variables)
        assert not internals.option_is_default(ssh, "ssh_extra_args", variables)

    def check_option_environment_variable(self) -> None:
        ssh, variables = self.ssh_with_options()
        assert internals.option_environment_variable(ssh, "sftp_extra_args", variables) == "ANSIBLE_SFTP_EXTRA_ARGS"
        assert internals.option_environment_variable(ssh, "ssh_extra_args", variables) is None

    def check_is_ad_hoc(self) -> None:
        assert internals.is_ad_hoc() == (Path(sys.argv[0]).name == "ansible")

    def check_is_localhost(self) -> None:
        assert all(map(internals.is_localhost, ["localhost", "127.0.0.1", "::1"])) and not internals.is_localhost("web")

    def check_run_folder(self) -> None:
        folder = Path(internals.run_folder())
        assert folder.parent == HOME / "local-tmp" and str(folder) == IN_MAIN_PROCESS["run_folder"]
        assert folder.stat().st_mode & 0o777 == 0o700

    def check_playbook_folder(self) -> None:
        assert internals.playbook_folder(self) == str(PLAYBOOK_FOLDER) == self.run_module()["folder"]

    def check_find_needle(self) -> None:
        assert internals.find_needle(self, "files", "vaulted") == str(PLAYBOOK_FOLDER / "files/vaulted")
        assert internals.find_needle(self, "files", "missing") is None

    def check_require_needle(self) -> None:
        try:
            internals.require_needle(self, "files", "missing")
        except AnsibleFileNotFound as error:
            assert str(PLAYBOOK_FOLDER / "files/missing") in str(error)
        else:
            raise AssertionError("a missing file was found")

    def check_read_file(self) -> None:
        assert internals.read_file(self._loader, str(PLAYBOOK_FOLDER / "files/vaulted")) == b"not UTF-8: \xff"

    def check_action_redirects(self) -> None:
        assert internals.action_redirects(self) == ["test.internals.lent", "test.internals.probe"]

    def check_resolved_module(self) -> None:
        assert internals.resolved_module(self._task) == "test.internals.borrower"

    def check_module_redirects(self) -> None:
        assert internals.module_redirects(self._task) == ["test.internals.alias", "test.internals.borrower"]

    def check_with_internal_args(self) -> None:
        args = internals.with_internal_args(self, {"given": 1}, self.vars)
        assert args["given"] == 1 and args["_ansible_verbosity"] == 3
        assert args["_ansible_check_mode"] is args["_ansible_diff"] is args["_ansible_no_log"] is True

    def check_task_environment(self) -> None:
        assert internals.task_environment(self) == {"OF_PLAY": "green", "OF_TASK": "it's green"}

    def check_with_environment_prefix(self) -> None:
        command = internals.with_environment_prefix(self, "printenv OF_PLAY OF_TASK")
        assert internals.run_command(self, command)["stdout"] == "green\nit's green\n"

    def check_run_command(self) -> None:
        done = internals.run_command(self, "cat; echo bad >&2; exit 3", stdin=b"given", may_become=False)
        assert (done["rc"], done["stdout"], done["stderr"]) == (3, "given", "bad\n")
        assert "become was asked" in internals.run_command(self, "true")["stdout"]

    def check_is_pipelining_enabled(self) -> None:
        assert internals.is_pipelining_enabled(self) is self.vars["ansible_pipelining"]

    def check_becomes_unprivileged_user(self) -> None:
        assert internals.becomes_unprivileged_user(self) == (self._task.become_user != "root")

    def check_remove_remote_tmp(self) -> None:
        folder = Path(self.run_module()["args"]["_ansible_tmpdir"])
        assert folder.exists()
        internals.remove_remote_tmp(self)
        assert not folder.exists()

    def check_add_module_folder(self) -> None:
        assert self.run_module()["args"]["_ansible_module_name"] == "ansible.legacy.echo"

    def check_with_module_no_log(self) -> None:
        assert self.run_module(internals.with_module_no_log(self.vars))["args"]["_ansible_no_log"] is True
        assert self.run_module()["args"]["_ansible_no_log"] is False

    def check_environment_replaced(self) -> None:
        with internals.environment_replaced(self, {"OF_TASK": "other"}):
            assert self.run_module()["variables"] == ",other"
        assert self.run_module()["variables"] == "green,it's green"

    def check_environment_added(self) -> None:
        with internals.environment_added(self, {"OF_TASK": "other"}):
            assert self.run_module()["variables"] == "green,other"
        assert self.run_module()["variables"] == "green,it's green"

    def check_foreground_check_mode(self) -> None:
        with internals.foreground_check_mode(self):
            assert not self._task.async_val and self.run_module()["args"]["_ansible_check_mode"] is True
        assert (self._task.async_val, self._task.check_mode) == (30, False)

    def check_worker_task(self) -> None:
        assert internals.worker_task().name == self._task.name and IN_MAIN_PROCESS["worker_task"] is None
        # These are the keywords that lookups read.
        task = internals.worker_task()
        assert (task.no_log, task.delegate_to, task.connection) == ("{{ item == 'a' }}", "localhost", "local")

    def check_worker_host(self) -> None:
        assert internals.worker_host() == self.vars["inventory_hostname"] and IN_MAIN_PROCESS["worker_host"] is None

    def check_worker_task_id(self) -> None:
        self.result["task_id"] = internals.worker_task_id()
        if "first" in self.vars:
            first_ids = {self.vars["hostvars"][host]["first"]["task_id"] for host in ("web", "db")}
            assert len(first_ids) == 1 and self.result["task_id"] not in first_ids

    def check_main_process_id(self) -> None:
        assert IN_MAIN_PROCESS["main_process_id"] == (internals.main_process_id(), os.getppid())
        assert internals.main_process_id() == os.getppid()

    def check_environment_levels(self) -> None:
        levels = internals.environment_levels(self.vars | {"environment": "production"})
        assert levels == [{"OF_PLAY": "{{ colour }}"}, {"OF_TASK": "{{ item }}"}]

    def check_enclosing_loops(self) -> None:
        assert [loop.loop_control.loop_var for loop in internals.enclosing_loops(self._task)] == ["item", "outer"]

    def check_written_loop(self) -> None:
        assert list(map(internals.written_loop, internals.enclosing_loops(self._task))) == ["{{ [colour] }}", None]

    def check_written_args(self) -> None:
        written = internals.written_args(self._task)
        if "all_args" in self.vars:
            assert written[0] == "{{ all_args }}"
        else:
            assert written[-1]["word"] == "{{ item }}"

    def check_written_delegate(self) -> None:
        assert internals.written_delegate(self._task) == "{{ " + self.vars["delegate_variable"] + " }}"

    def check_written_levels(self) -> None:
        environments = internals.written_levels(self._task, "environment")
        assert environments == [{"OF_PLAY": "{{ colour }}"}, {"OF_BLOCK": "{{ outer }}"}, {"OF_TASK": "{{ item }}"}]
        defaults = internals.written_levels(self._task, "module_defaults")
        assert [list(level.values()) for level in defaults] == [[{"msg": "{{ outer }}"}], [{"msg": "{{ item }}"}]]

    def check_render_template(self) -> None:
        def render(text: str, **overrides: str) -> Any:
            return internals.render_template(self, text, {"n": 1}, [str(PLAYBOOK_FOLDER / "templates")], overrides)

        assert render("[{{ n }}, {% include 'part.j2' %}]") == "[1, 2]"
        assert render("<< n >> {{ n }}", variable_start_string="<<", variable_end_string=">>") == "1 {{ n }}"
        assert render(r"a{{ '\n' }}b") == "a\nb"

    def check_without_omitted(self) -> None:
        templated = internals.templar_of(self).template(self._task.vars["with_omit"])
        assert internals.without_omitted(templated, self.vars) == {"kept": "green"}

    def check_can_register_secrets(self) -> None:
        assert (
            internals.can_register_secrets() == (Path(constants.__file__).parent / "module_utils/secrets.py").exists()
        )

    def check_register_reply_secrets(self) -> None:
        reply = {"_ansible_new_secrets": ["registered-word"]} if internals.can_register_secrets() else {}
        internals.register_reply_secrets(reply)
        assert reply == {}
        Display().display("the secret is registered-word")

    def check_set_connection_no_log(self) -> None:
        for no_log in (True, False):
            internals.set_connection_no_log(self, no_log)
            assert f"ssh answers no_log={no_log}" in internals.run_command(self, f"true no_log={no_log}")["stderr"]

    def check_hide_result(self) -> None:
        self.result = internals.hide_result(self, {"word": "hidden-word"})

    def check_hide_task_source(self) -> None:
        internals.hide_task_source(self)
        self.result = {"failed": True, "msg": "fails as it should"}

    def check_resolved_action(self) -> None:
        assert internals.resolved_action(self._task) == "test.internals.probe"

    def check_rewrite_callback_results(self) -> None:
        assert IN_MAIN_PROCESS["rewrite_callback_results"] and not internals.rewrite_callback_results(rewrite)
        self.result = {"word": "original-word", internals.CALLBACK_DATA_KEY: "rewrite"}

    def check_copy_plain_results_quickly(self) -> None:
        twice = {"text": "caf\xe9", "numbers": [1, 2.5, 10**30], "flags": [True, None]}
        self.result = {"tagged": self.vars["colour"], "plain": [twice, twice], "sealed": {"word": self.vars["sealed"]}}
