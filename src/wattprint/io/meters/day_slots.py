"""Tables with a row a day and a column a slot, and the Irish trial's coded half hours."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.curves.days import lengths_of
from wattprint.io.curves.wide import points_of, read_block, without_blank_rows
from wattprint.io.meters.export import Export, columns_of
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.slot_codes import find_code_column, seconds_of_codes
from wattprint.io.tables.stamps import drop_unstamped_rows, find_date_column, read_dates
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import stated_unit, words

_SLOTS_A_DAY = (24, 48, 96, 144, 288)
_DAY_S = 86_400


def read_days(table: Table, options: ReadingOptions) -> Export | None:
    points = points_of(table) if len(table.columns) > _SLOTS_A_DAY[0] else []
    others = replace(
        table, columns={name: c for name, c in table.columns.items() if name not in points}
    )
    date = find_date_column(others) if points else None
    if (
        date is None
        or others.columns[date][:200]
        .unique()
        .cast(pa.string())
        .to_pandas()
        .str.contains(r"\d:(?!00)|[1-9]0?:")
        .any()
    ):
        return None
    table = without_blank_rows(table, points)
    table = drop_unstamped_rows(table, date)
    values, days = read_block(table, points, float), read_dates(table, date, options.date_order)
    lengths = lengths_of(values)
    slots = min(_SLOTS_A_DAY, key=lambda count: abs(count - np.median(lengths)))
    if not 0.8 * slots <= np.median(lengths) <= slots + 1:
        return None
    step_s, rows = _DAY_S // slots, np.repeat(np.arange(len(days)), values.shape[1])
    places = np.tile(np.arange(values.shape[1]), len(days))
    written_s = days[rows] * _DAY_S + places * step_s
    kept, odd = places < slots, np.abs(lengths - slots) == slots // 24
    if options.tz:
        # On a day of 23 or 25 hours the slots run on unbroken, so the clock tells their stamps.
        zone = zone_named(options.tz)
        midnights = [
            pd.to_datetime(d, unit="D").tz_localize(
                zone, ambiguous=True, nonexistent="shift_forward"
            )
            for d in (days, days + 1)
        ]
        odd &= (midnights[1] - midnights[0]).total_seconds().to_numpy() == lengths * step_s
        lived = midnights[0][rows[odd[rows]]] + pd.to_timedelta(
            places[odd[rows]] * step_s, unit="s"
        )
        written_s[odd[rows]] = lived.tz_localize(None).to_numpy("datetime64[s]").astype(int)
        kept = np.where(odd[rows], places < lengths[rows], kept)
    if (~kept & ~np.isnan(values.ravel())).any():
        raise WattprintError(
            f"A day in {table.path.name} has over {slots} values; if the clocks went back on it, "
            "name the zone with --tz."
        )
    columns = {
        n: c.take(rows[kept])
        for n, c in table.columns.items()
        if n in others.columns
        and n != date
        and not re.fullmatch(r"column_\d+", n)
        and "total" not in words(n)
    }
    columns = {n: c.cast(pa.string()) for n, c in columns.items()}
    columns |= columns_of(
        time=written_s[kept].astype("datetime64[s]"),
        duration_s=np.full(kept.sum(), step_s),
        value=values.ravel()[kept],
    )
    unit = "kwh" if words(date) == ["giorno"] else stated_unit(points[0])
    note = (
        f"The first of each day's {slots} values was taken as the {step_s // 60} minutes from "
        "midnight."
    )
    return Export(replace(table, columns=columns), "a row a day", unit, notes=(note,))


def read_codes(table: Table, _: ReadingOptions) -> Export | None:
    code = find_code_column(table) if len(table.columns) == 3 else None
    if code is None:
        return None
    meter, _, energy = table.columns.values()
    seconds = seconds_of_codes(read_numbers(table, code)[0])
    known = ~np.isnan(seconds)
    columns = {"meter id": meter.cast(pa.string()).filter(known), "kwh": energy.filter(known)}
    columns |= columns_of(time=seconds[known].astype("datetime64[s]"))
    return Export(
        replace(table, columns=columns),
        "Irish smart-meter trial",
        kind="intervals",
        clock="Europe/Dublin",
    )
