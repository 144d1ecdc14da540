"""Converts a Minecraft world to VoxeLibre, and checks the result on the real server.

The game *has* a block if one of its nodes or items has the same words as the block, in its name
after the colon or in its English description. `words` says what differences do not count.
"""

from __future__ import annotations

import json
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import worlds
from measure import BenchError, note, run_json

MOD = "voxelibre_check"
# The name of the game's folder when it is installed from ContentDB.
GAME_ID = "mineclone2"
# Minecraft's folder for each dimension, and the heights at which to look for it in the result.
DIMENSIONS = {
    "overworld": ("region", -2000, 31007),
    "nether": ("DIM-1/region", -31008, -28001),
    "end": ("DIM1/region", -28000, -2001),
}
EDGE = 31007
COMMON_NODES = 4
MOST_UNMAPPED = 0.05
# Nothing but the generator can change the map.
SETTINGS = dict.fromkeys(["abm_interval", "nodetimer_interval", "liquid_update"], 100_000)


@dataclass(frozen=True)
class Land:
    """One mapblock, and what voxherd counts in it."""

    dimension: str
    corner: tuple[int, ...]
    nodes: dict[str, int]


def words(text: str) -> frozenset[str]:
    """Without order, case, a final s, the spelling of grey, or the words "block" and "of"."""
    found = re.findall("[a-z]+", text.lower().replace("grey", "gray"))
    return frozenset(word.removesuffix("s") for word in found) - {"block", "of"}


def count(voxherd: Path, world: Path, *options: str) -> dict[str, int]:
    nodes: dict[str, int] = run_json([voxherd, "count", world, *options])[1]["nodes"]
    return {name: cells for name, cells in nodes.items() if name not in ["air", "ignore"]}


def area(low: tuple[int, ...], high: tuple[int, ...]) -> str:
    return "--area=" + ":".join(",".join(map(str, corner)) for corner in [low, high])


def dimensions(source: Path) -> list[str]:
    """Those with regions, in the layout before or after 26.1."""

    def is_there(name: str, folder: str) -> bool:
        later = f"dimensions/minecraft/{name if name == 'overworld' else 'the_' + name}/region"
        return any(any(source.glob(f"{place}/*.mc[ar]")) for place in [folder, later])

    return [name for name, (folder, _, _) in DIMENSIONS.items() if is_there(name, folder)]


def choose_land(voxherd: Path, world: Path, dimension: str) -> list[Land]:
    """A mapblock for each of the commonest nodes, and one with bedrock, which lies lowest."""
    _, bottom, top = DIMENSIONS[dimension]
    layer = area((-EDGE, bottom, -EDGE), (EDGE, top, EDGE))
    nodes = count(voxherd, world, layer)
    if not nodes:
        raise BenchError(f"the converted world has no land for the {dimension}")
    names = sorted(nodes, key=lambda name: -nodes[name])[:COMMON_NODES]
    corners = set()
    for name in {*names, "mcl_core:bedrock"} & nodes.keys():
        (found,) = run_json([voxherd, "find", world, name, layer, "--limit=1"])[1]["found"]
        corners.add(tuple(part // 16 * 16 for part in found["cell"]))
    return [
        Land(dimension, low, count(voxherd, world, area(low, tuple(part + 15 for part in low))))
        for low in sorted(corners)
    ]


def ask_server(world: Path, game: Path, server: Path | None, land: list[Land]) -> dict[str, Any]:
    games = world.with_name("games")
    games.mkdir()
    (games / GAME_ID).symlink_to(game)
    os.environ.update(LUANTI_GAME_PATH=str(games), MINETEST_GAME_PATH=str(games))
    (world / "corners.json").write_text(json.dumps([block.corner for block in land]))
    note("starting the server")
    worlds.run_mod(world, MOD, server, **SETTINGS)
    return dict(json.loads((world / "result.json").read_text()))


def is_sound(block: Land, seen: dict[str, Any]) -> bool:
    # Luanti writes an empty table as null.
    is_same = (seen.get("nodes") or {}) == block.nodes
    return is_same and seen["dimension"] == block.dimension and not seen["in_void"]


def check(voxherd: Path, source: Path, game: Path, server: Path | None) -> None:
    """Prints the figures, and raises if one is wrong."""
    present = dimensions(source)
    if not present:
        raise BenchError(f"{source} is no Minecraft world: it has no regions")
    states = {name: count(voxherd, source, f"--dimension={name}") for name in present}
    kinds = {state.partition("[")[0] for found in states.values() for state in found}
    with tempfile.TemporaryDirectory(prefix="peers-") as scratch:
        world = Path(scratch, "world")
        convert = ["--to", "luanti", "--game", "voxelibre"]
        unmapped = run_json([voxherd, "convert", source, world, *convert])[1]["unmapped"].keys()
        nodes = count(voxherd, world).keys()
        land = [b for name in present if states[name] for b in choose_land(voxherd, world, name)]
        result = ask_server(world, game, server, land)

    unknown = sorted(nodes - set(result["nodes"]))
    pairs = zip(land, result["land"], strict=True)
    unsound = [str(block.corner) for block, seen in pairs if not is_sound(block, seen)]
    titles = {words(title) for title in result["titles"]}
    had = {kind for kind in kinds if words(kind.partition(":")[2]) in titles}
    missed = sorted(had & unmapped)
    share = len(missed) / max(len(had), 1)

    print(f"Luanti {result['server']} started VoxeLibre {result['game']}")
    print(f"dimensions: {', '.join(present)}")
    print(f"nodes that the server does not know: {len(unknown)} of {len(nodes)}", *unknown)
    print(f"mapblocks that changed or are misplaced: {len(unsound)} of {len(land)}", *unsound)
    print(f"kinds of block: {len(kinds)}, of which {len(kinds & unmapped)} are unmapped")
    print(f"unmapped, though the game has them: {len(missed)} of {len(had)} ({share:.1%})", *missed)
    if unknown:
        raise BenchError("the world has nodes that the game lacks")
    if unsound:
        raise BenchError("land changed on loading, or is in the void or the wrong dimension")
    if share >= MOST_UNMAPPED:
        raise BenchError(
            f"{MOST_UNMAPPED:.0%} or more of the blocks that the game has are unmapped"
        )
