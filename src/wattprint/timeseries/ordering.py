"""Putting readings in time order."""

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError

MAX_SPAN_YEARS = 15


def in_order(readings: pd.DataFrame, source: str, *, fewest: int = 2) -> pd.DataFrame:
    """Sort by time, average rows that share a stamp, and check the span."""
    if not (readings.index.asi8[1:] > readings.index.asi8[:-1]).all():
        readings = readings.groupby(level=0).mean()
    if len(readings) < fewest:
        raise WattprintError(f"{source} has fewer than two readings; give a longer recording.")
    check_span(readings.index, source)
    return readings


def check_span(index: pd.DatetimeIndex, source: str) -> None:
    """Refuse sorted stamps that lie too far apart for one recording."""
    first, last = index[[0, -1]].to_numpy("datetime64[s]")
    if last - first > np.timedelta64(366 * MAX_SPAN_YEARS, "D"):
        raise WattprintError(
            f"{source} runs from {first} to {last}, over {MAX_SPAN_YEARS} years; remove the stray "
            "stamp or split the file."
        )
