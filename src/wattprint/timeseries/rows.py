"""Writing intervals as rows whose stamps and values alone give those intervals back."""

import numpy as np
import pandas as pd

from wattprint.timeseries.changes import hourly_statistics, sampling_period_s
from wattprint.timeseries.grid import utc_index
from wattprint.timeseries.intervals import IntervalSeries
from wattprint.timeseries.timeline import CLOSING_US, Timeline, spacing_of_intervals

# Over a year at 10 s, which is as fine as a model looks; 15 years at the longest hold.
MOST_REPEATED_ROWS = 4_000_000
_SHORTEST_REPEAT_S = 1
# Finer sampling periods are all much the same to a model, and are not worth closing rows.
_FINEST_PERIOD_S = 12
_EMPTY = -1


def as_rows(intervals: IntervalSeries, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Columns over these intervals, as a table that :meth:`Timeline.of_readings` reads rightly.

    Most series need no further rows. In the others a quiet spell is repeated at the sensor's
    period, an empty row opens each gap, and a closing row ends any interval that the stamps would
    still misstate.
    """
    if intervals.stated_s is None or _is_evident(intervals):
        return pd.DataFrame(columns, intervals.index, copy=False)
    # Each written row is a stamp, an end, and the number of the interval whose values it takes.
    starts_us, ends_us, taken = _with_empty_rows(intervals)
    if intervals.on_change:
        measured = ~np.isnan(list(columns.values())).all(axis=0)
        is_repeated = np.r_[measured, False][taken]
        starts_us, ends_us, taken = _repeated(starts_us, ends_us, taken, is_repeated)
    starts_us, taken = _with_closing_rows(starts_us, ends_us, taken)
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
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that the sensor would have written if it wrote whenever it looked."""
    is_repeated = is_repeated & ~hourly_statistics(starts_us / 1e6)
    duration_s = np.where(is_repeated, (ends_us - starts_us) / 1e6, 0)
    period_s = max(
        round(sampling_period_s(duration_s), 3),
        _SHORTEST_REPEAT_S,
        np.ceil(duration_s.sum() / MOST_REPEATED_ROWS),
    )
    counts = np.maximum(np.rint(duration_s / period_s), 1).astype(int)
    places = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    starts_us = np.repeat(starts_us, counts) + places * round(period_s * 1e6)
    return starts_us, np.r_[starts_us[1:], ends_us[-1]], np.repeat(taken, counts)


def _with_closing_rows(
    starts_us: np.ndarray, ends_us: np.ndarray, taken: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    # The last rows alone nearly always settle it, which saves a pass over them all.
    if (
        len(starts_us) == 1
        or _misstated(starts_us[-20:], ends_us[-20:])[-1]
        or _misstated(starts_us, ends_us)[-1]
    ):
        # The last row's end can only be stated by an empty row after it.
        starts_us = np.r_[starts_us, ends_us[-1]]
        ends_us = np.r_[ends_us, ends_us[-1]]
        taken = np.r_[taken, _EMPTY]
    is_closed = _misstated(starts_us, ends_us) & (taken != _EMPTY)
    if ends_us[-1] == starts_us[-1]:
        is_closed[-2] = True
    closed = np.flatnonzero(is_closed & (ends_us - starts_us > 2 * CLOSING_US))
    return (
        np.insert(starts_us, closed + 1, ends_us[closed] - CLOSING_US),
        np.insert(taken, closed + 1, taken[closed]),
    )


def _misstated(starts_us: np.ndarray, ends_us: np.ndarray) -> np.ndarray:
    """Which rows the stamps alone would give another length, or another sampling period."""
    timeline = Timeline.of(utc_index(starts_us))
    duration_s = (ends_us - starts_us) / 1e6
    misstated = np.abs(timeline.duration_s - duration_s) > 1e-5 + 1e-6 * duration_s
    rows = np.flatnonzero(np.maximum(duration_s, timeline.spacing_s) > _FINEST_PERIOD_S)
    spacing_s = spacing_of_intervals(duration_s, rows)
    misstated[rows] |= ~np.isclose(timeline.spacing_s[rows], spacing_s, rtol=0.01)
    return misstated
