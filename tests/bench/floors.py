"""What each workload would cost if the module took no time: Ansible's part, and the server's."""

import functools
import http.client
import json
import os
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from surroundings import over_ssh
from timing import SCRATCH, TASKS, Json, applications, config_map, kubectl, new_namespace, timed, write_manifest

# An action plugin that does no work: it returns a result from a file.
RETURN_RESULT = """\
import json
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(self._task.args["file"]) as file:
            return json.load(file)
"""


def debug() -> float:
    """The seconds of a task that does nothing."""
    return timed([{"debug": {"msg": ""}, "register": "r"}] * TASKS) / TASKS


def template_lookup() -> float:
    message = f"{{{{ lookup('template', '{write_manifest([config_map('{{ which }}')])}') | length }}}}"
    return timed([{"debug": {"msg": message}, "vars": {"which": "one"}, "register": "r"}] * TASKS) / TASKS


def raw_over_ssh() -> float:
    with over_ssh() as play:
        return timed([{"raw": "true", "register": "r"}] * (TASKS + 1), play=play, warm_up=1) / TASKS


def returning(result: Json) -> float:
    """The seconds that Ansible takes to receive and register `result`."""
    (SCRATCH / "action_plugins").mkdir(exist_ok=True)
    (SCRATCH / "action_plugins/carry.py").write_text(RETURN_RESULT)
    (SCRATCH / "result").write_text(json.dumps(result))
    return timed([{"carry": {"file": str(SCRATCH / "result")}, "register": "r"}])


def returning_list(namespace: str) -> float:
    listed = kubectl("-n", namespace, "get", "configmaps", "--show-managed-fields", "--output=json")
    return returning({"resources": json.loads(listed)["items"]})


@functools.cache
def _stored_objects() -> list[Json]:
    return _create(200, 1)[1]


def returning_objects() -> float:
    results = [{"changed": False, "method": "update", "result": item} for item in _stored_objects()]
    return returning({"result": {"results": results}})


def creating(parallel: int = 1) -> float:
    """200 bare POSTs, and Ansible's handling of their responses."""
    return _create(200, parallel)[0] + returning_objects()


def _create(count: int, parallel: int) -> tuple[float, list[Json]]:
    """The seconds that it takes to POST `count` objects, and the objects as they were stored."""
    folder = os.environ["CLUSTER_DIR"]
    namespace = new_namespace()
    per_thread = threading.local()
    tls = ssl.create_default_context(cafile=f"{folder}/ca.crt")
    tls.load_cert_chain(f"{folder}/admin.crt", f"{folder}/admin.key")

    def post(item: Json) -> bytes:
        if not hasattr(per_thread, "connection"):
            per_thread.connection = http.client.HTTPSConnection(
                "127.0.0.1", int(os.environ["CLUSTER_PORT"]), context=tls
            )
        group = "api/v1" if item["apiVersion"] == "v1" else f"apis/{item['apiVersion']}"
        path = f"/{group}/namespaces/{namespace}/{item['kind'].lower()}s"
        per_thread.connection.request("POST", path, json.dumps(item).encode(), {"Content-Type": "application/json"})
        response = per_thread.connection.getresponse()
        if response.status != http.client.CREATED:
            raise SystemExit(response.read())
        return bytes(response.read())

    # The controllers finish what earlier runs left them.
    time.sleep(count / 100)
    began = time.monotonic()
    with ThreadPoolExecutor(parallel) as pool:
        answers = list(pool.map(post, applications(count)))
    return time.monotonic() - began, [json.loads(answer) for answer in answers]
