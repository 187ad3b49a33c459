"""Finding where power steps, by two-sided sliding-window CUSUM."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_opening, maximum_filter1d, median_filter, uniform_filter1d

_WINDOW = 2
# An alarm sounds at this share of the least step, and the states on both sides then decide.
_ALARM_SHARE = 0.3
_LONGEST_STATE = 60  # samples that a state's median looks at


@dataclass(frozen=True)
class Criteria:
    """What makes an event, in samples and watts.

    A higher state must last ``hold`` samples, a lower one ``dip``, and either must differ by
    ``least_w`` plus ``noise_factor`` times the usual noise nearby. A step of ``large_w`` or
    more need only last ``brief``. Steps under ``settle`` apart are one event.
    """

    hold: int
    dip: int
    least_w: float
    noise_factor: float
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
    start, settled, _ = _lasting_steps(power_w, criteria)
    if np.isfinite(criteria.large_w):
        large = _large_steps(power_w, criteria).start
        is_large = np.zeros(len(power_w), bool)
        is_large[large] = True
        found_twice = maximum_filter1d(is_large, 2 * _WINDOW - 1)[start]
        start = np.union1d(large, start[~found_twice])
        settled = start
    return _confirm(power_w, start, settled, criteria.hold, criteria.least_w)


def _lasting_steps(power_w: np.ndarray, criteria: Criteria) -> Steps:
    # Loads add to a floor, so an opening erases short bursts and leaves the edges of what lasts.
    level_w = grey_opening(median_filter(power_w, 2 * criteria.dip - 1), criteria.hold)
    noise_w = median_filter(np.abs(power_w - level_w), 2 * criteria.hold + 1)
    least_w = criteria.least_w + criteria.noise_factor * noise_w
    alarms = _alarms(level_w, _ALARM_SHARE * least_w)
    opens_event = np.diff(alarms, prepend=-np.inf) >= criteria.settle
    closes_event = np.roll(opens_event, -1)
    return _confirm(level_w, alarms[opens_event], alarms[closes_event], criteria.hold, least_w)


def _large_steps(power_w: np.ndarray, criteria: Criteria) -> Steps:
    level_w = median_filter(power_w, 2 * criteria.brief - 1)
    alarms = _alarms(level_w, _ALARM_SHARE * criteria.large_w)
    return _confirm(level_w, alarms, alarms, criteria.hold, criteria.large_w)


def sliding_cusum(level_w: np.ndarray, window: int, drift_w: float | np.ndarray) -> np.ndarray:
    """At each sample, the CUSUM of the next ``window`` against the mean of the last ``window``.

    It is positive for a rise and negative for a fall, and in watts a sample.
    """
    padded = np.pad(level_w, window, mode="edge")
    mean_w = uniform_filter1d(padded, window, origin=-(window // 2))[: len(level_w)]
    rise = np.zeros(len(level_w), level_w.dtype)
    fall = np.zeros(len(level_w), level_w.dtype)
    for ahead in range(window, 2 * window):
        excess_w = padded[ahead : ahead + len(level_w)] - mean_w
        rise = np.maximum(0, rise + excess_w - drift_w)
        fall = np.maximum(0, fall - excess_w - drift_w)
    return (rise - fall) / window


def _alarms(level_w: np.ndarray, least_w: float | np.ndarray) -> np.ndarray:
    """Where the CUSUM peaks above ``least_w``, each side by itself."""
    cusum_w = sliding_cusum(level_w, _WINDOW, least_w)
    return np.union1d(_peaks(cusum_w, least_w), _peaks(-cusum_w, least_w))


def _peaks(cusum_w: np.ndarray, least_w: float | np.ndarray) -> np.ndarray:
    is_highest = cusum_w == maximum_filter1d(cusum_w, 2 * _WINDOW - 1)
    peaks = np.flatnonzero(is_highest & (cusum_w >= least_w))
    return peaks[np.diff(peaks, prepend=-_WINDOW) >= _WINDOW]


def _confirm(
    power_w: np.ndarray,
    start: np.ndarray,
    settled: np.ndarray,
    reach: int,
    least_w: float | np.ndarray,
) -> Steps:
    """The steps whose states differ enough, by their medians up to the next step or ``reach``."""
    offsets = np.arange(min(reach, _LONGEST_STATE))
    least_w = np.broadcast_to(np.asarray(least_w, power_w.dtype), power_w.shape)
    # Dropping a step widens its neighbours' states, so they are measured again.
    while True:
        after_w = power_w.take(settled[:, None] + offsets, mode="clip")
        before_w = power_w.take(start[:, None] - 1 - offsets, mode="clip")
        length_after = np.r_[start, len(power_w)][1:] - settled
        length_before = start - np.r_[0, settled][:-1]
        delta_w = _row_medians(after_w, length_after) - _row_medians(before_w, length_before)
        kept = np.abs(delta_w) >= least_w[start]
        if kept.all():
            return Steps(start, settled, delta_w)
        start = start[kept]
        settled = settled[kept]


def _row_medians(rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The median of each row's first ``lengths`` values."""
    lengths = np.clip(lengths, 1, rows.shape[1])[:, None]
    ordered = np.sort(np.where(np.arange(rows.shape[1]) < lengths, rows, np.inf))
    middle_two = np.hstack([(lengths - 1) // 2, lengths // 2])
    return np.take_along_axis(ordered, middle_two, 1).mean(axis=1)
