"""Runs the shards, again if need be, and then the merge."""

import json
import os
import signal
import subprocess
import threading
import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from distributed import Client, Future, as_completed

from .cluster import local_client
from .job import Job, StrPath
from .waiting import ClusterError, check_connection, ended_tasks

#: As voxherd's own limit.
MAX_SHARDS = 10_000
WRONG_USAGE = 2
#: With status 3 the work is done, and damaged blocks were skipped.
DONE = (0, 3)
#: Seconds, by default.
WAIT_FOR_WORKERS = 60.0

_CAPTURE: dict[str, Any] = {
    "stdin": subprocess.DEVNULL,
    "stdout": subprocess.PIPE,
    "stderr": subprocess.PIPE,
    "encoding": "utf-8",
    "errors": "replace",
}


class VoxherdError(Exception):
    """A job failed and changed no world. `exit_status` is as voxherd's: 1 or 2."""

    def __init__(self, message: str, exit_status: int = 1) -> None:
        super().__init__(message)
        self.exit_status = exit_status


@dataclass(frozen=True, kw_only=True)
class Event:
    """A shard is `done`, was `reused` from an earlier run, or is to be `retried`; or the job is
    `waiting` for a worker; or all are done, and `merging` begins. Later releases may add kinds."""

    kind: Literal["done", "reused", "retried", "waiting", "merging"]
    finished: int
    total: int
    shard: int | None = None
    error: str | None = None


def run(
    job: Job,
    *,
    client: Client | None = None,
    shards: int = 16,
    folder: StrPath | None = None,
    retries: int = 2,
    threads: int = 1,
    voxherd: StrPath = "voxherd",
    keep_shards: bool = False,
    progress: Callable[[Event], None] = lambda _: None,
    wait_for_workers: float = WAIT_FOR_WORKERS,
) -> dict[str, Any]:
    """Runs `job` on the client's cluster, or on a local one, and returns the merge's report.

    Each shard has `threads` threads and writes a file in `folder`, which every machine must see.
    After a failure the finished ones stay there, and the same call goes on from them.
    The job fails once the cluster has had no worker for `wait_for_workers` seconds.
    """
    if not 1 <= shards <= MAX_SHARDS or retries < 0 or threads < 1:
        limits = f"shards must be 1 to {MAX_SHARDS}, retries 0 or more, and threads 1 or more"
        raise VoxherdError(limits, WRONG_USAGE)
    if not wait_for_workers >= 0:
        raise VoxherdError("the time to wait for workers must be 0 seconds or more", WRONG_USAGE)
    place = job.default_folder() if folder is None else Path(folder).absolute()
    # A bare name is for each machine to find on its own PATH.
    program = os.path.abspath(voxherd) if os.path.dirname(voxherd) else os.fspath(voxherd)
    _check(job, place, program)
    is_new = not place.exists()
    place.mkdir(parents=True, exist_ok=True)

    files = {index: place / f"{index}-of-{shards}.shard" for index in range(1, shards + 1)}
    start = [program, "--json", f"--threads={threads}", *job._shard_arguments]
    commands = {i: [*start, str(file), f"--shard={i}/{shards}"] for i, file in files.items()}
    try:
        with local_client() if client is None else nullcontext(client) as cluster:
            _run_shards(cluster, commands, retries, wait_for_workers, progress)
        progress(Event(kind="merging", finished=shards, total=shards))
        # From inside the folder, so that thousands of names fit on a command line.
        names = [file.name for file in files.values()]
        merge = [program, "--json", "merge", str(job.source), *names, *job._merge_flags]
        report = _report(_run_to_its_end(merge, place))
        if not keep_shards:
            _remove(list(files.values()))
        return report
    except ClusterError as error:
        raise VoxherdError(f"{error}; the finished shards are kept for the next run") from error
    finally:
        if is_new or folder is None:
            with suppress(OSError):
                place.rmdir()


def _check(job: Job, folder: Path, program: str) -> None:
    """Finds now what would otherwise stop the merge hours later."""
    if not job.source.exists():
        raise VoxherdError(f"{job.source} does not exist")
    if job.output and os.path.lexists(job.output):
        raise VoxherdError(f"{job.output} already exists, and voxherd never writes over it")
    if job.output and not job.output.parent.is_dir():
        raise VoxherdError(f"{job.output.parent} is not a folder")
    for world in filter(None, [job.source, job.output]):
        if folder.resolve().is_relative_to(world.resolve()):
            raise VoxherdError(f"the shards' folder {folder} is inside the world {world}")
    try:
        subprocess.run([program, "--version"], check=True, **_CAPTURE)
    except (OSError, subprocess.CalledProcessError) as error:
        raise VoxherdError(f"cannot run voxherd: {error}") from error


def _run_shards(
    client: Client,
    commands: dict[int, list[str]],
    retries: int,
    patience: float,
    progress: Callable[[Event], None],
) -> None:
    check_connection(client)
    running: dict[Future[Any], int] = {}
    queue, failures, finished = as_completed(loop=client.loop), Counter[int](), 0
    event = partial(Event, total=len(commands))

    def submit(index: int) -> None:
        # The task is of the standard library, so the cluster needs no package of ours.
        key = f"voxherd-{uuid.uuid4().hex}"
        future = client.submit(subprocess.run, commands[index], key=key, **_CAPTURE)
        running[future] = index
        queue.add(future)

    def on_waiting() -> None:
        progress(event(kind="waiting", finished=finished))

    try:
        for index in commands:
            submit(index)
        for future in ended_tasks(client, queue, patience, on_waiting):
            index = running.pop(future)
            try:
                report = _report(future.result())
            except Exception as error:
                check_connection(client)
                # Dask itself moves a task off a worker that dies, and gives up after a few.
                status = error.exit_status if isinstance(error, VoxherdError) else 1
                failures[index] += 1
                if status == WRONG_USAGE or failures[index] > retries:
                    raise VoxherdError(f"shard {index}/{len(commands)}: {error}", status) from error
                progress(event(kind="retried", finished=finished, shard=index, error=str(error)))
                submit(index)
            else:
                finished += 1
                kind: Literal["done", "reused"] = "reused" if report["already_done"] else "done"
                progress(event(kind=kind, finished=finished, shard=index))
            future.release()
    except Exception:
        # Each call to a scheduler that is gone fails in a way of its own.
        check_connection(client)
        raise
    finally:
        if running and client.status == "running":
            with suppress(OSError):
                client.cancel(list(running))


def _run_to_its_end(command: list[str], folder: Path) -> subprocess.CompletedProcess[str]:
    """On Ctrl-C `subprocess.run` would kill the merge while it rolls back, or after its commit."""
    process: subprocess.Popen[str] | None = None
    came_early = False

    def pass_on(*_: object) -> None:
        # At once: a terminal tells the merge too, which would take a late copy for a second Ctrl-C.
        nonlocal came_early
        if process is None:
            came_early = True
            return
        # Windows has no such signal to send; its console has told the merge already.
        with suppress(ValueError):
            process.send_signal(signal.SIGINT)

    with _on_ctrl_c(pass_on):
        process = subprocess.Popen(command, cwd=folder, **_CAPTURE)
        if came_early:
            pass_on()
        output = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, *output)


@contextmanager
def _on_ctrl_c(handler: Callable[..., None]) -> Iterator[None]:
    """Calls `handler` in place of a `KeyboardInterrupt`, where there would be one."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or not callable(signal.getsignal(signal.SIGINT)):
        yield
        return
    previous = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _report(ended: subprocess.CompletedProcess[str]) -> dict[str, Any]:
    """The JSON of a run that did its work."""
    status = ended.returncode
    if status in DONE:
        with suppress(ValueError):
            return dict(json.loads(ended.stdout))
    said = ended.stderr.strip().removeprefix("error: ")
    how = f"was killed by signal {-status}" if status < 0 else f"ended with {status} and no report"
    raise VoxherdError(said or f"voxherd {how}", WRONG_USAGE if status == WRONG_USAGE else 1)


def _remove(files: Sequence[Path]) -> None:
    # The world is written, so nothing may make the job look failed.
    for file in files:
        with suppress(OSError):
            file.unlink()
