"""The plugins show the binary's trace at -vvv, however they run it."""

import getpass
import re
import shutil
import sys
from pathlib import Path
from typing import Any

import pytest
from support.charts import write
from support.harness import HOST, INSTALLED, PLATFORM, RELEASES, Ansible

# Stands in for the binary, and traces the name that it is given by the binary's rules.
# Ansible takes a script with WANT_JSON as it takes a binary.
STAND_IN = f"""\
#!{sys.executable}
# WANT_JSON
import json, sys
args = json.load(sys.stdin if sys.argv[1] == "-" else open(sys.argv[1]))
name = args.get("name") or args.get("lookup", {{}}).get("kind") or args["plugin_job"]["run"]["argv"][-1]
reply = {{"found": ["true"], "code": 0, "output": "", "errors": ""}}
if args.get("_ansible_verbosity", 0) >= 3 and not args["_ansible_no_log"]:
    if args.get("_ferrokube_progress"):
        print("trace: GET /" + name, file=sys.stderr, flush=True)
    else:
        reply["_ferrokube_trace"] = ["GET /" + name]
print(json.dumps(reply))
"""
# The local connection, which the action plugin takes for that to a managed host.
MANAGED_HOST = """\
from ansible.plugins.connection.local import Connection as Local
DOCUMENTATION = "{name: managed, extends_documentation_fragment: [connection_pipelining]}"
class Connection(Local):
    transport = "managed"
"""


def module(name: str, **keywords: object) -> dict[str, object]:
    check = {"register": "it", "failed_when": "'GET' in it | string or '_ferrokube_trace' in it"}
    return {"ferrokube.core.k8s_info": {"name": name}} | check | keywords


def lookup(kind: str, **keywords: object) -> dict[str, object]:
    return {"debug": {"msg": f"{{{{ query('ferrokube.core.k8s', kind='{kind}') }}}}"}} | keywords


def command(name: str, **keywords: object) -> dict[str, object]:
    return {"raw": name, "connection": "ferrokube.core.kubectl", "vars": {"ansible_kubectl_pod": "pod"}} | keywords


@pytest.mark.parametrize("release", RELEASES)
def test_each_way_of_running_shows_its_trace_unless_it_is_hidden(tmp_path: Path, release: str) -> None:
    collection = tmp_path / "collections/ansible_collections/ferrokube/core"
    shutil.copytree(INSTALLED, collection, ignore=shutil.ignore_patterns("bin", "module_utils", "src"))
    write(collection, {f"bin/{PLATFORM}/ferrokube": STAND_IN})
    (collection / "bin" / PLATFORM / "ferrokube").chmod(0o755)
    write(tmp_path, {"connection_plugins/managed.py": MANAGED_HOST})
    tasks = [
        module("in-place"),
        module("become", become=True, become_user=getpass.getuser()),
        module("managed", connection="managed"),
        module("delegated", delegate_to="localhost"),
        lookup("lookup"),
        lookup("shown-item", loop=[False], no_log="{{ item }}"),
        command("connection"),
        module("async", **{"async": 60, "poll": 1}),
        module("no-log", no_log=True),
        {"block": [lookup("lookup-in-no-log-block")], "no_log": True},
        lookup("hidden-item", loop=[True], no_log="{{ item }}"),
        {
            "debug": {},
            "loop": "{{ query('ferrokube.core.k8s', kind='before-item') }}",
            "no_log": "{{ item == 'true' }}",
        },
        command("connection-with-no-log", no_log=True),
    ]
    play = {"hosts": "all", "connection": "local", "vars": {"ansible_python_interpreter": sys.executable}}
    settings = {"ANSIBLE_COLLECTIONS_PATH": tmp_path / "collections", "ANSIBLE_ASYNC_DIR": tmp_path / "async"}
    output = Ansible(tmp_path, RELEASES[release]).play(tasks, "-i", "web,", "-vvv", play=play, **settings)

    shown = ["in-place", "become", "managed", "delegated", "lookup", "shown-item", "connection"]
    assert re.findall(r".*GET /.*", output) == [f"<web> GET /{name}" for name in shown]


def test_a_real_task_and_lookup_show_their_requests_and_no_secret(ansible: Ansible, kube: Any) -> None:
    account = kube.account("robot", [{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "create"]}])
    options = {option: str(value) for option, value in account.items()} | {"namespace": kube.namespace}
    tasks = [
        {"ferrokube.core.k8s_secret": options | {"name": "db", "data": {"password": "{{ word }}"}}},
        {
            "assert": {
                "that": f"query('ferrokube.core.k8s', kind='Namespace', resource_name='{kube.namespace}') | length == 1"
            }
        },
    ]
    output = ansible.play(tasks, "-vvv", play={"vars": {"word": "open-sesame"}})

    lines = re.findall(r"^<localhost> ((?:Cluster:|Identity:|GET|POST) .*?)(?: \d+ ms)?$", output, re.MULTILINE)
    assert lines[:4] == [
        f"Cluster: {HOST}, from the option host",
        "Identity: token, from the option api_key",
        f"GET /api/v1/namespaces/{kube.namespace}/secrets/db 404",
        f"POST /api/v1/namespaces/{kube.namespace}/secrets 201",
    ]
    assert lines[5].startswith("Identity: client certificate, from the user ")
    assert lines[-1] == f"GET /api/v1/namespaces/{kube.namespace} 200"
    assert "open-sesame" not in output and account["api_key"] not in output
