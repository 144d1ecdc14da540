"""What an undo record costs, and `diff` beside `count`."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import jobs
import worlds
from measure import BenchError, Cost, run, run_json, typical
from rows import WINTER, Bench, Row, summary

T = TypeVar("T")

#: Each job, without its world.
JOBS: dict[str, list[str]] = {
    "stone to desert stone": ["replace", "default:stone=default:desert_stone"],
    "winter.toml": ["apply", str(WINTER)],
    "prune": ["prune", "--keep-area=0,0,0:0,0,0"],
}


def measure(bench: Bench, large: Path | None, runs: int) -> Iterator[Row]:
    for work, words in JOBS.items():
        yield record(bench, work, words, runs)
    yield diff(bench, runs)
    if large:
        yield memory(bench, large)


def apart(work: Callable[[Path, Path], T], first: Path, second: Path) -> T:
    """Runs in another process, since a child's peak of memory starts at this one's."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(work, first, second).result()


def is_same(first: Path, second: Path) -> bool:
    return jobs.blobs(first) == jobs.blobs(second)


def record(bench: Bench, work: str, words: list[str], runs: int) -> Row:
    """The job without a record and with one in turn, each time on a fresh copy; then its undo."""
    copy = bench.scratch / "copy"
    job = [str(bench.voxherd), words[0], str(copy), *words[1:], "--in-place"]
    costs: dict[str, list[Cost]] = {"without": [], "with": [], "undo": []}
    for _ in range(runs):
        for side, flags in [("without", ["--no-undo"]), ("with", [])]:
            worlds.fresh_copy(bench.world, copy)
            costs[side].append(run([*job, *flags])[0])
        size = run_json([bench.voxherd, "undo", copy, "--list"])[1]["undo_bytes"]
        costs["undo"].append(run([bench.voxherd, "undo", copy, "--in-place"])[0])
    if not apart(is_same, copy, bench.world):
        raise BenchError(f"the undo of {work} did not give the first world back")
    ratio = typical(costs["with"]).wall_seconds / typical(costs["without"]).wall_seconds
    sides = {side: summary(its) for side, its in costs.items()}
    return {"name": "record", "work": work, **sides, "bytes": size, "ratio": ratio}


def edited_copy(world: Path, copy: Path) -> int:
    """Gives one block in 100 the cells of the row before it, and saves it as a server does."""
    worlds.fresh_copy(world, copy)
    with closing(sqlite3.connect(copy / worlds.MAP)) as database:
        rows = database.execute(
            "SELECT this.pos, last.data FROM blocks AS this JOIN blocks AS last "
            "ON last.rowid = this.rowid - 1 WHERE this.data != last.data ORDER BY this.pos"
        )
        (total,) = database.execute("SELECT count(*) FROM blocks").fetchone()
        chosen = [row for index, row in enumerate(rows) if index % 40 == 0][: total // 100]
        database.executemany("REPLACE INTO blocks (pos, data) VALUES (?, ?)", chosen)
        database.commit()
    if len(chosen) < total // 100:
        raise BenchError(f"{world} has too few blocks that differ from their neighbours")
    return len(chosen)


def diff(bench: Bench, runs: int) -> Row:
    copy = bench.scratch / "copy"
    edited = apart(edited_copy, bench.world, copy)
    costs: dict[str, list[Cost]] = {"count": [], "diff": []}
    for _ in range(runs):
        costs["count"].append(run_json([bench.voxherd, "count", copy])[0])
        cost, report = run_json([bench.voxherd, "diff", bench.world, copy])
        costs["diff"].append(cost)
    # Some of those blocks differ only in light or in their time of saving.
    if not edited // 2 < report["blocks_changed"] <= edited:
        raise BenchError(f"diff found {report['blocks_changed']} blocks of {edited}")
    ratio = typical(costs["count"]).wall_seconds / typical(costs["diff"]).wall_seconds
    sides = {side: summary(its) for side, its in costs.items()}
    work = f"{edited:,} rows are others, and {report['blocks_changed']:,} blocks differ"
    return {"name": "diff", "work": work, **sides, "ratio": ratio, "target": 1}


def memory(bench: Bench, large: Path) -> Row:
    """The peak of a job with its record, of its undo and of `diff`, on both worlds."""
    copy = bench.scratch / "copy"
    peaks: dict[str, list[float]] = {"diff": [], "replace": [], "undo": []}
    for world in [bench.world, large]:
        apart(edited_copy, world, copy)
        for name, words in [
            ("diff", [str(world), str(copy)]),
            ("replace", [str(copy), *JOBS["stone to desert stone"][1:], "--in-place"]),
            ("undo", [str(copy), "--in-place"]),
        ]:
            peaks[name].append(run([bench.voxherd, name, *words])[0].peak_mib)
    return {"name": "memory", "work": f"the world, and {large.name}", "peaks_mib": peaks}
