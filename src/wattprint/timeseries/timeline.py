"""Readings as a step function of time, and its means on a regular grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.ndimage import rank_filter

from wattprint.timeseries.grid import Grid as Grid
from wattprint.timeseries.grid import epoch_seconds as epoch_seconds
from wattprint.timeseries.grid import utc_index as utc_index

# A logger that reports every few seconds often skips some; a longer silence is a gap.
LONGEST_HOLD_S = (120.0, 480.0)
# A reading that is repeated this long before the next row holds until that row, however far off.
CLOSING_US = 1
# Repeated this long before, it also says that the sensor kept its period and saw no change.
QUIET_CLOSING_US = 2
# A sensor that reports changes at once is taken to look this often.
PUSHED_PERIOD_S = 10
COARSE_S = 132
_HOUR_S = 3600
_CELLS_PER_BLOCK = 1 << 14  # small enough to work in the cache


def thinned(values: np.ndarray) -> np.ndarray:
    """Evenly spread values, few enough to sort quickly."""
    return values[:: len(values) // 100_003 + 1]


def _keep_coarse_periods(wait_s: np.ndarray, duration_s: np.ndarray, spacing_s: np.ndarray) -> None:
    """Three equal long waits are a sampling period, even where it changes or gaps crowd in."""
    rows = np.flatnonzero(wait_s[:-2] > COARSE_S)
    period_s = wait_s[rows]
    alike = [np.abs(wait_s[rows + step] / period_s - 1) < 0.05 for step in (1, 2)]
    rows = rows[alike[0] & alike[1] & (period_s < 1.1 * _HOUR_S)]
    last = rows[rows + 3 < len(wait_s)]
    last = last[wait_s[last + 3] > 1.5 * wait_s[last]]
    duration_s[last + 3] = spacing_s[last + 3] = wait_s[last]
    for step in range(3):
        duration_s[rows + step] = spacing_s[rows + step] = wait_s[rows + step]


@dataclass(frozen=True)
class Timeline:
    """When each reading starts to hold, for how long, and the sampling period around it.

    Each of the ``quiet_rows`` stands for many equal readings, a sampling period apart.
    """

    start_s: np.ndarray
    duration_s: np.ndarray
    spacing_s: np.ndarray
    quiet_rows: np.ndarray | None = None

    @classmethod
    def of(cls, index: pd.DatetimeIndex) -> "Timeline":
        """Let each of two or more sorted stamps hold until the next, unless a gap lies between.

        Readings at a steady period of 30 s or more stand for one period each, so any missing row
        is a gap. Other readings hold for four times the local spacing, within ``LONGEST_HOLD_S``.
        """
        start_s = epoch_seconds(index)
        return cls._of_waits(start_s, np.diff(start_s, append=np.inf).astype(np.float32))

    @classmethod
    def _of_waits(cls, start_s: np.ndarray, wait_s: np.ndarray) -> "Timeline":
        wait_s[-1] = np.median(wait_s[-10:-1])
        spacing_s = rank_filter(wait_s, 6, size=9)
        steady = spacing_s >= 30
        if steady.any():
            steady &= rank_filter(wait_s, 2, size=9) >= 0.9 * spacing_s
        limit_s = np.where(steady, 1.5 * spacing_s, np.clip(4 * spacing_s, *LONGEST_HOLD_S))
        # Among several gaps the local spacing is itself a gap, so the file's own period stands in.
        before_gap_s = np.where(
            steady, spacing_s, np.minimum(spacing_s, np.median(thinned(wait_s)))
        )
        held = wait_s <= limit_s
        duration_s = np.where(held, wait_s, np.minimum(wait_s, before_gap_s))
        spacing_s = np.where(
            held & (spacing_s <= limit_s), spacing_s, np.minimum(wait_s, before_gap_s)
        )
        _keep_coarse_periods(wait_s, duration_s, spacing_s)
        return cls(start_s, duration_s, spacing_s)

    @classmethod
    def of_readings(cls, readings: pd.Series) -> "Timeline":
        """As :meth:`of`, but a reading with a closing row holds until the next reading.

        A closing row repeats a value just before the next stamp, as when a step is drawn. It lets
        a plain series state an interval that its stamps alone would show as a gap. If it closes a
        quiet spell, the wait before that spell's row is the sampling period throughout.
        """
        closing = closing_rows(readings)
        if not len(closing):
            return cls.of(readings.index)
        start_s = epoch_seconds(readings.index)
        closed = closing - 1 - np.arange(len(closing))
        lead_us = _lead_us(readings.index)[closing]
        closed_s = np.round(start_s[closing] - start_s[closing - 1] + lead_us / 1e6, 6)
        own_start_s = np.delete(start_s, closing)
        wait_s = np.diff(own_start_s, append=np.inf).astype(np.float32)
        wait_s[closed] = closed_s
        quiet = closed[lead_us == QUIET_CLOSING_US]
        wait_s[quiet] = np.minimum(
            wait_s[quiet], np.where(quiet > 0, wait_s[quiet - 1], PUSHED_PERIOD_S)
        )

        # As far as periods go, a quiet spell is one more sample.
        sample_s = wait_s[closed]
        timeline = cls._of_waits(own_start_s, wait_s) if len(wait_s) > 1 else None
        duration_s = (timeline.duration_s if timeline else wait_s).astype(float)
        spacing_s = timeline.spacing_s if timeline else wait_s
        duration_s[closed] = sample_s
        if closing[-1] == len(readings) - 2 and pd.isna(readings.iloc[-1]):
            duration_s[-1] = 0  # this empty row only says where the recording ends
        spacing_s[closed] = spacing_of_intervals(duration_s, closed)
        duration_s[closed] = closed_s
        return cls(
            start_s,
            np.insert(duration_s, closed + 1, 0),
            np.insert(spacing_s, closed + 1, spacing_s[closed]),
            closing[lead_us == QUIET_CLOSING_US] - 1,
        )

    @classmethod
    def of_grid(cls, grid: Grid) -> "Timeline":
        step_s = np.full(grid.size, grid.step_s, np.float32)
        return cls(grid.edges_s()[:-1].astype(float), step_s, step_s)

    @property
    def end_s(self) -> float:
        return float(self.start_s[-1]) + float(self.duration_s[-1])

    @cached_property
    def period_s(self) -> float:
        """The length of the reading that holds at a typical measured moment."""
        lengths_s = self.duration_s
        if self.quiet_rows is not None:
            lengths_s = lengths_s.copy()
            lengths_s[self.quiet_rows] = self.spacing_s[self.quiet_rows]
        held = self.duration_s > 0
        weights = thinned(self.duration_s[held]) + 1e-9
        period_s = np.quantile(
            thinned(lengths_s[held]), 0.5, weights=weights, method="inverted_cdf"
        )
        return round(float(period_s), 3)

    @property
    def median_wait_s(self) -> float:
        """The usual time from one reading to the next, gaps included."""
        wait_s = np.diff(self.start_s[:100_000])
        return float(np.median(wait_s[self.duration_s[: len(wait_s)] > 0]))

    def grid(self, step_s: int, *, align: int = 1) -> Grid:
        return Grid.covering(self.start_s[0], self.end_s, step_s, align=align)

    def mean(self, values: np.ndarray, grid: Grid) -> np.ndarray:
        """Time-weighted mean of ``values`` in each cell; NaN where under half is measured."""
        means = np.full(grid.size, np.nan, np.float32)
        for first in range(0, grid.size, _CELLS_PER_BLOCK):
            last = min(first + _CELLS_PER_BLOCK, grid.size)
            self._fill_means(values, grid.part(first, last), means[first:last])
        return means

    def _fill_means(self, values: np.ndarray, grid: Grid, means: np.ndarray) -> None:
        edges_s = grid.edges_s()
        first, last = np.searchsorted(self.start_s, edges_s[[0, -1]].astype(float), side="right")
        rows = slice(max(first - 1, 0), last)
        start_s = self.start_s[rows] - grid.start_s
        if not len(start_s):
            return
        known = ~np.isnan(values[rows])
        level = np.where(known, values[rows], 0).astype(float)
        held_s = (self.duration_s[rows] * known).astype(float)

        edges_s = (edges_s - grid.start_s).astype(float)
        # On sorted input interp finds each edge's reading several times faster than searchsorted.
        row = np.interp(edges_s, start_s, np.arange(len(start_s))).astype(np.intp)
        into_s = np.clip(edges_s - start_s[row], 0, held_s[row])
        energy = level * held_s
        covered_s = np.diff((np.cumsum(held_s) - held_s)[row] + into_s)
        total = np.diff((np.cumsum(energy) - energy)[row] + into_s * level[row])
        np.divide(total, covered_s, out=means, where=covered_s >= grid.step_s / 2, casting="unsafe")


def closing_rows(readings: pd.Series) -> np.ndarray:
    """Which of some sorted rows only repeat the one before, to say that it has held until then."""
    lead_us = _lead_us(readings.index)
    rows = np.flatnonzero(lead_us[1:] <= QUIET_CLOSING_US) + 1
    rows = rows[lead_us[rows] >= CLOSING_US]
    own = readings.iloc[rows].to_numpy(float, na_value=np.nan)
    before = readings.iloc[rows - 1].to_numpy(float, na_value=np.nan)
    rows = rows[(own == before) | (np.isnan(own) & np.isnan(before))]
    return rows[np.diff(rows, prepend=-1) > 1]


def _lead_us(index: pd.DatetimeIndex) -> np.ndarray:
    """How long before the next row each one is; the last, before a whole second, as in a slice."""
    per_us = pd.Timedelta(1, "us") / pd.Timedelta(1, index.unit)
    ticks = index.asi8
    per_second = round(per_us * 1e6)
    lead = np.diff(ticks, append=(ticks[-1:] // per_second + 1) * per_second)
    return lead if per_us == 1 else lead / per_us


def has_closing_rows(readings: pd.Series) -> bool:
    """Whether some of these sorted readings state how long they hold, and so are uneven."""
    return bool(len(closing_rows(readings)))


def spacing_of_intervals(duration_s: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The sampling period around these rows, among intervals whose lengths are known."""
    around_s = np.pad(duration_s, 2, "symmetric")[rows[:, None] + np.arange(5)]
    return np.sort(around_s)[:, 3].clip(duration_s[rows] / 2, duration_s[rows] * 2)


def resample(power_w: pd.Series, period_s: int) -> pd.Series:
    """Time-weighted means over intervals of ``period_s``, stamped at their start. Gaps are NaN."""
    timeline = Timeline.of_readings(power_w)
    grid = timeline.grid(period_s)
    means = timeline.mean(power_w.to_numpy(), grid)
    return pd.Series(means, grid.index(power_w.index.tz), name=power_w.name)
