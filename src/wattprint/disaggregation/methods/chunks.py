"""Applying an estimator to a recording in chunks, on all cores."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wattprint.disaggregation.features.fine import SLOT_S, Slots
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.timeseries.timeline import Grid

_MOST_THREADS = 8


class Chunk(NamedTuple):
    """A stretch of the estimator's grid with the meter's power and the estimate, zero in gaps."""

    grid: Grid
    meter_w: np.ndarray
    estimate: Estimate


def plan_chunks(meter: Meter, chunk_slots: int, slot_s: int = SLOT_S) -> list[Grid]:
    """Aligned stretches of at most ``chunk_slots`` that cover the readings and skip long gaps."""
    timeline = meter.timeline
    whole = timeline.grid(slot_s, align=ALIGN_SLOTS)
    chunks = []
    for start in range(0, whole.size, chunk_slots):
        first_s, last_s = whole.part(start, start + chunk_slots).edges_s()[[0, -1]].astype(float)
        first, last = np.searchsorted(timeline.start_s, [first_s, last_s])
        if first and timeline.start_s[first - 1] + timeline.duration_s[first - 1] > first_s:
            first -= 1
        if first < last:
            first_s = max(first_s, timeline.start_s[first])
            last_s = min(last_s, timeline.start_s[last - 1] + timeline.duration_s[last - 1])
            chunks.append(Grid.covering(first_s, last_s, slot_s, align=ALIGN_SLOTS))
    return chunks


def run_chunks(
    estimator: Estimator, meter: Meter, grids: Sequence[Grid], level_w: np.ndarray
) -> Iterator[Chunk]:
    """Estimate each stretch, showing the estimator as much to either side as it can see."""
    margin = -(-estimator.reach_slots // ALIGN_SLOTS) * ALIGN_SLOTS

    def run(grid: Grid) -> Chunk:
        slots = Slots.of_meter(meter, grid.part(-margin, grid.size + margin), estimator.periods_s)
        core = slice(margin, margin + grid.size)
        meter_w = slots.mean_w[core]
        measured = ~np.isnan(meter_w)
        if not measured.any():
            nothing = np.zeros((len(level_w), grid.size), np.float32)
            return Chunk(grid, meter_w, Estimate(nothing, nothing, nothing))
        parts = (np.where(measured, part[:, core], 0) for part in estimator(slots, level_w))
        return Chunk(grid, meter_w, Estimate(*parts))

    # Arrow's count heeds OMP_NUM_THREADS, which keeps each of a cluster's workers to its own core.
    threads = min(pa.cpu_count(), _MOST_THREADS, len(grids))
    if threads <= 1:
        yield from map(run, grids)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(run, grids)


def fit_under(power_w: np.ndarray, meter_w: np.ndarray) -> np.ndarray:
    """Shrink the appliances (rows) in place and in proportion wherever they exceed the meter."""
    total_w = power_w.sum(axis=0)
    # NaN is never under, so a gap in the meter becomes one in every appliance.
    over = np.flatnonzero(~(total_w <= meter_w))
    power_w[:, over] *= meter_w[over] / np.maximum(total_w[over], 1e-6)
    return power_w
