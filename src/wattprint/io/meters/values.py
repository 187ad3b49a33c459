"""The numbers of the chosen series, and their units."""

from dataclasses import dataclass

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.meters.layouts.meter_table import Layout
from wattprint.io.meters.selection import Selection
from wattprint.io.meters.timing import Timing
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import read_numbers, without_sentinels
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import (
    POWER_UNITS,
    UNITS,
    stated_unit,
    unit_column,
    unit_of,
    written_unit,
)


@dataclass(frozen=True, eq=False)
class Values:
    """One series as it is written, with NaN where there is no reading."""

    name: str
    role: str
    unit: str
    numbers: np.ndarray


def read_values(
    table: Table,
    layout: Layout,
    timing: Timing,
    selection: Selection,
    options: ReadingOptions,
    notes: list[str],
) -> list[Values]:
    table = table.keep_columns(name for name in table.columns if name not in timing.stamp_columns)
    if selection.rows is not None:
        table = table.take_rows(selection.rows)
    has_aggregate = ["aggregate"] in map(words, table.columns)
    usual_unit = options.unit or layout.unit or ("w" if has_aggregate else None)
    read: list[Values] = []
    for series in selection.series:
        numbers, in_cells = read_numbers(table, series.column)
        numbers = without_sentinels(numbers)
        # The user's unit is the meter's, which a series beside it shares unless it has its own.
        is_meter = not read and series.role != "circuit"
        unit = (
            in_cells
            or (options.unit if is_meter else None)
            or written_unit(table, series.column)
            or stated_unit(series.name)
            or (read[0].unit if read else usual_unit)
            or unit_of(table, series.column, numbers, notes)
        )
        if not in_cells:
            numbers = _in_one_unit(table, numbers, unit, series.column, notes)
        read.append(Values(series.name, series.role, unit, numbers))
    return read


def _in_one_unit(
    table: Table, numbers: np.ndarray, unit: str, column: str, notes: list[str]
) -> np.ndarray:
    """A column of units may go from Wh to kWh midway."""
    name = unit_column(table, column)
    if name is None or stated_unit(column):
        return numbers
    coded = table.columns[name].fill_null("").combine_chunks().dictionary_encode()
    units = [stated_unit(cell) or unit for cell in coded.dictionary.to_pylist()]
    if len(set(units)) == 1:
        return numbers
    if len({own in POWER_UNITS for own in units}) > 1:
        raise WattprintError(
            f"Column {name!r} of {table.path.name} goes between power and energy in one series; "
            "split the file where it changes, and give both parts."
        )
    notes.append(f"The unit in column {name!r} changes, and each row was read in its own.")
    factors = np.array([UNITS[own] / UNITS[unit] for own in units])
    return numbers * factors[coded.indices.to_numpy()]
