"""The energy between a cumulative counter's readings, through its glitches and resets."""

import numpy as np

_MOST_KW = 100
# A rounding or a correction is no reset, and a wrong reading does not last.
_SMALL_FALL_KWH, _LONGEST_SPIKE, _LONGEST_DIP = 1.0, 3, 5000


def climbs(columns: list[np.ndarray]) -> bool:
    """Whether these are counters. Energy per interval, or power, falls as often as it rises."""
    rises = falls = 0
    large = False
    for values in columns:
        values = values[:20_000][~np.isnan(values[:20_000])]
        steps = np.diff(values)
        rises, falls = rises + int((steps > 0).sum()), falls + int((steps < 0).sum())
        large |= bool(len(steps) and np.median(values) > 20 * np.median(np.abs(steps)))
    return rises > 5 * falls + (1 if large else 12)


def energy_between(
    time_s: np.ndarray, total_kwh: np.ndarray
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The rows that can be believed, the kWh from each to the next (NaN if lost), and notes."""
    kept, level = np.ones(len(total_kwh), bool), total_kwh.copy()
    for fall in (np.flatnonzero(np.diff(total_kwh) < 0) + 1).tolist():
        if not kept[fall]:
            continue
        earlier = np.flatnonzero(kept[max(fall - 50, 0) : fall]) + max(fall - 50, 0)
        if not len(earlier) or (drop := level[earlier[-1]] - level[fall]) <= 0:
            continue
        later = total_kwh[fall : fall + _LONGEST_DIP]
        back = int(np.argmax(later >= level[earlier[-1]]))
        above = int(np.argmin(level[earlier[::-1]] > level[fall]))
        if (
            back
            and (
                later[back] - later[back - 1] >= 0.9 * drop
                or drop < min(_SMALL_FALL_KWH, level[fall] / 10)
            )
            and not 0 < above <= _LONGEST_SPIKE < back
        ):
            kept[fall : fall + back] = False
        elif 0 < above <= _LONGEST_SPIKE and level[fall] > 0:
            kept[earlier[-above:]] = False
        elif drop < min(_SMALL_FALL_KWH, level[fall] / 10):
            kept[fall:] &= total_kwh[fall:] >= level[earlier[-1]]
    rows = np.flatnonzero(kept)
    before, after, hours = total_kwh[rows[:-1]], total_kwh[rows[1:]], np.diff(time_s[rows]) / 3600
    resets = after < before
    energy_kwh = np.where(resets, after, after - before)
    usual_kw = np.quantile((energy_kwh / hours)[~resets], 0.9) if (~resets).any() else _MOST_KW
    # Another meter's reading, or a first one after a start at zero, is no energy of this home's.
    suspect = resets | (before == 0)
    # A counter that has stood still may be catching up.
    rose = np.r_[True, after != before]
    still_h = (
        time_s[rows[1:]] - np.maximum.accumulate(np.where(rose, time_s[rows], -np.inf))[:-1]
    ) / 3600
    lost = energy_kwh > np.where(
        suspect,
        min(_MOST_KW, 10 * usual_kw + 5) * np.maximum(hours, 0.25),
        max(10 * usual_kw, _MOST_KW) * np.maximum(still_h, 0.25),
    )
    notes = {
        "readings of the counter were glitches and were passed over": (~kept).sum(),
        "resets of the counter were bridged": (resets & ~lost).sum(),
        "jumps of the counter were too large to be use, and are gaps": lost.sum(),
    }
    return (
        rows,
        np.where(lost, np.nan, energy_kwh),
        [f"{count:,} {note}." for note, count in notes.items() if count],
    )
