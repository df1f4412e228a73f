"""Many inventory hosts on the controller, each of which stands for a cluster and has its own context."""

import functools
import json
import sys

from surroundings import distant_server, own_kubeconfig
from timing import SCRATCH, TASKS, Json, config_map, kubectl, new_namespace, timed, write_manifest

HOSTS = 20


@functools.cache
def _inventory(is_distant: bool) -> str:
    """Each context has its own namespace. A distant one has its own URL too, and so shares no connection."""
    config = own_kubeconfig()
    cluster = config["clusters"][0]["cluster"]
    user = config["users"][0]["name"]
    names = [f"site-{number}" for number in range(HOSTS)]
    for name in names:
        namespace = new_namespace()
        kubectl("-n", namespace, "create", "-f", write_manifest([config_map(f"c{index}") for index in range(TASKS)]))
        server = distant_server() if is_distant else cluster["server"]
        config["clusters"].append({"name": name, "cluster": cluster | {"server": server}})
        config["contexts"].append({"name": name, "context": {"cluster": name, "user": user, "namespace": namespace}})
    kubeconfig = SCRATCH / f"fleet-{is_distant}.kubeconfig"
    kubeconfig.write_text(json.dumps(config))
    hosts = {entry["name"]: {"space": entry["context"]["namespace"]} for entry in config["contexts"][-HOSTS:]}
    variables = {"config": str(kubeconfig), "ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    inventory = SCRATCH / f"fleet-{is_distant}.json"
    inventory.write_text(json.dumps({"all": {"hosts": hosts, "vars": variables}}))
    return str(inventory)


def _timed_on_all(tasks: list[Json], is_distant: bool) -> float:
    registered = [task | {"register": "r"} for task in tasks]
    return timed(registered, "r is not changed", {"hosts": "all"}, inventory=_inventory(is_distant))


def unchanged(contender: str, is_distant: bool = False) -> float:
    """The seconds of a play in which each host finds ten objects unchanged, one a task, with Ansible's five forks."""
    target = {"kubeconfig": "{{ config }}", "context": "{{ inventory_hostname }}", "namespace": "{{ space }}"}
    tasks = [{f"{contender}.k8s": target | {"definition": config_map(f"c{index}")}} for index in range(TASKS)]
    return _timed_on_all(tasks, is_distant)


def floor() -> float:
    """The same play with `debug` tasks."""
    return _timed_on_all([{"debug": {"msg": "{{ inventory_hostname }}"}}] * TASKS, is_distant=False)
