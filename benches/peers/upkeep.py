"""Runs each job with both tools, compares the decoded worlds, and times them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import jobs
import worlds
from jobs import Job, Pos
from mapblock import CELLS, DAY_NIGHT_DIFFERS, NOT_GENERATED, Block, decode
from measure import BenchError, Command, Cost, run, run_json
from rows import AS_PEERS_DO, Bench, Row, summary

# Of a timed job's results, this many blocks whose bytes differ are decoded and compared.
SPOT_CHECKS = 50

decoded = lru_cache(maxsize=256)(decode)


class Upkeep:
    def __init__(self, bench: Bench, mapeditr: Path) -> None:
        self.bench, self.mapeditr = bench, mapeditr
        self.world = worlds.fresh_copy(bench.world, bench.scratch / "furnished")
        self.corners = jobs.furnish(self.world)
        self.backup = worlds.fresh_copy(self.world, bench.scratch / "backup")
        for change in ["replacenodes default:stone default:cobble", "setmetavar owner bob"]:
            run(self.command("mapeditr", change, self.backup))

    def command(self, tool: str, words: str, world: Path) -> Command:
        low, high = ([str(part) for part in corner] for corner in self.corners)
        stand_ins = {"WORLD": [str(world)], "BACKUP": [str(self.backup)]}
        if tool == "mapeditr":
            stand_ins["AREA"] = ["--p1", *low, "--p2", *high]
        else:
            stand_ins["AREA"] = ["--area", f"{','.join(low)}:{','.join(high)}"]
        arguments = [part for word in words.split() for part in stand_ins.get(word, [word])]
        if tool == "mapeditr":
            return [self.mapeditr, "--yes", world, *arguments]
        return [self.bench.voxherd, *arguments, *AS_PEERS_DO]

    def beside_mapeditr(self, job: Job, runs: int, checks: int | None) -> Row:
        """Both tools in turn, each time on a fresh copy."""
        tools = {"voxherd": job.ours, "mapeditr": job.theirs}
        costs: dict[str, list[Cost]] = {tool: [] for tool in tools}
        for _ in range(runs):
            for tool, words in tools.items():
                copy = worlds.fresh_copy(self.world, self.bench.scratch / tool)
                costs[tool].append(run(self.command(tool, words, copy))[0])
        row: Row = {tool: summary(costs[tool]) for tool in tools}
        if job.theirs != "vacuum" and jobs.blobs(copy) == jobs.blobs(self.world):
            # It ends with status 0 after a panic, as its setparam2 does in some versions.
            return {"name": "idle", "work": job.theirs, "missing": "MapEditr changed nothing"}
        ratio = row["mapeditr"]["wall_seconds"] / row["voxherd"]["wall_seconds"]
        row.update(self.compare(job, checks), ratio=ratio, target=1)
        return {"name": "agree" if checks is None else "upkeep", "work": job.theirs, **row}

    def prune(self, runs: int) -> Row:
        """Keeps one chest, so that nearly every block goes: the most that prune can have to do."""
        voxherd, world = self.bench.voxherd, self.bench.scratch / "one_chest"
        found = run_json([voxherd, "find", self.world, "peers:chest", "--limit", "1"])[1]["found"]
        cell = ",".join(map(str, found[0]["cell"]))
        mark = ["peers:chest=peers:kept", "--area", f"{cell}:{cell}", "-o", str(world)]
        run([voxherd, "replace", self.world, *mark])
        costs: dict[str, list[Cost]] = {"count": [], "prune_dry_run": [], "prune": []}
        for _ in range(runs):
            copy = worlds.fresh_copy(world, self.bench.scratch / "voxherd")
            prune: Command = [voxherd, "prune", copy, "--keep", "peers:kept"]
            costs["count"].append(run([voxherd, "count", copy])[0])
            costs["prune_dry_run"].append(run([*prune, "--dry-run"])[0])
            costs["prune"].append(run([*prune, *AS_PEERS_DO])[0])

        def chunk(block: Pos) -> Pos:
            return tuple((part + 2) // 5 for part in block)

        home, before = chunk(tuple(part // 16 for part in found[0]["cell"])), jobs.blobs(world)
        expected = {
            key: blob
            for key, blob in before.items()
            if all(abs(a - b) <= 1 for a, b in zip(chunk(jobs.block_of(key)), home, strict=True))
        }
        if jobs.blobs(copy) != expected:
            raise BenchError("prune did not leave the 27 mapchunks around the chest")
        row: Row = {side: summary(costs[side]) for side in costs}
        work = f"{len(before) - len(expected):,} of {len(before):,} blocks deleted"
        ratio = row["prune"]["wall_seconds"] / row["count"]["wall_seconds"]
        return {"name": "prune", "work": work, **row, "ratio": ratio, "target": 2}

    def compare(self, job: Job, checks: int | None) -> Row:
        """Fails unless the results are the same, but for the differences that are on purpose."""
        ours, theirs = (jobs.blobs(self.bench.scratch / tool) for tool in ["voxherd", "mapeditr"])
        before = jobs.blobs(self.world)
        source = jobs.blobs(self.backup) if "BACKUP" in job.theirs else before
        changed = sum(ours.get(key) != before.get(key) for key in before.keys() | ours.keys())
        if changed == 0 and job.theirs != "vacuum":
            raise BenchError(f"`{job.ours}` had nothing to do in this world")

        def is_land(blobs: dict[int, bytes], key: int) -> bool:
            return key in blobs and not decoded(blobs[key]).flags & NOT_GENERATED

        def is_excused(key: int, index: int) -> bool:
            """We never write over or copy `ignore`; MapEditr copies from no unfinished block."""
            cell = jobs.cell_of(jobs.block_of(key), index)
            x, y, z = (a - b for a, b in zip(cell, job.offset or (0, 0, 0), strict=True))
            key = jobs.key_of((x >> 4, y >> 4, z >> 4))
            if job.offset and key in source and not is_land(source, key):
                return True
            index = (z & 15) << 8 | (y & 15) << 4 | x & 15
            return key in source and decoded(source[key]).nodes[index] == b"ignore"

        keys = sorted(
            key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key)
        )
        counts = Counter(blocks_changed=changed, blocks_decoded=0, cells_excused=0, new_land=0)
        for key in keys[:: max(1, len(keys) // checks) if checks else 1]:
            problem = None
            if job.offset and key in ours and not is_land(before, key):
                # Only we copy into blocks that are missing or not generated.
                counts["new_land"] += 1
            elif key not in ours or key not in theirs:
                problem = "existence"
            else:
                counts["blocks_decoded"] += 1
                blocks = decode(ours[key]), decode(theirs[key])
                problem = difference(*blocks, job, partial(is_excused, key), counts)
            if problem:
                where = f"the {problem} of mapblock {jobs.block_of(key)}"
                raise BenchError(f"`{job.theirs}` and `{job.ours}` differ in {where}")
        return dict(counts)


def difference(
    ours: Block, theirs: Block, job: Job, is_excused: Callable[[int], bool], counts: Counter[str]
) -> str | None:
    """What differs, besides flag 0x02, the order of metadata, and the timers of a copy."""
    ours = replace(ours, flags=ours.flags | DAY_NIGHT_DIFFERS)
    theirs = replace(theirs, flags=theirs.flags | DAY_NIGHT_DIFFERS)
    if job.offset:
        ours.timers = theirs.timers
    if job.offset and ours.version < 28:
        # MapEditr makes a private field public when it copies one into such a block.
        for fields, _ in ours.metadata.values():
            fields.update({key: (value, 0) for key, (value, _) in fields.items()})
    parts = [part for part, value in vars(ours).items() if value != vars(theirs)[part]]
    for part in parts:
        if part not in ["nodes", "light", "param2", "metadata"]:
            return part
    for index in range(CELLS if parts else 0):
        a, b = (
            (block.nodes[index], block.light[index], block.param2[index], block.metadata.get(index))
            for block in (ours, theirs)
        )
        if a != b and not is_excused(index):
            return f"cell {index}"
        counts["cells_excused"] += a != b
    return None
