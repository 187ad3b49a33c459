"""Finding where power steps, by two-sided sliding-window CUSUM."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d, median_filter, uniform_filter1d

_WINDOW = 2
_ALARM_SHARE = 0.3


@dataclass(frozen=True)
class Criteria:
    """What makes an event, in samples and watts.

    A higher state must last ``hold`` samples, a lower one ``dip``, and either must differ by
    ``least_w`` plus ``unrest`` times the power's usual wavering nearby. A step of ``large_w`` or
    more need only last ``brief``. Steps under ``settle`` apart are one event.
    """

    hold: int
    dip: int
    least_w: float
    unrest: float
    brief: int = 1
    large_w: float = np.inf
    settle: int = 0


class Steps(NamedTuple):
    """Each event's first changed sample, its first settled sample, and its change of level."""

    start: np.ndarray
    settled: np.ndarray
    delta_w: np.ndarray


def find_steps(power_w: np.ndarray, criteria: Criteria) -> Steps:
    """Events in evenly spaced readings without gaps."""
    # Loads add to a floor, so an opening erases short bursts and leaves the edges of what lasts.
    level_w = grey_opening(median_filter(power_w, 2 * criteria.dip - 1), criteria.hold)
    unrest_w = median_filter(np.abs(power_w - level_w), 2 * criteria.hold + 1)
    least_w = criteria.least_w + criteria.unrest * unrest_w
    at = _alarms(level_w, _ALARM_SHARE * least_w)
    first = np.diff(at, prepend=-np.inf) >= criteria.settle
    start, settled, _ = _differing(
        level_w, at[first], at[np.roll(first, -1)], criteria.hold, least_w
    )

    if np.isfinite(criteria.large_w):
        burst_w = median_filter(power_w, 2 * criteria.brief - 1)
        large = _alarms(burst_w, _ALARM_SHARE * criteria.large_w)
        large = _differing(
            burst_w, large, large, criteria.hold, np.full_like(burst_w, criteria.large_w)
        ).start
        taken = np.zeros(len(power_w), bool)
        taken[large] = True
        start = settled = np.union1d(large, start[~maximum_filter1d(taken, 2 * _WINDOW - 1)[start]])

    return _differing(
        power_w, start, settled, criteria.hold, np.full_like(power_w, criteria.least_w)
    )


def sliding_cusum(level_w: np.ndarray, window: int, drift_w: float | np.ndarray) -> np.ndarray:
    """At each sample, the CUSUM of the next ``window`` against the mean of the last ``window``.

    It is positive for a rise and negative for a fall, and in watts a sample.
    """
    padded = np.pad(level_w, window, mode="edge")
    mean_w = uniform_filter1d(padded, window, origin=-(window // 2))[: len(level_w)]
    rise, fall = np.zeros((2, len(level_w)), level_w.dtype)
    for ahead in range(window, 2 * window):
        excess_w = padded[ahead : ahead + len(level_w)] - mean_w
        rise = np.maximum(0, rise + excess_w - drift_w)
        fall = np.maximum(0, fall - excess_w - drift_w)
    return (rise - fall) / window


def _alarms(level_w: np.ndarray, least_w: float | np.ndarray) -> np.ndarray:
    """Where the CUSUM peaks above ``least_w``, each side by itself."""
    cusum_w, alarms = sliding_cusum(level_w, _WINDOW, least_w), []
    for side_w in (cusum_w, -cusum_w):
        peaks = np.flatnonzero(
            (side_w >= least_w) & (side_w == maximum_filter1d(side_w, 2 * _WINDOW - 1))
        )
        alarms.append(peaks[np.diff(peaks, prepend=-_WINDOW) >= _WINDOW])
    return np.union1d(*alarms)


def _differing(
    power_w: np.ndarray, start: np.ndarray, settled: np.ndarray, reach: int, least_w: np.ndarray
) -> Steps:
    """The steps whose states differ enough, by their medians up to the next step or ``reach``."""
    offsets = np.arange(min(reach, 60))
    # Dropping a step widens its neighbours' states, so they are measured again.
    while True:
        after_w = power_w.take(settled[:, None] + offsets, mode="clip")
        before_w = power_w.take(start[:, None] - 1 - offsets, mode="clip")
        delta_w = _leading_medians(after_w, np.r_[start, len(power_w)][1:] - settled)
        delta_w -= _leading_medians(before_w, start - np.r_[0, settled][:-1])
        kept = np.abs(delta_w) >= least_w[start]
        if kept.all():
            return Steps(start, settled, delta_w)
        start, settled = start[kept], settled[kept]


def _leading_medians(rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    lengths = np.clip(lengths, 1, rows.shape[1])[:, None]
    ordered = np.sort(np.where(np.arange(rows.shape[1]) < lengths, rows, np.inf))
    return np.take_along_axis(ordered, np.hstack([(lengths - 1) // 2, lengths // 2]), 1).mean(
        axis=1
    )
