"""Each command of MapEditr beside ours, and a world in which every one has something to do."""

from __future__ import annotations

import sqlite3
import struct
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import mapblock
import worlds
from measure import BenchError

Pos = tuple[int, ...]

OFFSET = (1, 17, -33)
WHOLE_MAP = "-32768,-32768,-32768:32767,32767,32767"
CHEST = (
    b"List main 4\nWidth 0\nItem peers:gem 7\nEmpty\nItem peers:gems\n"
    b'Item peers:book 1 9 "\\u0001text\\u0002Item peers:gem\\u0003"\n'
    b"EndInventoryList\nEndInventory\n"
)


@dataclass(frozen=True)
class Job:
    """The words of both commands. AREA and BACKUP stand for arguments."""

    theirs: str
    ours: str
    # How far it copies cells, if it does.
    offset: Pos | None = None


JOBS = [
    Job("clone AREA --offset 1 17 -33", "copy WORLD AREA --offset 1,17,-33", OFFSET),
    Job("deleteblocks AREA", "clear blocks WORLD AREA"),
    Job("deleteblocks AREA --invert", "clear blocks WORLD AREA --invert"),
    Job("deletemeta AREA", "clear metadata WORLD AREA"),
    Job("deletemeta --node peers:chest", "clear metadata WORLD peers:chest"),
    Job("deleteobjects AREA --invert", "clear objects WORLD AREA --invert"),
    Job("deleteobjects --obj peers:cart", "clear objects WORLD peers:cart"),
    Job("deleteobjects --items peers:gem", "clear objects WORLD --items peers:gem"),
    Job("deletetimers AREA", "clear timers WORLD AREA"),
    Job("deletetimers --node peers:chest", "clear timers WORLD peers:chest"),
    Job("fill AREA default:glass", "replace WORLD *=default:glass AREA"),
    Job("overlay BACKUP", f"copy WORLD --from BACKUP --area {WHOLE_MAP}", (0, 0, 0)),
    Job("overlay BACKUP AREA", "copy WORLD --from BACKUP AREA", (0, 0, 0)),
    Job("overlay BACKUP AREA --invert", "copy WORLD --from BACKUP AREA --invert", (0, 0, 0)),
    Job(
        "overlay BACKUP AREA --offset 1 17 -33",
        "copy WORLD --from BACKUP AREA --offset 1,17,-33",
        OFFSET,
    ),
    Job("replaceininv peers:gem peers:coal", "replace WORLD peers:gem=peers:coal --items --in *"),
    Job("replaceininv peers:gem --delete AREA", "replace WORLD peers:gem= --items --in * AREA"),
    Job(
        "replaceininv peers:book peers:paper --deletemeta --nodes peers:chest",
        "replace WORLD peers:book=peers:paper --items-only --clear-item-metadata --in peers:chest",
    ),
    Job("replacenodes default:stone default:sand", "replace WORLD default:stone=default:sand"),
    Job("replacenodes air default:glass AREA", "replace WORLD air=default:glass AREA"),
    Job("setmetavar infotext Box", "set-metadata WORLD infotext=Box"),
    Job(
        "setmetavar owner --delete --nodes peers:chest",
        "clear metadata WORLD peers:chest --key owner",
    ),
    Job("setparam2 AREA 5", "replace WORLD *=* --param2 5 AREA"),
    Job("setparam2 --node default:stone 5", "replace WORLD default:stone=default:stone --param2 5"),
    Job("vacuum", "compact WORLD"),
]


def key_of(block: Pos) -> int:
    return (block[2] << 24) + (block[1] << 12) + block[0]


def block_of(key: int) -> Pos:
    return tuple(((key + 0x800800800) >> shift & 4095) - 2048 for shift in (0, 12, 24))


def cell_of(block: Pos, index: int) -> Pos:
    return tuple(block[axis] * 16 + (index >> 4 * axis & 15) for axis in range(3))


def blobs(world: Path) -> dict[int, bytes]:
    with closing(sqlite3.connect(worlds.read_only(world), uri=True)) as database:
        return dict(database.execute("SELECT pos, data FROM blocks"))


def furnish(world: Path) -> tuple[Pos, Pos]:
    """Puts chests, timers and objects in some 500 blocks. Returns a box that cuts through blocks
    and holds the middle half of them along each axis."""
    with closing(sqlite3.connect(world / worlds.MAP)) as database, database:
        if "pos" not in {row[1] for row in database.execute("PRAGMA table_info(blocks)")}:
            raise BenchError("MapEditr cannot open a map with the x, y, z table")
        rows = database.execute("SELECT pos, data FROM blocks ORDER BY pos").fetchall()
        furnished = []
        for key, blob in rows[:: max(3, len(rows) // 500) | 1]:
            block = mapblock.decode(blob)
            if not block.flags & mapblock.NOT_GENERATED and b"ignore" not in block.nodes:
                furnish_block(block_of(key), block)
                update = "UPDATE blocks SET data = ? WHERE pos = ?"
                database.execute(update, [mapblock.encode(block), key])
                furnished.append(block_of(key))
    if not furnished:
        raise BenchError("the world has no generated mapblock")
    axes = [sorted(axis) for axis in zip(*furnished, strict=True)]
    return (
        tuple(axis[len(axis) // 4] * 16 - 3 for axis in axes),
        tuple(axis[len(axis) * 3 // 4] * 16 + 21 for axis in axes),
    )


def furnish_block(at: Pos, block: mapblock.Block) -> None:
    for cell, node in [(5, b"peers:chest"), (2000, b"peers:bin"), (4090, b"peers:chest")]:
        block.nodes[cell] = node
        block.metadata[cell] = ({b"infotext": (b"Chest", 0), b"owner": (b"alice", 1)}, CHEST)
        block.timers[cell] = struct.pack(">ii", 5000, cell)
    for cell, name, state in [
        (7, b"peers:cart", b""),
        (300, b"__builtin:item", b'return {age=1,itemstring="peers:gem 2"}'),
        (3000, b"__builtin:item", b'return {["itemstring"] = "peers:book"}'),
    ]:
        head = struct.pack(">B3i", 7, *(part * 10_000 + 1234 for part in cell_of(at, cell)))
        data = b"\1" + mapblock.text(name, 2) + mapblock.text(state, 4) + bytes(18)
        block.objects.append((head, data))
