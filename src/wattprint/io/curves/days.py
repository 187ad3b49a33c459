"""Making every day the same length, and counting what that took."""

from collections import Counter

import numpy as np

from wattprint.errors import option
from wattprint.io.tables.slots import lengths_of

MOST_MISSING = 1 / 6
_CHANGE_HOUR = 2


def notes_of(counts: Counter[str]) -> list[str]:
    """A sentence for each kind of mend that was counted."""
    sentences = {
        "counter": "customers' readings were taken as counters, so each point is the rise over its "
        f"slot; {option('kind', 'intervals')} says otherwise",
        "mended_counter": "counters had glitches, resets or jumps, which were passed over",
        "short": "days of 23 hours had their skipped hour filled in",
        "long": "days of 25 hours had their repeated hour averaged",
        "filled": "curves had a few missing points filled in from their neighbours",
        "sparse": "curves lack over a sixth of their points and cannot be used",
        "overlong": "curves are longer than the others and cannot be used",
        "repeated": "readings repeat a time and were averaged",
        "unplaced": "readings have no customer or no valid time and were left out",
    }
    return [f"{counts[kind]:,} {sentence}." for kind, sentence in sentences.items() if counts[kind]]


def may_change_clocks(days: np.ndarray) -> np.ndarray:
    """Whether each date, in days since 1970, is a Sunday in a month in which clocks change."""
    month = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12 + 1
    return ((days + 3) % 7 == 6) & np.isin(month, (3, 4, 9, 10, 11))


def to_one_length(
    values: np.ndarray, points: int, days: np.ndarray | None, counts: Counter[str]
) -> np.ndarray:
    """Rows of ``points``, from a table in which a day of 23 or 25 hours is shorter or longer."""
    lengths = lengths_of(values)
    hour = points // 24 if points % 24 == 0 else 0
    at = _CHANGE_HOUR * hour
    curves = np.ascontiguousarray(values[:, :points])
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
    # Blanked, an overlong curve would be counted again as sparse.
    counts.update(long=int(long.sum()), overlong=int(overlong.sum()), sparse=-int(overlong.sum()))
    curves[overlong] = np.nan
    return curves


def fill_gaps(curves: np.ndarray, days: np.ndarray | None, counts: Counter[str]) -> None:
    """Join up each curve's few missing points in place, and blank a curve that lacks many."""
    rows = np.flatnonzero(~np.isfinite(curves).all(axis=1))
    missing = ~np.isfinite(curves[rows])
    points = curves.shape[1]
    sparse = missing.mean(axis=1) > MOST_MISSING
    short = (missing.sum(axis=1) * 24 == points) & ~missing[:, points // 6 :].any(axis=1)
    short &= False if days is None else may_change_clocks(days[rows])
    counts.update(
        sparse=int(sparse.sum()), short=int(short.sum()), filled=int((~sparse & ~short).sum())
    )
    curves[rows[sparse]] = np.nan

    rows = rows[~sparse]
    missing = missing[~sparse]
    places = np.arange(points)
    before = np.maximum.accumulate(np.where(missing, -1, places), axis=1)
    after = np.minimum.accumulate(np.where(missing, points, places)[:, ::-1], axis=1)[:, ::-1]
    before = np.where(before < 0, after, before)
    after = np.where(after == points, before, after)
    first = np.take_along_axis(curves[rows], before, axis=1)
    last = np.take_along_axis(curves[rows], after, axis=1)
    curves[rows] = first + (last - first) * (places - before) / np.maximum(after - before, 1)
