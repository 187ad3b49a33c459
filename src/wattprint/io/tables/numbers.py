"""Numbers as people write them: decimal commas, grouped thousands, a unit in the cell."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.glossary import is_obis_code
from wattprint.io.tables.header import MISSING_WORDS
from wattprint.io.tables.table import Table, cast, is_text, sample_cells

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_GROUPED = r"^-?[1-9]\d{0,2}([.,]\d{3})+$"
_CELL_UNIT = r"k?wh?$"
_LIKE_A_NUMBER = r"^[-+]?[\d.,]+(e[-+]?\d+)?(k?wh?)?$"
_ROW_NUMBERS = re.compile(r"column_1|unnamed: 0|__index_level_0__|index|id|unix|epoch|timestamp")
# What loggers write when they have no reading.
_SENTINELS = (np.inf, -np.inf, -9999, -99_999, -(2**31), 2**31 - 1, 2**32 - 1)


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether most of a column's filled cells look like numbers."""
    if not is_text(column):
        kind = column.type
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    written = sample_cells(column)
    if written and all(map(is_obis_code, written)):
        return False
    cells = _tidy(pa.array(written, pa.string())).drop_null()
    share = pc.mean(pc.match_substring_regex(cells, _LIKE_A_NUMBER)).as_py() or 0
    return share > 0.5


def numeric_columns(table: Table, time_columns: Sequence[str]) -> list[str]:
    """Columns of numbers, other than stamps and row numbers."""
    return [
        name
        for name, column in table.columns.items()
        if name not in time_columns
        and not _ROW_NUMBERS.fullmatch(name.lower())
        and is_numeric(column)
    ]


def without_sentinels(readings: np.ndarray) -> np.ndarray:
    """Readings with NaN in place of a logger's markers for none, such as -9999."""
    highest = np.fmax.reduce(readings, axis=None, initial=0)
    lowest = np.fmin.reduce(readings, axis=None, initial=0)
    if lowest > -9999 and highest < 2**31 - 1:
        return readings
    return np.where(np.isin(readings, np.array(_SENTINELS, readings.dtype)), np.nan, readings)


def read_numbers(table: Table, name: str) -> tuple[np.ndarray, str | None]:
    """A column as floats, NaN where missing, and "w" or "wh" if units in its cells made it that."""
    column = table.columns[name]
    try:
        values = _floats(column)
        if not (is_text(column) and _dots_may_group(values)):
            return values, None
    except pa.ArrowInvalid:
        pass
    # A meter repeats itself, so its distinct cells are few and cheap to study closely.
    coded = column.combine_chunks().dictionary_encode()
    cells = _tidy(coded.dictionary)
    bare = pc.replace_substring_regex(cells, _CELL_UNIT, "")
    kilo = pc.match_substring(cells, "kw")
    # "345 W" says nothing of the point in "1.234 kW".
    bare = pc.coalesce(
        _with_decimal_point(table, name, pc.if_else(kilo, bare, None)),
        _with_decimal_point(table, name, pc.if_else(kilo, None, bare)),
    )
    wrong = coded.dictionary.filter(pc.invert(pc.match_substring_regex(bare, _NUMBER)))
    if len(wrong):
        cell = wrong[0].as_py()
        raise WattprintError(
            f"{cell[:40]!r} in column {name!r} at {table.place(cell)} is not a number; "
            "mend it or leave the cell empty."
        )
    watts = pc.multiply(bare.cast(pa.float64()), pc.if_else(kilo, 1000, 1))
    unit = next((end for end in ("wh", "w") if pc.any(pc.ends_with(cells, end)).as_py()), None)
    return _floats(watts.take(coded.indices)), unit


def _floats(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    return cast(column, pa.float64()).to_numpy(zero_copy_only=False)


def _tidy(cells: pa.Array) -> pa.Array:
    cells = pc.replace_substring_regex(pc.utf8_lower(cells), "[\\s\u00a0\u202f'\u2019]", "")
    cells = pc.replace_substring(cells, "\u2212", "-")
    # Accounts write a negative as (7.2) or 7.2-.
    cells = pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    missing = pa.array([word.replace(" ", "") for word in MISSING_WORDS], cells.type)
    return pc.if_else(pc.is_in(cells, missing), None, cells)


def _dots_may_group(values: np.ndarray) -> bool:
    """Whether 345 stands beside 1.234, which then likely means 1234."""
    values = values[:: len(values) // 200_000 + 1]
    fractional = values > np.floor(values)
    return bool(fractional.any() and values[fractional].max() < 100 <= np.nanmax(values))


def _with_decimal_point(table: Table, name: str, cells: pa.Array) -> pa.Array:
    grouping = _grouping_pattern(table, name, cells)
    if grouping:
        cells = pc.replace_substring_regex(cells, grouping, "")
    return pc.replace_substring(cells, ",", ".")


def _grouping_pattern(table: Table, name: str, cells: pa.Array) -> str | None:
    """What separates the thousands in these cells, if anything does."""

    def matching(pattern: str) -> pa.Array:
        return cells.filter(pc.match_substring_regex(cells, pattern))

    if len(matching(r",.*\.")):
        return ","
    if len(matching(r"\..*,")):
        return r"\."
    marked = matching(r"\d[.,]|[.,]\d")
    if not len(marked) or len(matching(_GROUPED)) != len(marked):
        return None
    leading = pc.replace_substring_regex(marked, r"[.,].*", "").cast(pa.float64())
    if pc.max(leading).as_py() >= 100:  # no home draws 100 kW
        return None
    whole = matching(r"^\d+$").cast(pa.float64())
    if len(whole) and pc.max(whole).as_py() >= 100:
        return "[.,]"
    if "kw" in name.lower() and table.text and ";" in table.text.head[-1]:
        return None  # semicolons stand in for commas that are taken by the decimals
    if len(matching(",")):
        cell = marked[0].as_py()
        raise WattprintError(
            f"The comma in {cell!r} in column {name!r} at {table.place(cell)} may mark "
            "decimals or thousands; save the file with decimal points and no grouping."
        )
    return None
