"""The modules that kubernetes.core lacks, each beside the tasks with kubectl that do the same."""

import functools
import json
import subprocess
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from timing import OURS, SCRATCH, Json, application, kubectl, new_namespace, timed, write_manifest

REPEATS = 8
PORT = 28080
# What `kubectl create token` leaves to do: a kubeconfig with the server and its CA.
KUBECONFIG_BY_HAND = """\
set -e
token=$(kubectl -n {namespace} create token default)
server=$(kubectl config view --minify -o jsonpath={{..server}})
kubectl config view --minify --flatten -o jsonpath={{..certificate-authority-data}} | base64 -d >{scratch}/ca
export KUBECONFIG={scratch}/by-hand
kubectl config set-cluster ci --server "$server" --certificate-authority {scratch}/ca --embed-certs
kubectl config set-credentials ci --token "$token"
kubectl config set-context ci --cluster ci --user ci --namespace {namespace}
kubectl config use-context ci
"""
# The forward is ready once it has printed its first line.
FORWARD = """\
setsid kubectl -n {namespace} port-forward service/web {port}:80 >{scratch}/forward 2>&1 </dev/null &
until test -s {scratch}/forward; do sleep 0.005; done
echo $!
"""


class Detour(NamedTuple):
    """Each function is given the namespace, and returns the tasks of one repetition."""

    ours: Callable[[str], list[Json]]
    by_kubectl: Callable[[str], list[Json]]
    needs_node: bool = False

    def seconds(self, is_ours: bool) -> float:
        namespace = _namespace_with_server() if self.needs_node else _namespace()
        return timed((self.ours if is_ours else self.by_kubectl)(namespace) * REPEATS) / REPEATS


@functools.cache
def _namespace() -> str:
    name = new_namespace()
    kubectl("-n", name, "create", "-f", write_manifest(application("web")))
    kubectl("-n", name, "wait", "--for=create", "serviceaccount/default")
    return name


@functools.cache
def _namespace_with_server() -> str:
    kubectl("-n", _namespace(), "run", "server", "--image=registry.test/app:1", "--labels=app=web")
    kubectl("-n", _namespace(), "wait", "--for=condition=Ready", "pod/server", "--timeout=120s")
    return _namespace()


def _module(module: str, /, **options: object) -> Callable[[str], list[Json]]:
    return lambda namespace: [{f"{OURS}.{module}": {"namespace": namespace, **options}}]


def _shell(script: str) -> Callable[[str], list[Json]]:
    return lambda namespace: [{"shell": {"cmd": script.format(namespace=namespace, scratch=SCRATCH, port=PORT)}}]


def _forward_and_call(namespace: str) -> list[Json]:
    forward = _shell(FORWARD)(namespace)[0] | {"register": "forward"}
    stop = {"shell": f"kill {{{{ forward.stdout }}}}; rm {SCRATCH}/forward"}
    return [forward, {"uri": {"url": f"http://127.0.0.1:{PORT}/", "return_content": True}}, stop]


DETOURS = {
    "secret-info": Detour(
        _module("k8s_secret_info", name="web"),
        _shell("kubectl -n {namespace} get secret web -o jsonpath={{.data.key}} | base64 -d"),
    ),
    "from-secret": Detour(
        _module("k8s_secret", name="copy", from_secret={"name": "web"}),
        _shell(
            "kubectl -n {namespace} get secret web -o yaml"
            " | sed -E '/^  (uid|resourceVersion|creationTimestamp):/d; s/^  name: web/  name: other/'"
            " | kubectl apply -f -"
        ),
    ),
    "token": Detour(_module("k8s_token", service_account="default"), _shell(KUBECONFIG_BY_HAND)),
    "uri": Detour(_module("k8s_uri", service="web", return_content=True), _forward_and_call, needs_node=True),
}


def job_lag(is_ours: bool) -> float:
    """How long the tasks that run a Job and return its log go on after a watch has seen that Job complete."""
    namespace = _namespace()
    name = f"job-{time.monotonic_ns()}"
    container = {"name": "main", "image": "registry.test/app:1", "command": ["seq", "100"]}
    spec = {"template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    manifest = write_manifest([{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}])
    steps = [f"create -f {manifest}", f"wait --for=condition=Complete job/{name}", f"logs job/{name}"]
    by_kubectl = {"shell": " && ".join(f"kubectl -n {namespace} {step}" for step in steps)}
    completed_at = []

    def note_completion(watch: "subprocess.Popen[str]") -> None:
        for line in watch.stdout or []:
            conditions = json.loads(line)["object"]["status"].get("conditions", [])
            if any(condition["type"] == "Complete" for condition in conditions):
                completed_at.append(time.time())

    jobs = f"/apis/batch/v1/namespaces/{namespace}/jobs?watch=true&fieldSelector=metadata.name%3D{name}"
    returned = SCRATCH / "returned"
    stamp = [{"set_fact": {"at": "{{ now().timestamp() }}"}}, {"copy": {"content": "{{ at }} ", "dest": str(returned)}}]
    with subprocess.Popen(["kubectl", "get", "--raw", jobs], stdout=subprocess.PIPE, text=True) as watch:
        watcher = threading.Thread(target=note_completion, args=(watch,))
        watcher.start()
        try:
            timed([*(_module("k8s_job", src=manifest)(namespace) if is_ours else [by_kubectl]), *stamp])
        finally:
            watch.terminate()
            watcher.join()
    return float(returned.read_text()) - completed_at[0]
