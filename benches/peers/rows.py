"""The measurements. Each checks its answer, and returns a row of plain values."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import jobs
import worlds
from measure import BenchError, Command, Cost, note, run, run_all, run_json, typical

Row = dict[str, Any]

WINTER = Path(__file__).resolve().parents[2] / "tools/games/minetest_game/winter.toml"
#: No peer keeps what it replaces. What that costs has rows of its own.
AS_PEERS_DO = ["--in-place", "--no-undo"]


@dataclass(frozen=True)
class Bench:
    voxherd: Path
    world: Path
    scratch: Path

    def nodes(self, world: Path) -> dict[str, int]:
        return dict(run_json([self.voxherd, "count", world])[1]["nodes"])

    def replace(self, mapeditr: Path, runs: int) -> Row:
        pairs = {"default:stone": "default:desert_stone"}
        row = self.beside_mapeditr(mapeditr, pairs, runs, runs)
        return {"name": "replace", "work": "stone to desert stone", "target": 8, **row}

    def rename_20(self, mapeditr: Path, runs: int, mapeditr_runs: int) -> Row:
        nodes = self.nodes(self.world)
        names = sorted(set(nodes) - {"air", "ignore"}, key=lambda name: (-nodes[name], name))
        pairs = {name: f"renamed:{name.replace(':', '_')}" for name in names[:20]}
        row = self.beside_mapeditr(mapeditr, pairs, runs, mapeditr_runs)
        work = f"the {len(pairs)} commonest nodes renamed"
        return {"name": "rename_20", "work": work, "target": 25, **row}

    def beside_mapeditr(
        self, mapeditr: Path, pairs: dict[str, str], our_runs: int, their_runs: int
    ) -> Row:
        """Both tools in turn, each time on a fresh copy. MapEditr takes one pair at a time."""
        copy = self.scratch / "copy"
        arguments = [f"{old}={new}" for old, new in pairs.items()]
        tools: dict[str, tuple[int, Sequence[Command]]] = {
            "voxherd": (our_runs, [[self.voxherd, "replace", copy, *arguments, *AS_PEERS_DO]]),
            "mapeditr": (
                their_runs,
                [[mapeditr, "--yes", copy, "replacenodes", *pair] for pair in pairs.items()],
            ),
        }
        before = self.nodes(self.world)
        if not pairs.keys() & before.keys():
            raise BenchError(f"{self.world} has none of the nodes to replace")
        expected: dict[str, int] = {}
        for name, cells in before.items():
            expected[pairs.get(name, name)] = expected.get(pairs.get(name, name), 0) + cells

        row: Row = {}
        costs: dict[str, list[Cost]] = {tool: [] for tool in tools}
        for turn in range(max(our_runs, their_runs)):
            for tool, (runs, commands) in tools.items():
                if turn >= runs:
                    continue
                worlds.fresh_copy(self.world, copy)
                costs[tool].append(run_all(commands))
                note(f"{tool}, run {turn + 1} of {runs}: {costs[tool][-1].wall_seconds:.2f} s")
                if turn == runs - 1:
                    if self.nodes(copy) != expected:
                        raise BenchError(f"the node counts after {tool} are not the expected ones")
                    blob_bytes, file_bytes = worlds.sizes(copy)
                    row[tool] = {
                        **summary(costs[tool]),
                        "blob_bytes": blob_bytes,
                        "file_bytes": file_bytes,
                    }
        ours, theirs = row["voxherd"], row["mapeditr"]
        return {
            **row,
            "ratio": theirs["wall_seconds"] / ours["wall_seconds"],
            "blob_ratio": ours["blob_bytes"] / theirs["blob_bytes"],
            "file_ratio": ours["file_bytes"] / theirs["file_bytes"],
        }

    def relight(self, runs: int) -> Row:
        """Ours is the whole command, from opening the map to the durable commit."""
        copy, costs = self.scratch / "copy", []
        for _ in range(runs):
            worlds.fresh_copy(self.world, copy)
            cost, report = run_json([self.voxherd, "relight", copy, *AS_PEERS_DO])
            costs.append(cost)
        picture = run_json([self.voxherd, "render", copy, "-o", self.scratch / "map.png"])[1]
        worlds.fresh_copy(self.world, copy)
        (copy / "box.json").write_text(json.dumps([picture["min_cell"], picture["max_cell"]]))
        note("timing fix_light")
        worlds.run_mod(copy, "fix_light", liquid_update=100_000)
        seconds = json.loads((copy / "result.json").read_text())["seconds"]
        left = run_json([self.voxherd, "relight", copy, "--dry-run"])[1]["cells_relit"]
        return {
            "name": "relight",
            "work": f"the light of {report['blocks']:,} mapblocks",
            "target": 20,
            "voxherd": {**summary(costs), "cells_relit": report["cells_relit"]},
            "luanti": {"seconds": seconds, "cells_that_differ": left},
            "ratio": seconds / typical(costs).wall_seconds,
        }

    def winter(self, earlier: Path, flags: Sequence[str], target: float, runs: int) -> Row:
        """This build and an earlier one in turn, each time on a fresh copy."""
        builds = {"voxherd": self.voxherd, "earlier": earlier}
        costs: dict[str, list[Cost]] = {build: [] for build in builds}
        for _ in range(runs):
            for build, program in builds.items():
                copy = worlds.fresh_copy(self.world, self.scratch / build)
                output = AS_PEERS_DO if build == "voxherd" else ["--in-place"]
                costs[build].append(run([program, "apply", copy, WINTER, *output, *flags])[0])
        ours, theirs = (jobs.blobs(self.scratch / build) for build in builds)
        if ours != theirs or ours == jobs.blobs(self.world):
            raise BenchError("the two builds did not make the same winter")
        own, other = (typical(costs[build]) for build in builds)
        return {
            "name": "winter",
            "work": " ".join([WINTER.name, *flags]),
            "target": target,
            **{build: summary(costs[build]) for build in builds},
            "ratio": other.wall_seconds / own.wall_seconds,
            # The first thread lists, writes and commits. All else is done on the pool.
            "serial_share": own.main_thread_seconds / own.cpu_seconds,
        }

    def scaling(self, large: Path, origin: str, runs: int) -> Row:
        sources = {"small": self.world, "large": large}
        blocks = {
            size: run_json([self.voxherd, "check", world])[1]["blocks"]
            for size, world in sources.items()
        }
        costs: dict[str, list[Cost]] = {size: [] for size in sources}
        changed: dict[str, set[int]] = {size: set() for size in sources}
        for turn in range(runs):
            for size, source in sources.items():
                copy = worlds.fresh_copy(source, self.scratch / "copy")
                cost, report = run_json([self.voxherd, "apply", copy, WINTER, "--in-place"])
                note(f"{size} world, run {turn + 1} of {runs}: {cost.wall_seconds:.2f} s")
                costs[size].append(cost)
                changed[size].add(report["cells_changed"])
        row: Row = {"name": "scaling", "work": WINTER.name, "large_world": origin}
        for size in sources:
            if len(changed[size]) != 1 or 0 in changed[size]:
                raise BenchError(f"the runs on the {size} world changed {changed[size]} cells")
            cost = typical(costs[size])
            row[size] = {
                **summary(costs[size]),
                "blocks": blocks[size],
                "cells_changed": changed[size].pop(),
                "wall_us_per_block": cost.wall_seconds / blocks[size] * 1e6,
                "cpu_us_per_block": cost.cpu_seconds / blocks[size] * 1e6,
            }
        ratio = row["large"]["wall_us_per_block"] / row["small"]["wall_us_per_block"]
        return {**row, "ratio": ratio}


def summary(costs: Sequence[Cost]) -> Row:
    return {**asdict(typical(costs)), "runs": [cost.wall_seconds for cost in costs]}
