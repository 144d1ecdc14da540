"""Pasting a large schematic, beside the server's `place_schematic`."""

from __future__ import annotations

import shutil
import time

import worlds
from measure import BenchError, note, run, run_json, typical
from rows import AS_PEERS_DO, Bench, Row, summary

#: 512 x 128 x 512 cells of the world's land. The mod knows where they go, too.
SOURCE = "-500,-60,-500:11,67,11"
CORNER = "-256,-32,-256"


def measure(bench: Bench, runs: int) -> Row:
    """Both in turn, each time on a fresh copy. The server's start is not timed, and its end is."""
    build = bench.scratch / "build.mts"
    run([bench.voxherd, "convert", bench.world, build, "--to", "mts", f"--area={SOURCE}"])
    ours = bench.scratch / "ours"
    theirs = bench.scratch / "theirs"
    costs = []
    seconds = []
    for turn in range(runs):
        worlds.fresh_copy(bench.world, ours)
        paste = ["copy", str(ours), "--from", str(build), f"--offset={CORNER}", *AS_PEERS_DO]
        cost, report = run_json([bench.voxherd, *paste])
        costs.append(cost)
        worlds.fresh_copy(bench.world, theirs)
        shutil.copyfile(build, theirs / build.name)
        worlds.run_mod(theirs, "place_schematic", liquid_update=100_000)
        seconds.append(time.time() - (theirs / "began").stat().st_mtime)
        note(f"run {turn + 1} of {runs}: {cost.wall_seconds:.2f} s and {seconds[-1]:.2f} s")
    if run_json([bench.voxherd, "diff", ours, theirs])[1]["cells_changed"]:
        raise BenchError("the server did not place the same cells")
    server = sorted(seconds)[runs // 2]
    return {
        "name": "paste",
        "work": f"{report['cells_copied']:,} cells, with their light",
        "target": 10,
        "voxherd": summary(costs),
        "luanti": {"seconds": server},
        "ratio": server / typical(costs).wall_seconds,
    }
