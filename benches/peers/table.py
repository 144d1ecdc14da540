"""Rows as text."""

from __future__ import annotations

from rows import Row

COST_HEADINGS = f"{'':10}{'runs':>5}{'wall s':>9}{'CPU s':>9}{'peak MiB':>10}"


def describe(row: Row) -> str:
    kinds = {
        "shepherd": beside_shepherd,
        "steps": steps,
        "relight": relight,
        "winter": winter,
        "scaling": scaling,
        "record": record,
        "diff": diff,
        "paste": paste,
        "memory": memory,
        "agree": agreement,
        "upkeep": upkeep,
        "prune": prune,
        "idle": not_compared,
    }
    lines = kinds.get(row["name"], beside_mapeditr)(row)
    return "\n  ".join([f"{row['name']}: {row['work']}", *lines])


def beside_mapeditr(row: Row) -> list[str]:
    return [
        f"{COST_HEADINGS}{'blob bytes':>14}{'file bytes':>14}",
        *(
            f"{cost(name, side)}{side['blob_bytes']:>14,}{side['file_bytes']:>14,}"
            for name, side in [("voxherd", row["voxherd"]), ("MapEditr", row["mapeditr"])]
        ),
        speed(row),
        f"blobs {row['blob_ratio'] - 1:+.1%} and file {row['file_ratio'] - 1:+.1%} "
        f"(at most +10%: {verdict(max(row['blob_ratio'], row['file_ratio']) <= 1.1)}); "
        "the node counts agree",
    ]


def agreement(row: Row) -> list[str]:
    return [
        f"the same: {row['blocks_changed']:,} blocks changed, {row['blocks_decoded']:,} decoded; "
        f"on purpose, {row['cells_excused']:,} cells and {row['new_land']:,} blocks "
        "of land that is not generated differ"
    ]


def not_compared(row: Row) -> list[str]:
    return [f"not compared: {row['missing']}"]


def upkeep(row: Row) -> list[str]:
    sides = [cost("voxherd", row["voxherd"]), cost("MapEditr", row["mapeditr"])]
    return [COST_HEADINGS, *sides, speed(row)]


def prune(row: Row) -> list[str]:
    sides = {"count": "count", "dry run": "prune_dry_run", "prune": "prune"}
    met = verdict(row["ratio"] <= row["target"])
    return [
        COST_HEADINGS,
        *(cost(name, row[side]) for name, side in sides.items()),
        f"{row['ratio']:.2f} times as long as count (at most {row['target']}: {met})",
    ]


def beside_shepherd(row: Row) -> list[str]:
    times = f"Shepherd {row['shepherd_ms']:.2f} ms a chunk, voxherd {row['voxherd_ms']:.3f}"
    return [times, speed(row)]


def steps(row: Row) -> list[str]:
    return [
        f"{row['p99_ms']:.2f} ms at the 99th percentile of {row['steps']} steps with work "
        f"(under 3: {verdict(row['p99_ms'] < 3)}), and at most {row['max_ms']:.2f}",
        f"a step with no work takes {row['idle_ms']:.3f} ms",
    ]


def relight(row: Row) -> list[str]:
    ours, luanti = row["voxherd"], row["luanti"]
    return [
        COST_HEADINGS,
        cost("voxherd", ours),
        f"fix_light {1:>5}{luanti['seconds']:>9.2f}  (without loading and saving)",
        f"voxherd changes {ours['cells_relit']:,} cells, "
        f"and {luanti['cells_that_differ']:,} after fix_light",
        speed(row),
    ]


def winter(row: Row) -> list[str]:
    return [
        COST_HEADINGS,
        *(cost(build, row[build]) for build in ["voxherd", "earlier"]),
        f"{speed(row)}; the maps are equal, byte for byte",
        f"{row['serial_share']:.1%} of the CPU time is the first thread's",
    ]


def scaling(row: Row) -> list[str]:
    peak = max(row["small"]["peak_mib"], row["large"]["peak_mib"])
    return [
        f"{COST_HEADINGS}{'blocks':>11}{'wall µs/block':>15}{'CPU µs/block':>14}",
        *(
            f"{cost(size, side)}{side['blocks']:>11,}"
            f"{side['wall_us_per_block']:>15.1f}{side['cpu_us_per_block']:>14.1f}"
            for size, side in [("small", row["small"]), ("large", row["large"])]
        ),
        f"the large world is {row['large_world']}",
        f"time per block {row['ratio'] - 1:+.1%} (at most +25%: {verdict(row['ratio'] <= 1.25)}); "
        f"memory {peak:.0f} MiB (at most 256: {verdict(peak <= 256)})",
    ]


def record(row: Row) -> list[str]:
    met = verdict(row["ratio"] <= 1.2)
    return [
        COST_HEADINGS,
        *(cost(side, row[side]) for side in ["without", "with", "undo"]),
        f"a record of {row['bytes']:,} bytes costs {row['ratio'] - 1:+.1%} (at most 20%: {met})",
    ]


def diff(row: Row) -> list[str]:
    return [COST_HEADINGS, *(cost(side, row[side]) for side in ["count", "diff"]), speed(row)]


def paste(row: Row) -> list[str]:
    peak = row["voxherd"]["peak_mib"]
    return [
        COST_HEADINGS,
        cost("voxherd", row["voxherd"]),
        f"{'Luanti':15}{row['luanti']['seconds']:>9.2f}  (with its saving)",
        f"{speed(row)}; memory at most 512 MiB: {verdict(peak <= 512)}; the cells agree",
    ]


def memory(row: Row) -> list[str]:
    peaks = row["peaks_mib"].items()
    return [f"{name:10}{small:>5.0f} and {large:.0f} MiB" for name, (small, large) in peaks]


def cost(name: str, side: Row) -> str:
    return (
        f"{name:10}{len(side['runs']):>5}{side['wall_seconds']:>9.2f}"
        f"{side['cpu_seconds']:>9.2f}{side['peak_mib']:>10.0f}"
    )


def speed(row: Row) -> str:
    met = verdict(row["ratio"] >= row["target"])
    return f"{row['ratio']:.2f} times as fast (target {row['target']}: {met})"


def verdict(met: bool) -> str:
    return "met" if met else "missed"
