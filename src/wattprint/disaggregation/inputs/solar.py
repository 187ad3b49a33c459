"""The hours in which solar power may hide a home's use from its meter."""

from dataclasses import dataclass, field

import numpy as np
from scipy.ndimage import maximum_filter1d

from wattprint.errors import WattprintError
from wattprint.timeseries.timeline import Timeline

_DAY_S = 86_400
_HOUR_S = 3600
_YEAR_DAYS = 365
# Panels give power for a while before they give more than the home uses, and on dull days too.
_MARGIN_S = 1.5 * _HOUR_S
_SHORTEST_REACH_S = 4.5 * _HOUR_S
_SEASON_DAYS = 21
_NIGHT_FROM_NOON_S = 9.5 * _HOUR_S
_LEAST_EXPORT_S = 900
_MOST_NIGHT_SHARE = 0.03


@dataclass(frozen=True)
class Daylight:
    """When a net meter does not show the home's use, as its export shows; no place is needed.

    ``noon_s`` is solar noon in seconds after midnight UTC. ``reach_s`` is how far daylight reaches
    to either side of it, on each day from ``first_day`` after 1970.
    """

    noon_s: float
    first_day: int
    reach_s: tuple[float, ...] = field(repr=False)

    def covers(self, timeline: Timeline) -> np.ndarray:
        """Which readings touch daylight."""
        day, from_noon_s = _solar_time(timeline, self.noon_s)
        day -= self.first_day
        days = len(self.reach_s)
        # A day that was not learnt from is like that day in another year, or else the nearest.
        other_year = np.where(day % _YEAR_DAYS < days, day % _YEAR_DAYS, day.clip(0, days - 1))
        day = np.where((day >= 0) & (day < days), day, other_year)
        return from_noon_s - timeline.duration_s / 2 < np.array(self.reach_s)[day]


def learn_daylight(timeline: Timeline, export_w: np.ndarray, source: str) -> Daylight | None:
    """The one decision on whether a meter is net of solar power; None if it is not."""
    if not _exports_power(timeline, export_w):
        return None
    energy = np.nan_to_num(export_w) * timeline.duration_s
    exporting = energy > 0
    middle_s = timeline.start_s + timeline.duration_s / 2
    noon_s = _busiest_time_s(middle_s[exporting], energy[exporting])
    day, from_noon_s = _solar_time(timeline, noon_s)
    at_night = exporting & (from_noon_s > _NIGHT_FROM_NOON_S)
    night_s = timeline.duration_s[at_night].sum()
    if night_s > _MOST_NIGHT_SHARE * timeline.duration_s[exporting].sum():
        raise WattprintError(
            f"{source} sends power out by night as well as by day, as with a battery or a reversed "
            "clamp and not solar alone; give the home's own consumption."
        )
    by_day = exporting & ~at_night
    reach_s = np.zeros(day[-1] - day[0] + 1)
    np.maximum.at(reach_s, day[by_day] - day[0], from_noon_s[by_day])
    reach_s = maximum_filter1d(reach_s, 2 * _SEASON_DAYS + 1) + _MARGIN_S
    return Daylight(noon_s, int(day[0]), tuple(np.maximum(reach_s, _SHORTEST_REACH_S).tolist()))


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


def _exports_power(timeline: Timeline, export_w: np.ndarray) -> bool:
    """Whether power goes out for longer than a glitch, and not as a logger's marker like -9999."""
    exporting = export_w > 0
    if timeline.duration_s[exporting].sum() < _LEAST_EXPORT_S:
        return False
    levels_w = export_w[exporting]
    return bool(np.ptp(levels_w) > 0 or 10 < levels_w[0] < 990)


def _solar_time(timeline: Timeline, noon_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Each reading's solar day since 1970, and its distance from that day's noon."""
    middle_s = timeline.start_s + timeline.duration_s / 2
    day, into_s = np.divmod(middle_s - noon_s + _DAY_S / 2, _DAY_S)
    return day.astype(int), np.abs(into_s - _DAY_S / 2)


def _busiest_time_s(time_s: np.ndarray, weights: np.ndarray) -> float:
    """The circular mean of the times of day."""
    turns = np.exp(2j * np.pi * (time_s % _DAY_S) / _DAY_S)
    return float(np.angle(weights @ turns) / (2 * np.pi) * _DAY_S)
