"""Which columns of a table are features, and what each measures."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.tables.names import words

# Columns of numbers, keyed by quantity, or by their own names where that is unknown.
Quantities = dict[str, np.ndarray]

# A table with fewer electrical columns than this is taken to be about something else.
FEWEST_ELECTRICAL = 3
_SPELLINGS = {
    "p": ("p", "p_w", "p_active", "active_power"),
    "q": ("q", "q_var", "reactive_power"),
    "s": ("s", "s_va", "p_apparente", "apparent_power"),
    "pf": ("pf", "power_factor"),
    "irms": ("irms", "i_rms"),
    "vrms": ("vrms", "v_rms"),
    "ipeak": ("ipeak", "i_peak"),
    "thd": ("thd",),
}
_QUANTITIES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_NOT_FEATURES = {
    "id",
    "index",
    "time",
    "timestamp",
    "t",
    "date",
    "session",
    "house",
    "unnamed",
    "column",
}
_NUMBER = r"(?i)\s*[-+]?[\d.,' ]*\d\.?(e[-+]?\d+)?\s*(k?wh?)?\s*"


def quantity_of(column: str) -> str | None:
    """What a column measures, by its name: "P_W" and "p_active" are "p", "i_h03" is "h3"."""
    name = "_".join(words(column))
    harmonic = re.fullmatch(r"(?:i_)?h(\d+)", name)
    return f"h{int(harmonic[1])}" if harmonic else _QUANTITIES.get(name)


def default_columns(rows: pd.DataFrame, left_out: Collection[str]) -> list[str]:
    """The electrical quantities or, in a table without them, all numbers but ids and times.

    Other columns beside electrical ones are metadata, which often gives the label away.
    """
    # A damaged electrical column is kept, so that its bad cell is reported and not passed over.
    damaged = [name for name in rows if quantity_of(name) and _is_damaged(rows[name])]
    numeric = [name for name in rows.select_dtypes("number") if rows[name].notna().any()]
    usable = [name for name in damaged + numeric if name not in left_out]
    electrical = [name for name in usable if quantity_of(name)]
    if len(electrical) >= FEWEST_ELECTRICAL:
        return electrical
    return [name for name in usable if not _NOT_FEATURES & set(words(name))]


def select(rows: pd.DataFrame, columns: Sequence[str]) -> Quantities:
    """A model's columns from a table that may spell them otherwise."""
    by_meaning = {_meaning_of(str(name)): name for name in rows}
    values: Quantities = {}
    missing = []
    for wanted in columns:
        found = wanted if wanted in rows else by_meaning.get(_meaning_of(wanted))
        if found is not None and _is_damaged(rows[found]):
            raise _damage_in(rows, found)
        if found is None or not pd.api.types.is_numeric_dtype(rows[found]):
            missing.append(wanted)
            continue
        key = quantity_of(wanted) or wanted
        if key in values:
            key = wanted
        values[key] = rows[found].to_numpy(float, na_value=np.nan) * _scale(str(found), wanted)
    if missing:
        raise WattprintError(
            f"{rows.attrs.get('source', 'The table')} has no column of numbers for "
            f"{', '.join(map(repr, missing[:6]))}, which the model needs; add it, "
            "or train a model without it."
        )
    return values


def _meaning_of(column: str) -> str:
    return quantity_of(column) or "_".join(words(column))


def _scale(found: str, wanted: str) -> float:
    """Harmonics named i_h1 and so on are RMS, and those named h1 are peak values."""
    is_harmonic = re.fullmatch(r"h\d+", _meaning_of(wanted))
    if not is_harmonic or words(found)[0] == words(wanted)[0]:
        return 1
    return 2**0.5 if words(found)[0] == "i" else 2**-0.5


def _is_damaged(column: pd.Series) -> bool:
    """Whether it is text in which most cells are numbers."""
    if pd.api.types.is_numeric_dtype(column):
        return False
    cells = column.dropna().astype(str)
    return 2 * cells.str.fullmatch(_NUMBER).sum() > len(cells)


def _damage_in(rows: pd.DataFrame, name: str) -> WattprintError:
    # Only the reader knows the line of the file, so its wording is used while it is at hand.
    if name in rows.attrs.get("unreadable", {}):
        return WattprintError(rows.attrs["unreadable"][name])
    cells = rows[name].dropna().astype(str)
    wrong = cells[~cells.str.fullmatch(_NUMBER)]
    if wrong.empty:
        return WattprintError(f"Column {name!r} holds its numbers as text; convert it.")
    return WattprintError(
        f"{wrong.iloc[0][:40]!r} in column {name!r} at row {wrong.index[0]} is not a number; "
        "mend it or leave the cell empty."
    )
