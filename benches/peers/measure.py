"""Runs programs, and says what they cost."""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


class BenchError(Exception):
    """A measurement could not be made, or its answer was wrong."""


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    # A child starts with this script's own peak, so a figure under about 20 MiB is an upper bound.
    peak_mib: float
    # The CPU time of the first thread, where the system tells; else 0.
    main_thread_seconds: float


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def main_thread_seconds(pid: int) -> float:
    """Waits for a child to end, and leaves it for `os.wait4` to collect."""
    if sys.platform != "linux":
        return 0.0
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    return int(Path(f"/proc/{pid}/task/{pid}/schedstat").read_text().split()[0]) / 1e9


def run(command: Command, env: dict[str, str] | None = None) -> tuple[Cost, str]:
    """Runs a program that must succeed, and returns its cost and standard output."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, env=env
        )
        try:
            main_thread = main_thread_seconds(child.pid)
            _, status, usage = os.wait4(child.pid, 0)
        except BaseException:
            child.kill()
            child.wait()
            raise
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        errors.seek(0)
        text = out.read().decode(errors="replace")
        if child.returncode != 0:
            said = (errors.read().decode(errors="replace") or text).strip()[-1000:]
            words = " ".join(map(str, command[:3]))
            raise BenchError(f"`{words}` ended with status {child.returncode}: {said}")
    units_per_mib = 2**20 if sys.platform == "darwin" else 2**10
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(wall, cpu, usage.ru_maxrss / units_per_mib, main_thread), text


def run_json(command: Command) -> tuple[Cost, dict[str, Any]]:
    cost, text = run([*command, "--json"])
    return cost, json.loads(text)


def run_all(commands: Sequence[Command]) -> Cost:
    """The cost of running the commands one after another."""
    costs = [run(command)[0] for command in commands]
    return Cost(
        sum(cost.wall_seconds for cost in costs),
        sum(cost.cpu_seconds for cost in costs),
        max(cost.peak_mib for cost in costs),
        sum(cost.main_thread_seconds for cost in costs),
    )


def typical(costs: Sequence[Cost]) -> Cost:
    """The median times, and the highest peak."""
    return Cost(
        statistics.median(cost.wall_seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        max(cost.peak_mib for cost in costs),
        statistics.median(cost.main_thread_seconds for cost in costs),
    )
