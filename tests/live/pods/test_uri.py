"""k8s_uri. A Pod on the node's network forwards to this process, where a server can answer in any way."""

import email
import gzip
import json
import ssl
import subprocess
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

import pytest
from support.fault_proxy import Exchange, Loopback, status
from support.harness import free_port
from support.objects import UNSCHEDULED, pod, pod_spec, service, workload

JSON = {"Content-Type": "application/json"}
TOKEN = "walnut-harbour"


class Application(BaseHTTPRequestHandler):
    """Answers with what its server has for the path, or else with the request itself."""

    protocol_version = "HTTP/1.1"

    def _handle(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = {"method": self.command, "path": self.path, "headers": headers, "body": body.decode()}
        self.server.seen.append(request)
        answer = self.server.answers.get(self.path, (200, JSON, json.dumps(request).encode()))
        with suppress(OSError):
            if callable(answer):
                return answer(self)
            code, headers, body = answer
            self.send_response_only(code)
            for name, value in ({"Content-Length": len(body)} | headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _handle

    def log_message(self, *message):
        pass


@pytest.fixture
def server(kube):
    """The server behind port 80 of the Service web."""
    with Loopback(Application) as started:
        started.seen = []
        started.answers = {}
        behind = service(selector={"app": "web"}, ports=[{"port": 80, "targetPort": started.server_port}])
        kube.create(pod(labels={"app": "web"}, container={"command": ["sleep", "600"]}, hostNetwork=True), behind)
        kube.wait_for_pod("web")
        yield started


@pytest.mark.node
def test_a_service_a_workload_and_a_pod_are_called_inside_their_own_network(run, kube, proxy):
    template = pod_spec({"ports": [{"name": "http", "containerPort": 80}]})
    ports = [{"name": "web", "port": 8080, "targetPort": "http"}, {"name": "dns", "port": 53, "protocol": "UDP"}]
    unready = pod("a-unready", {"app": "web"}, **UNSCHEDULED)
    kube.create(unready, workload(replicas=1, template=template), service(selector={"app": "web"}, ports=ports))
    kube("rollout", "status", "deployment/web", "--timeout=100s")
    reply = run.k8s_uri(service="web", return_content=True)
    assert (reply["changed"], reply["status"], reply["content"], reply["msg"]) == (False, 200, "ok\n", "OK (3 bytes)")
    assert (reply["url"], reply["content_type"]) == (f"http://web.{kube.namespace}.svc:8080/", "text/html")
    for target in [
        {"service": "web", "port": "web"},
        {"kind": "svc", "name": "web", "port": 8080},
        {"kind": "Deployment", "name": "web"},
        {"label_selectors": ["app=web"], "port": "http"},
        {"pod": reply["pod"], "port": 80},
    ]:
        assert run.k8s_uri(**target)["pod"] == reply["pod"]

    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    account = kube.account(
        "caller", [*rules, {"apiGroups": [""], "resources": ["pods/portforward"], "verbs": ["create"]}]
    )
    proxy.on(lambda request: request.headers["Upgrade"] == "SPDY/3.1", status(400))
    proxy.on(lambda request: request.headers["Upgrade"] == "websocket", Exchange.upgrade)
    for options, cause in [(account, "Connection refused: nothing listens on"), (proxy.options, "Request failed")]:
        missing = run.k8s_uri(pod=reply["pod"], path="absent", return_content=True, fails=True, **options)
        assert missing["msg"].startswith("Status code was 404 and not [200]: HTTP Error 404: Not Found")
        assert missing["status"] == 404 and missing["content"].endswith("</HTML>\n")
        closed = run.k8s_uri(pod=reply["pod"], port=81, fails=True, **options)
        assert closed["status"] == -1 and cause in closed["msg"] and "port 81 of Pod" in closed["msg"]
    assert "pods/portforward" in run.k8s_uri(pod=reply["pod"], fails=True, **kube.account("reader", rules))["msg"]


@pytest.mark.node
def test_the_request_is_the_tasks_own(run, kube, server, tmp_path):
    def sent(**options):
        return run.k8s_uri(service="web", **options)["json"]

    plain = sent(
        path="/a b?q=é&r=%2F#s", **kube.account("all", [{"apiGroups": [""], "resources": ["*"], "verbs": ["*"]}])
    )
    assert plain["path"] == "/a%20b?q=%C3%A9&r=%2F%23s"
    assert plain["headers"] == {"host": f"web.{kube.namespace}.svc", "user-agent": "ansible-httpget"}
    own = {"authorization": f"Bearer {TOKEN}", "host": "shop.example.com", "x-count": "3"}
    assert sent(headers=own | {"x-count": 3})["headers"].items() >= own.items()
    assert sent(url_username="me", url_password="word")["headers"]["authorization"] == "Basic bWU6d29yZA=="
    assert sent(method="post")["headers"]["content-length"] == "0"

    as_json = sent(method="PUT", body={"a": [1]}, body_format="json")
    assert (as_json["method"], as_json["body"], as_json["headers"]["content-type"]) == (
        "PUT",
        '{"a":[1]}',
        *JSON.values(),
    )
    assert sent(method="POST", body={"a": "b c"}, body_format="form-urlencoded")["body"] == "a=b+c"
    large = "0123456789" * 300_000
    assert sent(method="POST", body=large)["body"] == large

    (tmp_path / "notes.txt").write_text("from a file")
    form = {"title": "Shop", "notes": {"filename": tmp_path / "notes.txt", "mime_type": "text/plain"}}
    multipart = sent(method="POST", body=form, body_format="form-multipart")
    parts = email.message_from_string(f"Content-Type: {multipart['headers']['content-type']}\n\n{multipart['body']}")
    found = [(part.get_filename(), part.get_payload()) for part in parts.get_payload()]
    assert found == [("notes.txt", "from a file"), (None, "Shop")]

    server.seen.clear()
    assert run.k8s_uri(service="web", method="DELETE", check=True)["skipped"]
    assert not run.k8s_uri(service="web", method="HEAD", return_content=True, check=True).get("skipped")
    assert [request["method"] for request in server.seen] == ["HEAD"]


@pytest.mark.node
def test_a_response_of_any_kind_is_reported_truthfully(run, kube, server):
    def cut_short(exchange):
        exchange.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf")
        exchange.close_connection = True

    taken_keys = {"Failed": "yes", "Ansible-Facts": "x", "Status": "1", "Set-Cookie": "id=7; Path=/", "X-Id": "a"}
    server.answers |= {
        "/keys": (201, taken_keys, b""),
        "/packed": (200, JSON | {"Content-Encoding": "gzip"}, gzip.compress(b'{"a": 1}')),
        "/huge": (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(65 << 20))),
        "/slow": lambda _exchange: time.sleep(3),
        "/cut": cut_short,
    }
    reply = run.k8s_uri(service="web", path="/keys", status_code="200,201")
    assert (reply["status"], reply["x_id"], reply["cookies"], reply["cookies_string"]) == (
        201,
        "a",
        {"id": "7"},
        "id=7",
    )
    assert not {"failed", "ansible_facts", "content"} & reply.keys()
    assert run.k8s_uri(service="web", path="/packed")["json"] == {"a": 1}
    for path, cause in [("/huge", "larger than 64 MB"), ("/slow", "timed out after 1 s"), ("/cut", "was lost")]:
        options = {"timeout": 1} if path == "/slow" else {}
        failed = run.k8s_uri(service="web", path=path, method="POST", return_content=True, fails=True, **options)
        assert failed["status"] == -1 and cause in failed["msg"]
        assert [request["path"] for request in server.seen].count(path) == 1


@pytest.mark.node
def test_only_a_redirect_to_the_same_server_is_followed(run, kube, server):
    def redirect(code, location):
        return (code, {"Location": location}, b"")

    server.answers |= {
        "/moved": redirect(302, f"http://web.{kube.namespace}.svc/again"),
        "/again": redirect(307, "end"),
        "/away": redirect(302, "http://login.example.com/"),
        "/loop": redirect(301, "/loop"),
    }
    followed = run.k8s_uri(service="web", path="/moved")
    assert followed["redirected"] and followed["json"]["path"] == "/end" and followed["url"].endswith(".svc/end")
    post = {"service": "web", "method": "POST", "body": "once"}
    assert run.k8s_uri(path="/moved", status_code=302, **post)["location"].endswith("/again")
    for path, expected in [("/moved", ("GET", "")), ("/again", ("POST", "once"))]:
        arrived = run.k8s_uri(path=path, follow_redirects="all", **post)["json"]
        assert (arrived["method"], arrived["body"]) == expected
    server.seen.clear()
    assert "redirects to another server" in run.k8s_uri(service="web", path="/away", fails=True)["msg"]
    assert len(server.seen) == 1
    assert "more than 10 times" in run.k8s_uri(service="web", path="/loop", fails=True)["msg"]


@pytest.mark.node
def test_a_pods_certificate_is_checked_against_the_services_name(run, kube, server, tmp_path):
    def certificate(name):
        path = tmp_path / f"{name}.pem"
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}", "-keyout", "-", "-out", "-"]
        path.write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)
        return path

    own = certificate(f"web.{kube.namespace}.svc.cluster.local")
    client = certificate("client")
    assert "check scheme" in run.k8s_uri(service="web", ca_path=own, fails=True)["msg"]
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=client)
    tls.load_cert_chain(own)
    accept = server.get_request

    def accept_with_tls():
        connection, address = accept()
        return tls.wrap_socket(connection, server_side=True), address

    server.get_request = accept_with_tls
    in_pod = {"pod": "web", "port": server.server_port}
    for options in [
        {"service": "web", "ca_path": own},
        {"service": "web", "ca_path": own.read_text()},
        {"service": "web", "scheme": "https", "url_validate_certs": False},
        in_pod | {"ca_path": own, "server_name": own.stem},
    ]:
        assert run.k8s_uri(**options)["url"].startswith("https://web.")
    server.seen.clear()
    for options, cause in [
        ({"service": "web", "ca_path": client}, "certificate verify failed"),
        ({"service": "web", "ca_path": own, "server_name": "other"}, "certificate verify failed"),
        ({"service": "web", "scheme": "https", "validate_certs": False}, "certificate verify failed"),
        (in_pod | {"ca_path": own}, "set server_name"),
        ({"service": "web"}, "Request failed"),
    ]:
        assert cause in run.k8s_uri(**options, fails=True)["msg"]
    assert server.seen == []
    tls.verify_mode = ssl.CERT_REQUIRED
    assert run.k8s_uri(service="web", ca_path=own, fails=True)["status"] == -1
    assert run.k8s_uri(service="web", ca_path=own, url_client_cert=client)["status"] == 200


@pytest.mark.node
def test_no_credential_is_shown_and_each_is_registered(ansible, kube, server, tmp_path):
    server.answers |= {
        "/login": (200, JSON | {"Set-Cookie": f"id={TOKEN}"}, json.dumps({"unseal": [TOKEN]}).encode()),
        "/refuse": (401, {}, f"no such token: {TOKEN}".encode()),
    }
    (tmp_path / "variables.json").write_text(json.dumps({"word": TOKEN}))
    call = {"namespace": kube.namespace, "service": "web", "return_content": True}
    tasks = [
        {"ferrokube.core.k8s_uri": call | {"path": "/login"}, "register": "login"},
        {"ferrokube.core.k8s_uri": call | {"path": "/?token={{ word }}"}},
        {"ferrokube.core.k8s_uri": call | {"path": "/refuse", "headers": {"Authorization": "Bearer {{ word }}"}}},
        {"assert": {"that": "login.json.unseal == [word] and login.cookies.id == word", "quiet": True}},
    ]
    tasks[2]["ignore_errors"] = True
    output = ansible.play(tasks, "-vvv", "-e", "@variables.json")
    assert "no such token: ********" in output and TOKEN not in output


def test_a_call_that_cannot_be_made_says_why(run, kube):
    several = service("several", selector={"app": "a"}, ports=[{"name": "a", "port": 80}, {"name": "b", "port": 81}])
    kube.create(service("manual"), several, pod(labels={"app": "a"}, **UNSCHEDULED))
    for options, cause in [
        ({"service": "missing"}, "missing not found"),
        ({"service": "manual"}, "it has no selector"),
        ({"service": "several"}, "set port to one of 80 (a), 81 (b)"),
        ({"service": "several", "port": 82}, "it has no TCP port 82"),
        ({"service": "several", "port": "a"}, "No ready Pod"),
        ({"pod": "web"}, "it declares no TCP port"),
    ]:
        reply = run.k8s_uri(**options, fails=True)
        assert reply["status"] == -1 and cause in reply["msg"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"service": None}, "one of the following is required"),
        ({"pod": "web"}, "mutually exclusive"),
        ({"path": "http://example.com/"}, "path is a URL"),
        ({"method": "GET / HTTP/1.1"}, "one word"),
        ({"headers": {"X-Token": f"{TOKEN}\r\nHost: other"}}, "X-Token holds a line break"),
        ({"body": {"a": 1}}, "set body_format"),
        ({"body": "text", "body_format": "form-multipart"}, "must be a dictionary"),
        ({"scheme": "http", "server_name": "web"}, "scheme is http"),
        ({"namespace": ""}, "namespace is empty"),
    ],
)
def test_bad_input_is_refused_before_any_request(run, options, cause):
    reply = run.k8s_uri(**{"service": "web", "host": f"https://127.0.0.1:{free_port()}"} | options, fails=True)
    assert cause in reply["msg"] and TOKEN not in reply["msg"]


def test_a_preview_skips_the_call_to_a_service_that_is_yet_to_come(preview):
    preview.k8s(definition=[workload(replicas=1), service(selector={"app": "web"})])
    for target in [{"service": "web"}, {"kind": "Deployment", "name": "web"}]:
        reply = preview.k8s_uri(**target)
        assert (reply["skipped"], reply["status"]) == (True, 200)
    assert "not found" in preview.k8s_uri(service="wbe", fails=True)["msg"]
