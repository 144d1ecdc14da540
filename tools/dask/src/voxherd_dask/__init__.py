"""Runs the shards of a voxherd job on a Dask cluster, and merges them.

Only the names in `__all__` are public.
"""

from .cluster import local_client
from .driver import Event, VoxherdError, run
from .job import Job

__all__ = ["Event", "Job", "VoxherdError", "local_client", "run"]
