"""A proxy before the real API server that records requests, and does to chosen ones what a bad network does."""

import http.client
import json
import socket
import struct
import threading
import time
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.harness import connect, eventually

PASSED_ON = ("Accept", "Content-Type", "Impersonate-User")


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
    """One request. Its public methods are the things that can happen to it."""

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
        self.send_response_only(code)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut_at])

    def _ask(self, upstream):
        headers = {name: self.headers[name] for name in PASSED_ON if name in self.headers}
        upstream.request(self.command, self.path, self.body, headers)
        return upstream.getresponse()

    def upstream(self):
        with closing(connect()) as upstream:
            response = self._ask(upstream)
            return response.status, response.read()

    def forward(self):
        if self.watches:
            self.stream()
        else:
            self.answer(*self.upstream())

    def stream(self):
        with closing(connect()) as upstream:
            response = self._ask(upstream)
            self.send_response_only(response.status)
            self.send_header("Connection", "close")
            self.end_headers()
            while chunk := response.read1():
                self.wfile.write(chunk)

    def reset(self):
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def commit_then_drop(self):
        self.upstream()
        self.close_connection = True

    def surely_commit_then_drop(self):
        """Without the write's precondition, which a controller's own update could make fail."""
        body = json.loads(self.body)
        body.get("metadata", {}).pop("resourceVersion", None)
        self.body = json.dumps(body).encode()
        self.commit_then_drop()

    def truncate(self):
        self.answer(*self.upstream(), cut_at=60)
        self.close_connection = True

    def stay_silent(self):
        self.rfile.read(1)


def status(code, reason="", headers=None):
    body = {"kind": "Status", "apiVersion": "v1", "code": code, "reason": reason, "message": f"injected {code}"}
    return lambda exchange: exchange.answer(code, json.dumps(body).encode(), headers)


def warning(text):
    """The server's real answer, with a warning as an admission policy would add one."""
    return lambda exchange: exchange.answer(*exchange.upstream(), {"Warning": f'299 - "{text}"'})


class FaultProxy(Loopback):
    def __init__(self):
        super().__init__(Exchange)
        self.rules = []
        self.seen = []
        self.hits = []
        self.lock = threading.Lock()
        self.options = {"host": self.url, "api_key": "the-proxy-signs-in"}

    def on(self, matches, action, times=10**6):
        self.rules.append([matches, action, times])

    def choose(self, exchange):
        with self.lock:
            self.seen.append((exchange.command, exchange.path))
            for rule in self.rules:
                if rule[2] and rule[0](exchange):
                    rule[2] -= 1
                    self.hits.append(time.monotonic())
                    return rule[1]
        return Exchange.forward

    def writes(self):
        return [(method, path.split("?")[0]) for method, path in self.seen if method != "GET"]

    def await_watches(self, count):
        eventually(lambda: sum("watch=true" in path for _method, path in self.seen) >= count)
