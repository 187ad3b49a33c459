"""Putting readings in time order."""

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError

MAX_SPAN_YEARS = 15


def is_rising(index: pd.DatetimeIndex) -> bool:
    """Whether each stamp is later than the last. The index remembers the answer."""
    return bool(index.is_monotonic_increasing and index.is_unique)


def in_order(readings: pd.DataFrame, source: str, *, fewest: int = 2) -> pd.DataFrame:
    """Sort by time, average rows that share a stamp, and check the span."""
    if not is_rising(readings.index):
        readings = readings.groupby(level=0).mean()
    if len(readings) < fewest:
        raise WattprintError(f"{source} has fewer than two readings; give a longer recording.")
    check_span(readings.index, source)
    return readings


def check_span(index: pd.DatetimeIndex, source: str) -> None:
    """Refuse sorted stamps that lie too far apart for one recording."""
    first, last = (index[at].to_datetime64().astype("datetime64[s]") for at in (0, -1))
    if last - first > np.timedelta64(366 * MAX_SPAN_YEARS, "D"):
        raise WattprintError(
            f"{source} runs from {first} to {last}, over {MAX_SPAN_YEARS} years; remove the stray "
            "stamp or split the file."
        )
