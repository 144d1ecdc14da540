"""The `voxherd-dask` command."""

import argparse
import json
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NoReturn

from .cluster import remote_client
from .driver import WAIT_FOR_WORKERS, WRONG_USAGE, Event, VoxherdError, run
from .job import Job

EXAMPLES = """\
examples:
  voxherd-dask apply my_world seasons.toml --set season=winter -o winter_world
  voxherd-dask convert /data/home /data/my_world --to luanti --scheduler tcp://head:8786
"""

#: In a connection string, all that follows the key; in a URL, what lies between name and host.
PASSWORD = re.compile(r"(password\s*=\s*(?=.)|://[^:/@\s]*:(?=\S*@))(?:(?<=:)\S*(?=@)|.*)")


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command, and returns an exit status as voxherd's."""
    words = _with_areas_joined(sys.argv[1:] if argv is None else argv)
    try:
        args = _parser().parse_args(words)
        with remote_client(args.scheduler) if args.scheduler else nullcontext() as client:
            report = run(
                _job(args),
                client=client,
                shards=args.shards,
                folder=args.folder,
                retries=args.retries,
                threads=args.threads,
                voxherd=args.voxherd,
                keep_shards=args.keep_shards,
                progress=(lambda _: None) if args.quiet else _progress(),
                wait_for_workers=args.wait_for_workers,
            )
    except (VoxherdError, OSError, ValueError) as error:
        status = error.exit_status if isinstance(error, VoxherdError) else 1
        return _fail(str(error), status, "--json" in words)
    except KeyboardInterrupt:
        message = "interrupted; the finished shards are kept for the next run"
        return _fail(message, 1, "--json" in words)
    if args.json:
        print(json.dumps(report))
    elif not args.quiet:
        _summarise(report)
    if report["damaged_count"]:
        print(f"warning: damaged blocks skipped: {report['damaged_count']}", file=sys.stderr)
    return 3 if report["damaged_count"] else 0


def _fail(message: str, exit_status: int, as_json: bool) -> int:
    message = _fit_to_show(message)
    print(f"error: {message}", file=sys.stderr)
    if as_json:
        print(json.dumps({"error": message, "exit_status": exit_status}))
    return exit_status


def _fit_to_show(message: str) -> str:
    """Wrong usage repeats the arguments, which may hold a password or a control character."""
    message = PASSWORD.sub(r"\1(hidden)", message)
    return "".join(it if it.isprintable() or it == "\n" else ascii(it)[1:-1] for it in message)


class _Parser(argparse.ArgumentParser):
    """Wrong usage ends as every other failure does."""

    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        raise VoxherdError(message, WRONG_USAGE)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="voxherd-dask",
        description="Runs a voxherd job in shards on a Dask cluster, and merges them.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = parser.add_subparsers(dest="command", required=True)

    apply = commands.add_parser("apply", help="run the workers of a rule file", allow_abbrev=False)
    apply.add_argument("world", metavar="WORLD")
    apply.add_argument("rules", metavar="RULES.toml")
    choice = apply.add_mutually_exclusive_group(required=True)
    choice.add_argument("-o", "--output", metavar="OUT", help="write a new world")
    choice.add_argument("--in-place", action="store_true", help="change the world itself")
    choice.add_argument("--dry-run", action="store_true", help="only say what would change")
    apply.add_argument("--force", action="store_true", help="even if the world is open elsewhere")
    apply.add_argument("--no-undo", action="store_true", help="keep no record for `voxherd undo`")
    apply.add_argument("--undo-budget", metavar="SIZE", help="the room for undo records")

    convert = commands.add_parser("convert", help="convert a world to Luanti", allow_abbrev=False)
    convert.add_argument("world", metavar="SRC")
    convert.add_argument("output", metavar="DST")
    convert.add_argument("--to", choices=["luanti"], required=True)
    place = convert.add_mutually_exclusive_group()
    place.add_argument("--table", choices=["pos", "xyz"], help="put the map in this SQLite table")
    place.add_argument("--pgsql", metavar="CONNECTION", help="put the map in this database")

    for command in apply, convert:
        passed = command.add_argument_group("as in voxherd").add_argument
        passed("--set", action="append", default=[], metavar="NAME=VALUE")
        passed("--seed", metavar="N")
        passed("--area", metavar="X1,Y1,Z1:X2,Y2,Z2")
        for name in ["nodes", "rules", "mapping"] if command is convert else ["nodes"]:
            passed(f"--{name}", metavar="FILE", type=os.path.abspath)
        if command is convert:
            passed("--dimension", metavar="NAME")
        for name in "invert", "relight", "ignore-labels", "strict", "json":
            passed(f"--{name}", action="store_true")
        passed("-q", "--quiet", action="store_true")

        own = command.add_argument_group("the cluster").add_argument
        own("--scheduler", metavar="ADDRESS", help="an existing cluster (default: a local one)")
        own("--shards", type=int, default=16, metavar="N", help="how many (default: 16)")
        own("--folder", metavar="DIR", help="for the shards (default: OUT.shards or WORLD.shards)")
        own("--retries", type=int, default=2, metavar="N", help="for each shard (default: 2)")
        own("--threads", type=int, default=1, metavar="N", help="of each shard (default: 1)")
        own("--voxherd", default="voxherd", metavar="PATH", help="the program, on every machine")
        own("--keep-shards", action="store_true", help="do not delete them after the merge")
        own(
            "--wait-for-workers",
            type=float,
            default=WAIT_FOR_WORKERS,
            metavar="SECONDS",
            help="how long the cluster may have none (default: %(default)g)",
        )
    return parser


def _with_areas_joined(words: Sequence[str]) -> list[str]:
    """An area may begin with a minus, which argparse would take for a flag."""
    joined: list[str] = []
    for word in words:
        joined.append(f"{joined.pop()}={word}" if joined[-1:] == ["--area"] else word)
    return joined


def _job(args: argparse.Namespace) -> Job:
    given, is_apply = vars(args), args.command == "apply"
    valued = [
        "seed",
        "area",
        "nodes",
        *([] if is_apply else ["rules", "mapping", "dimension", "table"]),
    ]
    options = [f"--set={setting}" for setting in args.set]
    options += [f"--{name}={given[name]}" for name in valued if given[name] is not None]
    switches = ["invert", "relight", "ignore_labels", "strict"]
    options += [f"--{name.replace('_', '-')}" for name in switches if given[name]]
    if not is_apply:
        return Job.convert(args.world, args.output, pgsql=args.pgsql, options=options)
    options += ["--no-undo"] * args.no_undo
    options += [f"--undo-budget={args.undo_budget}"] * (args.undo_budget is not None)
    choice = {name: given[name] for name in ["output", "in_place", "dry_run", "force"]}
    return Job.apply(args.world, args.rules, options=options, **choice)


def _progress() -> Callable[[Event], None]:
    """A line for each event, which suits a log as well as a terminal."""
    start, reused = time.monotonic(), 0

    def show(event: Event) -> None:
        nonlocal reused
        reused += event.kind == "reused"
        seconds, left = time.monotonic() - start, event.total - event.finished
        text = {
            "done": f"shard {event.shard} is done",
            "reused": f"shard {event.shard} was done already",
            "retried": f"shard {event.shard} failed, and runs again: {event.error}",
            "waiting": "the cluster has no worker; waiting for one",
            "merging": "merging",
        }[event.kind]
        if event.kind == "done" and left:
            text += f"; about {seconds * left / (event.finished - reused):.0f} s left"
        print(f"[{event.finished}/{event.total}, {seconds:.0f} s] {text}", file=sys.stderr)

    return show


def _summarise(report: dict[str, Any]) -> None:
    counts = ["shards", "blocks", "blocks_changed", "cells_changed", "cells_relit"]
    for key in filter(report.__contains__, counts):
        print(f"{report[key]:>15,}  {key.replace('_', ' ')}")
    for key in "unmapped", "unmapped_items", "left_out":
        if report.get(key):
            print(f"{sum(report[key].values()):>15,}  {key.replace('_', ' ')}; --json lists them")
    if report.get("old_light"):
        print("The changed cells keep their old light; --relight recomputes it.")
    if report.get("cells_with_old_metadata"):
        print(f"Changed cells that keep old metadata: {report['cells_with_old_metadata']:,}.")
    if report.get("dry_run"):
        print("Nothing was written.")
    for warning in report["warnings"]:
        print(f"warning: {warning['message']}", file=sys.stderr)
