"""What a worker does for one meter: the same as the single-file command, less its files."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pydantic_core

from wattprint import __version__
from wattprint.disaggregation.pipeline import disaggregate
from wattprint.disaggregation.profile.settings import Home
from wattprint.errors import WattprintError, naming_flags
from wattprint.fleet.inputs import MeterInput, digest_of
from wattprint.fleet.totals import MeterTotals, totals_of
from wattprint.io.meters.reading import read_sources
from wattprint.io.tables.options import ReadingOptions
from wattprint.models import Model


@dataclass(frozen=True, eq=False)
class Job:
    """What every meter of a run shares.

    Attributes
    ----------
    finished
        The sorted fingerprints of the results that are stored already.
    flags
        How the caller's messages name options, for the workers' to do the same.
    """

    model: Model
    reading: ReadingOptions
    home: Home
    price: float | None
    finished: np.ndarray
    flags: Mapping[str, str] | None

    def fingerprint(self, meter: str, readings_digest: bytes) -> int:
        """A number that changes with anything that the meter's result depends on."""
        digest = digest_of([self._settings_digest, meter.encode(), readings_digest])
        return int.from_bytes(digest[:8], signed=True)

    def is_finished(self, fingerprint: int) -> bool:
        place = self.finished.searchsorted(fingerprint)
        return fingerprint in self.finished[place : place + 1]

    @cached_property
    def _settings_digest(self) -> bytes:
        model = self.model
        settings = [__version__, model.card, self.reading, self.home, self.price, [*model.arrays]]
        arrays = [array.tobytes() for array in model.arrays.values()]
        return digest_of([pydantic_core.to_json(settings), model.graph or b"", *arrays])


class Outcome(NamedTuple):
    """With neither totals nor a fault, the stored result still holds."""

    meter: str
    fingerprint: int | None = None
    totals: MeterTotals | None = None
    fault: str | None = None


def run_meters(inputs: Sequence[MeterInput], job: Job) -> list[Outcome]:
    """An outcome for each, whatever goes wrong with it."""
    outcomes = []
    with naming_flags(job.flags):
        for one in inputs:
            try:
                outcomes.append(_run_meter(one, job))
            except WattprintError as error:
                outcomes.append(Outcome(one.meter, fault=str(error)))
            except Exception as error:  # one meter in a million must not end the run
                outcomes.append(Outcome(one.meter, fault=f"{type(error).__name__}: {error}"))
    return outcomes


def _run_meter(readings: MeterInput, job: Job) -> Outcome:
    with tempfile.TemporaryDirectory(prefix="wattprint-") as scratch:
        sources, digest = readings.fetch(Path(scratch))
        fingerprint = job.fingerprint(readings.meter, digest)
        if job.is_finished(fingerprint):
            return Outcome(readings.meter, fingerprint)
        options = replace(job.reading, tz=job.reading.tz or job.home.timezone)
        flows = read_sources(sources, options).flows
    breakdown = disaggregate(flows, model=job.model, home=job.home)
    return Outcome(readings.meter, fingerprint, totals_of(breakdown, job.price))
