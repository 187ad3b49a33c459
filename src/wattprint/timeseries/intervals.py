"""Mean power over intervals of known length, and sums of several series whose stamps differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from wattprint.timeseries.grid import utc_index
from wattprint.timeseries.timeline import Timeline

_ROUNDING_US = 2000


@dataclass(frozen=True, eq=False)
class IntervalSeries:
    """Watts from each sorted stamp on. Without ``stated_s``, the stamps tell for how long.

    With ``on_change``, a long interval is a quiet spell and not a coarse reading.
    """

    index: pd.DatetimeIndex
    power_w: np.ndarray
    stated_s: np.ndarray | None = None
    on_change: bool = False

    @cached_property
    def duration_s(self) -> np.ndarray:
        if self.stated_s is not None:
            return self.stated_s
        readings = pd.Series(self.power_w, self.index, copy=False)
        return Timeline.of_readings(readings).duration_s.astype(float)

    @property
    def ends_us(self) -> np.ndarray:
        ends = self.index.asi8 + np.rint(self.duration_s * 1e6).astype(np.int64)
        # Lengths are rounded, which must neither open a gap nor overlap the next reading.
        following = np.r_[self.index.asi8[1:], ends[-1] + 10**6]
        return np.where(following - ends < _ROUNDING_US, following, ends)

    def with_power(self, power_w: np.ndarray) -> "IntervalSeries":
        return replace(self, power_w=power_w)


def aligned(series: Sequence[IntervalSeries]) -> list[IntervalSeries]:
    """The series on one set of intervals, each NaN where it has no reading."""
    first = series[0]
    if all(_same_intervals(first, other) for other in series[1:]):
        return list(series)
    edges = np.unique(
        np.concatenate([part for one in series for part in (one.index.asi8, one.ends_us)])
    )
    starts = edges[:-1]
    columns = []
    for one in series:
        rows = np.maximum(one.index.asi8.searchsorted(starts, "right") - 1, 0)
        inside = (starts >= one.index.asi8[rows]) & (starts < one.ends_us[rows])
        columns.append(np.where(inside, one.power_w[rows], np.nan))
    known = ~np.isnan(columns).all(axis=0)
    index = utc_index(starts[known]).tz_convert(first.index.tz)
    stated_s = np.diff(edges)[known] / 1e6
    on_change = any(one.on_change for one in series)
    return [IntervalSeries(index, column[known], stated_s, on_change) for column in columns]


def summed(series: Sequence[IntervalSeries], *, all_needed: bool) -> IntervalSeries:
    """Phases need all their parts; of tariff registers, only the one in force may have a row."""
    if len(series) == 1:
        return series[0]
    series = aligned(series)
    powers_w = np.array([one.power_w for one in series])
    missing = np.isnan(powers_w).any(axis=0) if all_needed else np.isnan(powers_w).all(axis=0)
    return series[0].with_power(np.where(missing, np.nan, np.nansum(powers_w, axis=0)))


def joined(parts: Sequence[IntervalSeries]) -> IntervalSeries | None:
    """One series from its parts, the finer winning where they overlap; None if they disagree."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: part.index.asi8[0])
    if all(later.index.asi8[0] >= earlier.ends_us[-1] for earlier, later in pairwise(parts)):
        return _end_to_end(parts)
    whole = parts[0]
    for later in parts[1:]:
        finer, coarser = sorted((whole, later), key=lambda part: np.median(part.duration_s))
        over, under = aligned([finer, coarser])
        if not _agree(over, under, np.median(finer.duration_s), np.median(coarser.duration_s)):
            return None
        whole = over.with_power(np.where(np.isnan(over.power_w), under.power_w, over.power_w))
    return whole


def _end_to_end(parts: Sequence[IntervalSeries]) -> IntervalSeries:
    starts_us = np.concatenate([part.index.asi8 for part in parts])
    is_stated = any(part.stated_s is not None for part in parts)
    return IntervalSeries(
        utc_index(starts_us).tz_convert(parts[0].index.tz),
        np.concatenate([part.power_w for part in parts]),
        np.concatenate([part.duration_s for part in parts]) if is_stated else None,
        any(part.on_change for part in parts),
    )


def _agree(
    finer: IntervalSeries, coarser: IntervalSeries, finer_s: float, coarser_s: float
) -> bool:
    """Two aligned series of one period must match row by row, and any two in their energy."""
    both = ~np.isnan(finer.power_w + coarser.power_w)
    if both.sum() <= 2:
        return True
    matching = np.isclose(finer.power_w[both], coarser.power_w[both], 1e-3)
    if coarser_s < 1.5 * finer_s and matching.mean() < 0.9:
        return False
    duration_s = finer.duration_s[both]
    if duration_s.sum() <= 5 * coarser_s:
        return True
    return bool(
        np.isclose(finer.power_w[both] @ duration_s, coarser.power_w[both] @ duration_s, 0.15)
    )


def _same_intervals(one: IntervalSeries, other: IntervalSeries) -> bool:
    if one.index is not other.index and not np.array_equal(one.index.asi8, other.index.asi8):
        return False
    return one.stated_s is other.stated_s or np.allclose(one.duration_s, other.duration_s)
