"""Reading a table's time columns as microseconds, before any zone is applied."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.dates import (
    DATE_PATTERN,
    SPREADSHEET_DAY_OF_1970,
    are_ranges,
    dates_in,
    day_numbers,
    may_be_date,
    split_stamps,
    time_of_day,
    unreadable,
    without_range_end,
)
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table, cast
from wattprint.io.tables.time_columns import holds_hours, names_end

_MICROSECONDS = 1_000_000
_DAY_S = 86_400
_DAY_US = _DAY_S * _MICROSECONDS
# Stands for a stamp that cannot be read. No recording is near it.
UNREADABLE_US = -100_000 * _DAY_US


@dataclass(frozen=True)
class Stamps:
    """Microseconds since 1970: in UTC if ``zone`` or ``offsets_s`` is known, else local.

    ``end_days`` says that midnight is written as the end of a day, 24:00, and never as its start.
    """

    microseconds: np.ndarray
    zone: str | None = None
    offsets_s: np.ndarray | None = None
    assumptions: list[str] = field(default_factory=list)
    end_days: bool = False

    def rows(self, rows: slice | np.ndarray) -> "Stamps":
        offsets_s = None if self.offsets_s is None else self.offsets_s[rows]
        return replace(self, microseconds=self.microseconds[rows], offsets_s=offsets_s)

    @property
    def are_local(self) -> bool:
        return self.zone is None and self.offsets_s is None

    def oldest_first(self) -> slice:
        """Autumn's repeated hour is told apart by order, so a newest-first file is turned round."""
        steps_us = np.diff(self.microseconds[:: len(self.microseconds) // 200 + 1])
        return slice(None, None, -1 if np.sign(steps_us).sum() < 0 else 1)


def read_stamps(
    table: Table, names: Sequence[str], date_order: str | None, *, lenient: bool = False
) -> Stamps:
    """Read one column of stamps, or a column of dates and one of times.

    If ``lenient``, a rare cell that is no stamp gives ``UNREADABLE_US``.
    """
    column = table.columns[names[0]]
    if len(names) == 2:
        coded = column.combine_chunks().dictionary_encode()
        days = dates_in(coded.dictionary).take(coded.indices)
        return _from_parts(table, days, _times_of_day(table, names[1]), date_order, lenient)
    if pa.types.is_timestamp(column.type):
        return Stamps(_microseconds(column, column.type.tz), zone=column.type.tz)
    if is_numeric(column) and not DATE_PATTERN.search(str(column[0])):
        return _from_count(table, names[0], lenient)
    column = column.cast(pa.string())
    return _from_iso(column) or _from_parts(table, *split_stamps(column), date_order, lenient)


def _times_of_day(table: Table, name: str) -> pa.ChunkedArray:
    if not holds_hours(table, name):
        return table.columns[name].cast(pa.string())
    hours = read_numbers(table, name)[0]
    if not np.isin(hours, range(25)).all() or np.isin([0, 24], hours).all():
        raise WattprintError(
            f"Column {name!r} of {table.path.name} holds neither hours 0 to 23 nor 1 to 24; "
            "write times like 18:00."
        )
    starts = hours.astype(int) - (hours.max() == 24 and not names_end(name))
    return pa.chunked_array([pa.array([f"{hour}:00" for hour in range(25)]).take(starts)])


def _microseconds(column: pa.ChunkedArray, zone: str | None) -> np.ndarray:
    return cast(column, pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()


def _from_iso(column: pa.ChunkedArray) -> Stamps | None:
    """The quick way, for ISO 8601 throughout."""
    first = column[0].as_py()
    if not re.match(r"\d{4}-\d\d-\d\d", first) or are_ranges(column[:9].to_pylist()):
        return None
    ending = re.search(r"(Z|[-+]\d\d:?\d\d)$", first[10:])
    zone = "UTC" if ending else None
    has_nanoseconds = re.search(r"\.\d{7}", first)
    try:
        parsed = cast(column, pa.timestamp("ns", zone)) if has_nanoseconds else column
        microseconds = _microseconds(parsed, zone)
    except pa.ArrowInvalid:
        return None
    if not ending or ending[0] == "Z":
        return Stamps(microseconds, zone=zone)
    # Offsets change twice a year, so a sample of rows shows which zone they follow.
    rows = np.unique(np.linspace(0, len(column) - 1, 400).astype(int))
    offsets_s = np.full(len(column), np.nan, np.float32)
    for row in rows:
        offset = dt.datetime.fromisoformat(column[row].as_py()).utcoffset()
        offsets_s[row] = offset.total_seconds() if offset else 0
    return Stamps(microseconds, offsets_s=offsets_s)


def _from_count(table: Table, name: str, lenient: bool) -> Stamps:
    """Numbers such as 202403311805, epoch seconds to nanoseconds, or a spreadsheet's days."""
    counts, _ = read_numbers(table, name)
    middle = np.nanmedian(counts)
    # A count of another size, such as 0, is no time of this recording.
    is_odd = ~((counts > middle / 2) & (counts < middle * 2))
    if is_odd.sum() <= _most_unreadable(len(counts), lenient):
        stamps = _from_like_counts(np.where(is_odd, middle, counts), middle, name)
        if stamps:
            return replace(
                stamps, microseconds=np.where(is_odd, UNREADABLE_US, stamps.microseconds)
            )
    raise WattprintError(
        f"Column {name!r} of {table.path.name} does not hold times ({middle:g} is no date); "
        "give dates with times, or seconds since 1970."
    )


def _from_like_counts(counts: np.ndarray, middle: float, name: str) -> Stamps | None:
    for digits in (8, 10, 12, 14):
        if 1990 < middle / 10 ** (digits - 4) < 2100:
            stamps = _from_digits(counts.astype(np.int64) * 10 ** (14 - digits))
            if stamps:
                return stamps
    for per_second in (1, 1e3, 1e6, 1e9):
        if 5e8 < middle / per_second < 4e9:
            microseconds = np.round(counts * (_MICROSECONDS / per_second))
            return Stamps(microseconds.astype(np.int64), zone="UTC")
    if counts.min() > 32_000 and counts.max() < min(73_000, counts.min() + len(counts) / 4):
        seconds = np.round((counts - SPREADSHEET_DAY_OF_1970) * _DAY_S)
        note = f"Column {name!r} was read as a spreadsheet's day numbers."
        return Stamps(seconds.astype(np.int64) * _MICROSECONDS, assumptions=[note])
    return None


def _from_digits(counts: np.ndarray) -> Stamps | None:
    """Numbers of the form YYYYMMDDhhmmss, if all are."""
    dates, times = np.divmod(counts, 10**6)
    days = pc.strptime(pa.array(dates).cast(pa.string()), "%Y%m%d", "us", error_is_null=True)
    minutes = times // 100 % 100
    seconds = 3600 * (times // 10_000) + 60 * minutes + times % 100
    if days.null_count or seconds.max() > _DAY_S or max(minutes.max(), (times % 100).max()) > 59:
        return None
    microseconds = days.cast(pa.int64()).to_numpy() + seconds * _MICROSECONDS
    return Stamps(microseconds, end_days=bool(seconds.max() == _DAY_S and seconds.min() > 0))


def _from_parts(
    table: Table,
    dates: pa.ChunkedArray,
    times: pa.ChunkedArray,
    date_order: str | None,
    lenient: bool,
) -> Stamps:
    """Parse each distinct date and time once: a year has only 366 and 86,400 of them."""
    dates = dates.fill_null("").combine_chunks().dictionary_encode()
    times = times.fill_null("").combine_chunks().dictionary_encode()
    date_rows = dates.indices.to_numpy()
    time_rows = times.indices.to_numpy()
    most_unreadable = _most_unreadable(len(date_rows), lenient)

    date_texts = dates.dictionary.to_pylist()
    is_date = np.array([may_be_date(text) for text in date_texts])
    if np.count_nonzero(~is_date[date_rows]) > most_unreadable:
        is_date[:] = True  # so that the first is refused by name
    days = np.zeros(len(date_texts), int)
    days[is_date], assumptions = day_numbers(table, list(compress(date_texts, is_date)), date_order)

    texts = times.dictionary.to_pylist()
    if are_ranges(texts):
        texts = [without_range_end(text) for text in texts]
    seconds, ahead_s = np.array([time_of_day(text) for text in texts]).T
    is_time = ~np.isnan(seconds)
    if np.count_nonzero(~is_time[time_rows]) > most_unreadable:
        raise unreadable(table, texts[is_time.argmin()], "time of day")
    stated = ~np.isnan(ahead_s)
    if stated.any() and not stated[is_time].all():
        raise WattprintError(
            f"Only some stamps in {table.path.name} have a UTC offset; "
            "give all or none of them one."
        )

    seconds = _with_ends_of_days(seconds, time_rows, days[date_rows])
    since_midnight_us = np.round(np.nan_to_num(seconds - np.nan_to_num(ahead_s)) * _MICROSECONDS)
    microseconds = days[date_rows] * _DAY_US + since_midnight_us.astype(np.int64)[time_rows]
    if not (is_date.all() and is_time.all()):
        microseconds[~(is_date[date_rows] & is_time[time_rows])] = UNREADABLE_US
    return Stamps(
        microseconds,
        offsets_s=ahead_s.astype(np.float32)[time_rows] if stated.any() else None,
        assumptions=assumptions,
        end_days=_DAY_S in seconds and 0 not in seconds,
    )


def _with_ends_of_days(seconds: np.ndarray, rows: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Distinct times of day, with 24:00 for a midnight that is written under the day it ends."""
    is_last_minute = (seconds >= _DAY_S - 60) & (seconds < _DAY_S)
    others_s = seconds[~is_last_minute]
    if (
        is_last_minute.any()
        and len(others_s) >= 12
        and others_s.all()
        and not (others_s % 300).any()
    ):
        return np.where(is_last_minute, _DAY_S, seconds)
    if 0 not in seconds:
        return seconds
    midnights = np.flatnonzero((seconds == 0)[rows])
    # Of several series' rows at one midnight, the first stands for all.
    firsts = midnights[np.diff(midnights, prepend=-2) > 1]
    before = firsts - 1
    follows_evening = (days[before] == days[firsts]) & (seconds[rows[before]] >= _DAY_S - 3600)
    if before[0] >= 0 and follows_evening.all():
        return np.where(seconds == 0, _DAY_S, seconds)
    return seconds


def _most_unreadable(rows: int, lenient: bool) -> int:
    """More than this are no accident."""
    return max(1, rows // 1000) if lenient and rows >= 20 else 0
