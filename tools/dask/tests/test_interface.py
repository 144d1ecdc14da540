"""What is public of the package, and the command lines of its manual."""

import inspect
import json
import re
import shlex
from collections.abc import Callable
from pathlib import Path

import pytest

import voxherd_dask
from voxherd_dask import Event, Job, VoxherdError, cli, local_client, run

MANUAL = Path(__file__).parents[3] / "docs/shards.md"
#: Names may be added to these, and never removed.
PARAMETERS: dict[Callable[..., object], str] = {
    run: "job client shards folder retries threads voxherd keep_shards progress "
    "wait_for_workers",
    Job.apply: "world rules output in_place dry_run force options",
    Job.convert: "source output pgsql options",
    Event: "kind finished total shard error",
    VoxherdError: "message exit_status",
    local_client: "workers",
}
SHARED_FLAGS = (
    "help set seed area nodes invert relight ignore-labels json quiet strict "
    "scheduler shards folder retries threads voxherd keep-shards wait-for-workers"
)
FLAGS = {
    "apply": "output in-place dry-run force no-undo undo-budget",
    "convert": "to table pgsql rules mapping dimension",
}


def test_the_names_are_those_that_were_released() -> None:
    assert voxherd_dask.__all__ == ["Event", "Job", "VoxherdError", "local_client", "run"]
    for function, names in PARAMETERS.items():
        assert list(inspect.signature(function).parameters) == names.split()


@pytest.mark.parametrize("command", FLAGS)
def test_the_flags_are_those_that_were_released(
    command: str, capsys: pytest.CaptureFixture[str]
) -> None:
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    listed = set(re.findall(r"--([a-z-]+)", capsys.readouterr().out))
    assert listed == {*SHARED_FLAGS.split(), *FLAGS[command].split()}


@pytest.mark.parametrize("words", [["--undo-budget=2GiB"], ["--undo-budget", "2GiB"]])
def test_the_merge_gets_the_options_of_undo(words: list[str]) -> None:
    job = Job.apply("w", "r.toml", in_place=True, options=["--seed=1", *words, "--no-undo"])
    assert job._merge_flags == ("--in-place", "--undo-budget=2GiB", "--no-undo")


def test_the_examples_parse() -> None:
    lines = re.findall(r"^ *voxherd-dask (.*)", MANUAL.read_text() + cli.EXAMPLES, re.MULTILINE)
    assert len(lines) >= 4
    for line in lines:
        cli._job(cli._parser().parse_args(shlex.split(line, comments=True)))


def test_wrong_usage_is_an_object_too(capsys: pytest.CaptureFixture[str]) -> None:
    assert cli.main(["apply", "world", "rules.toml", "--json"]) == 2
    report = json.loads(capsys.readouterr().out)
    assert "--in-place" in report["error"] and report["exit_status"] == 2


@pytest.mark.parametrize(
    "stray", ["password=hunter2", "password = 'a hunter2'", "postgresql://ann:hunter2@host/db"]
)
def test_wrong_usage_shows_no_password_or_control_character(
    stray: str, capsys: pytest.CaptureFixture[str]
) -> None:
    words = ["convert", "a", "b", "--to", "luanti", "--json", "--pgsql", "host=h", "\x1b[2J"]
    assert cli.main([*words, *stray.split()]) == 2
    shown = "".join(capsys.readouterr())
    assert "unrecognized" in shown and "hunter2" not in shown and "\x1b" not in shown


def test_strict_reaches_the_shards_and_the_merge() -> None:
    job = cli._job(cli._parser().parse_args(["apply", "w", "r.toml", "--in-place", "--strict"]))
    assert "--strict" in job._shard_arguments and "--strict" in job._merge_flags
