"""Handing a fleet's meters to a cluster, and gathering what comes back."""

from collections import deque
from collections.abc import Iterator

import dask
from distributed import Client, Future, KilledWorker, as_completed

from wattprint.errors import WattprintError
from wattprint.fleet.inputs import MeterFiles
from wattprint.fleet.sources import Sources
from wattprint.fleet.work import Job, Outcome, run_meters

_MOST_IN_BATCH = 8
_BATCHES_A_THREAD = 3
_METERS_BETWEEN_THREAD_COUNTS = 100
_KILLED = "It killed its workers, perhaps for lack of memory."


def run_on_cluster(
    client: Client, sources: Sources, job: Job
) -> Iterator[tuple[list[Outcome], float]]:
    """Batches of outcomes as they come, each with the share of the work that is then done."""
    client.wait_for_workers(1)
    threads = _count_threads(client)
    # As a task's result, unlike scattered data, the job outlives the worker that holds it.
    shared_job = client.submit(_identity, job, pure=False)
    partitions = _submit_partitions(client, sources, shared_job, threads)
    total = len(sources.meters) + len(partitions)
    running = as_completed(partitions, loop=client.loop)
    del partitions  # or the cluster would keep every result

    waiting = deque(sources.meters)
    batches: dict[Future, list[MeterFiles]] = {}

    def submit(meters: list[MeterFiles]) -> None:
        future = client.submit(run_meters, meters, shared_job, pure=False)
        batches[future] = meters
        running.add(future)

    finished = 0
    while finished < total:
        # Only a few batches wait at a time, and they shrink so that the workers end together.
        most_batches = _BATCHES_A_THREAD * threads
        while waiting and len(batches) < most_batches:
            size = min(max(len(waiting) // (2 * most_batches), 1), _MOST_IN_BATCH)
            submit([waiting.popleft() for _ in range(size)])

        future = next(running)
        batch = batches.pop(future, [])  # a partition has none
        try:
            outcomes = future.result()
        except Exception as error:
            if not batch or not isinstance(error, KilledWorker):
                raise WattprintError(
                    f"The cluster failed ({type(error).__name__}: {error}); check that its workers "
                    "have this Wattprint and enough memory, and run this again to go on."
                ) from error
            if len(batch) > 1:  # one at a time, they show which is to blame
                for meter in batch:
                    submit([meter])
                continue
            outcomes = [Outcome(batch[0].meter, fault=_KILLED)]

        finished += len(batch) or 1
        if finished % _METERS_BETWEEN_THREAD_COUNTS < len(batch):  # a cluster may grow or shrink
            threads = _count_threads(client)
        yield outcomes, finished / total


def _submit_partitions(client: Client, sources: Sources, job: Future, threads: int) -> list[Future]:
    if not sources.row_groups:
        return []
    from wattprint.fleet.shuffle import partition_tasks  # dask.dataframe is slow to import

    with client.as_current(), dask.config.set(scheduler=client):
        return client.compute(partition_tasks(sources.filesystem, sources.row_groups, job, threads))


def _count_threads(client: Client) -> int:
    return max(sum(client.nthreads().values()), 1)


def _identity(job: Job) -> Job:
    return job
