"""A proxy before the real API server that records requests, and does to chosen ones what a bad network does."""

import http.client
import json
import select
import socket
import struct
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.harness import connect, eventually

# Authorization is not among them: the proxy signs in as the administrator.
FORWARDED_HEADERS = ("Accept", "Content-Type", "Impersonate-User")


class Loopback(ThreadingHTTPServer):
    """A server on a free port, which runs for the length of a `with`."""

    request_queue_size = 128

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}"


class Exchange(BaseHTTPRequestHandler):
    """One request to the proxy. Each public method is a way to treat it, and can be the action of a rule."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _handle(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.writes = self.command != "GET"
        self.reads = not self.writes and "/namespaces/" in self.path
        self.watches = "watch=true" in self.path
        with suppress(OSError, http.client.HTTPException):
            self.server.choose(self)(self)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = _handle

    def log_message(self, *message):
        pass

    def answer(self, code, body, headers=None, cut_at=None):
        """Sends a response. `cut_at` sends only so many bytes of the body, under the Content-Length of the whole."""
        self.send_response_only(code)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut_at])

    def _ask(self, upstream):
        headers = {name: self.headers[name] for name in FORWARDED_HEADERS if name in self.headers}
        upstream.request(self.command, self.path, self.body, headers)
        return upstream.getresponse()

    def upstream(self):
        """Sends the request to the API server, and returns the status and the body. The client gets nothing yet."""
        with closing(connect()) as upstream:
            response = self._ask(upstream)
            return response.status, response.read()

    def forward(self):
        if self.watches:
            self.stream()
        else:
            self.answer(*self.upstream())

    def stream(self):
        """Passes the server's response on as it arrives, as a watch or a followed log needs."""
        with closing(connect()) as upstream:
            response = self._ask(upstream)
            self.send_response_only(response.status)
            self.send_header("Connection", "close")
            self.end_headers()
            while chunk := response.read1():
                self.wfile.write(chunk)

    def upgrade(self):
        """Passes on a request that leaves HTTP, and then the bytes of both directions."""
        del self.headers["Authorization"]
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        self.close_connection = True
        with closing(connect()) as upstream:
            upstream.connect()
            upstream.sock.sendall(f"{self.requestline}\r\n{head}\r\n".encode())
            other_end = {upstream.sock: self.connection, self.connection: upstream.sock}
            while True:
                source = select.select(list(other_end), [], [])[0][0]
                if not (chunk := source.recv(1 << 16)):
                    return
                other_end[source].sendall(chunk)

    def reset(self):
        """Resets the connection. The API server never sees the request."""
        # With a linger time of zero, closing sends RST in the place of FIN.
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def commit_then_drop(self):
        """Has the API server carry the request out, and hangs up with no response."""
        self.upstream()
        self.close_connection = True

    def surely_commit_then_drop(self):
        """`commit_then_drop` without the resourceVersion, which a controller's own update could make stale."""
        body = json.loads(self.body)
        body.get("metadata", {}).pop("resourceVersion", None)
        self.body = json.dumps(body).encode()
        self.commit_then_drop()

    def truncate(self):
        """Has the API server carry the request out, and hangs up within the response."""
        self.answer(*self.upstream(), cut_at=60)
        self.close_connection = True

    def stay_silent(self):
        """Sends nothing until the client hangs up."""
        self.rfile.read(1)


def status(code, reason="", headers=None):
    """An action that answers with a Kubernetes Status of this code."""
    body = {"kind": "Status", "apiVersion": "v1", "code": code, "reason": reason, "message": f"injected {code}"}
    return lambda exchange: exchange.answer(code, json.dumps(body).encode(), headers)


def warning(text):
    """An action that adds a warning to the server's real response, as an admission policy would."""
    return lambda exchange: exchange.answer(*exchange.upstream(), {"Warning": f'299 - "{text}"'})


@dataclass
class Rule:
    """What the proxy does with the requests that match."""

    matches: Callable[[Exchange], object]
    action: Callable[[Exchange], object]
    times_left: int


class FaultProxy(Loopback):
    """Forwards each request that no rule matches.

    `seen` has the method and path of every request, and `hits` the time of each that a rule has matched.
    """

    def __init__(self):
        super().__init__(Exchange)
        self.rules = []
        self.seen = []
        self.hits = []
        self.lock = threading.Lock()
        self.options = {"host": self.url, "api_key": "the-proxy-signs-in"}

    def on(self, matches, action, times=10**6):
        """Treats the next `times` requests that match with `action`. The earliest rule that matches wins."""
        self.rules.append(Rule(matches, action, times))

    def choose(self, exchange):
        with self.lock:
            self.seen.append((exchange.command, exchange.path))
            for rule in self.rules:
                if rule.times_left and rule.matches(exchange):
                    rule.times_left -= 1
                    self.hits.append(time.monotonic())
                    return rule.action
        return Exchange.forward

    def writes(self):
        """The method and path of each request that is no GET."""
        return [(method, path.split("?")[0]) for method, path in self.seen if method != "GET"]

    def await_watches(self, count):
        eventually(lambda: sum("watch=true" in path for _method, path in self.seen) >= count)
