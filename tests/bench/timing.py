"""Times tasks as ansible-playbook sees them, without its own start-up."""

import json
import os
import subprocess
import tempfile
import uuid
from pathlib import Path
from typing import Any

Json = dict[str, Any]
OURS = "ferrokube.core"
PEER = "kubernetes.core"
KUBECTL = "kubectl"
TASKS = 10
SCRATCH = Path(tempfile.mkdtemp(dir=Path.home()))


def kubectl(*arguments: str) -> str:
    return subprocess.run([KUBECTL, *arguments], check=True, capture_output=True, text=True).stdout


def timed(
    tasks: list[Json],
    expect: str = "true",
    play: Json | None = None,
    warm_up: int = 0,
    inventory: str = "remote,",
    forks: int = 5,
) -> float:
    """The seconds that `tasks` take, after the first `warm_up` of them. `expect` is asserted outside the timing."""
    mark = "{{ now().timestamp() }}"
    steps = [
        *tasks[:warm_up],
        {"set_fact": {"began": mark}, "run_once": True},
        *tasks[warm_up:],
        {"set_fact": {"ended": mark}, "run_once": True},
        {"assert": {"that": expect}},
        {"debug": {"msg": "seconds={{ ended | float - began | float }}="}},
    ]
    playbook = SCRATCH / "play.yml"
    playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": steps} | (play or {})]))
    command = ["ansible-playbook", "--inventory", inventory, f"--forks={forks}", str(playbook)]
    # A play's `environment` reaches no connection, and not the lookup of kubernetes.core.
    variables = os.environ | (play or {}).get("environment", {})
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False, env=variables)
    if done.returncode:
        raise SystemExit(done.stdout[-2000:] + done.stderr[-2000:])
    return float(done.stdout.split("seconds=")[-1].split("=")[0])


def new_namespace() -> str:
    name = f"bench-{uuid.uuid4().hex[:8]}"
    kubectl("create", "namespace", name)
    return name


def write_manifest(objects: list[Json]) -> str:
    path = SCRATCH / f"{uuid.uuid4().hex}.yaml"
    path.write_text("\n---\n".join(json.dumps(item, indent=1) for item in objects))
    return str(path)


def config_map(name: str) -> Json:
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": {"text": "x" * 1000}}


def application(name: str) -> list[Json]:
    labels = {"app": name}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "web", "image": "nginx"}]}}
    deployment = {"replicas": 0, "selector": {"matchLabels": labels}, "template": pod}
    service = {"clusterIP": "None", "selector": labels, "ports": [{"port": 80}]}
    return [
        config_map(name),
        {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": {"key": "dmFsdWU="}},
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": service},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": deployment},
    ]


def applications(objects: int) -> list[Json]:
    return [item for index in range(objects // 4) for item in application(f"app-{index}")]
