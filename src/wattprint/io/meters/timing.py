"""When a table's rows were measured: their stamps, their clock, and any stated lengths."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout
from wattprint.io.tables.clock import Clock, are_in_utc, zone_named
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import UNREADABLE_US, Stamps, read_stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.time_columns import (
    drop_daily_totals,
    drop_unstamped_rows,
    find_end_columns,
    find_time_columns,
    names_end,
)
from wattprint.timeseries.grid import epoch_seconds, utc_index

_HOUR_S = 3600
_DAY_S = 86_400
_LONGEST_SILENCE_S = 30 * _DAY_S
_FEWEST_TO_JUDGE = 10
_SECONDS = {"s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60}


@dataclass(frozen=True)
class Timing:
    """How a table tells the time. ``stamp`` is the end of its interval that each stamp marks.

    Unless ``is_stamp_known``, that is only the usual one.
    """

    stamp_columns: list[str]
    end_columns: list[str]
    duration_columns: list[str]
    stamp: str
    date_order: str | None
    clock: Clock
    is_stamp_known: bool = True

    @property
    def columns(self) -> list[str]:
        return [*self.stamp_columns, *self.end_columns, *self.duration_columns]


def find_timing(
    table: Table, layout: Layout, options: ReadingOptions, notes: list[str]
) -> tuple[Table, Timing]:
    """The rows of a table that have a stamp, and how to read their times."""
    stamp_columns = find_time_columns(table)
    table = drop_unstamped_rows(table, stamp_columns[0])
    for name in stamp_columns[1:]:
        table = drop_daily_totals(table, name)
    if not len(table.columns[stamp_columns[0]]):
        raise WattprintError(f"{table.path.name} has no row with a time in it; check the file.")
    end_columns = find_end_columns(table, stamp_columns)
    duration_columns = [] if end_columns else _duration_columns(table)[:1]

    only_ends = names_end(" ".join(stamp_columns)) and not (end_columns or duration_columns)
    stamp = options.stamp or layout.stamp or ("end" if only_ends else "start")
    if stamp == "end" and not options.stamp:
        notes.append(note_on_ends())
    names_start = "start" in " ".join(stamp_columns).lower()
    is_known = any([options.stamp, layout.stamp, only_ends, end_columns, names_start])
    zones = [
        str(column[0])
        for name, column in table.columns.items()
        if "".join(words(name)) in ("timezone", "tz")
    ]
    clock = Clock.stated_in(" ".join([*stamp_columns, *zones]), layout.zone)
    date_order = options.date_order or layout.date_order
    timing = Timing(
        stamp_columns, end_columns, duration_columns, stamp, date_order, clock, is_known
    )
    return table, timing


def note_on_ends() -> str:
    return (
        f"Each stamp was taken as the end of its interval; {option('stamp', 'start')} says "
        "otherwise."
    )


def read_row_stamps(table: Table, timing: Timing, notes: list[str]) -> tuple[Table, Stamps]:
    """The rows with their stamps, less the few whose stamp is unreadable or far from all others."""
    stamps = read_stamps(table, timing.stamp_columns, timing.date_order, lenient=True)
    is_stray = _strays(stamps.microseconds)
    if not is_stray.any():
        return table, stamps
    first = int(is_stray.argmax())
    cell = " ".join(str(table.columns[name][first]) for name in timing.stamp_columns)
    notes.append(
        f"Rows left out for a stamp that is no time of this recording: {is_stray.sum():,}, "
        f"the first at {cell[:40]!r}."
    )
    kept = np.flatnonzero(~is_stray)
    return table.take_rows(kept), stamps.rows(kept)


def seem_ends(stamps: Stamps, timing: Timing, tz: str | None) -> bool:
    """Whether stamps that say nothing of it run like ends of intervals: from 00:15 to 24:00."""
    if timing.is_stamp_known:
        return False
    if stamps.end_days:
        return True
    stamps = timing.clock.applied_to(stamps)
    edges_us = np.array([stamps.microseconds.min(), stamps.microseconds.max()])
    if (edges_us % 60_000_000).any() or np.ptp(edges_us) < 23 * _HOUR_S * 10**6:
        return False
    waits_s = np.diff(np.unique(stamps.microseconds[:1000]))[:100] / 1e6
    period_s = float(np.median(waits_s)) if len(waits_s) else np.inf
    if not 60 <= period_s <= _HOUR_S:
        return False

    ahead_s = np.zeros(2)
    if stamps.offsets_s is not None and not are_in_utc(stamps):
        ahead_s = stamps.offsets_s[[stamps.microseconds.argmin(), stamps.microseconds.argmax()]]
    written_s = tuple((edges_us / 1e6 + ahead_s) % _DAY_S)
    at_home_s = written_s
    if tz and not stamps.are_local:
        at_home = utc_index(edges_us).tz_convert(zone_named(tz)).tz_localize(None)
        at_home_s = tuple(epoch_seconds(at_home) % _DAY_S)
    as_ends = (period_s, 0)
    # Hours that start whole days on one clock end them on a clock an hour ahead.
    as_starts = (0, _DAY_S - period_s)
    return as_ends in (written_s, at_home_s) and as_starts not in (written_s, at_home_s)


def read_lengths_s(table: Table, timing: Timing, starts: Stamps) -> np.ndarray | None:
    """Each row's seconds by its end or its duration, if the table has one."""
    if timing.duration_columns:
        (name,) = timing.duration_columns
        return read_numbers(table, name)[0] * _SECONDS[words(name)[-1]]
    if not timing.end_columns or any(table.columns[n].null_count for n in timing.end_columns):
        return None
    ends = read_stamps(table, timing.end_columns, timing.date_order, lenient=True)
    lengths_s = (ends.microseconds - starts.microseconds) / 1e6
    lengths_s[lengths_s < -2 * _HOUR_S] += _DAY_S  # an end at midnight, under the start's date
    # An interval in which the clocks change seems an hour longer or shorter.
    usual_s = median_filter(lengths_s, 9, mode="mirror")
    clocks_changed = (np.abs(lengths_s - usual_s) == _HOUR_S) & (usual_s <= _HOUR_S)
    lengths_s = np.where(clocks_changed, usual_s, lengths_s)
    # An end may be the last minute or second inside: 0:00 to 0:59.
    lengths_s += 60 * (lengths_s % 300 == 240) + (lengths_s % 60 == 59)
    return np.where(lengths_s > 0, lengths_s, np.nan)


def _strays(microseconds: np.ndarray) -> np.ndarray:
    """Which stamps are unreadable, or among a very few that lie far before or after the rest."""
    is_stray = microseconds == UNREADABLE_US
    if len(microseconds) < _FEWEST_TO_JUDGE:
        return is_stray
    few = max(min(3, len(microseconds) // _FEWEST_TO_JUDGE), len(microseconds) // 10_000)
    is_ordered = (microseconds[1:] >= microseconds[:-1]).all()
    ordered = microseconds if is_ordered else np.sort(microseconds)
    usual_us = (ordered[-few - 1] - ordered[few]) / len(ordered)
    for edge, is_beyond in ((ordered[: few + 1], np.less), (ordered[: -few - 2 : -1], np.greater)):
        for outer, inner in pairwise(edge):
            apart_us = abs(inner - outer)
            if apart_us < max(_DAY_S * 1e6, 100 * usual_us):
                continue
            # A first or last row may be a true reading after a long silence.
            beyond = is_beyond(microseconds, inner)
            if apart_us > _LONGEST_SILENCE_S * 1e6 or not (beyond[0] or beyond[-1]):
                is_stray |= beyond
    return is_stray


def _duration_columns(table: Table) -> list[str]:
    return [
        name
        for name, column in table.columns.items()
        if "duration" in words(name) and words(name)[-1] in _SECONDS and is_numeric(column)
    ]
