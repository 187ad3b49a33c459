"""Writing intervals as rows whose stamps and values alone give those intervals back."""

import numpy as np
import pandas as pd

from wattprint.timeseries.changes import hourly_statistics, sampling_period_s
from wattprint.timeseries.grid import utc_index
from wattprint.timeseries.intervals import IntervalSeries
from wattprint.timeseries.timeline import (
    CLOSING_US,
    COARSE_S,
    QUIET_CLOSING_US,
    Timeline,
    spacing_of_intervals,
)

_HOUR_US = 3600 * 10**6
# A quiet spell takes three rows, so one of up to three periods is written out.
_MOST_REPEATS = 3
_SHORTEST_REPEAT_S = 1
# Finer sampling periods are all much the same to a model, and are not worth closing rows.
_FINEST_PERIOD_S = 12
_EMPTY = -1


def as_rows(intervals: IntervalSeries, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Columns over these intervals, as a table that :meth:`Timeline.of_readings` reads rightly.

    Most series need no further rows. In the others a quiet spell is repeated once after the
    sensor's period and then closed, an empty row opens each gap, and a closing row ends any
    interval that the stamps would still misstate.
    """
    if intervals.stated_s is None or _is_evident(intervals):
        return pd.DataFrame(columns, intervals.index, copy=False)
    # Each written row is a stamp, an end, and the number of the interval whose values it takes.
    starts_us, ends_us, taken = _with_empty_rows(intervals)
    is_quiet = np.zeros(len(taken), bool)
    if intervals.on_change:
        measured = ~np.isnan(list(columns.values())).all(axis=0)
        is_repeated = np.r_[measured, False][taken]
        starts_us, ends_us, taken, is_quiet = _repeated(starts_us, ends_us, taken, is_repeated)
    starts_us, taken = _with_closing_rows(starts_us, ends_us, taken, is_quiet)
    values = {name: np.where(taken == _EMPTY, np.nan, own[taken]) for name, own in columns.items()}
    return pd.DataFrame(values, utc_index(starts_us).tz_convert(intervals.index.tz), copy=False)


def _is_evident(intervals: IntervalSeries) -> bool:
    if len(intervals.index) < 2 or intervals.on_change:
        return False
    return np.allclose(Timeline.of(intervals.index).duration_s, intervals.duration_s, 1e-4)


def _with_empty_rows(intervals: IntervalSeries) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows that follow on without a break: one for each interval and one for each gap."""
    ends_us = intervals.ends_us
    # A history's last change holds for no known time, and gets no row.
    taken = np.flatnonzero(ends_us > intervals.index.asi8)
    starts_us = intervals.index.asi8[taken]
    ends_us = ends_us[taken]
    after_gap = np.flatnonzero(ends_us[:-1] < starts_us[1:]) + 1
    starts_us = np.insert(starts_us, after_gap, ends_us[after_gap - 1])
    return starts_us, np.r_[starts_us[1:], ends_us[-1]], np.insert(taken, after_gap, _EMPTY)


def _repeated(
    starts_us: np.ndarray, ends_us: np.ndarray, taken: np.ndarray, is_repeated: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Rows as if the sensor wrote whenever it looked, and which of them stand for many such."""
    is_repeated = is_repeated & ~hourly_statistics(starts_us / 1e6)
    duration_s = np.where(is_repeated, (ends_us - starts_us) / 1e6, 0)
    period_s = max(round(sampling_period_s(duration_s), 3), _SHORTEST_REPEAT_S)
    most_repeats = _MOST_REPEATS if period_s <= COARSE_S else np.inf

    # A long spell starts afresh on each hour, so that a slice of hours or days keeps its energy.
    hours = (ends_us - 1) // _HOUR_US - starts_us // _HOUR_US + 1
    rows, places = _parts(np.where(np.rint(duration_s / period_s) > most_repeats, hours, 1))
    on_the_hour_us = (starts_us[rows] // _HOUR_US + places) * _HOUR_US
    starts_us = np.maximum(starts_us[rows], on_the_hour_us)
    duration_s = np.where(is_repeated[rows], np.diff(starts_us, append=ends_us[-1]) / 1e6, 0)
    taken = taken[rows]

    counts = np.maximum(np.rint(duration_s / period_s), 1).astype(int)
    is_long = counts > most_repeats
    rows, places = _parts(np.where(is_long, 2, counts))
    starts_us = starts_us[rows] + places * round(period_s * 1e6)
    return starts_us, np.r_[starts_us[1:], ends_us[-1]], taken[rows], is_long[rows] & (places == 1)


def _parts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With each row cut into so many parts: the row of each part, and its place in that row."""
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]


def _with_closing_rows(
    starts_us: np.ndarray, ends_us: np.ndarray, taken: np.ndarray, is_quiet: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # The rows are judged as they will be read, with each quiet spell as long as one sample.
    lengths_us = ends_us - starts_us
    lengths_us[is_quiet] = lengths_us[np.flatnonzero(is_quiet) - 1]
    # The last rows alone nearly always settle it, which saves a pass over them all.
    is_closed = None
    if len(taken) > 1 and not is_quiet[-1] and not _misstated(lengths_us[-20:])[-1]:
        is_closed = _misstated(lengths_us)
    if is_closed is None or is_closed[-1]:
        # The last row's end can only be stated by an empty row after it.
        starts_us = np.r_[starts_us, ends_us[-1]]
        ends_us = np.r_[ends_us, ends_us[-1]]
        taken = np.r_[taken, _EMPTY]
        is_quiet = np.r_[is_quiet, False]
        is_closed = _misstated(np.r_[lengths_us, 0])
    is_closed &= taken != _EMPTY
    if ends_us[-1] == starts_us[-1]:
        is_closed[-2] = True
    closed = np.flatnonzero((is_closed | is_quiet) & (ends_us - starts_us > 2 * QUIET_CLOSING_US))
    lead_us = np.where(is_quiet[closed], QUIET_CLOSING_US, CLOSING_US)
    return (
        np.insert(starts_us, closed + 1, ends_us[closed] - lead_us),
        np.insert(taken, closed + 1, taken[closed]),
    )


def _misstated(lengths_us: np.ndarray) -> np.ndarray:
    """Which rows the stamps alone would give another length, or another sampling period."""
    timeline = Timeline.of(utc_index(np.cumsum(lengths_us) - lengths_us))
    duration_s = lengths_us / 1e6
    misstated = np.abs(timeline.duration_s - duration_s) > 1e-5 + 1e-6 * duration_s
    rows = np.flatnonzero(np.maximum(duration_s, timeline.spacing_s) > _FINEST_PERIOD_S)
    spacing_s = spacing_of_intervals(duration_s, rows)
    misstated[rows] |= ~np.isclose(timeline.spacing_s[rows], spacing_s, rtol=0.01)
    return misstated
