"""Numbers as people write them: decimal commas, grouped thousands, a unit in the cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.tables.header import MISSING_WORDS
from wattprint.io.tables.table import Table, cast, is_text, sample_cells

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"
_GROUPED = r"^-?[1-9]\d{0,2}([.,]\d{3})+$"
_CELL_UNIT = r"k?wh?$"


def is_numeric(column: pa.ChunkedArray) -> bool:
    """Whether most of a column's filled cells look like numbers."""
    if not is_text(column):
        kind = column.type
        return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    cells = _tidy(pa.array(sample_cells(column), pa.string())).drop_null()
    return (
        pc.mean(pc.match_substring_regex(cells, r"^[-+]?[\d.,]+(e[-+]?\d+)?(k?wh?)?$")).as_py() or 0
    ) > 0.5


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
    bare, kilo = pc.replace_substring_regex(cells, _CELL_UNIT, ""), pc.match_substring(cells, "kw")
    # "345 W" says nothing of the point in "1.234 kW".
    bare = pc.coalesce(
        *(
            _with_decimal_point(table, name, pc.if_else(own, bare, None))
            for own in (kilo, pc.invert(kilo))
        )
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
    return pc.if_else(
        pc.is_in(cells, pa.array([word.replace(" ", "") for word in MISSING_WORDS], cells.type)),
        None,
        cells,
    )


def _dots_may_group(values: np.ndarray) -> bool:
    """Whether 345 stands beside 1.234, which then likely means 1234."""
    values = values[:: len(values) // 200_000 + 1]
    fractional = values > np.floor(values)
    return bool(fractional.any() and values[fractional].max() < 100 <= np.nanmax(values))


def _with_decimal_point(table: Table, name: str, cells: pa.Array) -> pa.Array:
    def matching(pattern: str) -> pa.Array:
        return cells.filter(pc.match_substring_regex(cells, pattern))

    marked, whole = matching(r"\d[.,]|[.,]\d"), matching(r"^\d+$").cast(pa.float64())
    if len(matching(r",.*\.")):
        grouping = ","
    elif len(matching(r"\..*,")):
        grouping = r"\."
    elif len(marked) and len(matching(_GROUPED)) == len(marked):
        leading = pc.replace_substring_regex(marked, r"[.,].*", "").cast(pa.float64())
        if pc.max(leading).as_py() >= 100:  # no home draws 100 kW
            grouping = ""
        elif len(whole) and pc.max(whole).as_py() >= 100:
            grouping = "[.,]"
        elif "kw" in name.lower() and table.text and ";" in table.text.head[-1]:
            grouping = ""  # semicolons stand in for commas that are taken by the decimals
        elif len(matching(",")):
            cell = marked[0].as_py()
            raise WattprintError(
                f"The comma in {cell!r} in column {name!r} at {table.place(cell)} may mark "
                "decimals or thousands; save the file with decimal points and no grouping."
            )
        else:
            grouping = ""
    else:
        grouping = ""
    if grouping:
        cells = pc.replace_substring_regex(cells, grouping, "")
    return pc.replace_substring(cells, ",", ".")
