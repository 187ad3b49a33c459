"""Which column is the meter, and in what unit."""

import re
from collections.abc import Sequence

import numpy as np

from wattprint.errors import WattprintError
from wattprint.recordings.numbers import is_numeric, read_numbers
from wattprint.recordings.table import Table, is_text

WATTS_PER_UNIT = {"w": 1, "kw": 1000}

_UNIT_WORDS = {"w": "w", "watt": "w", "watts": "w", "va": "w"} | dict.fromkeys(
    ("kw", "kwatts", "kilowatt", "kilowatts", "kva"), "kw"
)
_ENERGY_WORDS = {"wh", "kwh", "kwhs", "mwh"}
_POWER_WORDS = {
    "power",
    "load",
    "demand",
    "mains",
    "aggregate",
    "leistung",
    "puissance",
    "vermogen",
}
_TOTAL_WORDS = {"aggregate", "total", "mains", "house", "home", "grid", "global"}
_OTHER_WORDS = {"reactive", "var", "kvar", "factor", "pf", "voltage", "volts", "temperature", "hz"}
_PART_WORDS = {"solar", "pv", "generation", "export", "battery", "max", "min", "peak"}
_SERIES_WORDS = {
    "entity",
    "meter",
    "sensor",
    "device",
    "channel",
    "phase",
    "field",
    "house",
    "home",
}


def words(name: str) -> list[str]:
    """A name's words in lower case: "ActivePower (kW)" gives active, power, kw."""
    name = re.sub(r"kW|(?i:(?<![a-z])k[ _]w)", " kw", name)
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def without_unit(name: str) -> str:
    """A column's name less a closing unit: "kettle_w" and "kettle (kW)" give "kettle"."""
    return re.sub(rf"(?i)[\s_(\[]+({'|'.join(_UNIT_WORDS)})[)\]]?$", "", name) or name


def numeric_columns(table: Table, time_columns: Sequence[str]) -> list[str]:
    """Columns of numbers, other than stamps and row numbers."""
    counters = re.compile(r"column_1|unnamed: 0|__index_level_0__|index|id|unix|epoch|timestamp")
    return [
        name
        for name, column in table.columns.items()
        if name not in time_columns and not counters.fullmatch(name.lower()) and is_numeric(column)
    ]


def find_meter_column(table: Table, candidates: Sequence[str], wanted: str | None) -> str:
    source, listed = table.path.name, ", ".join(repr(name[:30]) for name in candidates[:10])
    if wanted is not None:
        alike = [
            name for name in candidates if words(wanted) in (words(name), words(without_unit(name)))
        ]
        if wanted in candidates or len(alike) == 1:
            return wanted if wanted in candidates else alike[0]
        raise WattprintError(
            f"{source} has no column of numbers named {wanted!r}; give --column one of {listed}."
        )

    possible = [name for name in candidates if not _OTHER_WORDS & set(words(name))]
    if not possible:
        raise WattprintError(f"{source} has no power column; add one, in W or kW.")
    powers = [name for name in possible if (_POWER_WORDS | set(_UNIT_WORDS)) & set(words(name))]
    wholes = [name for name in powers if not (_ENERGY_WORDS | _PART_WORDS) & set(words(name))]
    for choice in (
        [name for name in possible if words(without_unit(name)) == ["aggregate"]],
        possible,
        wholes if len(powers) == 1 else [],
        [name for name in wholes if _TOTAL_WORDS & set(words(name))],
        [name for name in wholes if set(words(without_unit(name))) <= {"power", "active"}],
    ):
        if len(choice) == 1:
            return choice[0]
    raise WattprintError(
        f"{source} has several columns of numbers; pick the meter with --column from {listed}."
    )


def refuse_stacked_series(table: Table) -> None:
    """Several meters' rows in one column would be averaged into a home that does not exist."""
    for name, column in table.columns.items():
        parts = set(words(name))
        names_a_series = parts & _SERIES_WORDS and (is_text(column) or "id" in parts)
        if names_a_series and ("id" in parts or not is_numeric(column)):
            count = len(column.drop_null().unique())
            if count > 1:
                raise WattprintError(
                    f"{table.path.name} mixes {count} series in column {name!r}; export the "
                    "whole-house meter alone."
                )


def read_watts(
    table: Table, name: str, unit: str | None, *, watts_by_default: bool
) -> tuple[np.ndarray, list[str]]:
    """A column in watts, by ``unit``, its cells or its name, and what was assumed."""
    values, in_watts = read_numbers(table, name)
    values, parts = np.where(np.isinf(values), np.nan, values), words(name)
    if _ENERGY_WORDS & set(parts):
        raise WattprintError(
            f"Column {name!r} of {table.path.name} holds energy, not power; "
            "export power in W or kW."
        )
    stated = [_UNIT_WORDS[word] for word in parts if word in _UNIT_WORDS]
    if in_watts:
        return values, []
    if unit or stated or watts_by_default:
        return values * WATTS_PER_UNIT[unit or (stated or ["w"])[-1]], []
    # A home does not sit at 30 kW, and only a counter never falls.
    known = values[~np.isnan(values)]
    if (
        _POWER_WORDS & set(parts)
        and len(known)
        and np.median(known) >= 30
        and (np.diff(known) < 0).any()
    ):
        return values, [
            f"Column {name!r} has no unit; its values are too large for kW, so they are W."
        ]
    raise WattprintError(
        f"Column {name!r} of {table.path.name} does not say its unit; give --unit W or --unit kW."
    )
