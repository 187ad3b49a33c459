"""Reading a meter's file, with or without sub-meters."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.recordings import columns
from wattprint.recordings.clock import place_in_time
from wattprint.recordings.options import PathLike, ReadingOptions, as_paths, name_of
from wattprint.recordings.stamps import (
    drop_unstamped_rows,
    find_time_columns,
    read_stamps,
)
from wattprint.recordings.table import read_table
from wattprint.recordings.timeline import Timeline, resample

MAX_SPAN_YEARS = 15


def read_meter(
    path: PathLike | Sequence[PathLike],
    *,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str = "start",
    date_order: str | None = None,
    period_s: int | None = None,
) -> pd.Series:
    """Read whole-house power from a CSV or Parquet file, or from several of one meter.

    Parameters
    ----------
    tz
        The home's time zone, such as ``"Europe/London"``. Stamps without a zone are read in it
        and others are converted to it.
    unit
        ``"W"`` or ``"kW"``, where the column does not say.
    column
        The meter's column, where there are several and none is named ``aggregate``. Phases
        are summed with ``"L1+L2+L3"``.
    stamp
        Whether a stamp marks the ``"start"`` or the ``"end"`` of its reading's interval.
    date_order
        ``"dmy"``, ``"mdy"`` or ``"ymd"``, where the dates do not show it.
    period_s
        Resample to this period by time-weighted mean, with NaN in gaps.

    Returns
    -------
    pandas.Series
        Watts, by the sorted, zoned start of each reading. ``attrs["assumptions"]`` lists in
        sentences what the file left open, and ``attrs["source"]`` names the file.
    """
    options = ReadingOptions(tz, unit, column, stamp, date_order)
    paths = as_paths(path)
    if period_s is not None and (period_s < 1 or period_s % 1):
        raise WattprintError(f"period_s cannot be {period_s}; give whole seconds.")
    parts = [read_power_table(one, options, submeters=False) for one in paths]
    source = name_of(paths)
    assumptions = list(dict.fromkeys(note for part in parts for note in part.attrs["assumptions"]))
    readings = parts[0]
    if len(parts) > 1:
        joined = pd.concat([part.tz_convert(readings.index.tz) for part in parts])
        _refuse_different_meters(parts, source)
        readings = in_order(joined, source)
    power_w = readings["aggregate"]
    if period_s is not None:
        power_w = resample(power_w, int(period_s))
    power_w.attrs = {"source": source, "assumptions": assumptions}
    return power_w


def read_power_table(path: Path, options: ReadingOptions, *, submeters: bool) -> pd.DataFrame:
    """``aggregate`` and, if asked, every other column of numbers, in watts."""
    readings = _as_written(path, options, submeters)
    pa.default_memory_pool().release_unused()
    assumptions = readings.attrs["assumptions"]
    count = len(readings)
    readings = in_order(readings, path.name)
    if len(readings) < count:
        assumptions.append(f"{count - len(readings):,} rows repeat a stamp and were averaged.")
    if options.stamp == "end":
        readings.index = _starts_of(readings.index)
    readings.attrs = {"source": path.name, "assumptions": assumptions}
    return readings


def in_order(readings: pd.DataFrame, source: str) -> pd.DataFrame:
    """Sort by time, average rows that share a stamp, and check the span."""
    if not (readings.index.asi8[1:] > readings.index.asi8[:-1]).all():
        readings = readings.groupby(level=0).mean()
    if len(readings) < 2:
        raise WattprintError(f"{source} has fewer than two readings; give a longer recording.")
    first, last = readings.index[[0, -1]].to_numpy("datetime64[s]")
    if last - first > np.timedelta64(366 * MAX_SPAN_YEARS, "D"):
        raise WattprintError(
            f"{source} runs from {first} to {last}, over {MAX_SPAN_YEARS} years; remove the stray "
            "stamp or split the file."
        )
    return readings


def _as_written(path: Path, options: ReadingOptions, submeters: bool) -> pd.DataFrame:
    table = read_table(path)
    time_columns = find_time_columns(table)
    table = drop_unstamped_rows(table, time_columns[0])
    candidates = columns.numeric_columns(table, time_columns)
    power_w, notes = columns.read_powers(
        table, candidates, options.column, options.unit, submeters=submeters
    )
    stamps = read_stamps(table, time_columns, options.date_order)
    columns.refuse_stacked_series(table, stamps.microseconds, candidates)
    # The repeated hour in autumn is told apart by order, so a newest-first file is turned round.
    order = slice(None, None, -1 if stamps.microseconds[0] > stamps.microseconds[-1] else 1)
    index, zone_notes = place_in_time(stamps.rows(order), options.tz, path.name, time_columns[0])
    readings = pd.DataFrame(
        {name: values[order] for name, values in power_w.items()}, index, copy=False
    )
    readings.attrs["assumptions"] = [*notes, *stamps.assumptions, *zone_notes]
    return readings


def _starts_of(ends: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Each reading reaches back as far as it would reach forward if time ran the other way."""
    mirrored = pd.DatetimeIndex((-ends.asi8[::-1]).view("datetime64[us]"))
    length_s = Timeline.of(mirrored).duration_s[::-1].astype(float)
    return ends - np.round(length_s * 1e3).astype("timedelta64[ms]")


def _refuse_different_meters(parts: Sequence[pd.DataFrame], source: str) -> None:
    """Files that overlap must agree, or they are phases or circuits and not one meter."""
    ordered = sorted((part["aggregate"] for part in parts), key=lambda part: part.index[0])
    for earlier, later in pairwise(ordered):
        shared = later[: earlier.index[-1]]
        again = earlier.reindex(shared.index.tz_convert(earlier.index.tz)).to_numpy()
        if len(shared) > 2 and np.isclose(shared, again, rtol=1e-3, equal_nan=True).mean() < 0.9:
            raise WattprintError(
                f"{source} overlap at {shared.index[0]} with different readings; give files of "
                "one meter, with its phases summed."
            )
