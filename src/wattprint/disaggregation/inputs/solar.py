"""The hours in which solar power may hide a home's use from its meter."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from wattprint.errors import WattprintError
from wattprint.timeseries.timeline import Timeline

_DAY_S, _HOUR_S = 86_400, 3600
# Panels give power for a while before they give more than the home uses, and on dull days too.
_MARGIN_S, _SHORTEST_REACH_S, _SEASON_DAYS = 1.5 * _HOUR_S, 4.5 * _HOUR_S, 21
_LEAST_EXPORT_S, _MOST_NIGHT_SHARE = 900, 0.03


def exports_power(timeline: Timeline, export_w: np.ndarray) -> bool:
    """Whether power goes out for longer than a glitch, and not as a logger's marker like -9999."""
    out = export_w > 0
    levels_w = export_w[out][:1000]
    return bool(
        timeline.duration_s[out].sum() >= _LEAST_EXPORT_S
        and (np.ptp(levels_w) > 0 or 10 < levels_w[0] < 990)
    )


def daylight(timeline: Timeline, export_w: np.ndarray, source: str) -> np.ndarray:
    """Which readings touch daylight, as the export shows it; where the home is, is not known."""
    middle_s, weights = (
        timeline.start_s + timeline.duration_s / 2,
        np.nan_to_num(export_w) * timeline.duration_s,
    )
    out = weights > 0
    noon_s = _busiest_time_s(middle_s[out], weights[out])
    day, into_s = np.divmod(middle_s - noon_s + _DAY_S / 2, _DAY_S)
    day, away_s = (day - day[0]).astype(int), np.abs(into_s - _DAY_S / 2)
    night = out & (away_s > 9.5 * _HOUR_S)
    if timeline.duration_s[night].sum() > _MOST_NIGHT_SHARE * timeline.duration_s[out].sum():
        raise WattprintError(
            f"{source} sends power out by night as well as by day, as with a battery or a reversed "
            "clamp and not solar alone; give the home's own consumption."
        )
    reach_s, seen = np.zeros(day[-1] + 1), out & ~night
    np.maximum.at(reach_s, day[seen], away_s[seen])
    reach_s = np.maximum(
        maximum_filter1d(reach_s, 2 * _SEASON_DAYS + 1) + _MARGIN_S, _SHORTEST_REACH_S
    )
    return out | (away_s - timeline.duration_s / 2 < reach_s[day])


def looks_like_generation(timeline: Timeline, power_w: np.ndarray) -> bool:
    """Nothing all night and everything in a hump by day is what panels give, not what homes use."""
    if timeline.end_s - timeline.start_s[0] < 2 * _DAY_S:
        return False
    grid = timeline.grid(_HOUR_S, align=24)
    if grid.size > 24 * 60:
        grid = grid.part(0, 24 * 60)
    hours_w = np.nan_to_num(timeline.mean(power_w, grid)).reshape(-1, 24)
    usual_w = hours_w.mean(axis=0)
    around = np.roll(
        usual_w, 12 - round(_busiest_time_s((np.arange(24) + 0.5) * _HOUR_S, usual_w) / _HOUR_S)
    )
    measured_at_night = timeline.duration_s[~np.isnan(power_w)].sum() > 0.8 * (
        timeline.end_s - timeline.start_s[0]
    )
    dark_w = max(around[:2].max(), around[-2:].max())
    return bool(
        measured_at_night
        and dark_w < min(0.01 * around.max(), 20)
        and around[9:15].min() > 0.3 * around.max()
    )


def _busiest_time_s(time_s: np.ndarray, weights: np.ndarray) -> float:
    return float(
        np.angle(weights @ np.exp(2j * np.pi * (time_s % _DAY_S) / _DAY_S)) / (2 * np.pi) * _DAY_S
    )
