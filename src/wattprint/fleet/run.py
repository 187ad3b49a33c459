"""Disaggregating a fleet: handing out the meters, and gathering what comes back."""

import os
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import dask
from distributed import Client, Future, KilledWorker, as_completed
from rich.console import Console
from rich.progress import Progress

from wattprint.billing.summary import tariff_for
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.errors import WattprintError
from wattprint.fleet.cluster import connected
from wattprint.fleet.progress import Ledger
from wattprint.fleet.sources import MeterFiles, Sources, find_sources
from wattprint.fleet.work import Job, Outcome, failure, run_files
from wattprint.io.tables.options import PathLike, ReadingOptions
from wattprint.models import ModelLike, load_model
from wattprint.reports.fleet_page import FLEET_FILES, write_fleet
from wattprint.reports.folder import check_folder

LEDGER_NAME = "progress.sqlite"
_MOST_IN_BATCH, _BATCHES_A_THREAD = 8, 3


def disaggregate_fleet(
    location: PathLike,
    out: PathLike,
    *,
    group: str | None = None,
    model: ModelLike = SHIPPED_NAME,
    home: HomeLike = None,
    price: float | None = None,
    scheduler: str | Client | None = None,
    workers: int | None = None,
    progress: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Disaggregate every meter at ``location``, write the results to ``out``, and sum them up.

    A meter whose result is in ``out`` already is redone only if its readings, the model or an
    option has changed. A script must call this under ``if __name__ == "__main__":``.

    Parameters
    ----------
    location
        A folder of meter files or a Parquet data set, as a path or an fsspec URL.
    group
        The data set's column of meter ids, if it has no usual name such as ``meter_id``.
    scheduler, workers
        A Dask scheduler's address or a client; or else how many local processes to start.
    reading
        The options of :func:`wattprint.read_meter`, for every meter.
    """
    if workers is not None and (workers < 1 or scheduler):
        raise WattprintError(
            "--workers is how many local processes to start; give 1 or more, without --scheduler."
        )
    options, stated, folder = ReadingOptions(**reading), read_home(home), Path(out)
    if options.generation_file:
        raise WattprintError(
            "One file of generation cannot serve a fleet; give --generation a column."
        )
    tariff_for(price, stated.tariff)
    loaded = load_model(model, job=JOB)
    check_folder(folder, FLEET_FILES)
    sources = find_sources(os.fspath(location), group, folder)
    most_useful = len(sources.meters) + sum(piece.rows for piece in sources.pieces)
    counts = Counter(done=0, kept=0, failed=0)
    with (
        closing(Ledger(folder / LEDGER_NAME)) as ledger,
        connected(scheduler, workers, most_useful) as client,
        Progress(console=Console(stderr=True), disable=not progress) as bar,
    ):
        task, shown = bar.add_task("Starting", total=1), 0
        job = Job(loaded, options, stated, price, ledger.fingerprints())
        for outcomes, share in _outcomes(client, sources, job):
            ledger.record(outcomes)
            counts.update(
                "failed" if one.fault else "done" if one.totals else "kept" for one in outcomes
            )
            text = "{done:,} done, {kept:,} unchanged, {failed:,} failed".format_map(counts)
            bar.update(task, completed=share, description=text)
            # A log gets no moving bar, so it gets a line for each hundredth.
            if (
                progress
                and not bar.console.is_terminal
                and shown < (shown := int(100 * share)) < 100
            ):
                bar.console.print(f"{shown}%: {text}")
        failures = ledger.failures()
        usable = next(ledger.results(), None) is not None
        # A mistaken option fails every meter, and must not empty an earlier run's results.
        if usable or not len(job.finished):
            summary = write_fleet(ledger.results(), failures, folder)
    if not usable:
        first = " The first: {}: {}".format(*failures[0]) if failures else ""
        raise WattprintError(f"No meter could be used.{first}")
    return summary | {"unchanged": counts["kept"]}


def _outcomes(client: Client, sources: Sources, job: Job) -> Iterator[tuple[list[Outcome], float]]:
    """Batches of outcomes as they come, each with the share of the work that is then done."""
    client.wait_for_workers(1)
    # As a task's result, unlike scattered data, the job outlives the worker that holds it.
    shared = client.submit(_same, job, pure=False)
    threads, buckets = sum(client.nthreads().values()), []
    if sources.pieces:
        from wattprint.fleet.data_set import bucket_tasks

        with client.as_current(), dask.config.set(scheduler=client):
            buckets = client.compute(
                bucket_tasks(sources.filesystem, sources.pieces, shared, threads)
            )
    waiting, total, finished = deque(sources.meters), len(sources.meters) + len(buckets), 0
    coming = as_completed(buckets, loop=client.loop)
    batches: dict[Future, list[MeterFiles]] = {}
    del buckets  # or the cluster would keep every result

    def submit(meters: list[MeterFiles]) -> None:
        future = client.submit(run_files, sources.filesystem, meters, shared, pure=False)
        batches[future] = meters
        coming.add(future)

    while True:
        # Only a few batches wait at a time, and they shrink so that the workers end together.
        while waiting and len(batches) < (room := _BATCHES_A_THREAD * threads):
            size = min(max(len(waiting) // (2 * room), 1), _MOST_IN_BATCH)
            submit([waiting.popleft() for _ in range(size)])
        if (future := next(coming, None)) is None:
            return
        meters = batches.pop(future, [])
        try:
            outcomes = future.result()
        except Exception as error:
            if not (meters and isinstance(error, KilledWorker)):
                raise WattprintError(
                    f"The cluster failed ({type(error).__name__}: {error}); check that its workers "
                    "have this Wattprint and enough memory, and run this again to go on."
                ) from error
            if len(meters) > 1:
                for one in meters:
                    submit([one])
                continue
            outcomes = [
                failure(meters[0].meter, "It killed its workers, perhaps for lack of memory.")
            ]
        finished += len(meters) or 1
        threads = (
            max(sum(client.nthreads().values()), 1) if finished % 100 < len(meters) else threads
        )
        yield outcomes, finished / total


def _same(job: Job) -> Job:
    return job
