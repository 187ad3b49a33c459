"""Tables with a row a day and a column a slot, and the Irish trial's coded half hours."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable, columns_of
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.dates import read_dates
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.slot_codes import find_code_column, seconds_of_codes
from wattprint.io.tables.slots import (
    USUAL_POINTS,
    lengths_of,
    points_of,
    read_block,
    without_blank_rows,
)
from wattprint.io.tables.table import Table
from wattprint.io.tables.time_columns import drop_unstamped_rows, find_date_column
from wattprint.io.tables.units import stated_unit

_DAY_S = 86_400
_IRISH_TRIAL = Layout("Irish smart-meter trial", kind="intervals", zone="Europe/Dublin")


def read_days(table: Table, options: ReadingOptions) -> MeterTable | None:
    """A table with a row a day as one with a row a slot; None if it has another shape."""
    points = points_of(table) if len(table.columns) > USUAL_POINTS[0] else []
    if not points:
        return None
    others = [name for name in table.columns if name not in points]
    date = find_date_column(table.keep_columns(others))
    if date is None or _has_times_of_day(table.columns[date]):
        return None
    _refuse_other_start(table, points)
    table = drop_unstamped_rows(without_blank_rows(table, points), date)
    values = read_block(table, points, float)
    days = read_dates(table, date, options.date_order)
    lengths = lengths_of(values)
    slots = min(USUAL_POINTS, key=lambda count: abs(count - np.median(lengths)))
    if not 0.8 * slots <= np.median(lengths) <= slots + 1:
        return None

    written_s, kept = _slot_times(days, lengths, slots, values.shape[1], options.tz)
    if not np.isnan(values[~kept]).all():
        raise WattprintError(
            f"A day in {table.path.name} has over {slots} values; if the clocks went back on it, "
            f"name the zone with {option('tz')}."
        )
    rows = np.nonzero(kept)[0]
    step_s = _DAY_S // slots
    columns = {
        name: table.columns[name].take(rows).cast(pa.string())
        for name in others
        if name != date and not re.fullmatch(r"column_\d+", name) and "total" not in words(name)
    }
    columns |= columns_of(
        time=written_s[kept].astype("datetime64[s]"),
        duration_s=np.full(len(rows), step_s),
        value=values[kept],
    )
    unit = "kwh" if words(date) == ["giorno"] else stated_unit(points[0])
    note = (
        f"The first of each day's {slots} values was taken as the {step_s // 60} minutes from "
        "midnight."
    )
    return MeterTable(replace(table, columns=columns), Layout("a row a day", unit), (note,))


def read_codes(table: Table) -> MeterTable | None:
    """A table of meter, coded half hour and kWh as one with stamps; None for any other."""
    code = find_code_column(table) if len(table.columns) == 3 else None
    if code is None:
        return None
    meter, _, energy = table.columns.values()
    seconds = seconds_of_codes(read_numbers(table, code)[0])
    known = ~np.isnan(seconds)
    columns = {"meter id": meter.cast(pa.string()).filter(known), "kwh": energy.filter(known)}
    columns |= columns_of(time=seconds[known].astype("datetime64[s]"))
    return MeterTable(replace(table, columns=columns), _IRISH_TRIAL)


def _refuse_other_start(table: Table, points: list[str]) -> None:
    written = [name for name in table.columns if name in points]
    turn = points.index(written[0])
    if turn and written == points[turn:] + points[:turn]:
        raise WattprintError(
            f"The days in {table.path.name} begin at {written[0]!r} and run past midnight, so "
            "their dates are unclear; give a row for each reading, with its date and time."
        )


def _has_times_of_day(dates: pa.ChunkedArray) -> bool:
    """Such rows are instants with many circuits, and not days."""
    cells = dates[:200].unique().cast(pa.string()).to_pandas()
    return bool(cells.str.contains(r"\d:(?!00)|[1-9]0?:").any())


def _slot_times(
    days: np.ndarray, lengths: np.ndarray, slots: int, width: int, tz: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """By day and column: the local time in seconds since 1970, and whether that slot exists."""
    step_s = _DAY_S // slots
    places = np.arange(width)
    written_s = days[:, None] * _DAY_S + places * step_s
    exists = np.tile(places < slots, (len(days), 1))
    if not tz:
        return written_s, exists
    # On a day of 23 or 25 hours the slots run on unbroken, so the clock tells their stamps.
    midnights = _midnights(days, tz)
    lived_s = (_midnights(days + 1, tz) - midnights).total_seconds().to_numpy()
    is_odd = (np.abs(lengths - slots) == slots // 24) & (lived_s == lengths * step_s)
    for row in np.flatnonzero(is_odd):
        lived = midnights[row] + pd.to_timedelta(places * step_s, unit="s")
        written_s[row] = lived.tz_localize(None).to_numpy("datetime64[s]").astype(int)
        exists[row] = places < lengths[row]
    return written_s, exists


def _midnights(days: np.ndarray, tz: str) -> pd.DatetimeIndex:
    dates = pd.to_datetime(days, unit="D")
    return dates.tz_localize(zone_named(tz), ambiguous=True, nonexistent="shift_forward")
