"""Sharded equals unsharded on a real cluster, whatever happens to it on the way."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from conftest import VOXHERD, Case, rows
from distributed import Client

from voxherd_dask import Event, Job, VoxherdError, local_client, run
from voxherd_dask.cli import main

# A shell starts a background job, as these tests may be, with Ctrl-C ignored.
INTERRUPTIBLE = """
import signal, sys, voxherd_dask.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(voxherd_dask.cli.main())
"""


def to_output(case: Case, seed: int = 7) -> Job:
    options = [f"--seed={seed}"]
    return Job.apply(case.world, case.rules, output=case.folder / "out", options=options)


def test_sharded_equals_unsharded(case: Case, client: Client) -> None:
    before, events = rows(case.world), list[Event]()
    report = run(to_output(case), client=client, shards=5, voxherd=VOXHERD, progress=events.append)
    case.assert_result(case.folder / "out", report)
    assert [(it.kind, it.finished) for it in events] == [
        *[("done", count) for count in range(1, 6)],
        ("merging", 5),
    ]
    assert rows(case.world) == before
    assert not (case.folder / "out.shards").exists()


# The shard's process either dies with its worker, or lives on beside the second attempt.
@pytest.mark.parametrize("then", ["kill -9 $$", ":"])
def test_a_killed_worker_changes_nothing(case: Case, client: Client, then: str) -> None:
    client.wait_for_workers(2, timeout=60)
    workers, victim = set(client.run(os.getpid).values()), case.folder / "victim"
    voxherd = case.voxherd_with("2/4", f"echo $PPID > '{victim}'; kill -9 $PPID; {then}")
    report = run(to_output(case), client=client, shards=4, voxherd=voxherd, retries=0)
    case.assert_result(case.folder / "out", report)
    client.wait_for_workers(2, timeout=60)
    assert workers - set(client.run(os.getpid).values()) == {int(victim.read_text())}


def test_a_failed_shard_is_retried(case: Case, client: Client) -> None:
    voxherd, events = case.voxherd_with("3/3", "kill -9 $$", times=2), list[Event]()
    report = run(to_output(case), client=client, shards=3, voxherd=voxherd, progress=events.append)
    case.assert_result(case.folder / "out", report)
    retried = [(it.shard, it.error) for it in events if it.kind == "retried"]
    assert retried == [(3, "voxherd was killed by signal 9")] * 2


def test_a_job_that_gave_up_goes_on_from_its_shards(case: Case, client: Client) -> None:
    other = case.folder / "out.shards/1-of-2.shard"
    wait = f"for _ in $(seq 600); do [ -e '{other}' ] || sleep 0.1; done"
    voxherd = case.voxherd_with("2/2", f"{wait}; echo 'error: no disk' >&2; exit 1", times=2)
    with pytest.raises(VoxherdError, match="^shard 2/2: no disk$"):
        run(to_output(case), client=client, shards=2, voxherd=voxherd, retries=1)
    assert not (case.folder / "out").exists()

    events = list[Event]()
    report = run(to_output(case), client=client, shards=2, voxherd=VOXHERD, progress=events.append)
    case.assert_result(case.folder / "out", report)
    assert {it.shard: it.kind for it in events} == {1: "reused", 2: "done", None: "merging"}


def test_the_shards_of_another_job_are_refused_and_kept(case: Case, client: Client) -> None:
    folder = case.folder / "out.shards"
    trial = Job.apply(case.world, case.rules, dry_run=True)
    run(trial, client=client, shards=2, folder=folder, voxherd=VOXHERD, keep_shards=True)
    with pytest.raises(VoxherdError, match="another job.*--seed"):
        run(to_output(case), client=client, shards=2, voxherd=VOXHERD, retries=0)
    assert len(list(folder.iterdir())) == 2


def test_mistakes_are_found_early_and_not_retried(case: Case, client: Client) -> None:
    events = list[Event]()
    with pytest.raises(VoxherdError, match="--seed") as caught:
        run(to_output(case, seed=-1), client=client, voxherd=VOXHERD, progress=events.append)
    assert (caught.value.exit_status, events) == (2, [])
    with pytest.raises(VoxherdError, match="cannot run voxherd"):
        run(to_output(case), client=client, voxherd=case.folder / "absent")
    with pytest.raises(VoxherdError, match="inside the world"):
        run(to_output(case), client=client, voxherd=VOXHERD, folder=case.world / "shards")
    with pytest.raises(VoxherdError, match="already exists"):
        run(Job.convert(case.world, case.folder / "whole"), client=client, voxherd=VOXHERD)


def test_a_password_stays_off_the_cluster() -> None:
    job = Job.convert("world", "out", pgsql="host=127.0.0.1 password=hunter2")
    assert "hunter2" in " ".join(job._merge_flags)
    assert "hunter2" not in " ".join([*job._shard_arguments, repr(job)])


def test_the_local_cluster_listens_only_on_loopback(client: Client) -> None:
    client.wait_for_workers(2, timeout=60)
    tables = [path.read_text().splitlines()[1:] for path in Path("/proc/net").glob("tcp*")]
    sockets = [line.split() for table in tables for line in table]
    listening = {fields[1].split(":")[0] for fields in sockets if fields[3] == "0A"}
    assert listening == {f"{int.from_bytes(bytes([127, 0, 0, 1]), sys.byteorder):08X}"}
    assert "bokeh" not in sys.modules


def test_the_command_starts_its_own_cluster(case: Case) -> None:
    words = "apply world rules.toml --seed 7 --area -99,-99,-99:200,99,200 --in-place --shards 3"
    command = [sys.executable, "-m", "voxherd_dask", *words.split(), "--json", "--voxherd", VOXHERD]
    ended = subprocess.run(command, cwd=case.folder, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    case.assert_result(case.world, json.loads(ended.stdout))
    assert "[3/3" in ended.stderr


def test_ctrl_c_ends_the_command_without_a_traceback(case: Case) -> None:
    # As a terminal does it: to the process group, which is the command's own.
    voxherd = case.voxherd_with("2/2", "kill -INT 0")
    words = ["apply", case.world, case.rules, "--in-place", "--shards=2", "--voxherd", voxherd]
    before = rows(case.world)
    ended = subprocess.run(
        [sys.executable, "-c", INTERRUPTIBLE, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=300,
        start_new_session=True,
    )
    assert ended.returncode == 1
    assert "interrupted" in ended.stderr and "Traceback" not in ended.stderr
    assert rows(case.world) == before


def test_the_command_converts_on_an_existing_cluster(
    case: Case, client: Client, capsys: pytest.CaptureFixture[str]
) -> None:
    with closing(sqlite3.connect(case.world / "map.sqlite")) as db, db:
        db.execute("INSERT INTO blocks VALUES (100, x'1c00')")
    output = case.folder / "out"
    words = ["convert", case.world, output, "--to", "luanti", "--rules", case.rules, "--seed", 7]
    words += ["--table", "pos", "--scheduler", client.scheduler_info()["address"], "--shards", 4]
    assert main([*map(str, words), "--voxherd", VOXHERD]) == 3
    assert rows(output) == case.rows | {100: b"\x1c\x00"}
    said = capsys.readouterr()
    assert f"{case.report['cells_changed']:,}  cells changed" in said.out
    assert "damaged blocks skipped: 1" in said.err


@pytest.fixture
def scheduler() -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """A scheduler with no worker, in a process of its own, and its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "distributed.cli.dask_scheduler", *flags.split()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        yield process, f"tcp://127.0.0.1:{port}"
        process.kill()


def test_a_cluster_without_workers_is_given_up(
    case: Case, scheduler: tuple[subprocess.Popen[bytes], str]
) -> None:
    events = list[Event]()
    with (
        Client(scheduler[1], set_as_default=False) as client,
        pytest.raises(VoxherdError, match="no worker for 0.5 s"),
    ):
        job = to_output(case)
        run(job, client=client, voxherd=VOXHERD, wait_for_workers=0.5, progress=events.append)
    assert [event.kind for event in events] == ["waiting"]


def test_a_lost_scheduler_ends_the_command_without_a_traceback(
    case: Case, scheduler: tuple[subprocess.Popen[bytes], str]
) -> None:
    process, address = scheduler
    words = ["apply", case.world, case.rules, "--in-place", "--json", "--voxherd", VOXHERD]
    command = [sys.executable, "-m", "voxherd_dask", *map(str, words), "--scheduler", address]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as job:
        assert job.stderr and any("no worker" in line for line in job.stderr)
        process.kill()
        output, said = job.communicate(timeout=300)
    assert job.returncode == 1 and "Traceback" not in said, said
    assert "scheduler was lost" in json.loads(output)["error"]


def test_the_local_cluster_keeps_to_the_cores_that_it_may_use() -> None:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        with local_client() as client:
            assert len(client.nthreads()) == 1
    finally:
        os.sched_setaffinity(0, cores)


def test_ctrl_c_during_the_merge_is_passed_on(case: Case, client: Client) -> None:
    script = case.folder / "voxherd"
    merge = "trap 'echo error: told >&2; exit 1' INT; kill -INT $PPID; while :; do sleep 0.1; done"
    script.write_text(f"#!/bin/sh\ncase $2 in merge) {merge};; esac\nexec '{VOXHERD}' \"$@\"\n")
    script.chmod(0o755)
    words = ["apply", case.world, case.rules, "--in-place", "--shards=1", "--voxherd", script]
    words += ["--scheduler", client.scheduler_info()["address"]]
    command = [sys.executable, "-c", INTERRUPTIBLE, *map(str, words)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert ended.returncode == 1 and "error: told" in ended.stderr
