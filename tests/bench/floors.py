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

# Hands Ansible a result that is ready.
CARRY = """\
import json
from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(self._task.args["file"]) as file:
            return json.load(file)
"""


def debug() -> float:
    return timed([{"debug": {"msg": ""}, "register": "r"}] * TASKS) / TASKS


def template_lookup() -> float:
    message = f"{{{{ lookup('template', '{write_manifest([config_map('{{ which }}')])}') | length }}}}"
    return timed([{"debug": {"msg": message}, "vars": {"which": "one"}, "register": "r"}] * TASKS) / TASKS


def raw_over_ssh() -> float:
    with over_ssh() as play:
        return timed([{"raw": "true", "register": "r"}] * (TASKS + 1), play=play, warm_up=1) / TASKS


def carrying(result: Json) -> float:
    (SCRATCH / "action_plugins").mkdir(exist_ok=True)
    (SCRATCH / "action_plugins/carry.py").write_text(CARRY)
    (SCRATCH / "result").write_text(json.dumps(result))
    return timed([{"carry": {"file": str(SCRATCH / "result")}, "register": "r"}])


def carrying_list(namespace: str) -> float:
    listed = kubectl("-n", namespace, "get", "configmaps", "--show-managed-fields", "--output=json")
    return carrying({"resources": json.loads(listed)["items"]})


@functools.cache
def _stored_objects() -> list[Json]:
    return _create(200, 1)[1]


def carrying_objects() -> float:
    results = [{"changed": False, "method": "update", "result": item} for item in _stored_objects()]
    return carrying({"result": {"results": results}})


def creating(at_once: int = 1) -> float:
    """200 bare POSTs, and the carrying of their answers."""
    return _create(200, at_once)[0] + carrying_objects()


def _create(count: int, at_once: int) -> tuple[float, list[Json]]:
    folder = os.environ["CLUSTER_DIR"]
    namespace = new_namespace()
    own = threading.local()
    tls = ssl.create_default_context(cafile=f"{folder}/ca.crt")
    tls.load_cert_chain(f"{folder}/admin.crt", f"{folder}/admin.key")

    def post(item: Json) -> bytes:
        if not hasattr(own, "connection"):
            own.connection = http.client.HTTPSConnection("127.0.0.1", int(os.environ["CLUSTER_PORT"]), context=tls)
        group = "api/v1" if item["apiVersion"] == "v1" else f"apis/{item['apiVersion']}"
        path = f"/{group}/namespaces/{namespace}/{item['kind'].lower()}s"
        own.connection.request("POST", path, json.dumps(item).encode(), {"Content-Type": "application/json"})
        response = own.connection.getresponse()
        if response.status != http.client.CREATED:
            raise SystemExit(response.read())
        return bytes(response.read())

    # The controllers finish what earlier runs left them.
    time.sleep(count / 100)
    began = time.monotonic()
    with ThreadPoolExecutor(at_once) as pool:
        answers = list(pool.map(post, applications(count)))
    return time.monotonic() - began, [json.loads(answer) for answer in answers]
