"""Putting readings in time order."""

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError

MAX_SPAN_YEARS = 15
_MOST_CONFLICTING_SHARE = 0.01


def is_rising(index: pd.DatetimeIndex) -> bool:
    """Whether each stamp is later than the last. The index remembers the answer."""
    return bool(index.is_monotonic_increasing and index.is_unique)


def in_order(readings: pd.DataFrame, source: str, *, fewest: int = 2) -> pd.DataFrame:
    """Sort by time, keep one row a stamp, and check the span."""
    if not is_rising(readings.index):
        readings = _one_row_a_stamp(readings, source)
    if len(readings) < fewest:
        raise WattprintError(f"{source} has fewer than two readings; give a longer recording.")
    check_span(readings.index, source)
    return readings


def _one_row_a_stamp(readings: pd.DataFrame, source: str) -> pd.DataFrame:
    """A reading holds until the next, so the last at a stamp counts. Many such are two series."""
    if readings.index.is_unique:
        return readings[readings.index.notna()].sort_index()
    by_stamp = readings.groupby(level=0)
    differs = (by_stamp.max() > by_stamp.min()).any(axis=1)
    stamps = differs.index[differs]
    if len(stamps) > max(_MOST_CONFLICTING_SHARE * len(differs), 1):
        # Stamps without a zone repeat one hour in autumn.
        is_one_hour = stamps[-1] - stamps[0] < pd.Timedelta(hours=1) and differs.mean() < 0.5
        if not is_one_hour:
            raise WattprintError(
                f"{source} has different readings at the same time for {len(stamps):,} stamps, "
                f"the first at {stamps[0]}; give one series, adding up phases with "
                ".groupby(level=0).sum() or averaging samples with .groupby(level=0).mean()."
            )
    return by_stamp.last()


def check_span(index: pd.DatetimeIndex, source: str) -> None:
    """Refuse sorted stamps that lie too far apart for one recording."""
    first, last = (index[at].to_datetime64().astype("datetime64[s]") for at in (0, -1))
    if last - first > np.timedelta64(366 * MAX_SPAN_YEARS, "D"):
        raise WattprintError(
            f"{source} runs from {first} to {last}, over {MAX_SPAN_YEARS} years; remove the stray "
            "stamp or split the file."
        )
