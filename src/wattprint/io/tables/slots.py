"""Tables with a row a day and a column for each of its slots, or points."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table

FEWEST_POINTS = 8
USUAL_POINTS = (24, 48, 96, 144, 288)
DATE = "date"
# Dates, and steps back in time, do not sort by their digits.
_NOT_A_PLACE = re.compile(r"(?i)\d[-/.]\d\d?[-/.]\d|\d/\d|^t? ?-\d|lag|ago|minus")
_TOTAL = re.compile(
    r"(?i)(grand )?(totals?|sum|summe|gesamt|totaal|totale|average|mean):?|合计|总计"
)


def point_columns(names: Iterable[object]) -> list:
    """The largest family of names that differ only in their digits: h00, h01 or P1, P2."""
    families = defaultdict(list)
    for name in names:
        text = str(name).lower()
        if re.search(r"\d", text):
            families[re.sub(r"\d+(\s*[ap]m)?|\s", "#", text)].append(name)
    points = max(families.values(), key=len, default=[])
    return _in_order_of_day(points) if len(points) >= FEWEST_POINTS else []


def _in_order_of_day(points: list) -> list:
    """A table may have its points backwards, shuffled, or sorted as text: P1, P10, P11, P2."""
    if _NOT_A_PLACE.search(str(points[0])):
        return points
    if 2 * _count_falls(points) > len(points) and _count_falls(points[::-1]) <= 1:
        points = points[::-1]
    # Points named by their ends close with midnight.
    if not _count_falls(points[:-1]) and not any(_place_in_day(points[-1])[:2]):
        return points
    return sorted(points, key=_place_in_day)


def _count_falls(points: list) -> int:
    return sum(later < earlier for earlier, later in pairwise(map(_place_in_day, points)))


def points_of(table: Table) -> list[str]:
    """The columns that hold a day's points; none if the table has another shape."""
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


def lengths_of(values: np.ndarray) -> np.ndarray:
    """How far each row is filled."""
    filled = ~np.isnan(values)
    return np.where(filled.any(axis=1), values.shape[1] - filled[:, ::-1].argmax(axis=1), 0)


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
    if ends_in_total(table, points):
        kept = pc.and_(kept, pa.array(np.arange(len(kept)) < len(kept) - 1))
    return table if pc.all(kept).as_py() else table.keep_rows(kept)


def ends_in_total(table: Table, points: list[str]) -> bool:
    """Whether, beside its ``points``, the last row has only a word such as Total."""
    about = [column for name, column in table.columns.items() if name not in points]
    filled = [column for column in about if column[-1].is_valid]
    if len(filled) != 1:
        return False
    word = filled[0][-1].as_py()
    # As a label, such a word would be on other rows too.
    return bool(_TOTAL.fullmatch(word)) and pc.index(filled[0], word).as_py() == len(filled[0]) - 1


def _place_in_day(name: object) -> list[float]:
    numbers = [float(digits) for digits in re.findall(r"\d+(?:\.\d+)?", str(name))]
    half = re.search(r"\d\s*([ap])m", str(name).lower())
    if half:
        # In "11:30-12:00 PM", the half of the day is that of the end.
        is_range = re.match(r"[^ap]*\d\s*[-\u2013]\s*\d", str(name).lower())
        crosses = is_range and numbers[0] < 12 <= numbers[len(numbers) // 2]
        numbers[0] = numbers[0] % 12 + 12 * ((half[1] == "p") != bool(crosses))
    return numbers
