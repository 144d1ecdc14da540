"""Runs one mod on the unmodified Mapchunk Shepherd and on ours, with a real client in the game."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import worlds
from measure import BenchError, note, run
from rows import Row

INSTALL = Path(__file__).resolve().parents[2] / "tools/luanti/install"
MOD = "shepherd_work"
SETTINGS: dict[str, object] = {
    "secure.trusted_mods": "voxherd",
    # Both track two chunks around the player.
    "viewing_range": 80,
    "voxherd.range": 160,
    "static_spawnpoint": "-392,40,-392",
    "enable_damage": "false",
    "max_block_generate_distance": 1,
    "server_unload_unused_data_timeout": 100_000,
    # Nothing but the workers changes the map.
    "abm_interval": 100_000,
    "nodetimer_interval": 100_000,
    "liquid_update": 100_000,
}
CLIENT_SETTINGS = """\
video_driver = null
enable_sound = false
enable_shaders = false
enable_remote_media_server = false
fps_max = 5
fps_max_unfocused = 5
"""
# The mod's name for a round, whether by direct access, what it is, and the target.
ROUNDS = [
    ("nothing", True, "nothing to change", 12),
    ("nothing_again", True, "nothing to change, on a repeat visit", 100),
    ("sparse_replacer", True, "a sparse replacer", 20),
    ("surface_replacer", True, "a replacer over the surface", 20),
    ("sparse_snow", True, "sparse snow, with right light", 8),
    ("full_snow", True, "full snow cover, with right light", 2),
    ("sparse_replacer", False, "a sparse replacer, through the supported interface", 3),
    ("surface_replacer", False, "a replacer over the surface, through the supported interface", 3),
    ("whole_server", True, "the whole server's CPU time over its idle rate, for sparse work", 5),
]


@contextmanager
def client(world: Path, port: int) -> Iterator[None]:
    """Joins with no display, once the mod says that the server is ready."""
    program = worlds.find_program("minetest", "luanti")
    if program is None:
        raise BenchError("no Luanti client was found; install Debian's minetest")
    home = world.with_name(f"{world.name}-client")
    home.mkdir()
    (home / "client.conf").write_text(CLIENT_SETTINGS)
    command = [program, "--go", "--address", "127.0.0.1", "--port", str(port), "--name", "guest"]
    command += ["--config", str(home / "client.conf"), "--logfile", ""]
    is_over = threading.Event()

    def play() -> None:
        while not (world / "ready").exists():
            if is_over.wait(0.1):
                return
        env = {**os.environ, "HOME": str(home)}
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, env=env, stdout=quiet, stderr=quiet) as child:
            is_over.wait()
            child.kill()

    thread = threading.Thread(target=play)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()


def play(world: Path, server: Path | None, settings: dict[str, object]) -> Row:
    note(f"running the workers on {world.name}")
    port = worlds.free_port()
    with client(world, port):
        worlds.run_mod(world, MOD, server, port=port, **SETTINGS, **settings)
    return dict(json.loads((world / "result.json").read_text()))


def compare(theirs: Path, server: Path | None, library: Path | None, work: Path) -> Iterator[Row]:
    land = work / "land"
    land.mkdir()
    (land / "world.mt").write_text(worlds.WORLD_MT)
    note("generating land")
    worlds.run_mod(land, MOD, server, **SETTINGS, peers_generate="true")

    world = worlds.fresh_copy(land, work / "shepherd")
    shutil.copytree(theirs, world / "worldmods/mapchunk_shepherd")
    shepherd = play(world, server, {})
    ours = {}
    for is_direct in [True, False]:
        world = worlds.fresh_copy(land, work / ("voxherd" if is_direct else "voxherd-supported"))
        run([INSTALL, "--shepherd", *(["--library", str(library)] if library else []), world])
        ours[is_direct] = play(world, server, {"voxherd.direct_access": str(is_direct).lower()})
        if ours[is_direct]["direct_access"] != is_direct:
            raise BenchError("direct access does not work on this server")
        for name, digest in ours[is_direct]["digests"].items():
            if digest != shepherd["digests"][name]:
                raise BenchError(f"after the round {name}, the cells differ from Shepherd's")

    for name, is_direct, what, target in ROUNDS:
        their_ms, our_ms = shepherd["chunk_ms"][name], ours[is_direct]["chunk_ms"][name]
        times = {"shepherd_ms": their_ms, "voxherd_ms": our_ms, "ratio": their_ms / our_ms}
        yield {"name": "shepherd", "work": what, "target": target, **times}
    steps = ours[True]["step_ms"]
    yield {
        "name": "steps",
        "work": "the mod's own time in a step; every round gave Shepherd's cells",
        "steps": len(steps),
        "p99_ms": statistics.quantiles(steps, n=100, method="inclusive")[-1],
        "max_ms": max(steps),
        "idle_ms": ours[True]["idle_step_ms"],
    }
