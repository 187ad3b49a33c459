"""Whether a meter counts the wrong way round: export happens by day, and use comes in bursts."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError, option
from wattprint.timeseries.grid import epoch_seconds
from wattprint.timeseries.intervals import IntervalSeries
from wattprint.timeseries.plausibility import SHORTEST_RECORDING_S

_HOUR_S = 3600
_DAY_S = 86_400
_NOON = 12
# For each hour of the shown clock that might be noon: how near noon each hour is, from 1 to -1.
_HEIGHT = np.cos(2 * np.pi * (np.arange(24)[:, None] - np.arange(24)) / 24)
_IS_DARK = _HEIGHT < -0.8
# The mean height of a day's solar energy is about 0.8, and that of a home's use under 0.3.
_SOLAR_HEIGHT = 0.6
_NOISE_W = 10
_NEGLIGIBLE = 0.01
# A battery's inverter holds the meter this close to zero, on either side.
_BATTERY_BIAS_W = 100
_BURST_S = 2 * _HOUR_S
_ROWS_STUDIED = 50_000


@dataclass(frozen=True)
class _UsualDay:
    """The mean flow in and out at each hour of the shown clock, less any battery's bias."""

    in_w: np.ndarray
    out_w: np.ndarray
    is_measured: np.ndarray

    @classmethod
    def of(cls, net: IntervalSeries) -> "_UsualDay":
        power_w = np.nan_to_num(net.power_w)
        duration_s = np.where(np.isnan(net.power_w), 0, net.duration_s)
        ahead_s = net.index[0].utcoffset().total_seconds()
        hours = ((epoch_seconds(net.index) + duration_s / 2 + ahead_s) // _HOUR_S % 24).astype(int)
        measured_s = np.bincount(hours, duration_s, 24)

        def by_hour(values: np.ndarray) -> np.ndarray:
            return np.bincount(hours, values * duration_s, 24) / np.maximum(measured_s, 1)

        bias_w = np.clip(0.05 * by_hour(np.abs(power_w)).max(), _NOISE_W, _BATTERY_BIAS_W)
        in_w = by_hour(power_w * (power_w > bias_w))
        out_w = by_hour(-power_w * (power_w < -bias_w))
        return cls(in_w, out_w, measured_s > 0)

    def is_solar(self, flow_w: np.ndarray, other_w: np.ndarray) -> np.ndarray:
        """For each hour that might be noon: whether a flow keeps to daylight, unlike the other."""
        height = _HEIGHT @ flow_w / max(flow_w.sum(), 1e-9)
        other_height = _HEIGHT @ other_w / other_w.sum() if other_w.any() else -1
        dark_w = (_IS_DARK * flow_w).max(axis=1)
        return (
            (height > _SOLAR_HEIGHT) & (other_height < height - 0.3) & (dark_w < 0.1 * flow_w.max())
        )


def is_reversed(net: IntervalSeries, name: str, *, is_clock_known: bool) -> bool:
    """Whether what this series counts as export is import.

    If only the time of day could tell, and that is not known, the series is refused.
    """
    if not np.fmin.reduce(net.power_w) < -_NOISE_W or np.median(net.duration_s) > 2 * _HOUR_S:
        return False
    if net.duration_s.sum() < SHORTEST_RECORDING_S:
        return False
    day = _UsualDay.of(net)
    if day.out_w.sum() <= _NEGLIGIBLE * day.in_w.sum():
        return False
    if day.in_w.sum() < _NEGLIGIBLE * day.out_w.sum():
        fits_as_it_is = day.is_solar(day.out_w, np.zeros(24))
        # A home only exports if it is seen by day alone, or a battery carries it through the night.
        if is_clock_known and day.is_measured[_HEIGHT[_NOON] < -0.4].any():
            return not fits_as_it_is[_NOON]
        if day.is_measured.all():
            return not fits_as_it_is.any()
        return _bursts(net) < 0 and np.nanmin(net.power_w) < 2 * np.nanmedian(net.power_w)

    # A battery may take up nearly all the sunshine, so that no hump is left to go by.
    is_mostly_out = day.out_w.sum() > 2 * day.in_w.sum() and _HEIGHT[_NOON] @ day.out_w < 0
    if is_clock_known and is_mostly_out and day.is_measured.all() and _bursts(net) < 0:
        return True

    fits_reversed = day.is_solar(day.in_w, day.out_w) & (_IS_DARK @ day.is_measured)
    is_one_marker = np.ptp(net.power_w[net.power_w < 0]) == 0 and np.nanmean(net.power_w < 0) < 0.2
    if is_one_marker or not (fits_reversed[_NOON] if is_clock_known else fits_reversed.any()):
        return False
    bursts = _bursts(net)
    if bursts > 0:  # the clock is another's, or something generates at night
        return False
    if is_clock_known:
        return True
    fits_as_it_is = day.is_solar(day.out_w, day.in_w)
    # On any clock, sunshine keeps to fewer hours than a home's use.
    narrower_by = _narrowness(day.in_w) - _narrowness(day.out_w)
    if narrower_by < 0 or (bursts == 0 and fits_as_it_is[_NOON]):
        return False
    is_plain = narrower_by > 0.1 and day.in_w.sum() > 0.1 * day.out_w.sum()
    if is_plain and not fits_as_it_is[_NOON] and (bursts < 0 or fits_reversed[_NOON]):
        return True
    raise WattprintError(
        f"{name} either exports at night or has its sign reversed, which only the home's clock "
        f"can tell; give {option('tz')}."
    )


def reversed_stretch(net: IntervalSeries) -> np.ndarray | None:
    """The rows before or after a clamp was turned round, in a home that never exports."""
    is_out = net.power_w < -_NOISE_W
    if not is_out.any():
        return None
    first, last = np.flatnonzero(is_out)[[0, -1]]
    rows = slice(first, last + 1)
    if net.duration_s[is_out].sum() < _DAY_S or (net.power_w[rows] > _NOISE_W).any():
        return None
    stretch = IntervalSeries(net.index[rows], net.power_w[rows], net.duration_s[rows])
    return net.power_w < 0 if is_reversed(stretch, "", is_clock_known=False) else None


def exports_in_the_dark(net: IntervalSeries) -> bool:
    """Whether a good part of what goes out does so around midnight."""
    if np.median(net.duration_s) > 2 * _HOUR_S:
        return False
    out_w = _UsualDay.of(net).out_w
    return bool(out_w[_IS_DARK[_NOON]].sum() > 0.1 * out_w.sum() + 5 * _NOISE_W)


def _narrowness(hourly_w: np.ndarray) -> float:
    """1 for a flow that comes in a single hour, and 0 for one that is even all day."""
    return float((_HEIGHT @ hourly_w).max() / hourly_w.sum())


def _bursts(net: IntervalSeries) -> int:
    """1 if brief departures from the level go up, as appliances make them; -1 if down; else 0."""
    power_w = net.power_w[~np.isnan(net.power_w)]
    step = len(power_w) // _ROWS_STUDIED + 1
    rows = int(np.clip(_BURST_S / (step * max(np.median(net.duration_s), 1)), 4, 240))
    power_w = power_w[::step]
    departures_w = power_w - median_filter(power_w, rows // 2 * 2 + 1, mode="nearest")
    up = np.square(np.maximum(departures_w, 0)).sum()
    down = np.square(np.minimum(departures_w, 0)).sum()
    return int(up > 3 * down) - int(down > 3 * up)
