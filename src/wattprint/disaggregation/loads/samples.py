"""The series in which pulses are looked for, kept clear of where the clock's cells happen to fall.

A mean over a cell blurs the edge within it, and a blurred pulse may be given another size, pattern
or partner. So the same readings, stamped a few seconds later, would show other loads.
"""

from typing import NamedTuple

import numpy as np

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.timeseries.timeline import Grid

_PHASES = 4
# Over more days than these, the accidents of a single phase even out.
_MOST_DAYS_FOR_PHASES = 90
_PERIOD_TOLERANCE = 0.1


class Samples(NamedTuple):
    """Watts for each cell of a grid. Each begins ``lag`` cells after its own, by under a half."""

    power_w: np.ndarray
    lag: np.ndarray | None = None

    @classmethod
    def of(cls, readings: Meter, grid: Grid, mean_w: np.ndarray) -> "Samples":
        """Readings as long as a cell are taken as they are, and others by their ``mean_w``."""
        timeline = readings.timeline
        whole = _is_as_long(timeline.spacing_s, grid) & (timeline.duration_s > 0)
        rows = np.flatnonzero(whole & ~np.isnan(readings.power_w))
        position = (timeline.start_s[rows] - grid.start_s) / grid.step_s
        cell = np.floor(position + 0.5).astype(int)
        inside = (cell >= 0) & (cell < grid.size)
        if np.array_equal(position, cell):
            return cls(mean_w)
        power_w = mean_w.copy()
        power_w[cell[inside]] = np.maximum(readings.power_w[rows[inside]], 0)
        lag = np.zeros(grid.size, np.float32)
        lag[cell[inside]] = (position - cell)[inside]
        return cls(power_w, lag)

    def on_grid(self, drawn_w: np.ndarray) -> np.ndarray:
        """The cells' means of (loads, samples) watts that were drawn from these samples."""
        if self.lag is None:
            return drawn_w
        mean_w = drawn_w * (1 - np.abs(self.lag))
        mean_w[:, 1:] += (drawn_w * np.maximum(self.lag, 0))[:, :-1]
        mean_w[:, :-1] += (drawn_w * np.maximum(-self.lag, 0))[:, 1:]
        return mean_w


def other_phases(readings: Meter, grid: Grid) -> list[np.ndarray]:
    """Finer readings' means over cells that begin at other moments, spread around the grid's."""
    timeline = readings.timeline
    is_finer = timeline.period_s < (1 - _PERIOD_TOLERANCE) * grid.step_s
    if not is_finer or timeline.duration_s.sum() > _MOST_DAYS_FOR_PHASES * 86_400:
        return []
    offsets_s = [
        round(grid.step_s * (phase / _PHASES - (phase > _PHASES / 2)))
        for phase in range(1, _PHASES)
    ]
    grids = [Grid(grid.start_s + offset_s, grid.step_s, grid.size) for offset_s in offsets_s]
    return [np.maximum(timeline.mean(readings.power_w, one), 0) for one in grids]


def _is_as_long(period_s: np.ndarray, grid: Grid) -> np.ndarray:
    return np.abs(period_s - grid.step_s) <= _PERIOD_TOLERANCE * grid.step_s
