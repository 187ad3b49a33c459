"""Whether a meter counts the wrong way round: homes draw power at night, and in bursts."""

import numpy as np
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError, option
from wattprint.timeseries.grid import epoch_seconds
from wattprint.timeseries.intervals import IntervalSeries

_HOUR_S = 3600
_NIGHT = [23, 0, 1, 2, 3]
_NOISE_W = 10
# A battery's inverter holds the meter about this close to zero, on either side.
_BATTERY_BIAS_W = 50
_BURST_S = 2 * _HOUR_S
_ROWS_STUDIED = 50_000


def is_reversed(net: IntervalSeries, name: str, *, is_clock_known: bool) -> bool:
    """Whether what this series counts as export is import.

    If only the time of day could tell, and that is not known, the series is refused.
    """
    power_w = np.nan_to_num(net.power_w)
    if power_w.min() > -_NOISE_W:
        return False
    duration_s = np.where(np.isnan(net.power_w), 0, net.duration_s)
    if np.median(net.duration_s) > 2 * _HOUR_S:  # such rows have no time of day
        return False
    middle_s = epoch_seconds(net.index) + duration_s / 2 + net.index[0].utcoffset().total_seconds()
    hours = (middle_s // _HOUR_S % 24).astype(int)
    measured_s = np.bincount(hours, duration_s, 24)

    def by_hour(values: np.ndarray) -> np.ndarray:
        means = np.bincount(hours, values * duration_s, 24) / np.maximum(measured_s, 1)
        return np.where(measured_s > 0, means, np.nan)

    out_w = by_hour(np.maximum(-power_w, 0))
    in_w = by_hour(np.maximum(power_w, 0))
    out_share = by_hour(power_w < -_NOISE_W)
    in_share = by_hour(power_w > _NOISE_W)
    # Each row is the five hours from an hour of the shown clock, any of which may be the night.
    nights = (np.arange(24)[:, None] + np.arange(len(_NIGHT))) % 24
    is_measured = measured_s[nights].sum(axis=1) >= _HOUR_S

    def by_night(hourly: np.ndarray) -> np.ndarray:
        return np.nansum((hourly * measured_s)[nights], axis=1) / np.maximum(
            measured_s[nights].sum(axis=1), 1
        )

    night = _NIGHT[0]
    if np.nansum(in_w) < 0.01 * np.nansum(out_w):
        # No home only exports, unless a battery carries it from one sunny day to the next.
        if is_clock_known and not is_measured[night]:
            return False
        if not is_clock_known and not is_measured.all():
            return _bursts(net) < 0
        darkest_w = by_night(out_w)[night] if is_clock_known else by_night(out_w).min()
        return bool(darkest_w > min(_BATTERY_BIAS_W, 0.05 * np.nanmax(out_w)))

    exports = is_measured & (by_night(out_share) > 0.8) & (by_night(in_share) < 0.05)
    exports &= by_night(out_w) > min(_BATTERY_BIAS_W, 0.05 * np.nanmax(out_w))
    if not exports.any() or (is_clock_known and not exports[night]):
        return False
    bursts = _bursts(net)
    if is_clock_known:
        return bursts <= 0  # else the clock is another's, or something generates at night
    may_be_right = (~is_measured | (by_night(out_share) < 0.05)).any()
    if bursts > 0 or (may_be_right and bursts == 0 and not exports[night]):
        return False
    if not may_be_right or (bursts < 0 and exports[night]):
        return True
    raise WattprintError(
        f"{name} either exports at night or has its sign reversed, which only the home's clock "
        f"can tell; give {option('tz')}."
    )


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
