"""The load that never stops, month by month."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.resolution import is_rounded
from wattprint.disaggregation.methods.seasonal import LargeLoads
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.disaggregation.profile.settings import Home

_DAY_S = 86_400
_LOW_QUANTILE = 0.1
_DARK_W = 5
_EVENED_SAMPLES = 11
_DIP_REACH_S = 3 * 3600
_FEWEST_DAYS_A_MONTH = 5
_MOST_SAMPLES_A_DAY = 720


def floor_of(meter: Meter, profile: HomeProfile, large: LargeLoads) -> float:
    """The usual low of the home's use without its large loads, before any appliance is known."""
    rest_w = meter.timeline.mean(meter.power_w, large.grid) - large.parts_w.sum(axis=0)
    if profile.supply == "solar":
        rest_w += large.solar_w
    lows_w = daily_lows(rest_w, large.grid.step_s)
    return _usual(lows_w) if len(lows_w[~np.isnan(lows_w)]) else 0


def with_always_on(profile: HomeProfile, parts: Parts, meter: Meter, home: Home) -> HomeProfile:
    """The power that a typical day stays above nine tenths of the time, without the named parts."""
    grid = parts.grid
    rest_w = parts.meter_w - parts.power_w.sum(axis=0)
    if is_rounded(parts.meter_w, grid.step_s):
        profile = replace(profile, rounded=True)
        rest_w = _evened(rest_w)
    shown = _shows_use(parts, meter, profile)
    if not shown.all():
        # The networks take a dip for the floor some hours away, so the dead of night is best.
        deep = minimum_filter1d(shown.view(np.uint8), _DIP_REACH_S * 2 // grid.step_s + 1) > 0
        usable = [mask for mask in (deep, shown) if mask.mean() >= 0.1]
        if usable:
            rest_w[~usable[0]] = np.nan
    lows_w = daily_lows(rest_w, grid.step_s)
    known = ~np.isnan(lows_w)
    if not known.any():
        return profile
    day_s = _DAY_S // grid.step_s * grid.step_s
    middle_s = grid.start_s + day_s * (np.flatnonzero(known) + 0.5)
    zone = home.timezone or meter.zone
    clock = pd.to_datetime(middle_s, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    months, places = np.unique(clock.to_numpy().astype("datetime64[M]"), return_inverse=True)
    starts = pd.DatetimeIndex(months.astype("datetime64[s]")).tz_localize(
        zone, ambiguous=np.ones(len(months), bool), nonexistent="shift_forward"
    )
    by_month_w = [
        (int(start_s), _usual(lows_w[known][places == place]))
        for place, start_s in enumerate(starts.asi8)
        if np.count_nonzero(places == place) >= _FEWEST_DAYS_A_MONTH
    ]
    return replace(profile, always_on_w=_usual(lows_w), always_on_by_month_w=tuple(by_month_w))


def always_on_in(profile: HomeProfile, parts: Parts) -> np.ndarray | float:
    """The most that each sample may count as always on."""
    level_w = profile.always_on_at(parts.grid.edges_s()[:-1])
    if not profile.rounded:
        return level_w
    # A counter books a steady load in ticks, so the sample with the tick takes its neighbours' too.
    rest_w = np.maximum(parts.meter_w - parts.power_w.sum(axis=0), 0)
    return rest_w * (level_w / np.maximum(_evened(rest_w), 1))


def _evened(power_w: np.ndarray) -> np.ndarray:
    """The mean of the measured samples nearby; a gap stays one."""
    measured = ~np.isnan(power_w)
    sums_w = uniform_filter1d(np.nan_to_num(power_w), _EVENED_SAMPLES)
    shares = uniform_filter1d(measured.astype(np.float32), _EVENED_SAMPLES)
    return np.where(measured, sums_w / np.maximum(shares, 0.01), np.nan)


def daily_lows(power_w: np.ndarray, step_s: int) -> np.ndarray:
    """The low quantile of each 24 hours; NaN for those with far fewer readings than the others."""
    samples = _DAY_S // step_s
    padded_w = np.full(-(-len(power_w) // samples) * samples, np.nan, np.float32)
    padded_w[: len(power_w)] = power_w
    days_w = np.sort(padded_w.reshape(-1, samples)[:, :: samples // _MOST_SAMPLES_A_DAY or 1])
    counts = np.count_nonzero(~np.isnan(days_w), axis=1)
    lows_w = days_w[np.arange(len(days_w)), (_LOW_QUANTILE * counts).astype(int)]
    return np.where(counts >= 0.3 * counts.max(), lows_w, np.nan)


def _usual(lows_w: np.ndarray) -> float:
    return round(max(float(np.median(lows_w[~np.isnan(lows_w)])), 0), 1)


def _shows_use(parts: Parts, meter: Meter, profile: HomeProfile) -> np.ndarray:
    """Sunshine leaves false dips in the home's use, whether it is hidden, estimated or metered."""
    if "generation_w" in meter.flows:
        return meter.timeline.mean(meter.flows["generation_w"], parts.grid) < _DARK_W
    if profile.supply == "solar":
        return parts.meter_w - meter.timeline.mean(meter.power_w, parts.grid) < _DARK_W
    if profile.supply == "grid":
        return np.ones(parts.grid.size, bool)
    return parts.meter_w > 4 * _DARK_W
