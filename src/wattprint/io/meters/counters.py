"""The energy between a cumulative counter's readings, through its glitches and resets."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.meters.scales import on_one_scale
from wattprint.timeseries.grid import epoch_seconds, utc_index
from wattprint.timeseries.intervals import IntervalSeries

# Energy per interval, or power, falls about as often as it rises.
RISES_A_FALL = 5
_HOUR_S = 3600
_MOST_KW = 100
# A rounding or a correction is no reset, and a wrong reading does not last.
_SMALL_FALL_KWH = 1.0
_FEWEST_FALLS = 10
_LONGEST_SPIKE = 3
_LONGEST_DIP = 5000
# 16 bits of Wh or kWh, 32 bits of Wh, and a dial's digits.
_TOPS_KWH = np.array([2**16 / 1000, 1e3, 1e4, 2**16, 1e5, 1e6, 2**32 / 1000])
_ROWS_STUDIED = 20_000


def climbs(columns: Iterable[np.ndarray]) -> bool:
    """Whether these series, each in time order, are counters."""
    rises = 0
    falls = 0
    dwarfs_its_steps = False
    for values in columns:
        known = values[:_ROWS_STUDIED][~np.isnan(values[:_ROWS_STUDIED])]
        steps = np.diff(known)
        rises += int((steps > 0).sum())
        falls += int((steps < 0).sum())
        dwarfs_its_steps |= bool(len(steps) and np.median(known) > 20 * np.median(np.abs(steps)))
    return rises > RISES_A_FALL * falls + (1 if dwarfs_its_steps else 12)


def is_register(values: np.ndarray) -> bool:
    """Whether a series rises so steadily that it can be no energy per interval."""
    known = values[:_ROWS_STUDIED][~np.isnan(values[:_ROWS_STUDIED])]
    steps = np.diff(known)
    if not (steps > 0).any() or np.count_nonzero(steps < 0) > len(steps) // 50:
        return False
    dwarfs_its_steps = np.median(known) > 100 * np.median(steps[steps > 0])
    return bool(np.count_nonzero(steps > 0) >= max(len(steps) / 3, 3 if dwarfs_its_steps else 20))


def is_net_register(total_kwh: np.ndarray) -> bool:
    """Whether a series, far too large to be energy per interval, runs backwards for hours."""
    known = total_kwh[~np.isnan(total_kwh)]
    if len(known) < _FEWEST_FALLS or np.median(np.abs(known)) < 2 * _MOST_KW:
        return False
    steps = np.diff(known)
    falls = steps[steps != 0] < 0
    falls_again = np.count_nonzero(falls[1:] & falls[:-1])
    dwarfs_its_steps = np.median(np.abs(known)) > 50 * np.quantile(np.abs(steps), 0.99)
    return bool(dwarfs_its_steps and falls_again > max(0.7 * falls.sum(), _FEWEST_FALLS))


def net_register_power(index: pd.DatetimeIndex, total_kwh: np.ndarray) -> IntervalSeries:
    """Mean power from each reading to the next, which is negative while the register falls."""
    known = ~np.isnan(total_kwh)
    lengths_s = np.diff(epoch_seconds(index[known]))
    power_kw = np.diff(total_kwh[known]) * _HOUR_S / lengths_s
    power_kw[np.abs(power_kw) > _MOST_KW] = np.nan
    return IntervalSeries(index[known][:-1], power_kw * 1000, lengths_s)


def counter_power(
    index: pd.DatetimeIndex,
    total_kwh: np.ndarray,
    source: str,
    notes: list[str],
    *,
    on_change: bool,
) -> IntervalSeries:
    """Mean power from each reading of a counter to the next."""
    known = ~np.isnan(total_kwh)
    if known.sum() < 2:
        raise WattprintError(
            f"{source} has fewer than two readings of its counter; give a longer recording."
        )
    time_s = epoch_seconds(index[known])
    total_kwh = total_kwh[known]
    rescaled_kwh = on_one_scale(time_s, total_kwh)
    if rescaled_kwh is not None:
        total_kwh = rescaled_kwh
        notes.append(
            "The counter changes its unit by a factor of 1,000 along the way; each stretch was "
            "taken in the unit that fits a home."
        )
    seam = int(np.argmin(time_s % _HOUR_S == 0))
    if on_change and seam > 2 and total_kwh[seam] < total_kwh[seam - 1]:
        # The fall shows that Home Assistant's hourly rows hold each closing value under the start.
        time_s[:seam] += _HOUR_S
        kept = (np.arange(len(time_s)) >= seam) | (time_s < time_s[seam])
        time_s = time_s[kept]
        total_kwh = total_kwh[kept]
        notes.append("The older rows are hourly statistics, and each was moved to its hour's end.")
    rows, energy_kwh, mended = energy_between(time_s, total_kwh)
    if not len(energy_kwh):
        raise WattprintError(f"The counter in {source} never rises; check the column.")
    notes += mended
    lengths_s = np.diff(time_s[rows])
    starts = utc_index(np.rint(time_s[rows[:-1]] * 1e6).astype(np.int64)).tz_convert(index.tz)
    return IntervalSeries(starts, energy_kwh * 1000 * _HOUR_S / lengths_s, lengths_s)


def energy_between(
    time_s: np.ndarray, total_kwh: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The rows that can be believed, the kWh from each to the next (NaN if lost), and notes."""
    rows = np.flatnonzero(_believable(total_kwh))
    before = total_kwh[rows[:-1]]
    after = total_kwh[rows[1:]]
    hours = np.diff(time_s[rows]) / _HOUR_S
    resets = after < before
    energy_kwh = np.where(resets, after, after - before)
    energy_kwh[resets] += _left_before_rollover(before[resets], total_kwh[rows])
    usual_kw = np.quantile((energy_kwh / hours)[~resets], 0.9) if (~resets).any() else _MOST_KW
    # A counter that has stood still may be catching up.
    moved_s = np.where(np.r_[True, after != before], time_s[rows], -np.inf)
    still_h = (time_s[rows[1:]] - np.maximum.accumulate(moved_s)[:-1]) / _HOUR_S
    # Another meter's reading, or a first one after a start at zero, is no energy of this home's.
    most_kwh = np.where(
        resets | (before == 0),
        min(_MOST_KW, 10 * usual_kw + 5) * np.maximum(hours, 0.25),
        max(10 * usual_kw, _MOST_KW) * np.maximum(still_h, 0.25),
    )
    lost = energy_kwh > most_kwh
    counts = {
        "readings of the counter were glitches and were passed over": len(total_kwh) - len(rows),
        "resets of the counter were bridged": (resets & ~lost).sum(),
        "jumps of the counter were too large to be use, and are gaps": lost.sum(),
    }
    notes = [f"{count:,} {what}." for what, count in counts.items() if count]
    return rows, np.where(lost, np.nan, energy_kwh), notes


def _left_before_rollover(last_kwh: np.ndarray, total_kwh: np.ndarray) -> np.ndarray:
    """What a counter that ran out of bits or digits still counted after each of these readings."""
    if not len(last_kwh):
        return last_kwh
    top_kwh = _TOPS_KWH[min(np.searchsorted(_TOPS_KWH, total_kwh.max()), len(_TOPS_KWH) - 1)]
    left_kwh = top_kwh - last_kwh
    # One that is reset each day stops anywhere, and one that rolls over always at its top.
    is_rollover = (left_kwh >= 0) & (left_kwh <= np.diff(total_kwh).max())
    return left_kwh * is_rollover.all()


def _believable(total_kwh: np.ndarray) -> np.ndarray:
    """All readings but the dips and spikes that come back, and small corrections."""
    kept = np.ones(len(total_kwh), bool)
    for fall in (np.flatnonzero(np.diff(total_kwh) < 0) + 1).tolist():
        first = max(fall - 50, 0)
        earlier = np.flatnonzero(kept[first:fall]) + first
        if not kept[fall] or not len(earlier):
            continue
        level_kwh = total_kwh[earlier[-1]]
        drop_kwh = level_kwh - total_kwh[fall]
        if drop_kwh <= 0:
            continue
        later = total_kwh[fall : fall + _LONGEST_DIP]
        dip_rows = int(np.argmax(later >= level_kwh))
        spike_rows = int(np.argmin(total_kwh[earlier[::-1]] > total_kwh[fall]))
        is_spike = 0 < spike_rows <= _LONGEST_SPIKE
        is_small = drop_kwh < min(_SMALL_FALL_KWH, total_kwh[fall] / 10)
        leaps_back = later[dip_rows] - later[dip_rows - 1] >= 0.9 * drop_kwh
        if dip_rows and (leaps_back or is_small) and not (is_spike and dip_rows > _LONGEST_SPIKE):
            kept[fall : fall + dip_rows] = False
        elif is_spike and total_kwh[fall] > 0:
            kept[earlier[-spike_rows:]] = False
        elif is_small:
            kept[fall:] &= total_kwh[fall:] >= level_kwh
    return kept
