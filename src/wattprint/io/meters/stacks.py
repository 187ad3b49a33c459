"""Tables in which several series take turns in one column."""

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.tables.table import Table, is_text
from wattprint.io.tables.units import UNITS, stated_unit, words

_SERIES_WORDS = frozenset(
    "entity register field measurement sensor channel phase direction flow series".split()
)
_ID_WORDS = frozenset("id lclid serial mpan mprn nmi".split())
_OWNER_WORDS = _ID_WORDS | set("meter device house household home customer site account".split())
_MOST_SERIES, _MOST_NUMBERED, _ROWS_STUDIED = 500, 200, 200_000


def split_series(
    table: Table, stamps: np.ndarray, others: list[str], numeric: list[str]
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each series' rows by its name, and the ``others`` columns that name them; nothing if one.

    Averaged together, several meters' rows would make a home that does not exist.
    """
    rising = bool((stamps[1:] > stamps[:-1]).all())
    keys, step = [], len(stamps) // _ROWS_STUDIED + 1
    studied = (
        np.flatnonzero(np.isin(stamps, stamps[:: 4 * step]))
        if step > 1 and not rising
        else slice(None)
    )
    for name in others:
        column, parts = table.columns[name], set(words(name))
        if (
            name in numeric
            and not parts & _ID_WORDS
            and (
                rising or stated_unit(name) or len(column[:_ROWS_STUDIED].unique()) > _MOST_NUMBERED
            )
        ):
            continue
        stated = parts & _SERIES_WORDS and is_text(column)
        if (rising and not stated and not parts & _OWNER_WORDS) or pa.types.is_nested(column.type):
            continue
        count = len(column.drop_null().unique())
        if count < 2 or count > len(stamps) / 2:
            continue
        codes = _codes(column)[0]
        # A replaced meter's id changes once. Those of two homes take turns, at least in time.
        turns = np.count_nonzero(np.diff(codes))
        in_time = (
            turns if rising else np.count_nonzero(np.diff(codes[stamps.argsort(kind="stable")]))
        )
        if (
            stated
            or (parts & _OWNER_WORDS and in_time >= count + 2)
            or (turns < count and in_time > 10 * count and _overlay(stamps, codes))
            or _tells_repeats_apart(stamps[studied], codes[studied])
        ):
            keys.append(name)
    if not keys:
        return {}, []
    # A column such as the unit may follow the series without naming it.
    keys = [
        name
        for name in keys
        if not set(map(str.lower, _codes(table.columns[name])[1])) <= set(UNITS)
    ] or keys
    keys = [name for name in keys if set(words(name)) & (_SERIES_WORDS | _OWNER_WORDS)] or keys[:1]
    coded = [_codes(table.columns[name]) for name in keys]
    groups = pd.DataFrame({place: codes for place, (codes, _) in enumerate(coded)}).groupby(
        list(range(len(keys))), sort=False
    )
    if groups.ngroups > _MOST_SERIES:
        raise WattprintError(
            f"{table.path.name} mixes over {_MOST_SERIES} series in column {keys[0]!r}; "
            "export one meter's."
        )
    return {
        " ".join(
            cells[code] for (_, cells), code in zip(coded, np.atleast_1d(key), strict=True)
        ).strip(): rows
        for key, rows in groups.indices.items()
    }, keys


def _codes(column: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    coded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _overlay(stamps: np.ndarray, codes: np.ndarray) -> bool:
    """Estimates listed after the readings only fill their holes; another meter doubles the pace."""
    own, every = (
        np.quantile(np.diff(np.sort(part)), 0.25)
        for part in (stamps[codes == np.bincount(codes).argmax()], stamps)
    )
    return bool(every < 0.6 * own)


def _tells_repeats_apart(stamps: np.ndarray, codes: np.ndarray) -> bool:
    repeats = pd.Series(stamps).duplicated().mean()
    left = pd.DataFrame({"stamp": stamps, "code": codes}).duplicated().mean()
    return bool(
        repeats > 0.3
        and left < 0.6 * repeats
        and codes.max() < _MOST_SERIES * 20
        and (left < 0.05 or codes.max() < 10)
    )
