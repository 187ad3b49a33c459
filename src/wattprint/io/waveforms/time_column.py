"""The column of elapsed time in a table of waveforms, and the sampling rate that it shows."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table

TIME_WORDS = {"time", "timestamp", "t", "x", "second", "seconds", "sequence"}
_PER_SECOND = {"ms": 1e3, "us": 1e6}
_SLOWEST_PERIOD_S = 2e-3
# This allows for rounded stamps, and is too little to hide a lost cycle.
_JITTER_S = 1e-3


def find_time_column(table: Table) -> str | None:
    for name, column in table.columns.items():
        if TIME_WORDS & set(words(name)) and is_numeric(column):
            return name
    return None


def is_sampled_fast(table: Table) -> bool:
    name = find_time_column(table)
    if name is None:
        return False
    first_rows = replace(table, columns={name: table.columns[name][:100]})
    time_s = _read_seconds(first_rows, name)
    return len(time_s) > 1 and bool(0 < np.ptp(time_s) < _SLOWEST_PERIOD_S * len(time_s))


def mend_elapsed_time(table: Table) -> Table:
    """A power analyser writes "0d - 00:00:01,000065100", whose comma shifts every column."""
    stamps, nanoseconds, *waves = table.columns.values()
    if not re.fullmatch(r"\d+d - [\d:]+", str(stamps[0])):
        return table
    whole_s = pd.to_timedelta(stamps.to_pandas().str.replace("d -", " days")).dt.total_seconds()
    time_s = pa.chunked_array([whole_s + nanoseconds.cast(pa.float64()).to_numpy() / 1e9])
    waves_by_name = dict(zip(list(table.columns)[1:], waves, strict=False))
    return replace(table, columns={"time": time_s, **waves_by_name})


def space_evenly(
    table: Table, name: str, waves: dict[str, np.ndarray]
) -> tuple[float, dict[str, np.ndarray]]:
    """The rate that a time column shows, and the waves at that rate with NaN for lost samples."""
    time_s = _read_seconds(table, name)
    stamped = ~np.isnan(time_s)
    time_s = time_s[stamped]
    waves = {channel: wave[stamped] for channel, wave in waves.items()}

    span_s = time_s[-1] - time_s[0]
    jitter_s = np.abs(time_s - np.linspace(time_s[0], time_s[-1], len(time_s))).max()
    if span_s > 0 and jitter_s < _JITTER_S:
        return float((len(time_s) - 1) / span_s), waves

    period_s = np.median(np.diff(time_s))
    if (np.diff(time_s) < 0).any() or not 0 < span_s < 10 * len(time_s) * period_s:
        raise WattprintError(
            f"Column {name!r} of {table.path.name} goes back or is mostly gaps; "
            "export one unbroken capture."
        )
    even_s = np.arange(time_s[0], time_s[-1], period_s)
    wait_s = np.diff(time_s, append=time_s[-1])
    lost = wait_s[time_s.searchsorted(even_s, "right") - 1] > 3 * period_s
    even_waves = {
        channel: np.where(lost, np.nan, np.interp(even_s, time_s, wave))
        for channel, wave in waves.items()
    }
    return float(1 / period_s), even_waves


def _read_seconds(table: Table, name: str) -> np.ndarray:
    per_second = next((_PER_SECOND[word] for word in words(name) if word in _PER_SECOND), 1)
    return read_numbers(table, name)[0] / per_second
