"""The numbers of the chosen series, and their units."""

from dataclasses import dataclass

import numpy as np

from wattprint.io.meters.layouts.meter_table import Layout
from wattprint.io.meters.selection import Selection
from wattprint.io.meters.timing import Timing
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import read_numbers, without_sentinels
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table, is_text, sample_cells
from wattprint.io.tables.units import UNITS, stated_unit, unit_of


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
    if selection.rows is not None:
        table = table.keep_columns(n for n in table.columns if n not in timing.stamp_columns)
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
            or (read[0].unit if read else usual_unit)
            or unit_of(table, series.column, numbers, notes)
        )
        read.append(Values(series.name, series.role, unit, numbers))
    return read


def written_unit(table: Table, name: str) -> str | None:
    """The unit in a column's name, in a column beside it, or in a title row."""
    texts = [column for other, column in table.columns.items() if other != name and is_text(column)]
    cells = [cell for column in texts for cell in sample_cells(column[:20], 3)]
    for row in table.preamble:
        if words(row[0])[-1:] in (["uom"], ["unit"], ["units"]):
            cells += row[1:2]
    spellings = (cell.strip().lower() for cell in cells)
    return stated_unit(name) or next((cell for cell in spellings if cell in UNITS), None)
