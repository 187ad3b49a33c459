"""Means of readings over intervals that need not be regular."""

import numpy as np

from wattprint.timeseries.timeline import Timeline


def integral_until(timeline: Timeline, values: np.ndarray, time_s: np.ndarray) -> np.ndarray:
    """The sum of value times seconds up to each of these times. A gap adds nothing."""
    level = np.nan_to_num(values.astype(float))
    amounts = level * timeline.duration_s
    row = np.maximum(timeline.start_s.searchsorted(time_s, "right") - 1, 0)
    into_s = np.clip(time_s - timeline.start_s[row], 0, timeline.duration_s[row])
    return (np.cumsum(amounts) - amounts)[row] + into_s * level[row]


def means_over(timeline: Timeline, values: np.ndarray, other: Timeline) -> np.ndarray:
    """The mean of ``values`` during each of another's readings; NaN where under half is known."""
    length_s = np.maximum(other.duration_s, 1e-3)  # a closing row has no length of its own
    ends_s = np.column_stack([other.start_s, other.start_s + length_s])
    covered_s = np.diff(integral_until(timeline, ~np.isnan(values), ends_s))[:, 0]
    total = np.diff(integral_until(timeline, values, ends_s))[:, 0]
    means = np.full(len(total), np.nan)
    return np.divide(total, covered_s, out=means, where=covered_s >= length_s / 2)
