"""The rows of a long table: customer, time and value, or time and a column a customer.

Stamps, clocks and numbers are read as a meter's are, but for all customers at once.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError, option
from wattprint.io.curves.parts import as_labels
from wattprint.io.meters.layouts.vendors import LONDON_TRIAL, vendor_of
from wattprint.io.meters.roles import named
from wattprint.io.meters.timing import Timing, find_timing
from wattprint.io.tables.clock import Clock, are_in_utc, place_in_time
from wattprint.io.tables.names import is_id_name, owner_columns, words
from wattprint.io.tables.numbers import is_numeric, numeric_columns, read_numbers, without_sentinels
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.slot_codes import find_code_column, seconds_of_codes
from wattprint.io.tables.stamps import Stamps, read_stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.time_columns import drop_unstamped_rows
from wattprint.io.tables.units import POWER_WORDS, names_energy, stated_unit, written_unit

CUSTOMER = "customer"
_DAY_US = 86_400_000_000
_NO_TIME = np.datetime64("NaT").astype(np.int64)


@dataclass(frozen=True)
class LongTable:
    """The roles of a long table's columns. Without a ``customer`` column, each series is one.

    ``units`` has an entry for each column of readings. ``kind`` is None if the numbers must tell.
    """

    source: str
    timing: Timing
    has_slot_codes: bool
    tz: str | None
    kind: str | None
    customer: str | None
    units: dict[str, str | None]
    descriptions: list[str]


@dataclass(frozen=True, eq=False)
class Rows:
    """A run of one column's readings, with each one's customer and description in ``about``."""

    about: pd.DataFrame
    stamps: Stamps
    values: np.ndarray
    unit: str | None

    @property
    def customers(self) -> np.ndarray:
        """A number for each row's customer, or -1 if it has none."""
        return self.about[CUSTOMER].cat.codes.to_numpy()


def find_long_table(
    table: Table, options: ReadingOptions, keys: Sequence[str], notes: list[str]
) -> LongTable:
    """``keys`` are the label and the group, which are no readings even if they are numbers."""
    layout = vendor_of(table).layout
    code = find_code_column(table)
    timing_notes: list[str] = []
    if code:
        timing = Timing([code], [], [], options.stamp or "start", None, Clock())
    else:
        table, timing = find_timing(table, layout, options, timing_notes)
    if layout is LONDON_TRIAL and not options.stamp and _starts_at_midnight(table, timing):
        timing = replace(timing, stamp="start")  # an excerpt whose stamps have been moved already
    else:
        notes += timing_notes

    customer, columns, descriptions = _roles_of(table, timing, options.column, keys)
    has_intervals = code or layout.kind == "intervals"
    return LongTable(
        source=table.path.name,
        timing=timing,
        has_slot_codes=bool(code),
        tz=options.tz,
        kind=options.kind or ("intervals" if has_intervals else None),
        customer=customer,
        units={name: written_unit(table, name) or layout.unit for name in columns},
        descriptions=descriptions,
    )


def read_rows(tables: Iterable[Table], long: LongTable) -> Iterator[Rows]:
    for table in tables:
        table = drop_unstamped_rows(table, long.timing.stamp_columns[0])
        count = len(table.columns[long.timing.stamp_columns[0]])
        if not count:
            continue
        stamps = _read_stamps(table, long)
        labels = {name: as_labels(table.columns[name]) for name in long.descriptions}
        for name, unit in long.units.items():
            if long.customer:
                customers = as_labels(table.columns[long.customer])
            else:
                customers = pd.Categorical.from_codes(
                    np.zeros(count, int), pd.Index([name], dtype=str)
                )
            values, in_cells = read_numbers(table, name)
            about = pd.DataFrame({**labels, CUSTOMER: customers}, copy=False)
            yield Rows(about, stamps, without_sentinels(values), in_cells or unit)


def instants_of(rows: Rows, long: LongTable, notes: list[str]) -> pd.DatetimeIndex:
    """The rows' stamps, in the zone on whose clock the customers' days run."""
    clock = long.timing.clock
    tz = long.tz
    if not tz and (are_in_utc(rows.stamps) or (rows.stamps.are_local and clock.zone == "UTC")):
        # This computer's zone, in which a meter would be shown, says nothing of many customers.
        tz = "UTC"
        notes.append(
            f"The stamps are in UTC, so days run from midnight UTC; {option('tz')} sets another "
            "clock."
        )
    order = rows.stamps.oldest_first()
    index, _ = place_in_time(
        rows.stamps.rows(order),
        clock,
        rows.values[order],
        tz=tz,
        source=long.source,
        series=rows.customers[order],
    )
    return index[order]


def local_starts_s(rows: Rows, long: LongTable, shift_s: int, notes: list[str]) -> np.ndarray:
    """Seconds since 1970 on the customers' own clock, ``shift_s`` before each stamp; or NaN."""
    written_zone = long.timing.clock.zone or long.tz
    # Local stamps need the rules of clock changes only to be moved, or to go to another clock.
    needs_rules = written_zone and (shift_s or written_zone != (long.tz or written_zone))
    if long.has_slot_codes or (rows.stamps.are_local and not needs_rules):
        microseconds = rows.stamps.microseconds
        return np.where(microseconds == _NO_TIME, np.nan, microseconds / 1e6 - shift_s)
    starts = instants_of(rows, long, notes) - pd.Timedelta(seconds=shift_s)
    return np.where(starts.isna(), np.nan, starts.tz_localize(None).as_unit("us").asi8 / 1e6)


def _read_stamps(table: Table, long: LongTable) -> Stamps:
    timing = long.timing
    if long.has_slot_codes:
        seconds = seconds_of_codes(read_numbers(table, timing.stamp_columns[0])[0])
        return Stamps(seconds.astype("datetime64[s]").astype("datetime64[us]").view(np.int64))
    return timing.clock.applied_to(read_stamps(table, timing.stamp_columns, timing.date_order))


def _starts_at_midnight(table: Table, timing: Timing) -> bool:
    stamps = read_stamps(table, timing.stamp_columns, timing.date_order)
    return bool(stamps.microseconds.min() % _DAY_US == 0)


def _roles_of(
    table: Table, timing: Timing, column: str | None, keys: Sequence[str]
) -> tuple[str | None, list[str], list[str]]:
    """The column of customers, those of readings, and those that describe the customers."""
    label, *group = map(words, keys)
    rest = [name for name in table.columns if name not in timing.columns]
    numbers = [n for n in numeric_columns(table, timing.columns) if words(n) not in (label, *group)]
    measured = [
        name
        for name in numbers
        if names_energy(name) or stated_unit(name) or {"value", *POWER_WORDS} & set(words(name))
    ]
    ids = [name for name in owner_columns(rest) if name not in measured and [name] != numbers]
    if len(ids) > 1 and all(name in numbers for name in ids) and not any(map(is_id_name, ids)):
        ids = []  # a column a customer: meter_1, meter_2
    ids = [name for name in ids if name not in numbers or _repeats_like_ids(table.columns[name])]
    unnamed = [name for name in rest if name == "column_1" and len(rest) == 2]
    texts = [name for name in rest if not is_numeric(table.columns[name]) and words(name) != label]
    grouped = [name for name in rest if words(name) in group]
    customer = next(iter([*ids, *unnamed, *texts, *grouped]), None)

    numbers = [name for name in numbers if name != customer]
    readings = named(table.path.name, numbers, column, "column")
    if not readings:
        readings = numbers if customer is None or len(numbers) == 1 else measured
    if not readings or (customer and len(readings) > 1):
        raise WattprintError(
            f"{table.path.name} has neither a row of points for each curve nor one column of "
            f"readings; name that column with {option('column')}."
        )
    taken = [customer, *numbers, *timing.stamp_columns, *timing.duration_columns]
    return customer, readings, [name for name in table.columns if name not in taken]


def _repeats_like_ids(column: pa.ChunkedArray) -> bool:
    """A column called "house" may number the customers, or hold the readings of one."""
    cells = column.drop_null().unique().cast(pa.string())
    return (
        len(cells) <= len(column) / 2
        and not pc.any(pc.match_substring_regex(cells, r"[.,]\d*[1-9]")).as_py()
    )
