"""What stands between a task and the cluster in some workloads: distance, a credential plugin, and ssh."""

import asyncio
import functools
import getpass
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from timing import SCRATCH, Json, kubectl, new_namespace

ONE_WAY_LATENCY = 0.015
PLUGIN_TIME = 0.5


async def _forward_with_delay(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
    """Delays each chunk from its own arrival, so that latency does not become a limit on throughput."""
    queue: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def receive() -> None:
        with suppress(OSError):
            while chunk := await source.read(1 << 20):
                queue.put_nowait((time.monotonic() + ONE_WAY_LATENCY, chunk))
        queue.put_nowait((0, b""))

    receiving = asyncio.create_task(receive())
    while True:
        due, chunk = await queue.get()
        if not chunk:
            break
        await asyncio.sleep(due - time.monotonic())
        sink.write(chunk)
    sink.close()
    await receiving


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    await asyncio.sleep(2 * ONE_WAY_LATENCY)  # the TCP handshake
    upstream_reader, upstream_writer = await asyncio.open_connection("127.0.0.1", int(os.environ["CLUSTER_PORT"]))
    await asyncio.gather(_forward_with_delay(reader, upstream_writer), _forward_with_delay(upstream_reader, writer))


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def distant_server() -> str:
    """A new URL at which the cluster is 30 ms away."""
    starting = asyncio.start_server(_relay, "127.0.0.1", 0)
    server = asyncio.run_coroutine_threadsafe(starting, _event_loop()).result()
    return f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def own_kubeconfig() -> Json:
    config: Json = json.loads(kubectl("config", "view", "--raw", "--output=json"))
    return config


@functools.cache
def distant() -> Json:
    """Play settings under which the cluster is 30 ms away."""
    config = own_kubeconfig()
    config["clusters"][0]["cluster"]["server"] = distant_server()
    (SCRATCH / "distant").write_text(json.dumps(config))
    return {"environment": {"KUBECONFIG": str(SCRATCH / "distant")}}


@functools.cache
def cloud() -> Json:
    """Play settings under which the cluster is 30 ms away, behind a credential plugin as slow as a cloud's."""
    namespace = new_namespace()
    version = "client.authentication.k8s.io/v1"
    kubectl("-n", namespace, "create", "serviceaccount", "cloud")
    kubectl("create", "clusterrolebinding", namespace, "--clusterrole=edit", f"--serviceaccount={namespace}:cloud")
    status = {"token": kubectl("-n", namespace, "create", "token", "cloud").strip()}
    (SCRATCH / "credential").write_text(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}))
    # Only a cloud's plugin is cached by default, and it is known by its name.
    plugin = SCRATCH / "aws"
    plugin.write_text(f"#!/bin/sh\nsleep {PLUGIN_TIME}; cat {SCRATCH}/credential\n")
    plugin.chmod(0o755)
    with open(distant()["environment"]["KUBECONFIG"], encoding="utf-8") as file:
        config = json.load(file)
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "command": str(plugin)}}
    (SCRATCH / "cloud").write_text(json.dumps(config))
    return {"environment": {"KUBECONFIG": str(SCRATCH / "cloud")}}


@contextmanager
def over_ssh() -> Iterator[Json]:
    """Play settings under which tasks run through an sshd on loopback, with Ansible's default ssh settings."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    key = SCRATCH / f"key-{port}"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    settings = [f"ListenAddress=127.0.0.1:{port}", f"AuthorizedKeysFile={key}.pub", "StrictModes=no", "PidFile=none"]
    settings += ["Subsystem=sftp internal-sftp", f"SetEnv=HOME={SCRATCH}"]
    command = ["/usr/sbin/sshd", "-D", "-e", "-f", os.devnull, "-h", str(key), *(f"-o{line}" for line in settings)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        variables = {
            "ansible_host": "127.0.0.1",
            "ansible_port": port,
            "ansible_user": getpass.getuser(),
            "ansible_ssh_private_key_file": str(key),
            "ansible_ssh_common_args": "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null",
            "ansible_python_interpreter": sys.executable,
            "ansible_remote_tmp": str(SCRATCH / "remote"),
        }
        try:
            yield {"hosts": "remote", "vars": variables, "environment": {"KUBECONFIG": os.environ["KUBECONFIG"]}}
        finally:
            daemon.terminate()


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    """The URL of `folder` on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietFiles, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
