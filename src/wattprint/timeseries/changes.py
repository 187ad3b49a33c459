"""Histories whose rows are written only when the value changes."""

import numpy as np
import pandas as pd

from wattprint.timeseries.grid import epoch_seconds
from wattprint.timeseries.timeline import PUSHED_PERIOD_S, thinned

_HOUR_S = 3600
_DAY_S = 86_400
# A sensor may rest for days, but a logger that is silent for longer has stopped.
_LONGEST_SILENCE_S = 7 * _DAY_S
_SHORTEST_OUTAGE_S = 15 * 60
# An outage is this many times as long as the silences that a sensor keeps every few days.
_TIMES_ITS_HABIT = 6
_FEWEST_FOR_HABITS = 30
_FEWEST_REPEATS = 10
_LAST_HOLD_S = 60
_ROWS_STUDIED = 20_000


def is_written_on_change(index: pd.DatetimeIndex, values: np.ndarray) -> bool:
    """No steady period, no value twice in a row, and silences too many to be outages."""
    values = values[:_ROWS_STUDIED]
    wait_s = np.diff(epoch_seconds(index[:_ROWS_STUDIED]))
    if len(wait_s) < 10 or np.mean(values[1:] == values[:-1]) > 0.005:
        return False
    usual_s = np.median(wait_s)
    long = wait_s > max(4 * usual_s, 120) if usual_s < 120 else np.abs(wait_s / usual_s - 1) > 0.2
    steady_share = np.mean(np.abs(np.diff(wait_s)) <= 0.3 * wait_s[1:])
    # At a steady period, a meter with few distinct values would give one twice now and then.
    few = len(np.unique(values)) < len(wait_s) / 4
    return bool((steady_share < 0.6 or few) and long.sum() >= 5 and long.mean() > 0.005)


def holding_times_s(start_s: np.ndarray, is_outage: np.ndarray) -> np.ndarray:
    """Each change holds until the next, unless an outage follows; the last, for no known time."""
    wait_s = np.diff(start_s, append=start_s[-1])
    longest_s = np.where(is_outage, _LAST_HOLD_S, np.inf)
    longest_s[hourly_statistics(start_s)] = _HOUR_S
    return np.minimum(wait_s, longest_s)


def outages(start_s: np.ndarray, power_w: np.ndarray) -> np.ndarray:
    """Which changes are followed by a silence that is unlike this sensor."""
    wait_s = np.diff(start_s, append=start_s[-1])
    judged = ~np.isnan(power_w) & ~hourly_statistics(start_s)
    limit_s = np.full(len(wait_s), float(_LONGEST_SILENCE_S))
    if judged.sum() >= _FEWEST_FOR_HABITS:
        # Panels at night and a plug between uses rest at their floor, for far longer than they
        # keep any other value. The floor has habits of its own, and zero books nothing.
        size = np.abs(power_w)
        rests = judged & (size <= 1.1 * size[judged].min() + 2)
        days = wait_s[judged].sum() / _DAY_S
        busy_s = wait_s[judged & ~rests]
        rank = max(4, days / 2, min(len(busy_s) / 1000, 5 * days))
        limit_s[~rests] = _longest_usual_s(busy_s, round(min(rank, max(4, len(busy_s) / 20))))
        limit_s[rests & (size > 0)] = np.maximum(
            _longest_usual_s(wait_s[rests], 2), _longest_usual_s(wait_s[judged], 4)
        )
    return judged & (wait_s > limit_s)


def frozen_rows(index: pd.DatetimeIndex, power_w: np.ndarray) -> np.ndarray | None:
    """The rows in which a lively sensor only repeats one high value for long; None if none.

    A value near the mean stays, since a meter may have spread an outage's true energy so.
    """
    is_new = np.r_[True, power_w[1:] != power_w[:-1]]
    repeats = np.flatnonzero(~is_new)
    if len(repeats) < _FEWEST_REPEATS:
        return None
    firsts = repeats[np.diff(repeats, prepend=-1) > 1]
    lasts = repeats[np.diff(repeats, append=len(power_w) + 1) > 1]
    is_long = epoch_seconds(index[lasts]) - epoch_seconds(index[firsts]) >= _DAY_S / 2
    is_long &= lasts - firsts >= _FEWEST_REPEATS
    if not is_long.any():
        return None
    is_frozen = np.zeros(len(power_w), bool)
    for first, last in zip(firsts[is_long], lasts[is_long], strict=True):
        is_frozen[first : last + 1] = True
    live = ~is_frozen & ~np.isnan(power_w)
    if live.sum() < _FEWEST_FOR_HABITS or is_new[live].mean() < 0.5:
        return None
    is_frozen &= np.abs(power_w) > 1.5 * np.abs(power_w[live]).mean()
    return is_frozen if is_frozen.any() else None


def _longest_usual_s(wait_s: np.ndarray, rank: int) -> float:
    """The longest silence that is no outage, if the ``rank``-th longest is none."""
    if len(wait_s) < _FEWEST_FOR_HABITS:
        return _LONGEST_SILENCE_S
    habit_s = np.partition(wait_s, -rank)[-rank]
    return float(np.clip(_TIMES_ITS_HABIT * habit_s, _SHORTEST_OUTAGE_S, _LONGEST_SILENCE_S))


def hourly_statistics(start_s: np.ndarray) -> np.ndarray:
    """Which rows are a history's older hourly means: those on the hour up front."""
    leading = np.logical_and.accumulate(start_s % _HOUR_S == 0)
    return leading & (np.count_nonzero(np.diff(start_s[leading]) == _HOUR_S) >= 3)


def sampling_period_s(duration_s: np.ndarray) -> float:
    """How often the sensor looks: at a period of which all waits are multiples, or else at once."""
    wait_s = thinned(duration_s[duration_s > 0])
    if not len(wait_s):
        return 1.0
    period_s = float(np.median(wait_s[wait_s < 1.5 * np.quantile(wait_s, 0.05)]))
    periods = wait_s / period_s
    is_polled = np.mean(np.abs(periods - np.rint(periods)) < 0.1) > 0.9
    return period_s if is_polled else min(period_s, PUSHED_PERIOD_S)
