"""The tasks of a run share a connection, and only where it leads to the same server under the same terms."""

import ctypes
import os
import shutil
import socket
import ssl
import threading
from pathlib import Path

import pytest
from support.fault_proxy import Exchange, FaultProxy
from support.harness import CLUSTER, eventually
from support.kubeconfigs import RELAYED_CLUSTER, client_certificate, kubeconfig, openssl, through, whoami
from support.objects import config_map, pod
from support.relays import Connect, Relay, Socks5
from support.residents import PlaybookRun, residents

SELF_SIGNED = (
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other -keyout other.key -out other.crt"
)
NOBODY = 65534


def test_reads_and_writes_of_any_module_take_one_connection(tasks, relay, kube):
    options = {"kubeconfig": through(relay)}
    assert tasks.k8s(definition=config_map(), **options)["changed"]
    large = config_map(data={"a": "x" * 900_000})
    assert tasks.k8s(definition=large, **options)["changed"]
    assert tasks.k8s_info(kind="ConfigMap", name="item", **options)["resources"][0]["data"] == large["data"]
    assert "status" not in tasks.helm_info(name="web", **options)
    assert tasks.k8s(definition=large, state="absent", **options)["changed"]
    assert len(relay.seen) == 1 and kube.names("configmaps") == []


@pytest.mark.parametrize("off", [{"keep_connections": False}, {"env": {"K8S_AUTH_KEEP_CONNECTIONS": "false"}}])
def test_the_option_or_its_variable_turns_it_off(tasks, relay, off):
    for _task in range(2):
        tasks.read(kubeconfig=through(relay), **off)
    assert len(relay.seen) == 2 and not residents(tasks.folder) and not os.listdir(tasks.folder)


def test_a_folder_whose_path_is_too_long_for_a_socket(tmp_path, namespace, relay):
    with PlaybookRun(tmp_path, namespace, tmp_path / ("long" * 40)) as tasks:
        for _task in range(2):
            tasks.read(kubeconfig=through(relay))
    assert len(relay.seen) == 1


def test_each_task_is_its_own_user(tasks, relay, kube, tmp_path):
    certificates = {name: client_certificate(tmp_path, name) for name in ("ann", "bob")}
    tokens = {name: {"token": kube.account(name, [])["api_key"]} for name in ("cat", "dan")}
    for name, user in [*(certificates | tokens).items()] * 2:
        assert whoami(tasks, kubeconfig=through(relay, user))["username"].split(":")[-1] == name
    for name in ("eve", None, "fay", None):
        assert whoami(tasks, kubeconfig=through(relay), impersonate_user=name)["username"] == (name or "admin")
    # One for each certificate, and one for all tokens.
    assert len(relay.seen) == 4


def test_a_connection_that_another_trust_has_accepted_is_not_taken(tasks, relay, tmp_path):
    openssl(tmp_path, SELF_SIGNED)
    config = through(relay)
    tasks.read(kubeconfig=config)
    tasks.read(kubeconfig=config, validate_certs=False)
    misnamed = through(relay)
    misnamed["clusters"][0]["cluster"]["tls-server-name"] = "other.test"
    for options in [{"kubeconfig": config, "ca_cert": tmp_path / "other.crt"}, {"kubeconfig": misnamed}]:
        assert "certificate verify failed" in tasks.read(**options, fails=True)["msg"]

    authority = shutil.copy(CLUSTER / "ca.crt", tmp_path / "changing.crt")
    tasks.read(kubeconfig=config, ca_cert=authority)
    shutil.copy(tmp_path / "other.crt", authority)
    assert "certificate verify failed" in tasks.read(kubeconfig=config, ca_cert=authority, fails=True)["msg"]


def test_the_systems_roots_are_those_of_each_task(tasks, relay, tmp_path):
    openssl(tmp_path, SELF_SIGNED)
    config = through(relay)
    del config["clusters"][0]["cluster"]["certificate-authority"]
    roots = shutil.copy(CLUSTER / "ca.crt", tmp_path / "roots.pem")
    for _task in range(2):
        tasks.read(kubeconfig=config, env={"SSL_CERT_FILE": os.path.relpath(roots)})
    assert len(relay.seen) == 1
    shutil.copy(tmp_path / "other.crt", roots)
    for variables in [{}, {"SSL_CERT_FILE": os.path.relpath(roots)}]:
        assert "certificate verify failed" in tasks.read(kubeconfig=config, env=variables, fails=True)["msg"]


@pytest.mark.parametrize(("handler", "scheme"), [(Connect, "http"), (Socks5, "socks5")])
def test_each_proxy_and_each_of_its_logins_has_its_own_connection(tasks, handler, scheme):
    with Relay(handler) as one, Relay(handler) as other:
        for proxy, login in [(one, "ann:walnut"), (one, "bob:walnut"), (other, "ann:walnut")] * 2:
            tasks.read(
                kubeconfig=kubeconfig(RELAYED_CLUSTER), proxy=f"{scheme}://{login}@127.0.0.1:{proxy.server_port}"
            )
        assert len(one.seen) == 2 and one.seen[0] != one.seen[1] and other.seen == one.seen[:1]


def test_a_refused_client_certificate_is_reported_as_on_a_connection_of_the_tasks_own(tasks, run, tmp_path):
    openssl(tmp_path, SELF_SIGNED)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=CLUSTER / "ca.crt")
    tls.load_cert_chain(tmp_path / "other.crt", tmp_path / "other.key")
    tls.verify_mode = ssl.CERT_REQUIRED

    class Demanding(Exchange):
        def handle(self):
            # The socket stays open until the client has read the alert, which a reset would discard.
            with self.request.dup() as duplicate, pytest.raises(ssl.SSLError):
                tls.wrap_socket(duplicate, server_side=True)
            self.rfile.read()

    with FaultProxy() as server:
        server.RequestHandlerClass = Demanding
        options = {"host": f"https://127.0.0.1:{server.server_port}", "api_key": "walnut", "validate_certs": False}
        kept, own = (modules.k8s(definition=config_map(), **options, fails=True) for modules in (tasks, run))
    assert kept == own and "CertificateRequired" in kept["msg"] and not kept["changed"]


def test_a_token_that_an_earlier_task_has_used_is_masked_in_a_later_one(tasks, proxy):
    tasks.read(**proxy.options)
    proxy.on(lambda request: True, lambda request: request.answer(400, request.headers["Authorization"].encode()))
    assert tasks.read(**proxy.options, fails=True)["msg"].endswith("Bearer ********")


def test_a_watch_leaves_a_spare_and_never_its_own_connection(tasks, relay, kube, background):
    kube.create(config_map(finalizers=["example.com/hold"]))
    waiting = background(tasks.k8s, definition=config_map(), state="absent", wait=True, kubeconfig=through(relay))
    eventually(lambda: len(relay.seen) == 2)
    kube.patch("configmap", "item", {"metadata": {"finalizers": None}})
    assert waiting.result()["changed"]
    assert tasks.read(kubeconfig=through(relay))["resources"][0]["kind"] == "Namespace"
    assert len(relay.seen) == 2


@pytest.mark.node
def test_each_command_finds_a_connection_ready(tasks, relay, kube):
    kube.create(pod())
    kube.wait_for_pod("web")
    options = {"pod": "web", "kubeconfig": through(relay)}
    text = "line\n" * 200_000
    for commands, more in enumerate([{}, {"container": "app"}], start=1):
        assert tasks.k8s_exec(command="echo hello", **options, **more)["stdout"] == "hello\n"
        eventually(lambda commands=commands: len(relay.seen) == commands + 1)
    assert tasks.k8s_exec(command="cat", stdin=text, **options)["stdout"] == text


def test_the_resident_is_private_and_holds_nothing_of_its_task(tasks, relay):
    tasks.read(kubeconfig=through(relay), env={"K8S_AUTH_PASSWORD_OF_NO_OPTION": "walnut"})
    process = Path(f"/proc/{tasks.resident()}")
    (its_socket,) = tasks.folder.glob("*.sock")
    assert its_socket.stat().st_mode & 0o777 == 0o600
    assert (process / "environ").read_bytes() == b"" and os.readlink(process / "cwd") == "/"
    assert os.getsid(tasks.resident()) == tasks.resident()

    held = [os.readlink(descriptor) for descriptor in (process / "fd").iterdir()]
    assert all(name.startswith(("socket:", "anon_inode:", "/dev/null")) for name in held), held
    tables = [path.read_text().splitlines()[1:] for path in process.glob("net/tcp*")]
    listening = {f"socket:[{row.split()[9]}]" for table in tables for row in table if row.split()[3] == "0A"}
    assert listening and not listening & set(held)


def as_nobody(work):
    """What `work` returns in a thread whose effective user is nobody. Linux keeps that for each thread."""
    results = []

    def in_thread():
        # The C library's own function would change every thread.
        setresuid = {"x86_64": 117, "aarch64": 147}[os.uname().machine]
        assert ctypes.CDLL(None).syscall(setresuid, -1, NOBODY, -1) == 0
        results.append(work())

    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    return results[0]


@pytest.mark.node
def test_neither_end_talks_to_another_user(tasks, relay):
    tasks.read(kubeconfig=through(relay))
    (its_socket,) = tasks.folder.glob("*.sock")
    folder = os.open(tasks.folder, os.O_RDONLY)
    address = f"/proc/self/fd/{folder}/{its_socket.name}"
    its_socket.chmod(0o666)
    with socket.socket(socket.AF_UNIX) as stranger:
        as_nobody(lambda: stranger.connect(address))
        assert stranger.recv(1) == b""

    tasks.kill_resident()
    its_socket.unlink()
    with socket.socket(socket.AF_UNIX) as impostor:
        impostor.bind(address)
        as_nobody(impostor.listen)
        tasks.read(kubeconfig=through(relay))
        assert impostor.accept()[0].recv(1) == b""
    os.close(folder)
