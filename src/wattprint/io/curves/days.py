"""Making every day the same length, and counting what that took."""

from collections import Counter

import numpy as np

_MOST_MISSING = 1 / 6
_CHANGE_HOUR = 2
NOTES = {
    "short": "{:,} days of 23 hours had their skipped hour filled in.",
    "long": "{:,} days of 25 hours had their repeated hour averaged.",
    "filled": "{:,} curves had a few missing points filled in from their neighbours.",
    "sparse": "{:,} curves lack over a sixth of their points and cannot be used.",
    "overlong": "{:,} curves are longer than the others and cannot be used.",
    "repeated": "{:,} readings repeat a time and were averaged.",
    "unplaced": "{:,} readings have no customer or no valid time and were left out.",
}


def may_change_clocks(days: np.ndarray) -> np.ndarray:
    """Whether each date, in days since 1970, is a Sunday in a month in which clocks change."""
    month = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
    return ((days + 3) % 7 == 6) & np.isin(month, (3, 4, 9, 10, 11))


def lengths_of(values: np.ndarray) -> np.ndarray:
    """How far each row is filled."""
    filled = ~np.isnan(values)
    return np.where(filled.any(axis=1), values.shape[1] - filled[:, ::-1].argmax(axis=1), 0)


def to_one_length(
    values: np.ndarray, points: int, days: np.ndarray | None, counts: Counter[str]
) -> np.ndarray:
    """Rows of ``points``, from a table in which a day of 23 or 25 hours is shorter or longer."""
    lengths, hour = lengths_of(values), points // 24 if points % 24 == 0 else 0
    curves, at = np.ascontiguousarray(values[:, :points]), _CHANGE_HOUR * hour
    long = (lengths == points + hour) & bool(hour)
    if long.any():
        both = values[long, at : at + 2 * hour].reshape(-1, 2, hour).mean(axis=1)
        curves[long] = np.hstack(
            [values[long, :at], both, values[long, at + 2 * hour : points + hour]]
        )
    if hour and days is not None:
        short = (lengths == points - hour) & may_change_clocks(days)
        curves[short, at + hour :] = curves[short, at:-hour]
        curves[short, at : at + hour] = np.nan
    overlong = (lengths > points) & ~long
    counts.update(long=int(long.sum()), overlong=int(overlong.sum()), sparse=-int(overlong.sum()))
    curves[overlong] = np.nan
    return curves


def fill_gaps(curves: np.ndarray, days: np.ndarray | None, counts: Counter[str]) -> None:
    """Join up each curve's few missing points in place, and blank a curve that lacks many."""
    rows = np.flatnonzero(~np.isfinite(curves).all(axis=1))
    missing, points = ~np.isfinite(curves[rows]), curves.shape[1]
    sparse = missing.mean(axis=1) > _MOST_MISSING
    short = (missing.sum(axis=1) * 24 == points) & ~missing[:, points // 6 :].any(axis=1)
    short &= False if days is None else may_change_clocks(days[rows])
    counts.update(
        sparse=int(sparse.sum()), short=int(short.sum()), filled=int((~sparse & ~short).sum())
    )
    curves[rows[sparse]] = np.nan

    rows, missing, places = rows[~sparse], missing[~sparse], np.arange(points)
    before = np.maximum.accumulate(np.where(missing, -1, places), axis=1)
    after = np.minimum.accumulate(np.where(missing, points, places)[:, ::-1], axis=1)[:, ::-1]
    before, after = np.where(before < 0, after, before), np.where(after == points, before, after)
    first, last = (np.take_along_axis(curves[rows], ends, axis=1) for ends in (before, after))
    curves[rows] = first + (last - first) * (places - before) / np.maximum(after - before, 1)
