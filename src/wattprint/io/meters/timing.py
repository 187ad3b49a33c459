"""When a table's rows were measured: their stamps, their clock, and any stated lengths."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout
from wattprint.io.tables.clock import Clock
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import Stamps, read_stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.time_columns import (
    drop_unstamped_rows,
    find_end_columns,
    find_time_columns,
    names_end,
)

_HOUR_S = 3600
_SECONDS = {"s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60}


@dataclass(frozen=True)
class Timing:
    """How a table tells the time. ``stamp`` is the end of its interval that each stamp marks."""

    stamp_columns: list[str]
    end_columns: list[str]
    duration_columns: list[str]
    stamp: str
    date_order: str | None
    clock: Clock

    @property
    def columns(self) -> list[str]:
        return [*self.stamp_columns, *self.end_columns, *self.duration_columns]


def find_timing(
    table: Table, layout: Layout, options: ReadingOptions, notes: list[str]
) -> tuple[Table, Timing]:
    """The rows of a table that have a stamp, and how to read their times."""
    stamp_columns = find_time_columns(table)
    table = drop_unstamped_rows(table, stamp_columns[0])
    if not len(table.columns[stamp_columns[0]]):
        raise WattprintError(f"{table.path.name} has no row with a time in it; check the file.")
    end_columns = find_end_columns(table, stamp_columns)
    duration_columns = [] if end_columns else _duration_columns(table)[:1]

    only_ends = names_end(" ".join(stamp_columns)) and not (end_columns or duration_columns)
    stamp = options.stamp or layout.stamp or ("end" if only_ends else "start")
    if stamp == "end" and not options.stamp:
        notes.append(
            f"Each stamp was taken as the end of its interval; {option('stamp', 'start')} says "
            "otherwise."
        )
    zones = [
        str(column[0])
        for name, column in table.columns.items()
        if "".join(words(name)) in ("timezone", "tz")
    ]
    clock = Clock.stated_in(" ".join([*stamp_columns, *zones]), layout.zone)
    date_order = options.date_order or layout.date_order
    return table, Timing(stamp_columns, end_columns, duration_columns, stamp, date_order, clock)


def read_lengths_s(table: Table, timing: Timing, starts: Stamps) -> np.ndarray | None:
    """Each row's seconds by its end or its duration, if the table has one."""
    if timing.duration_columns:
        (name,) = timing.duration_columns
        return read_numbers(table, name)[0] * _SECONDS[words(name)[-1]]
    if not timing.end_columns or any(table.columns[n].null_count for n in timing.end_columns):
        return None
    ends = read_stamps(table, timing.end_columns, timing.date_order)
    lengths_s = (ends.microseconds - starts.microseconds) / 1e6
    lengths_s[lengths_s < -2 * _HOUR_S] += 86_400  # an end at midnight, under the start's date
    # An interval in which the clocks change seems an hour longer or shorter.
    usual_s = median_filter(lengths_s, 9, mode="mirror")
    clocks_changed = (np.abs(lengths_s - usual_s) == _HOUR_S) & (usual_s <= _HOUR_S)
    lengths_s = np.where(clocks_changed, usual_s, lengths_s)
    # An end may be the last minute or second inside: 0:00 to 0:59.
    lengths_s += 60 * (lengths_s % 300 == 240) + (lengths_s % 60 == 59)
    return np.where(lengths_s > 0, lengths_s, np.nan)


def _duration_columns(table: Table) -> list[str]:
    return [
        name
        for name, column in table.columns.items()
        if "duration" in words(name) and words(name)[-1] in _SECONDS and is_numeric(column)
    ]
