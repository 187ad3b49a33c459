"""Disaggregating a fleet: find the meters, run them on a cluster, store, and sum up."""

import os
from contextlib import closing
from pathlib import Path
from typing import Any

from distributed import Client

from wattprint.billing.tariffs import tariff_for
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.errors import WattprintError, current_flags, option
from wattprint.fleet.cluster import connected
from wattprint.fleet.progress import ProgressStore
from wattprint.fleet.progress_bar import ProgressBar
from wattprint.fleet.results import FLEET_FILES, write_fleet
from wattprint.fleet.scheduling import run_on_cluster
from wattprint.fleet.sources import find_sources
from wattprint.fleet.work import Job
from wattprint.io.tables.options import PathLike, ReadingOptions
from wattprint.models import ModelLike, load_model
from wattprint.reports.folder import check_folder

PROGRESS_FILE = "progress.sqlite"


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
    overwrite: bool = False,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: str | None = None,
    battery: str | None = None,
) -> dict[str, Any]:
    """Disaggregate every meter at ``location``, write the results to ``out``, and sum them up.

    A meter whose result is in ``out`` already is redone only if its readings, the model or an
    option has changed. A script must call this under ``if __name__ == "__main__":``.

    Parameters
    ----------
    location
        A folder of meter files or a Parquet data set, as a path or an fsspec URL.
    out
        The folder for ``summary.parquet``, ``summary.json``, ``failures.csv``, ``report.html``
        and ``progress.sqlite``.
    group
        The data set's column of meter ids, if it has no usual name such as ``meter_id``.
    model, home
        As for :func:`wattprint.disaggregate`, for every meter.
    price
        The cost of one kWh.
    scheduler
        A Dask scheduler's address, or a client. By default a cluster is started on this machine.
    workers
        How many processes that local cluster has; by default one a core.
    progress
        Show on stderr how far the run is.
    overwrite
        Replace files in ``out`` that are not an earlier fleet's unedited results.
    tz, unit, column, stamp, date_order, kind, export, generation, battery
        How to read every meter, as for :func:`wattprint.read_meter`. ``generation`` must be a
        column.

    Returns
    -------
    dict
        The contents of ``summary.json``, and as ``unchanged`` how many meters were not redone.
        A meter that cannot be used counts only in ``failures``.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wattprint
    >>> Path("meters").mkdir()
    >>> for seed in range(2):
    ...     home = wattprint.simulate_home(days=1, seed=seed)
    ...     home["aggregate"].to_csv(f"meters/{seed}.csv")
    >>> summary = wattprint.disaggregate_fleet("meters", "fleet", workers=1)
    >>> summary["meters"], summary["failures"], summary["meter_days"]
    (2, 0, 2.0)
    """
    if workers is not None and (workers < 1 or scheduler):
        raise WattprintError(
            f"{option('workers')} is how many local processes to start; "
            f"give 1 or more, without {option('scheduler')}."
        )
    reading = ReadingOptions(
        tz=tz,
        unit=unit,
        column=column,
        stamp=stamp,
        date_order=date_order,
        kind=kind,
        export=export,
        generation=generation,
        battery=battery,
    )
    if reading.generation_file:
        raise WattprintError(
            f"One file of generation cannot serve a fleet; give {option('generation')} a column."
        )
    home = read_home(home)
    if home.measured:
        raise WattprintError(
            f"One home's measured circuits cannot serve a fleet; take them out of {option('home')}."
        )
    tariff_for(price, home.tariff)  # refuses a wrong price once, and not for every meter
    model = load_model(model, job=JOB)
    folder = Path(out)
    check_folder(folder, FLEET_FILES, overwrite=overwrite)
    sources = find_sources(os.fspath(location), group, folder)

    with (
        closing(ProgressStore(folder / PROGRESS_FILE)) as store,
        connected(scheduler, workers, most_useful=sources.most_meters) as client,
        ProgressBar(visible=progress) as bar,
    ):
        job = Job(model, reading, home, price, finished=store.fingerprints(), flags=current_flags())
        for outcomes, share_done in run_on_cluster(client, sources, job):
            store.record(outcomes)
            bar.update(outcomes, share_done)
        failures = store.failures()
        has_results = next(store.results(), None) is not None
        # A mistaken option fails every meter, and must not empty an earlier run's results.
        if has_results or not len(job.finished):
            summary = write_fleet(store.results(), failures, folder, overwrite=overwrite)
    if not has_results:
        first = " The first: {}: {}".format(*failures[0]) if failures else ""
        raise WattprintError(f"No meter could be used.{first}")
    return summary | {"unchanged": bar.unchanged}
