"""Proxies on loopback that lead to the test cluster alone, and record who asked for what."""

import math
import select
import socket
import socketserver
import struct
import time
from contextlib import suppress

from support.fault_proxy import Loopback
from support.harness import PORT

SOCKS_USE_PASSWORD = b"\x05\x02"
SOCKS_LOGIN_ACCEPTED = b"\x01\x00"
SOCKS_DOMAIN_NAME = 3
SOCKS_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)


def pump(client, bytes_per_second, is_dropped=lambda: False):
    """Carries bytes between `client` and the API server until either hangs up."""
    with socket.create_connection(("127.0.0.1", PORT)) as upstream, suppress(OSError):
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            if not (chunk := source.recv(65536)):
                return
            if not is_dropped():
                (upstream if source is client else client).sendall(chunk)
            time.sleep(len(chunk) / bytes_per_second)


class Connect(socketserver.StreamRequestHandler):
    """An HTTP proxy's CONNECT tunnel. It leads to the test cluster, whatever target is asked for."""

    def handle(self):
        lines = [line.decode().strip() for line in iter(self.rfile.readline, b"\r\n")]
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines[1:])}
        self.server.seen.append(headers | {"target": lines[0].split()[1]})
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        pump(self.connection, self.server.bytes_per_second)


class Socks5(socketserver.StreamRequestHandler):
    """A SOCKS5 proxy (RFC 1928) that demands a username and a password (RFC 1929), and takes any."""

    def read_length_prefixed(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self):
        # The version, and the methods of authentication that the client offers.
        self.rfile.read(1)
        self.read_length_prefixed()
        self.wfile.write(SOCKS_USE_PASSWORD)

        self.rfile.read(1)
        username = self.read_length_prefixed().decode()
        password = self.read_length_prefixed().decode()
        self.wfile.write(SOCKS_LOGIN_ACCEPTED)

        address_type = self.rfile.read(4)[3]
        if address_type == SOCKS_DOMAIN_NAME:
            host = self.read_length_prefixed().decode()
        else:
            host = socket.inet_ntoa(self.rfile.read(4))
        (port,) = struct.unpack(">H", self.rfile.read(2))
        self.server.seen.append({"login": f"{username}:{password}", "target": f"{host}:{port}"})
        self.wfile.write(SOCKS_CONNECTED)
        pump(self.connection, self.server.bytes_per_second)


class Plain(socketserver.BaseRequestHandler):
    """No proxy: the API server at another port. Its connections can be dropped in silence, as by a NAT."""

    def handle(self):
        number = len(self.server.seen)
        self.server.seen.append({})
        pump(self.request, self.server.bytes_per_second, is_dropped=lambda: number < self.server.dropped)


class Relay(Loopback):
    """A server for `Connect`, `Socks5` or `Plain`. `seen` has the target and the login of each connection."""

    def __init__(self, handler, bytes_per_second=math.inf):
        super().__init__(handler)
        self.seen = []
        self.bytes_per_second = bytes_per_second
        self.dropped = 0

    def drop_silently(self):
        """Has each `Plain` connection that is open swallow all that it is sent from now on."""
        self.dropped = len(self.seen)
