"""Tables with a row a curve, UCR's among them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.curves.days import to_one_length
from wattprint.io.curves.parts import Part, as_labels, join_descriptions
from wattprint.io.tables.containers import as_text
from wattprint.io.tables.dates import read_dates
from wattprint.io.tables.numbers import is_numeric, read_numbers, without_sentinels
from wattprint.io.tables.slots import (
    DATE,
    FEWEST_POINTS,
    USUAL_POINTS,
    lengths_of,
    points_of,
    read_block,
    without_blank_rows,
)
from wattprint.io.tables.table import MAX_COLUMNS, Table, Text
from wattprint.io.tables.time_columns import find_date_column


def is_wide(table: Table) -> bool:
    return bool(_list_column(table) or points_of(table))


def as_plain_ucr(text: Text) -> Text:
    """UCR's ``.ts``, ``.arff`` and space-aligned files as its ``.tsv``; other text as it is."""
    marked = (
        any(line.strip().lower() == "@data" for line in text.head)
        or text.path.suffix.lower() == ".arff"
    )
    if marked:
        lines = (line.strip() for line in text.lines() if line.strip() and line[0] not in "#%@")
        cells = (re.split(r"[,:]", line) for line in lines)
        return Text(text.path, as_text([row[-1], *row[:-1]] for row in cells))
    if text.head and re.match(r"\s*(-?\d\.\d+e[-+]\d+ +){8}", text.head[0]):
        rows = (line.split() for line in text.lines() if line.strip())
        return Text(text.path, as_text([f"{float(row[0]):g}", *row[1:]] for row in rows))
    return text


def read_wide(tables: Iterator[Table], date_order: str | None, counts: Counter[str]) -> list[Part]:
    """The curves in each run of a table's rows. The first run shows what the columns are."""
    first = next(tables)
    tables = chain([first], tables)
    if _starts_with_label(first):
        tables = map(_with_label_named, tables)
        first = _with_label_named(first)
    listed = _list_column(first)
    columns = [listed] if listed else points_of(first)
    others = [
        name
        for name, column in first.columns.items()
        if name not in columns and not pa.types.is_nested(column.type)
    ]
    parts: list[Part] = []
    for table in tables:
        table = without_blank_rows(table, columns)
        values = _unpacked(table, listed) if listed else read_block(table, columns)
        if not parts:
            points = _usual_length(table, values)
            date = find_date_column(table.keep_columns(others))
        labels = {name: as_labels(table.columns[name]) for name in others if name != date}
        days = None
        if date:
            labels[DATE] = as_labels(table.columns[date])
            days = read_dates(table, date, date_order or "dmy", lenient=True)
        lacking = max(points - values.shape[1], 0)
        values = np.pad(without_sentinels(values), ((0, 0), (0, lacking)), constant_values=np.nan)
        is_unnamed = listed or columns[0].startswith("column_")
        names = [f"p{place + 1}" for place in range(points)] if is_unnamed else columns[:points]
        about = pd.DataFrame(labels, range(len(values)))
        parts.append(Part(about, to_one_length(values, points, days, counts), names))
    if DATE in parts[0].about:
        _settle_dates(parts, first, date_order)
    return parts


def _settle_dates(parts: list[Part], table: Table, date_order: str | None) -> None:
    """Only all of a file's dates together show whether the day or the month comes first."""
    texts = join_descriptions([part.about[[DATE]] for part in parts])[DATE].cat.categories
    dated = replace(table, columns={DATE: pa.chunked_array([texts.tolist()], pa.string())})
    days = read_dates(dated, DATE, date_order).astype("datetime64[D]")
    dates = pd.Series(days, texts).astype("datetime64[s]")
    for part in parts:
        written = part.about[DATE].cat
        own = np.r_[dates[written.categories].to_numpy(), np.datetime64("NaT")]
        part.about[DATE] = own[written.codes]


def _with_label_named(table: Table) -> Table:
    columns = {"label" if name == "column_1" else name: c for name, c in table.columns.items()}
    return replace(table, columns=columns)


def _list_column(table: Table) -> str | None:
    lists = (name for name, column in table.columns.items() if hasattr(column.type, "value_type"))
    return next(lists, None)


def _starts_with_label(table: Table) -> bool:
    """In a table without a header, a first column of whole numbers or words is UCR's label."""
    if list(table.columns)[:2] != ["column_1", "column_2"] or find_date_column(table) == "column_1":
        return False
    if not is_numeric(table.columns["column_1"]) or re.search("(?i)_(train|test)", table.path.name):
        return True
    first = read_numbers(table, "column_1")[0]
    return bool((first % 1 == 0).all() and len(table.columns) not in USUAL_POINTS)


def _unpacked(table: Table, name: str) -> np.ndarray:
    column = table.columns[name]
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    if lengths.max() > MAX_COLUMNS:
        raise WattprintError(
            f"{table.path.name} has a curve of over {MAX_COLUMNS:,} points; average it."
        )
    values = np.full((len(column), lengths.max()), np.nan, np.float32)
    values[np.arange(values.shape[1]) < lengths[:, None]] = (
        pc.list_flatten(column).cast(pa.float32(), safe=False).to_numpy()
    )
    return values


def _usual_length(table: Table, values: np.ndarray) -> int:
    tally = np.bincount(lengths_of(values), minlength=1)
    tally[0] = 0
    points = len(tally) - 1 - int(tally[::-1].argmax())
    if points < FEWEST_POINTS:
        raise WattprintError(
            f"{table.path.name} holds no curves of {FEWEST_POINTS} points or more; check the file."
        )
    near = tally[int(points * 5 / 6) : int(points * 25 / 24) + 1].sum()
    if near < 0.8 * tally.sum():
        lengths = ", ".join(map(str, np.sort(np.argsort(-tally)[: min(3, (tally > 0).sum())])))
        raise WattprintError(
            f"{table.path.name} mixes curves of different lengths, such as {lengths} points; "
            "bring them to one length, or give each length its own file."
        )
    return points
