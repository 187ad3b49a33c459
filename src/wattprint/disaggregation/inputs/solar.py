"""Telling from a meter's export whether it is net of solar power."""

import math

import numpy as np

from wattprint.timeseries.timeline import Timeline

_DAY_S = 86_400
_HOUR_S = 3600
_NIGHT_FROM_NOON_S = 9.5 * _HOUR_S
_FEWEST_EXPORT_DAYS = 3
_MOST_NIGHT_SHARE = 0.05


def is_net_meter(timeline: Timeline, export_w: np.ndarray) -> bool:
    """Whether power goes out for an hour or more, on several days, and not as a logger's marker."""
    exporting = np.flatnonzero(export_w > 0)
    if timeline.duration_s[exporting].sum() < _HOUR_S:
        return False
    levels_w = export_w[exporting]
    if np.ptp(levels_w) == 0 and not 10 < levels_w[0] < 990:  # such as -9999 or -1
        return False
    # A pause of a night's length or more separates one day's export from the next.
    days = 1 + np.count_nonzero(np.diff(timeline.start_s[exporting]) > 4 * _HOUR_S)
    span_days = (timeline.end_s - timeline.start_s[0]) / _DAY_S
    needed = min(_FEWEST_EXPORT_DAYS, math.ceil(span_days / 7))
    return days >= needed or timeline.duration_s[exporting].sum() > needed * _DAY_S / 2


def exports_by_night(timeline: Timeline, export_w: np.ndarray) -> bool:
    """Whether more of the exported energy lies far from its own noon than panels could explain."""
    exporting = np.flatnonzero(export_w > 0)
    energy = export_w[exporting] * timeline.duration_s[exporting]
    middle_s = timeline.start_s[exporting] + timeline.duration_s[exporting] / 2
    after_midnight_s = (middle_s - _busiest_time_s(middle_s, energy) + _DAY_S / 2) % _DAY_S
    at_night = np.abs(after_midnight_s - _DAY_S / 2) > _NIGHT_FROM_NOON_S
    return bool(energy[at_night].sum() > _MOST_NIGHT_SHARE * energy.sum())


def looks_like_generation(timeline: Timeline, power_w: np.ndarray) -> bool:
    """Nothing all night and everything in a hump by day is what panels give, not what homes use."""
    span_s = timeline.end_s - timeline.start_s[0]
    if span_s < 2 * _DAY_S:
        return False
    grid = timeline.grid(_HOUR_S, align=24)
    grid = grid.part(0, min(grid.size, 24 * 60))
    usual_w = np.nan_to_num(timeline.mean(power_w, grid)).reshape(-1, 24).mean(axis=0)
    noon_s = _busiest_time_s((np.arange(24) + 0.5) * _HOUR_S, usual_w)
    centred_w = np.roll(usual_w, 12 - round(noon_s / _HOUR_S))
    measured_at_night = timeline.duration_s[~np.isnan(power_w)].sum() > 0.8 * span_s
    dark_w = max(centred_w[:2].max(), centred_w[-2:].max())
    return bool(
        measured_at_night
        and dark_w < min(0.01 * centred_w.max(), 20)
        and centred_w[9:15].min() > 0.3 * centred_w.max()
    )


def _busiest_time_s(time_s: np.ndarray, weights: np.ndarray) -> float:
    """The circular mean of the times of day."""
    turns = np.exp(2j * np.pi * (time_s % _DAY_S) / _DAY_S)
    return float(np.angle(weights @ turns) / (2 * np.pi) * _DAY_S)
