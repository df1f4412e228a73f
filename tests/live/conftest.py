"""The fixtures of the live tests. Each test has a namespace and a home folder of its own."""

import os
import secrets
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.charts import ChartServer, Helm
from support.fault_proxy import FaultProxy
from support.harness import (
    HAS_NODE,
    KUBECONFIG,
    Ansible,
    Kube,
    Modules,
    api_get,
    api_status,
    expected_warnings,
    free_port,
    kubectl,
)
from support.preview import Preview
from support.relays import Plain, Relay
from support.residents import PlaybookRun
from support.sshd import BareHost

WORKLOADS = [
    "/api/v1/namespaces/{}/pods",
    *(f"/apis/apps/v1/namespaces/{{}}/{plural}" for plural in ("deployments", "statefulsets", "daemonsets")),
    *(f"/apis/batch/v1/namespaces/{{}}/{plural}" for plural in ("jobs", "cronjobs")),
]


def pytest_runtest_setup(item):
    expected_warnings[:] = [pattern for mark in item.iter_markers("warns") for pattern in mark.args]
    if item.get_closest_marker("node") and not HAS_NODE:
        leave_out = pytest.fail if os.environ.get("FERROKUBE_TEST_EVERYTHING") else pytest.skip
        leave_out("left out: it needs root on Debian or Ubuntu")


@pytest.fixture
def namespace():
    name = f"test-{secrets.token_hex(4)}"
    assert api_status("POST", "/api/v1/namespaces", {"metadata": {"name": name}}) == 201
    yield name
    # Deleting a namespace costs the cluster a request for every kind, so one that runs nothing goes with the cluster.
    if any(api_get(path.format(name) + "?limit=1")["items"] for path in WORKLOADS):
        assert api_status("DELETE", f"/api/v1/namespaces/{name}") in (200, 404)


@pytest.fixture
def kube(namespace):
    return Kube(namespace)


@pytest.fixture
def node(kube, namespace):
    """The name of a Node without a kubelet, tainted so that no other test's Pod is scheduled there."""
    spec = {"taints": [{"key": "test", "effect": "NoSchedule"}]}
    kube.create({"apiVersion": "v1", "kind": "Node", "metadata": {"name": namespace}, "spec": spec})
    yield namespace
    kubectl("delete", "node", namespace)


@pytest.fixture
def run(tmp_path, namespace):
    """Runs modules without Ansible, which is much quicker."""
    return Modules(tmp_path, namespace)


@pytest.fixture
def tasks(tmp_path, namespace):
    """Like `run`, for the tasks of one playbook run, which share their connections."""
    with PlaybookRun(tmp_path, namespace, tmp_path / "run") as started:
        yield started


@pytest.fixture
def preview(tmp_path, namespace):
    """Like `run`, for the tasks of one run with `--check`."""
    return Preview(tmp_path, namespace)


@pytest.fixture
def relay():
    """The API server at another port. `seen` has an entry for each connection."""
    with Relay(Plain) as server:
        yield server


@pytest.fixture
def ansible(tmp_path):
    return Ansible(tmp_path)


@pytest.fixture
def proxy():
    """A proxy before the API server. `**proxy.options` sends a task through it."""
    with FaultProxy() as server:
        yield server


@pytest.fixture
def background():
    """Starts a call in a thread, and returns its future."""
    with ThreadPoolExecutor() as pool:
        yield pool.submit


@pytest.fixture(params=[3, 4], ids=["helm3", "helm4"])
def helm(request, run):
    """Runs the test once with Helm 3 and once with Helm 4."""
    return Helm(request.param, run)


@pytest.fixture
def charts(helm):
    """A chart repository and an OCI registry that serve two versions of the chart `web`."""
    with ChartServer(helm) as server:
        server.publish("1.0.0", "1.1.0")
        yield server


@pytest.fixture
def host(tmp_path):
    """A managed host with no Python, whose /etc/kubeconfig leads to the cluster."""
    with BareHost(tmp_path / "host", free_port()) as started:
        shutil.copy(KUBECONFIG, started.root / "etc/kubeconfig")
        (started.root / "etc/kubeconfig").chmod(0o644)
        yield started
