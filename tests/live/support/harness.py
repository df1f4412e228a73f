"""What the live tests share: the cluster, the module binary, and Ansible."""

import functools
import http.client
import json
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

PROJECT = Path(__file__).resolve().parents[3]
# Both are set by tests/cluster/disposable, so no test can reach a cluster that was not started for it.
CLUSTER = Path(os.environ["CLUSTER_DIR"])
PORT = int(os.environ["CLUSTER_PORT"])
KUBECONFIG = CLUSTER / "kubeconfig"
HOST = f"https://127.0.0.1:{PORT}"
COLLECTIONS = Path(os.environ["ANSIBLE_COLLECTIONS_PATH"].split(":")[0])
INSTALLED = COLLECTIONS / "ansible_collections/ferrokube/core"
PLATFORM = f"linux-{os.uname().machine}"
BINARY = os.environ.get("FERROKUBE_BINARY") or INSTALLED / "bin" / PLATFORM / "ferrokube"
# The folder of the programs of each release of ansible-core.
RELEASES = {
    "oldest": PROJECT / ".cache/ansible-oldest/bin",
    "usual": Path(sys.executable).parent,
    "newest": PROJECT / ".cache/ansible-newest/bin",
}
RELEASE = os.environ.get("FERROKUBE_ANSIBLE", "usual")
HAS_NODE = (CLUSTER / "kubelet.yaml").exists()
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
# The kinds that the tests read most, which is not worth a start of kubectl. Each is keyed by its plural.
API_OF = {
    "configmaps": "api/v1",
    "secrets": "api/v1",
    "services": "api/v1",
    "pods": "api/v1",
    "deployments": "apis/apps/v1",
}

# Regular expressions, from the running test's mark `warns`.
expected_warnings = []


def check_warnings(warnings):
    """Fails on a warning that the test does not expect. It may be false, and users would get it on every run."""
    unexpected = [text for text in warnings if not any(re.search(pattern, text) for pattern in expected_warnings)]
    assert not unexpected, f"Mend these warnings, or expect them with the mark warns: {unexpected}"


def warnings_in(output):
    """The warnings in Ansible's output. Before ansible-core 2.19 it breaks their lines."""
    found = re.findall(r"\[(?:DEPRECATION )?WARNING\]: (.*(?:\n[^\n\[].*)*)", output)
    return [" ".join(warning.split()) for warning in found]


def environment(home, **extra):
    """The environment variables of a process under test."""
    # Nothing else is inherited, since a variable such as K8S_AUTH_HOST could lead to another cluster.
    kept = ("PATH", "CARGO_HOME", "RUSTUP_HOME", "GOGC")
    return {name: os.environ[name] for name in kept if name in os.environ} | {
        "HOME": str(home),
        "LC_ALL": "C.UTF-8",
        "KUBECONFIG": str(KUBECONFIG),
        "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        **{name: str(value) for name, value in extra.items()},
    }


class Modules:
    """Runs modules straight from the binary: `run.k8s(kind=...)`. The namespace is the test's unless one is given."""

    def __init__(self, home, namespace, program=(BINARY,)):
        self.home = home
        self.namespace = namespace
        self.program = program

    def __getattr__(self, module):
        return functools.partial(self.call, module)

    def call(self, module, check=False, diff=False, fails=False, env=None, **options):
        """The module's reply. It must be a failure exactly if `fails`, and its message must be one line."""
        scope = {} if module in ("k8s_cluster_info",) else {"namespace": self.namespace}
        args = scope | options | {"_ferrokube_module": module, "_ansible_check_mode": check, "_ansible_diff": diff}
        done = subprocess.run(
            [*self.program, "-"],
            input=json.dumps(args, default=str),
            env=environment(self.home, **(env or {})),
            capture_output=True,
            text=True,
            timeout=150,
            check=True,
        )
        reply = json.loads(done.stdout)
        assert reply.get("failed", False) == fails, reply.get("msg", reply)
        message = reply.get("msg", "")
        if module == "k8s_terraform":
            # Its failure for missing values ends in a block to fill in.
            message = message.partition("\nvalues:\n")[0]
        assert "\n" not in message
        check_warnings(reply.get("warnings", []))
        return reply


class Ansible:
    """Runs Ansible's commands in a folder of the test's own."""

    def __init__(self, home, programs=RELEASES[RELEASE]):
        self.home = home
        self.programs = programs

    def run(self, program, *arguments, fails=False, timeout=240, **env):
        """The command's output, with stderr merged in. It must fail exactly if `fails`."""
        done = subprocess.run(
            [self.programs / program, *map(str, arguments)],
            cwd=self.home,
            env=environment(self.home, **env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=timeout,
            check=False,
        )
        assert (done.returncode != 0) == fails, done.stdout[-3000:]
        check_warnings(warnings_in(done.stdout))
        return done.stdout

    def play(self, tasks, *arguments, play=None, **keywords):
        """Runs `tasks` on localhost. `play` adds or replaces keywords of the play."""
        playbook = self.home / "play.yml"
        playbook.write_text(json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks} | (play or {})]))
        return self.run("ansible-playbook", playbook, *arguments, **keywords)


@functools.cache
def admin_tls():
    context = ssl.create_default_context(cafile=CLUSTER / "ca.crt")
    context.load_cert_chain(CLUSTER / "admin.crt", CLUSTER / "admin.key")
    return context


def connect(timeout=60):
    """A connection to the API server, as the administrator."""
    return http.client.HTTPSConnection("127.0.0.1", PORT, context=admin_tls(), timeout=timeout)


def api_status(method, path, body=None):
    """The status of one request as the administrator. It spares a fixture the start of kubectl."""
    with closing(connect()) as connection:
        connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
        return connection.getresponse().status


def api_get(path):
    """What the administrator reads at `path`, or None if nothing is there."""
    with closing(connect()) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        assert response.status in (200, 404), response.read()
        return json.load(response) if response.status == 200 else None


@functools.cache
def server_minor():
    return int(json.loads(kubectl("get", "--raw=/version"))["minor"])


def needs_kubernetes(minor, feature):
    if server_minor() < minor:
        pytest.skip(f"left out: {feature} came with Kubernetes 1.{minor}")


def kubectl(*arguments, stdin=None, fails=False):
    """The output of kubectl as the administrator. `stdin` is sent as JSON."""
    command = ["kubectl", "--kubeconfig", KUBECONFIG, *arguments]
    done = subprocess.run(command, input=json.dumps(stdin), capture_output=True, text=True, timeout=120, check=False)
    assert (done.returncode != 0) == fails, done.stderr
    return done.stdout


class Kube:
    """kubectl and plain requests in one namespace: the independent witness of what the modules did."""

    def __init__(self, namespace):
        self.namespace = namespace

    def __call__(self, *arguments, **keywords):
        return kubectl("--namespace", self.namespace, *arguments, **keywords)

    def create(self, *objects):
        self("create", "--filename", "-", stdin={"apiVersion": "v1", "kind": "List", "items": objects})

    def get(self, kind, name):
        """The object, or None if it does not exist."""
        if path := self._path_of(kind):
            return api_get(f"{path}/{quote(name)}")
        return json.loads(self("get", kind, name, "--ignore-not-found", "--show-managed-fields", "-ojson") or "null")

    def names(self, kind):
        """The sorted names of a kind's objects, without the ConfigMap that Kubernetes puts into every namespace."""
        path = self._path_of(kind)
        listed = api_get(path) if path else json.loads(self("get", kind, "-ojson"))
        return sorted({item["metadata"]["name"] for item in listed["items"]} - {"kube-root-ca.crt"})

    def _path_of(self, kind):
        """Where the objects of a kind in API_OF are, or None for any other."""
        plural = "configmaps" if kind == "cm" else kind.removesuffix("s") + "s"
        return f"/{API_OF[plural]}/namespaces/{self.namespace}/{plural}" if plural in API_OF else None

    def patch(self, kind, name, patch, *flags):
        self("patch", kind, name, "--type=merge", "--patch", json.dumps(patch), *flags)

    def wait_for_pod(self, name):
        self("wait", "--for=condition=Ready", f"pod/{name}", "--timeout=100s")

    def account(self, name, rules):
        """Connection options for a service account with these RBAC rules in the namespace."""
        role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "Role", "metadata": {"name": name}}
        self.create(role | {"rules": rules}, {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
        self("create", "rolebinding", name, f"--role={name}", f"--serviceaccount={self.namespace}:{name}")
        return {"host": HOST, "ca_cert": CLUSTER / "ca.crt", "api_key": self("create", "token", name).strip()}


def eventually(probe, seconds=60):
    """Calls `probe` until it returns a true value, and returns that."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, f"the condition did not hold within {seconds} s"
        time.sleep(0.1)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
