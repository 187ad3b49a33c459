"""One series as mean power over intervals, and sums of several whose stamps may differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from wattprint.timeseries.timeline import Timeline, utc_index


@dataclass(frozen=True, eq=False)
class Track:
    """Watts from each sorted stamp on. Without ``stated_s``, the stamps' pace tells for how long.

    With ``changes``, a long interval is a quiet spell and not a coarse reading.
    """

    index: pd.DatetimeIndex
    power_w: np.ndarray
    stated_s: np.ndarray | None = None
    changes: bool = False

    @cached_property
    def duration_s(self) -> np.ndarray:
        return (
            Timeline.of(self.index).duration_s.astype(float)
            if self.stated_s is None
            else self.stated_s
        )

    @property
    def ends_us(self) -> np.ndarray:
        ends = self.index.asi8 + np.rint(self.duration_s * 1e6).astype(np.int64)
        # Lengths are rounded, which must neither open a gap nor overlap the next reading.
        following = np.r_[self.index.asi8[1:], ends[-1] + 10**6]
        return np.where(following - ends < 2000, following, ends)

    def with_power(self, power_w: np.ndarray) -> "Track":
        return replace(self, power_w=power_w)


def aligned(tracks: Sequence[Track]) -> list[Track]:
    """The tracks on one set of intervals, each NaN where it has no reading."""
    first = tracks[0]
    if all(_same_intervals(first, other) for other in tracks[1:]):
        return list(tracks)
    edges = np.unique(
        np.concatenate([part for one in tracks for part in (one.index.asi8, one.ends_us)])
    )
    starts, columns = edges[:-1], []
    for one in tracks:
        rows = np.maximum(one.index.asi8.searchsorted(starts, "right") - 1, 0)
        inside = (starts >= one.index.asi8[rows]) & (starts < one.ends_us[rows])
        columns.append(np.where(inside, one.power_w[rows], np.nan))
    known = ~np.isnan(columns).all(axis=0)
    index, stated_s = (
        utc_index(starts[known]).tz_convert(first.index.tz),
        np.diff(edges)[known] / 1e6,
    )
    return [
        Track(index, column[known], stated_s, any(one.changes for one in tracks))
        for column in columns
    ]


def summed(tracks: Sequence[Track], *, all_needed: bool) -> Track:
    """Phases need all their parts; of tariff registers, only the one in force may have a row."""
    if len(tracks) == 1:
        return tracks[0]
    tracks = aligned(tracks)
    powers_w = np.array([one.power_w for one in tracks])
    missing = np.isnan(powers_w).any(axis=0) if all_needed else np.isnan(powers_w).all(axis=0)
    return tracks[0].with_power(np.where(missing, np.nan, np.nansum(powers_w, axis=0)))


def joined(tracks: Sequence[Track]) -> Track | None:
    """One series from its files, the finer winning where they overlap; None if they disagree."""
    if len(tracks) == 1:
        return tracks[0]
    tracks = sorted(tracks, key=lambda one: one.index.asi8[0])
    ends = np.maximum.accumulate([one.ends_us[-1] for one in tracks])
    if all(later.index.asi8[0] >= end for later, end in zip(tracks[1:], ends, strict=False)):
        index = utc_index(np.concatenate([one.index.asi8 for one in tracks])).tz_convert(
            tracks[0].index.tz
        )
        stated = any(one.stated_s is not None for one in tracks)
        stated_s = np.concatenate([one.duration_s for one in tracks]) if stated else None
        return Track(
            index,
            np.concatenate([one.power_w for one in tracks]),
            stated_s,
            any(one.changes for one in tracks),
        )
    whole: Track | None = tracks[0]
    for later in tracks[1:]:
        whole = whole and _overlaid(
            *sorted((whole, later), key=lambda one: np.median(one.duration_s))
        )
    return whole


def _overlaid(finer: Track, coarser: Track) -> Track | None:
    alike = np.median(coarser.duration_s) < 1.5 * np.median(finer.duration_s)
    over, under = aligned([finer, coarser])
    both = ~np.isnan(over.power_w + under.power_w)
    if both.sum() > 2:
        if alike and np.isclose(over.power_w[both], under.power_w[both], 1e-3).mean() < 0.9:
            return None
        ours, theirs = (one.power_w[both] @ one.duration_s[both] for one in (over, under))
        if over.duration_s[both].sum() > 5 * np.median(coarser.duration_s) and not np.isclose(
            ours, theirs, 0.15
        ):
            return None
    return over.with_power(np.where(np.isnan(over.power_w), under.power_w, over.power_w))


def _same_intervals(one: Track, other: Track) -> bool:
    if one.index is not other.index and not np.array_equal(one.index.asi8, other.index.asi8):
        return False
    return one.stated_s is other.stated_s or np.allclose(one.duration_s, other.duration_s)
