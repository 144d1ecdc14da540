"""Makes, copies and measures Luanti worlds. A world that is given is only ever read."""

from __future__ import annotations

import os
import shutil
import socket
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from measure import BenchError, note, run

MAP = "map.sqlite"
MODS = Path(__file__).resolve().parent / "mods"
WORLD_MT = """\
gameid = minetest
backend = sqlite3
player_backend = sqlite3
auth_backend = sqlite3
mod_storage_backend = sqlite3
"""


def find_program(*names: str) -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/games"])
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def free_port() -> int:
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def run_mod(world: Path, mod: str, server: Path | None = None, /, **settings: object) -> None:
    """Runs the server on loopback with one of our mods, until that mod stops it."""
    program = server or find_program("minetestserver", "luantiserver")
    if program is None:
        raise BenchError("no Luanti server was found; install Debian's minetest-server")
    every_setting = {
        "bind_address": "127.0.0.1",
        "port": free_port(),
        "ipv6_server": "false",
        "prometheus_listener_address": "127.0.0.1:0",
        "server_announce": "false",
        "mg_name": "v7",
        "fixed_map_seed": 1225,
        **settings,
    }
    installed = shutil.copytree(MODS / mod, world / "worldmods" / mod)
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "server.conf")
        config.write_text("".join(f"{key} = {value}\n" for key, value in every_setting.items()))
        command = [str(program), "--world", str(world), "--config", str(config), "--logfile", ""]
        run(command, env={**os.environ, "HOME": home})
    shutil.rmtree(installed)


def generate(world: Path, radius: int) -> None:
    note(f"generating {world} with radius {radius}")
    world.mkdir(parents=True)
    try:
        (world / "world.mt").write_text(WORLD_MT)
        run_mod(world, "emerge", peers_radius=radius)
    except BaseException:
        # Half a world would be taken for a whole one next time.
        shutil.rmtree(world)
        raise


def tile(source: Path, world: Path, copies: int) -> None:
    """Makes a world of copies of `source`, side by side along x and z."""
    note(f"tiling {world} from {copies} copies of {source}")
    world.mkdir(parents=True)
    try:
        (world / "world.mt").write_text(WORLD_MT)
        with closing(sqlite3.connect((world / MAP).resolve().as_uri(), uri=True)) as database:
            database.execute("ATTACH ? AS source", [read_only(source)])
            tile_rows(database, copies)
            database.commit()
    except BaseException:
        shutil.rmtree(world)
        raise


def tile_rows(database: sqlite3.Connection, copies: int) -> None:
    columns = {row[1] for row in database.execute("PRAGMA source.table_info(blocks)")}
    if "pos" in columns:
        x, z, pos = (
            "((pos + 0x800800800) & 4095) - 2048",
            "((pos + 0x800800800) >> 24) - 2048",
            "pos",
        )
    else:
        x, z, pos = "x", "z", "z * 16777216 + y * 4096 + x"
    extent = f"SELECT min({x}), max({x}), min({z}), max({z}) FROM source.blocks"
    west, east, south, north = database.execute(extent).fetchone()
    database.execute("CREATE TABLE main.blocks (pos INT PRIMARY KEY, data BLOB)")
    across = next(side for side in range(1, copies + 1) if side * side >= copies)
    for copy in range(copies):
        dx, dz = copy % across * (east - west + 1), copy // across * (north - south + 1)
        if max(east + dx, north + dz) > 2047:
            raise BenchError(f"{copies} copies of that world do not fit in a map")
        database.execute(
            f"INSERT INTO main.blocks SELECT {pos} + ?, data FROM source.blocks",
            [(dz << 24) + dx],
        )


def fresh_copy(source: Path, world: Path) -> Path:
    """Copies a world over `world`, and syncs it so that no measurement pays for that."""
    shutil.rmtree(world, ignore_errors=True)
    shutil.copytree(source, world, copy_function=shutil.copyfile)
    os.sync()
    return world


def sizes(world: Path) -> tuple[int, int]:
    """The bytes of all blobs, and of the file."""
    with closing(sqlite3.connect(read_only(world), uri=True)) as database:
        (blobs,) = database.execute("SELECT total(length(data)) FROM blocks").fetchone()
    return int(blobs), (world / MAP).stat().st_size


def read_only(world: Path) -> str:
    return f"{(world / MAP).resolve().as_uri()}?mode=ro"
