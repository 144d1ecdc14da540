"""Waits for tasks, but not on a cluster that can no longer run them."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from distributed import Client, Future, as_completed

_PAUSE_SECONDS = 0.02
_SECONDS_BETWEEN_COUNTS = 1.0
_LOST = "the connection to the Dask scheduler was lost"


class ClusterError(Exception):
    """The cluster has lost its scheduler or its workers."""


def check_connection(client: Client) -> None:
    # A client that is trying to connect again has forgotten all of its tasks.
    if client.status != "running":
        raise ClusterError(_LOST)


def ended_tasks(
    client: Client, queue: as_completed, patience: float, on_waiting: Callable[[], None]
) -> Iterator[Future[Any]]:
    """The tasks of `queue` as they end. Fails after `patience` seconds without any worker."""
    counted = time.monotonic()
    empty_since: float | None = None
    while not queue.is_empty():
        check_connection(client)
        if queue.has_ready():
            yield next(queue)
            continue
        time.sleep(_PAUSE_SECONDS)
        if time.monotonic() - counted < _SECONDS_BETWEEN_COUNTS:
            continue
        counted = time.monotonic()
        if _has_workers(client):
            empty_since = None
        elif empty_since is None:
            empty_since = counted
            on_waiting()
        elif counted - empty_since >= patience:
            raise ClusterError(f"the Dask cluster has had no worker for {patience:g} s")


def _has_workers(client: Client) -> bool:
    try:
        return bool(client.nthreads())
    except OSError as error:
        raise ClusterError(_LOST) from error
