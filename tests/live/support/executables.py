"""Reads the headers of programs that this machine cannot run."""

import hashlib
import struct


class Elf:
    """A 64-bit Linux program."""

    MACHINES = {62: "x86_64", 183: "aarch64"}
    DYNAMIC = 2
    INTERPRETER = 3

    def __init__(self, content):
        assert content.startswith(b"\x7fELF\x02\x01")
        machine, first, size, count = struct.unpack_from("<18xH12xQ14xHH", content)
        segments = {struct.unpack_from("<I", content, first + index * size)[0] for index in range(count)}
        self.machine = self.MACHINES[machine]
        self.is_static = not segments & {self.DYNAMIC, self.INTERPRETER}


class MachO:
    """A 64-bit macOS program."""

    MACHINES = {0x01000007: "x86_64", 0x0100000C: "aarch64"}
    LOAD_DYLIB = 0x0C
    CODE_SIGNATURE = 0x1D
    BUILD_VERSION = 0x32
    EXECUTABLE = 2
    SHA256 = 2

    def __init__(self, content):
        magic, machine, file_type, count = struct.unpack_from("<II4xII", content)
        assert magic == 0xFEEDFACF
        self.content = content
        self.machine = self.MACHINES[machine]
        self.is_executable = file_type == self.EXECUTABLE
        self.commands = []
        start = 32
        for _index in range(count):
            kind, size = struct.unpack_from("<II", content, start)
            self.commands.append((kind, content[start : start + size]))
            start += size

    def _commands(self, wanted):
        return [command for kind, command in self.commands if kind == wanted]

    @property
    def libraries(self):
        names = (command[struct.unpack_from("<8xI", command)[0] :] for command in self._commands(self.LOAD_DYLIB))
        return [name.rstrip(b"\0").decode() for name in names]

    @property
    def oldest_macos(self):
        (command,) = self._commands(self.BUILD_VERSION)
        return struct.unpack_from("<12xI", command)[0] >> 16

    @property
    def has_valid_signature(self):
        """Whether the signature holds the SHA-256 of every page before it. macOS on Arm kills a program otherwise."""
        (command,) = self._commands(self.CODE_SIGNATURE)
        (start,) = struct.unpack_from("<8xI", command)
        directory = self.content[start + struct.unpack_from(">16xI", self.content, start)[0] :]
        magic, first, count, end, algorithm, page_bits = struct.unpack_from(">I12xI8xIIxBxB", directory)
        assert (magic, algorithm, end) == (0xFADE0C02, self.SHA256, start)
        signed = self.content[:end]
        page = 1 << page_bits
        hashes = b"".join(hashlib.sha256(signed[at : at + page]).digest() for at in range(0, end, page))
        return hashes == directory[first : first + 32 * count]
