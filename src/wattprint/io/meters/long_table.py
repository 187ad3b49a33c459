"""Long tables, in which several series take turns in one column."""

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.tables.names import mentions_id, mentions_owner, words
from wattprint.io.tables.table import Table, is_text
from wattprint.io.tables.units import UNITS, stated_unit

_SERIES_WORDS = frozenset(
    "entity register field measurement sensor channel phase direction flow series".split()
)
_MOST_SERIES = 500
_MOST_NUMBERED = 200
_ROWS_STUDIED = 200_000


def split_series(
    table: Table, stamps: np.ndarray, labels: list[str], numeric: list[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each series' rows by its name, and the ``labels`` columns that name them; nothing if one.

    Averaged together, several meters' rows would make a home that does not exist.
    """
    rising = bool((stamps[1:] > stamps[:-1]).all())
    keys = [
        name
        for name in labels
        if _may_name_series(name, table.columns[name], name in numeric, rising)
        and _tells_series_apart(name, table.columns[name], stamps, rising)
    ]
    if not keys:
        return {}, []
    codes = {}
    cells = {}
    for name in keys:
        codes[name], cells[name] = _coded(table.columns[name])
    # A column such as the unit may follow the series without naming it.
    keys = [name for name in keys if not set(map(str.lower, cells[name])) <= set(UNITS)] or keys
    keys = [name for name in keys if _mentions_series(name) or mentions_owner(name)] or keys[:1]
    groups = pd.DataFrame(codes).groupby(keys, sort=False)
    if groups.ngroups > _MOST_SERIES:
        raise WattprintError(
            f"{table.path.name} mixes over {_MOST_SERIES} series in column {keys[0]!r}; "
            "export one meter's."
        )
    rows_of = {}
    for rows in groups.indices.values():
        series = " ".join(cells[name][codes[name][rows[0]]] for name in keys)
        rows_of[series.strip()] = rows
    return rows_of, keys


def _mentions_series(name: str) -> bool:
    return not _SERIES_WORDS.isdisjoint(words(name))


def _may_name_series(name: str, column: pa.ChunkedArray, is_numeric: bool, rising: bool) -> bool:
    """A quick look, which spares a plain table the study of its every column."""
    if pa.types.is_nested(column.type):
        return False
    if is_numeric and stated_unit(name):
        return False
    may_be_readings = is_numeric and not mentions_id(name)
    if may_be_readings and (rising or len(column[:_ROWS_STUDIED].unique()) > _MOST_NUMBERED):
        return False
    return not rising or mentions_owner(name) or (_mentions_series(name) and is_text(column))


def _tells_series_apart(
    name: str, column: pa.ChunkedArray, stamps: np.ndarray, rising: bool
) -> bool:
    count = len(column.drop_null().unique())
    if not 2 <= count <= len(stamps) / 2:
        return False
    if _mentions_series(name) and is_text(column):
        return True
    codes = _coded(column)[0]
    turns = np.count_nonzero(np.diff(codes))
    turns_in_time = (
        turns if rising else np.count_nonzero(np.diff(codes[stamps.argsort(kind="stable")]))
    )
    # A replaced meter's id changes once. Those of two homes take turns, at least in time.
    if mentions_owner(name) and turns_in_time >= count + 2:
        return True
    if turns < count and turns_in_time > 10 * count and _overlap(stamps, codes):
        return True
    return not rising and _tells_repeats_apart(stamps, codes)


def _coded(column: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    coded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _overlap(stamps: np.ndarray, codes: np.ndarray) -> bool:
    """Estimates listed after the readings only fill their holes; another meter halves the waits."""
    commonest = stamps[codes == np.bincount(codes).argmax()]
    own_wait = np.quantile(np.diff(np.sort(commonest)), 0.25)
    return bool(np.quantile(np.diff(np.sort(stamps)), 0.25) < 0.6 * own_wait)


def _tells_repeats_apart(stamps: np.ndarray, codes: np.ndarray) -> bool:
    rows = pd.DataFrame({"stamp": stamps, "code": codes}, copy=False)
    step = len(stamps) // _ROWS_STUDIED + 1
    if step > 1:
        rows = rows[rows["stamp"].isin(stamps[:: 4 * step])]
    repeats = rows["stamp"].duplicated().mean()
    left = rows.duplicated().mean()
    highest = rows["code"].max()
    return bool(
        repeats > 0.3
        and left < 0.6 * repeats
        and highest < _MOST_SERIES * 20
        and (left < 0.05 or highest < 10)
    )
