"""Reading a table's time columns as microseconds, before any zone is applied."""

import datetime as dt
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.dates import (
    SPREADSHEET_DAY_OF_1970,
    are_ranges,
    day_numbers,
    split_stamps,
    time_of_day,
    without_range_end,
)
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table, cast
from wattprint.io.tables.time_columns import holds_hours, names_end

_MICROSECONDS = 1_000_000
_DAY_US = 86_400 * _MICROSECONDS


@dataclass(frozen=True)
class Stamps:
    """Microseconds since 1970: in UTC if ``zone`` or ``offsets_s`` is known, else local."""

    microseconds: np.ndarray
    zone: str | None = None
    offsets_s: np.ndarray | None = None
    assumptions: list[str] = field(default_factory=list)

    def rows(self, rows: slice | np.ndarray) -> "Stamps":
        offsets_s = None if self.offsets_s is None else self.offsets_s[rows]
        return replace(self, microseconds=self.microseconds[rows], offsets_s=offsets_s)

    @property
    def are_local(self) -> bool:
        return self.zone is None and self.offsets_s is None

    def oldest_first(self) -> slice:
        """Autumn's repeated hour is told apart by order, so a newest-first file is turned round."""
        return slice(None, None, -1 if self.microseconds[0] > self.microseconds[-1] else 1)


def read_stamps(table: Table, names: Sequence[str], date_order: str | None) -> Stamps:
    """Read one column of stamps, or a column of dates and one of times."""
    column = table.columns[names[0]]
    if len(names) == 2:
        coded = column.combine_chunks().dictionary_encode()
        days = split_stamps(pa.chunked_array([coded.dictionary.cast(pa.string())]))[0].take(
            coded.indices
        )
        return _from_parts(table, days, _times_of_day(table, names[1]), date_order)
    if pa.types.is_timestamp(column.type):
        return Stamps(_microseconds(column, column.type.tz), zone=column.type.tz)
    if is_numeric(column):
        return _from_count(table, names[0])
    column = column.cast(pa.string())
    return _from_iso(column) or _from_parts(table, *split_stamps(column), date_order)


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


def _from_count(table: Table, name: str) -> Stamps:
    """Numbers such as 202403311805, epoch seconds to nanoseconds, or a spreadsheet's days."""
    counts, _ = read_numbers(table, name)
    middle = np.nanmedian(counts)
    if np.isfinite(counts).all():
        for digits in (12, 14):
            if 1990 < middle / 10 ** (digits - 4) < 2100:
                text = pa.array(counts.astype(np.int64) * 10 ** (14 - digits)).cast(pa.string())
                stamps = pc.strptime(text, "%Y%m%d%H%M%S", "us", error_is_null=True)
                if not stamps.null_count:
                    return Stamps(stamps.cast(pa.int64()).to_numpy())
        for per_second in (1, 1e3, 1e6, 1e9):
            if 5e8 < middle / per_second < 4e9 and np.abs(counts).max() / per_second < 2e11:
                microseconds = np.round(counts * (_MICROSECONDS / per_second))
                return Stamps(microseconds.astype(np.int64), zone="UTC")
        if counts.min() > 32_000 and counts.max() < min(73_000, counts.min() + len(counts) / 4):
            seconds = np.round((counts - SPREADSHEET_DAY_OF_1970) * 86_400)
            note = f"Column {name!r} was read as a spreadsheet's day numbers."
            return Stamps(seconds.astype(np.int64) * _MICROSECONDS, assumptions=[note])
    raise WattprintError(
        f"Column {name!r} of {table.path.name} does not hold times ({middle:g} is no date); "
        "give dates with times, or seconds since 1970."
    )


def _from_parts(
    table: Table, dates: pa.ChunkedArray, times: pa.ChunkedArray, date_order: str | None
) -> Stamps:
    """Parse each distinct date and time once: a year has only 366 and 86,400 of them."""
    dates = dates.fill_null("").combine_chunks().dictionary_encode()
    times = times.fill_null("").combine_chunks().dictionary_encode()
    days, assumptions = day_numbers(table, dates.dictionary.to_pylist(), date_order)
    texts = times.dictionary.to_pylist()
    if are_ranges(texts):
        texts = [without_range_end(text) for text in texts]
    seconds, ahead_s = np.array([time_of_day(table, text) for text in texts]).T
    rows = times.indices.to_numpy()
    stated = ~np.isnan(ahead_s)
    if stated.any() and not stated.all():
        raise WattprintError(
            f"Only some stamps in {table.path.name} have a UTC offset; "
            "give all or none of them one."
        )
    since_midnight = np.round((seconds - np.nan_to_num(ahead_s)) * _MICROSECONDS)
    microseconds = days[dates.indices.to_numpy()] * _DAY_US + since_midnight.astype(np.int64)[rows]
    offsets_s = ahead_s.astype(np.float32)[rows] if stated.any() else None
    return Stamps(microseconds, offsets_s=offsets_s, assumptions=assumptions)
