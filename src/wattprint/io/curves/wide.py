"""Tables with a row a curve, UCR's among them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.curves.days import lengths_of, to_one_length
from wattprint.io.curves.points import DATE, FEWEST_POINTS, point_columns
from wattprint.io.tables.containers import as_text
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.stamps import find_date_column, read_dates
from wattprint.io.tables.table import MAX_COLUMNS, Table, Text

_USUAL_POINTS = (24, 48, 96, 144, 288)
_TOTAL = re.compile(
    r"(?i)(grand )?(totals?|sum|summe|gesamt|totaal|totale|average|mean):?|合计|总计"
)


@dataclass(frozen=True)
class Part:
    """Some curves: their describing columns, their points, and the points' names."""

    about: pd.DataFrame
    values: np.ndarray
    names: list[str]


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


def read_wide(
    tables: Iterable[Table], date_order: str | None, counts: Counter[str]
) -> Iterator[Part]:
    points, columns, labelled, date = 0, list[str](), False, None
    for table in tables:
        if not points:
            labelled = _starts_with_label(table)
        if labelled:
            table = replace(
                table,
                columns={("label" if n == "column_1" else n): c for n, c in table.columns.items()},
            )
        listed = _list_column(table)
        columns = columns or ([listed] if listed else points_of(table))
        table = without_blank_rows(table, columns)
        values = _unpacked(table, listed) if listed else read_block(table, columns)
        others = {
            n: c
            for n, c in table.columns.items()
            if n not in columns and not pa.types.is_nested(c.type)
        }
        if not points:
            points, date = (
                _usual_length(table, values),
                find_date_column(replace(table, columns=others)),
            )
        about = pd.DataFrame(
            {name: as_labels(column) for name, column in others.items() if name != date},
            range(len(values)),
        )
        if date:
            about[DATE] = as_labels(table.columns[date])
        days = read_dates(table, date, date_order or "dmy", lenient=True) if date else None
        values = np.pad(
            values, ((0, 0), (0, max(points - values.shape[1], 0))), constant_values=np.nan
        )
        unnamed = listed or columns[0].startswith("column_")
        names = [f"p{place + 1}" for place in range(points)] if unnamed else columns[:points]
        yield Part(about, to_one_length(values, points, days, counts), names)


def read_block(table: Table, names: list[str], kind: type = np.float32) -> np.ndarray:
    """Columns side by side. They are read as one, so that all take a comma in the same way."""
    columns = [table.columns[name] for name in names]
    if not table.text:
        return np.column_stack([read_numbers(table, name)[0].astype(kind) for name in names])
    stacked = pa.chunked_array(
        [chunk for column in columns for chunk in column.chunks], columns[0].type
    )
    name = f"{names[0]} to {names[-1]}"
    values = read_numbers(replace(table, columns={name: stacked}), name)[0]
    return np.ascontiguousarray(values.reshape(len(names), -1).T, kind)


def as_labels(column: pa.ChunkedArray) -> pd.Categorical:
    """Cells verbatim, each distinct one stored once."""
    coded = column.combine_chunks().dictionary_encode()
    return pd.Categorical.from_codes(
        coded.indices.fill_null(-1).to_numpy(),
        pd.Index(coded.dictionary.cast(pa.string()).to_pylist(), dtype=str),
    )


def _list_column(table: Table) -> str | None:
    lists = (name for name, column in table.columns.items() if hasattr(column.type, "value_type"))
    return next(lists, None)


def points_of(table: Table) -> list[str]:
    family = point_columns(table.columns)
    # Without a header, the describing columns are named like the points.
    while (
        family and not is_numeric(table.columns[family[0]]) and table.columns[family[0]].drop_null()
    ):
        family = family[1:]
    while family and family[-1].startswith("column_") and not is_numeric(table.columns[family[-1]]):
        family = family[:-1]
    # A longer day's last points may have no names.
    if family and not family[0].startswith("column_"):
        after = list(table.columns)[list(table.columns).index(family[-1]) + 1 :]
        family += [name for name in after if name.startswith("column_")]
    return family if len(family) >= FEWEST_POINTS else []


def _starts_with_label(table: Table) -> bool:
    """In a table without a header, a first column of whole numbers or words is UCR's label."""
    if list(table.columns)[:2] != ["column_1", "column_2"] or find_date_column(table) == "column_1":
        return False
    if not is_numeric(table.columns["column_1"]) or re.search("(?i)_(train|test)", table.path.name):
        return True
    first = read_numbers(table, "column_1")[0]
    return bool((first % 1 == 0).all() and len(table.columns) not in _USUAL_POINTS)


def without_blank_rows(table: Table, points: list[str]) -> Table:
    """A blank line, a repeated header or a total is no curve. A Parquet row always is one."""
    if not table.text:
        return table
    kept = pc.invert(pc.equal(table.columns[points[1]], points[1]).fill_null(False))
    if re.fullmatch(r"\d+", points[1]):
        kept = pa.array(np.ones(len(kept), bool))
    if all(column.null_count for column in table.columns.values()):
        filled = np.any([column.is_valid().to_numpy() for column in table.columns.values()], axis=0)
        kept = pc.and_(kept, pa.array(filled))
    if _ends_in_total(table, points):
        kept = pc.and_(kept, pa.array(np.arange(len(kept)) < len(kept) - 1))
    return table if pc.all(kept).as_py() else table.keep_rows(kept)


def _ends_in_total(table: Table, points: list[str]) -> bool:
    """As a label, such a word would be on other rows too."""
    about = [column for name, column in table.columns.items() if name not in points]
    filled = [column for column in about if column[-1].is_valid]
    return (
        len(filled) == 1
        and bool(_TOTAL.fullmatch(word := filled[0][-1].as_py()))
        and pc.index(filled[0], word).as_py() == len(filled[0]) - 1
    )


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
