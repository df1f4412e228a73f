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


def pump(client, bytes_per_second):
    with socket.create_connection(("127.0.0.1", PORT)) as upstream, suppress(OSError):
        while True:
            source = select.select([client, upstream], [], [])[0][0]
            if not (chunk := source.recv(65536)):
                return
            (upstream if source is client else client).sendall(chunk)
            time.sleep(len(chunk) / bytes_per_second)


class Connect(socketserver.StreamRequestHandler):
    def handle(self):
        lines = [line.decode().strip() for line in iter(self.rfile.readline, b"\r\n")]
        headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines[1:])}
        self.server.seen.append(headers | {"target": lines[0].split()[1]})
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        pump(self.connection, self.server.bytes_per_second)


class Socks5(socketserver.StreamRequestHandler):
    def counted(self):
        return self.rfile.read(self.rfile.read(1)[0])

    def handle(self):
        self.rfile.read(1)
        self.counted()
        self.wfile.write(b"\x05\x02")
        self.rfile.read(1)
        login = b"%s:%s" % (self.counted(), self.counted())
        self.wfile.write(b"\x01\x00")
        host = self.counted().decode() if self.rfile.read(4)[3] == 3 else socket.inet_ntoa(self.rfile.read(4))
        self.server.seen.append(
            {"login": login.decode(), "target": f"{host}:{struct.unpack('>H', self.rfile.read(2))[0]}"}
        )
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        pump(self.connection, self.server.bytes_per_second)


class Relay(Loopback):
    def __init__(self, handler, bytes_per_second=math.inf):
        super().__init__(handler)
        self.seen = []
        self.bytes_per_second = bytes_per_second
