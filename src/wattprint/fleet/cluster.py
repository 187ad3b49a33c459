"""A Dask client, for the user's cluster or for one on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dask
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Security

from wattprint.errors import WattprintError, option

_LOCAL_CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # Dask's own threshold has every large array's memory handed back and faulted in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 27,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 1 << 25,
}


@contextmanager
def connected(
    scheduler: str | Client | None, workers: int | None, *, most_useful: int
) -> Iterator[Client]:
    """Without ``scheduler`` or ``workers``, there is a worker a core, up to ``most_useful``."""
    if isinstance(scheduler, Client):
        yield scheduler
        return
    with ExitStack() as stack:
        address = scheduler or stack.enter_context(
            _local_cluster(workers or min(CPU_COUNT, most_useful))
        )
        try:
            client = Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise WattprintError(
                f"Cannot reach a Dask scheduler at {scheduler} ({error}); "
                f"check {option('scheduler')}."
            ) from error
        yield stack.enter_context(client)


@contextmanager
def _local_cluster(workers: int) -> Iterator[LocalCluster]:
    """On loopback, and with keys of its own, so that the machine's other users cannot run code."""
    environment = dict(os.environ)
    try:
        with (
            dask.config.set(_LOCAL_CONFIG),
            LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                security=Security.temporary(),
                silence_logs=logging.CRITICAL,
            ) as cluster,
        ):
            yield cluster
    finally:  # Dask sets its workers' variables in this process too
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)
