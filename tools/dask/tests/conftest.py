"""A small world, a real cluster, and ways to make a shard go wrong."""

import json
import os
import random
import socket
import sqlite3
import struct
import subprocess
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from distributed import Client

from voxherd_dask import local_client

BUILT = Path(__file__).resolve().parents[3] / "target/debug/voxherd-under-test"
VOXHERD = os.path.abspath(os.environ.get("VOXHERD", BUILT))
NAMES = [b"air", b"default:stone", b"default:dirt", b"default:sand"]
RULES = """
[[worker]]
name = "moss"
chance = 0.4
replace = { "default:stone" = "default:mossycobble" }
where = [{ at = "sides", is = "default:dirt" }]

[[worker]]
name = "spread"
chance = 0.7
replace = { "default:dirt" = "default:gravel" }
where = [{ at = "around", is = "default:mossycobble", at_least = 2 }]

[[worker]]
name = "drift"
replace = { "default:sand" = "air" }
move = { replace = { air = "default:sand" }, to = ["sides"] }
"""


def pytest_sessionstart() -> None:
    """Dask binds every interface and probes a public address unless it is told not to."""
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    routes6 = Path("/proc/net/ipv6_route").read_text() if socket.has_ipv6 else ""
    if routes or any(line.split()[-1] != "lo" for line in routes6.splitlines()):
        pytest.exit("run these tests through tests/loopback-only", returncode=2)


@dataclass
class Case:
    """A world and rules, and what one voxherd makes of them with seed 7."""

    folder: Path
    world: Path
    rules: Path
    rows: dict[int, bytes]
    report: dict[str, Any]

    def assert_result(self, world: Path, report: dict[str, Any]) -> None:
        assert rows(world) == self.rows
        varying = {"seconds": 0, "shards": 0}
        assert report | varying == self.report | varying

    def voxherd_with(self, shard: str, mishap: str, times: int = 1) -> Path:
        """A voxherd that first runs a shell command, the first few times that it is `shard`."""
        script = self.folder / "voxherd"
        script.write_text(
            f'#!/bin/sh\ncase "$*" in *--shard={shard}) for n in $(seq {times}); do\n'
            f"  if mkdir '{self.folder}'/mishap-$n 2>/dev/null; then {mishap}; break; fi\n"
            f"done;; esac\nexec '{VOXHERD}' \"$@\"\n"
        )
        script.chmod(0o755)
        return script


def rows(world: Path) -> dict[int, bytes]:
    with closing(sqlite3.connect(world / "map.sqlite")) as db:
        return dict(db.execute("SELECT pos, data FROM blocks"))


def mapblock(dice: random.Random) -> bytes:
    """Noise, in version 28 of the format."""
    nodes = struct.pack(">4096H", *dice.choices(range(len(NAMES)), k=4096)) + bytes(2 * 4096)
    names = b"".join(struct.pack(">HH", i, len(name)) + name for i, name in enumerate(NAMES))
    head = struct.pack(">BBHBB", 28, 0, 0xFFFF, 2, 2)
    no_objects, no_timers = struct.pack(">BH", 0, 0), struct.pack(">BH", 10, 0)
    table = struct.pack(">IBH", 0, 0, len(NAMES)) + names
    return head + zlib.compress(nodes) + zlib.compress(b"\0") + no_objects + table + no_timers


@pytest.fixture
def case(tmp_path: Path) -> Case:
    world, rules, whole = tmp_path / "world", tmp_path / "rules.toml", tmp_path / "whole"
    world.mkdir()
    (world / "world.mt").write_text("gameid = minetest\nbackend = sqlite3\n")
    rules.write_text(RULES)
    # Mapblocks on both sides of each border between nine columns.
    dice, near_borders = random.Random(1), [-2, -1, 0, 1, 6, 7, 8, 9]
    blocks = [((z << 24) + x, mapblock(dice)) for x in near_borders for z in near_borders]
    with closing(sqlite3.connect(world / "map.sqlite")) as db, db:
        db.execute("CREATE TABLE blocks (pos INT PRIMARY KEY, data BLOB)")
        db.executemany("INSERT INTO blocks VALUES (?, ?)", blocks)
    command = [VOXHERD, "apply", str(world), str(rules), "--seed=7", "--json", "-o", str(whole)]
    report = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    assert all(worker["cells_changed"] > 1000 for worker in report["workers"])
    return Case(tmp_path, world, rules, rows(whole), report)


@pytest.fixture(scope="session")
def client() -> Iterator[Client]:
    with local_client(workers=2) as client:
        yield client
