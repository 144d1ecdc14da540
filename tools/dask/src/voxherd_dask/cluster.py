"""Clients: of an existing cluster, or of one on this machine that nothing else can reach."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from dask.system import cpu_count
from distributed import Client, LocalCluster

LOOPBACK = "127.0.0.1"
# Ctrl-C reaches every process. It is the client's to close the workers, which would otherwise each
# die with a traceback. Their children do not inherit a handler, and so still stop.
_OUTLAST_CTRL_C = """
import signal

def dask_setup(worker):
    signal.signal(signal.SIGINT, lambda *_: None)
"""


@contextmanager
def local_client(workers: int | None = None) -> Iterator[Client]:
    """A client of `workers` processes that run a shard each. By default there is one for each
    core that this process may use, which a container or `taskset` can limit."""
    # Even with no dashboard each part has an HTTP server, by default on every interface.
    no_dashboard = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        LocalCluster(
            n_workers=workers or cpu_count(),
            threads_per_worker=1,
            processes=True,
            host=LOOPBACK,
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs=no_dashboard,
            worker_dashboard_address=None,
            # The work is in child processes, which Dask does not measure.
            memory_limit=None,
            preload=[_OUTLAST_CTRL_C],
            silence_logs=logging.ERROR,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def remote_client(address: str) -> Iterator[Client]:
    """The command's client of an existing cluster."""
    with Client(address) as client:
        try:
            yield client
        finally:
            # Closing a client that is trying to connect again logs a traceback.
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
