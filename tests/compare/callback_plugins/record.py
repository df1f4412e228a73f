"""Writes each task's result as a line of JSON to the file that COMPARE_RECORD names."""

import json
import os

from ansible.plugins.callback import CallbackBase
from ansible.utils.vars import transform_to_native_types

INCLUDES = ("include_tasks", "include_role")


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"

    def record(self, outcome, **state):
        task = outcome.task
        if not task.action.endswith(INCLUDES):
            # What a playbook registers. In `outcome.result`, ferrokube.core has masked the secrets.
            true_result = transform_to_native_types(outcome._return_data)
            true_result.pop("_ansible_ferrokube_display", None)
            result = {"changed": False, "failed": False, "skipped": False} | true_result | state
            entry = {"task": task.get_name(), "differs": task.vars.get("differs", []), "result": result}
            with open(os.environ["COMPARE_RECORD"], "a", encoding="utf-8") as file:
                file.write(json.dumps(entry, default=str) + "\n")

    def v2_runner_on_ok(self, result):
        self.record(result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.record(result, failed=True)

    def v2_runner_on_skipped(self, result):
        self.record(result, skipped=True)
