"""Readings as a step function of time, and its means on a regular grid."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.ndimage import rank_filter

# A logger that reports every few seconds often skips some; a longer silence is a gap.
LONGEST_HOLD_S = (120.0, 480.0)
# In a series' attrs, this says that each row holds until the next and an empty one opens a gap.
HELD = "held"
COARSE_S = 132
_HOUR_S = 3600
_CELLS_PER_BLOCK = 1 << 14  # small enough to work in the cache


def _sample(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // 100_003 + 1]


def utc_index(microseconds: np.ndarray) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(microseconds, dtype="datetime64[us, UTC]", name="timestamp", copy=False)


def epoch_seconds(index: pd.DatetimeIndex) -> np.ndarray:
    """Seconds since 1970 as floats, whatever the index's resolution."""
    return index.asi8 / (pd.Timedelta(seconds=1) / pd.Timedelta(1, index.unit))


def hourly_statistics(start_s: np.ndarray) -> np.ndarray:
    """Which rows of a history of changes are its older hourly means: those on the hour up front."""
    leading = np.logical_and.accumulate(start_s % _HOUR_S == 0)
    return leading & (np.count_nonzero(np.diff(start_s[leading]) == _HOUR_S) >= 3)


def _pace_of_changes(wait_s: np.ndarray) -> float:
    """How often a sensor that writes only changes looks: on a beat, or else at once."""
    beat_s = float(np.quantile(wait_s, 0.05)) if len(wait_s) else 1.0
    beat_s = float(np.median(wait_s[wait_s < 1.5 * beat_s])) if len(wait_s) else beat_s
    beats = wait_s / beat_s
    polled = len(wait_s) and np.mean(np.abs(beats - np.rint(beats)) < 0.1) > 0.9
    return beat_s if polled else min(beat_s, 10)


def _keep_coarse_beats(wait_s: np.ndarray, duration_s: np.ndarray, spacing_s: np.ndarray) -> None:
    """Three equal long waits are a beat, even where the period changes or gaps crowd around."""
    rows = np.flatnonzero(wait_s[:-2] > COARSE_S)
    beat_s = wait_s[rows]
    alike = [np.abs(wait_s[rows + step] / beat_s - 1) < 0.05 for step in (1, 2)]
    rows = rows[alike[0] & alike[1] & (beat_s < 1.1 * _HOUR_S)]
    last = rows[rows + 3 < len(wait_s)]
    last = last[wait_s[last + 3] > 1.5 * wait_s[last]]
    duration_s[last + 3] = spacing_s[last + 3] = wait_s[last]
    for step in range(3):
        duration_s[rows + step] = spacing_s[rows + step] = wait_s[rows + step]


@dataclass(frozen=True)
class Grid:
    """``size`` cells of ``step_s`` seconds, the first starting ``start_s`` after 1970."""

    start_s: int
    step_s: int
    size: int

    @classmethod
    def covering(cls, first_s: float, last_s: float, step_s: int, *, align: int = 1) -> "Grid":
        """The smallest grid over a span whose ends are multiples of ``align`` cells since 1970."""
        block_s = step_s * align
        first, last = int(first_s // block_s), int(-(-last_s // block_s))
        return cls(first * block_s, step_s, (last - first) * align)

    def part(self, start: int, stop: int) -> "Grid":
        """Cells ``start`` to ``stop``, which may reach past either end."""
        return Grid(self.start_s + start * self.step_s, self.step_s, stop - start)

    def split(self, parts: int) -> "Grid":
        """The same span with each cell cut into ``parts``."""
        return Grid(self.start_s, self.step_s // parts, self.size * parts)

    def edges_s(self) -> np.ndarray:
        return self.start_s + self.step_s * np.arange(self.size + 1, dtype=np.int64)

    def index(self, zone: object) -> pd.DatetimeIndex:
        """Each cell's start on the clock of ``zone``."""
        return utc_index(self.edges_s()[:-1] * 1_000_000).tz_convert(zone)


@dataclass(frozen=True)
class Timeline:
    """When each reading starts to hold, for how long, and the logger's pace around it."""

    start_s: np.ndarray
    duration_s: np.ndarray
    spacing_s: np.ndarray
    changes: bool = False

    @classmethod
    def of(cls, index: pd.DatetimeIndex) -> "Timeline":
        """Let each of two or more sorted stamps hold until the next, unless a gap lies between.

        Readings on a steady beat of 30 s or more stand for one beat each, so any missing row is
        a gap. Other readings hold for four times the local spacing, within ``LONGEST_HOLD_S``.
        """
        start_s = epoch_seconds(index)
        wait_s = np.diff(start_s, append=np.inf).astype(np.float32)
        wait_s[-1] = np.median(wait_s[-10:-1])
        spacing_s = rank_filter(wait_s, 6, size=9)
        steady = spacing_s >= 30
        if steady.any():
            steady &= rank_filter(wait_s, 2, size=9) >= 0.9 * spacing_s
        limit_s = np.where(steady, 1.5 * spacing_s, np.clip(4 * spacing_s, *LONGEST_HOLD_S))
        # Among several gaps the local spacing is itself a gap, so the file's own pace stands in.
        before_gap_s = np.where(
            steady, spacing_s, np.minimum(spacing_s, np.median(_sample(wait_s)))
        )
        held = wait_s <= limit_s
        duration_s = np.where(held, wait_s, np.minimum(wait_s, before_gap_s))
        spacing_s = np.where(
            held & (spacing_s <= limit_s), spacing_s, np.minimum(wait_s, before_gap_s)
        )
        _keep_coarse_beats(wait_s, duration_s, spacing_s)
        return cls(start_s, duration_s, spacing_s)

    @classmethod
    def of_readings(cls, readings: pd.Series) -> "Timeline":
        """As :meth:`of`, unless the reader marked the sorted series as ``HELD``."""
        if HELD not in readings.attrs:
            return cls.of(readings.index)
        start_s = epoch_seconds(readings.index)
        duration_s = np.where(readings.notna(), np.diff(start_s, append=start_s[-1]), 0)
        if readings.attrs[HELD] != "changes":
            return cls(
                start_s,
                duration_s,
                rank_filter(duration_s, 3, size=5).clip(duration_s / 2, duration_s * 2),
            )
        hourly = hourly_statistics(start_s)
        pace_s = _pace_of_changes(_sample(duration_s[~hourly & (duration_s > 0)]))
        return cls(start_s, duration_s, np.where(hourly, _HOUR_S, pace_s), changes=True)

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
        sample = _sample(self.duration_s)
        lengths_s = _sample(self.spacing_s) if self.changes else sample
        return round(
            float(np.quantile(lengths_s, 0.5, weights=sample + 1e-9, method="inverted_cdf")), 3
        )

    @property
    def median_wait_s(self) -> float:
        """The usual time from one reading to the next, gaps included."""
        return 0.0 if self.changes else float(np.median(np.diff(self.start_s[:100_000])))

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


def has_closing_rows(readings: pd.Series) -> bool:
    """Whether some of these sorted readings state how long they hold, and so are uneven."""
    return HELD in readings.attrs


def resample(power_w: pd.Series, period_s: int) -> pd.Series:
    """Time-weighted means over intervals of ``period_s``, stamped at their start. Gaps are NaN."""
    timeline = Timeline.of_readings(power_w)
    grid = timeline.grid(period_s)
    means = timeline.mean(power_w.to_numpy(), grid)
    return pd.Series(means, grid.index(power_w.index.tz), name=power_w.name)
