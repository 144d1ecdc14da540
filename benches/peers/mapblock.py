"""Reads mapblocks of versions 25 to 29 and writes 29, with no code of either tool."""

from __future__ import annotations

import ctypes
import ctypes.util
import io
import struct
import zlib
from dataclasses import dataclass
from functools import cache

from measure import BenchError

CELLS = 4096
DAY_NIGHT_DIFFERS = 0x02
NOT_GENERATED = 0x08
MAX_BYTES = 16 << 20

# Each key's value and private flag, and the inventory's text.
Metadata = tuple[dict[bytes, tuple[bytes, int]], bytes]


@dataclass
class Block:
    version: int
    flags: int
    lighting_complete: int
    timestamp: int
    nodes: list[bytes]
    light: bytes
    param2: bytes
    metadata: dict[int, Metadata]
    # The type and position, and the data.
    objects: list[tuple[bytes, bytes]]
    timers: dict[int, bytes]


class Reader(io.BytesIO):
    def number(self, size: int) -> int:
        return int.from_bytes(self.read(size), "big")

    def text(self, size: int) -> bytes:
        return self.read(self.number(size))

    def inflate(self) -> Reader:
        stream = zlib.decompressobj()
        plain = stream.decompress(self.read())
        self.seek(-len(stream.unused_data), io.SEEK_END)
        return Reader(plain)

    def stamp_and_names(self) -> tuple[int, dict[int, bytes]]:
        timestamp, _ = self.number(4), self.read(1)
        return timestamp, {self.number(2): self.text(2) for _ in range(self.number(2))}

    def metadata(self) -> dict[int, Metadata]:
        version, entries = self.number(1), {}
        for _ in range(self.number(2) if version else 0):
            cell, count = self.number(2), self.number(4)
            fields = {self.text(2): (self.text(4), self.number(version - 1)) for _ in range(count)}
            lines = [self.readline()]
            while lines[-1] not in (b"EndInventory\n", b""):
                lines.append(self.readline())
            entries[cell] = (fields, b"".join(lines))
        return entries


def decode(blob: bytes) -> Block:
    version = blob[0]
    data = Reader(zstd("ZSTD_decompress", blob[1:]) if version == 29 else blob[1:])
    flags, lighting_complete = data.number(1), data.number(2) if version >= 27 else 0xFFFF
    if version == 29:
        timestamp, names = data.stamp_and_names()
    data.read(2)
    cells = data if version == 29 else data.inflate()
    ids = struct.unpack(f">{CELLS}H", cells.read(2 * CELLS))
    light, param2 = cells.read(CELLS), cells.read(CELLS)
    metadata = (data if version == 29 else data.inflate()).metadata()
    data.read(1)
    objects = [(data.read(13), data.text(2)) for _ in range(data.number(2))]
    if version < 29:
        timestamp, names = data.stamp_and_names()
    data.read(1)
    timers = {data.number(2): data.read(8) for _ in range(data.number(2))}
    header = (version, flags, lighting_complete, timestamp)
    return Block(
        *header, list(map(names.__getitem__, ids)), light, param2, metadata, objects, timers
    )


def encode(block: Block) -> bytes:
    ids = {name: number for number, name in enumerate(dict.fromkeys(block.nodes))}
    out = [
        struct.pack(">BHIBH", block.flags, block.lighting_complete, block.timestamp, 0, len(ids))
    ]
    out += [struct.pack(">H", number) + text(name, 2) for name, number in ids.items()]
    out += [b"\2\2", struct.pack(f">{CELLS}H", *map(ids.__getitem__, block.nodes))]
    out += [block.light, block.param2, struct.pack(">BH", 2, len(block.metadata))]
    for cell, (fields, inventory) in block.metadata.items():
        out.append(struct.pack(">HI", cell, len(fields)))
        out += [text(k, 2) + text(v, 4) + bytes([private]) for k, (v, private) in fields.items()]
        out.append(inventory)
    out.append(struct.pack(">BH", 0, len(block.objects)))
    out += [head + text(data, 2) for head, data in block.objects]
    out.append(struct.pack(">BH", 10, len(block.timers)))
    out += [struct.pack(">H", cell) + times for cell, times in block.timers.items()]
    return b"\x1d" + zstd("ZSTD_compress", b"".join(out), 3)


def text(value: bytes, size: int) -> bytes:
    return len(value).to_bytes(size, "big") + value


@cache
def libzstd() -> tuple[ctypes.CDLL, ctypes.Array[ctypes.c_char]]:
    name = ctypes.util.find_library("zstd")
    if name is None:
        raise BenchError("the zstd library was not found; install Debian's libzstd1")
    return ctypes.CDLL(name), ctypes.create_string_buffer(MAX_BYTES)


def zstd(function: str, data: bytes, *level: int) -> bytes:
    library, out = libzstd()
    call = getattr(library, function)
    call.restype = ctypes.c_size_t
    size = call(out, ctypes.c_size_t(MAX_BYTES), data, ctypes.c_size_t(len(data)), *level)
    if size > MAX_BYTES:
        raise BenchError("a mapblock is damaged or very large; choose another world")
    return ctypes.string_at(out, size)
