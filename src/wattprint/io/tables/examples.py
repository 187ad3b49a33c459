"""Tables with a row an example: features, or a list of captures."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.tables.header import is_value
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.slots import ends_in_total
from wattprint.io.tables.table import Table

_COLUMNS_STUDIED = 6


def as_rows(table: Table, *, text: Collection[str] = ()) -> pd.DataFrame:
    """Columns of numbers as floats, and the others, with those named in ``text``, verbatim."""
    table = _without_total(table)
    verbatim = [words(name) for name in text]
    columns = {}
    unreadable = {}
    for name, column in table.columns.items():
        if is_numeric(column) and words(name) not in verbatim:
            try:
                values = read_numbers(table, name)[0]
                columns[name] = np.where(np.isinf(values), np.nan, values)
            except WattprintError as error:
                # A model number only looks numeric, so this matters only if the column is needed.
                unreadable[name] = str(error)
        if name not in columns and not pa.types.is_nested(column.type):
            columns[name] = column.cast(pa.string()).to_pandas()
    rows = pd.DataFrame(columns)
    if table.text:  # a blank line is no row, but a Parquet row is one even if empty
        rows = rows.dropna(how="all", ignore_index=True)
    rows.attrs = {"source": table.path.name, "unreadable": unreadable}
    return rows


def _without_total(table: Table) -> Table:
    """A spreadsheet's closing rows of sums or means are no examples."""
    while table.text:
        filled = np.any([column.is_valid().to_numpy() for column in table.columns.values()], axis=0)
        rows = np.flatnonzero(filled)
        if len(rows) < 3:
            break
        table = table if len(rows) == len(filled) else table.take_rows(rows)
        numbers = [name for name, cells in table.columns.items() if is_value(str(cells[-1]))]
        if not numbers or not (ends_in_total(table, numbers) or _ends_in_sums(table, numbers)):
            break
        table = table.take_rows(np.arange(len(rows) - 1))
    return table


def _ends_in_sums(table: Table, names: list[str]) -> bool:
    """Whether the last row adds up the others, whatever it is called."""
    try:
        columns = [read_numbers(table, name)[0] for name in names[:_COLUMNS_STUDIED]]
    except WattprintError:
        return False
    are_sums = [
        np.count_nonzero(values[:-1]) > 2 and np.isclose(values[-1], np.nansum(values[:-1]), 1e-3)
        for values in columns
    ]
    return bool(sum(are_sums) >= max(2, 0.6 * len(columns)))


def find_column(rows: pd.DataFrame, name: str, asked_by: str) -> str:
    """The column that a user means by ``name``, whatever its letter case.

    ``asked_by`` is what the user gave the name to, such as ``option("label")``.
    """
    if name in rows:
        return name
    alike = [column for column in rows if words(column) == words(name)]
    if len(alike) != 1:
        source = rows.attrs.get("source", "The table")
        listed = ", ".join(map(repr, rows.columns[:12]))
        raise WattprintError(f"{source} has no column {name!r}; give {asked_by} one of {listed}.")
    return alike[0]


def listed_files(rows: pd.DataFrame, beside: Path) -> list[Path]:
    """The paths in a ``file`` column, relative ones counted from the list's own folder."""
    files = rows[find_column(rows, "file", "the list")]
    if files.hasnans:
        raise WattprintError(
            f"Row {files.isna().argmax() + 1} of {beside.name} names no file; fill it in."
        )
    return [beside.parent / file.strip() for file in files]
