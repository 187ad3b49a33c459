"""What a worker does for one meter: the same as the single-file command, less its files."""

import hashlib
import posixpath
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import fsspec
import numpy as np

from wattprint import __version__
from wattprint.disaggregation.pipeline import disaggregate
from wattprint.disaggregation.profile.home import Home
from wattprint.errors import WattprintError
from wattprint.fleet.sources import MeterFiles
from wattprint.fleet.totals import MeterTotals, totals_of
from wattprint.io.meters.reading import read_sources
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table, check_file_size, explained
from wattprint.models import Model

# Given a scratch folder, this gives a meter's files or tables and a digest of their content.
Opener = Callable[[Path], tuple[Sequence[Path | Table], bytes]]


@dataclass(frozen=True, eq=False)
class Job:
    """``finished`` holds, in order, the fingerprints of the results that are already stored."""

    model: Model
    reading: ReadingOptions
    home: Home
    price: float | None
    finished: np.ndarray

    @cached_property
    def digest(self) -> bytes:
        """Of everything but the readings that a result depends on."""
        model = self.model
        settings = (
            __version__,
            model.card,
            self.reading,
            self.home,
            self.price,
            list(model.arrays),
        )
        arrays = (array.tobytes() for array in model.arrays.values())
        return digest_of([repr(settings).encode(), model.graph or b"", *arrays])


class Outcome(NamedTuple):
    """With neither totals nor a fault, the stored result still holds."""

    meter: str
    fingerprint: int | None = None
    totals: MeterTotals | None = None
    fault: str | None = None


def digest_of(parts: Iterable[Any]) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()


def failure(meter: str, fault: str) -> Outcome:
    return Outcome(meter, fault=fault)


def attempt(job: Job, meter: str, opener: Opener) -> Outcome:
    try:
        with tempfile.TemporaryDirectory(prefix="wattprint-") as scratch:
            sources, digest = opener(Path(scratch))
            fingerprint = int.from_bytes(
                digest_of([job.digest, meter.encode(), digest])[:8], signed=True
            )
            place = job.finished.searchsorted(fingerprint)
            if fingerprint in job.finished[place : place + 1]:
                return Outcome(meter, fingerprint)
            reading = replace(job.reading, tz=job.reading.tz or job.home.timezone)
            flows = read_sources(sources, reading).flows
        breakdown = disaggregate(flows, model=job.model, home=job.home)
        return Outcome(meter, fingerprint, totals_of(breakdown, job.price))
    except WattprintError as error:
        return failure(meter, str(error))
    except Exception as error:  # one meter in a million must not end the run
        return failure(meter, f"{type(error).__name__}: {error}")


def run_files(
    filesystem: fsspec.AbstractFileSystem, meters: Sequence[MeterFiles], job: Job
) -> list[Outcome]:
    return [attempt(job, one.meter, partial(_fetched, filesystem, one.paths)) for one in meters]


def _fetched(
    filesystem: fsspec.AbstractFileSystem, paths: Sequence[str], scratch: Path
) -> tuple[list[Path], bytes]:
    """Local copies, so that what is digested is what is read."""
    copies, digests = [], []
    for place, path in enumerate(paths):
        copy = scratch / str(place) / posixpath.basename(path)
        with explained(Path(copy.name)):
            check_file_size(copy, filesystem.size(path) or 0)
            copy.parent.mkdir()
            filesystem.get_file(path, str(copy))
            with copy.open("rb") as file:
                digests += [bytes(Path(copy.name)), hashlib.file_digest(file, "sha256").digest()]
        copies.append(copy)
    return copies, digest_of(digests)
