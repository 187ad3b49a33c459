"""Which columns are the meter and its sub-meters."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.recordings.numbers import is_numeric
from wattprint.recordings.table import Table, is_text
from wattprint.recordings.units import names_energy, read_watts, stated_unit, without_unit, words

_WHOLE_WORDS = frozenset("aggregate total mains house home grid global consumption".split())
_OTHER_WORDS = frozenset(
    "reactive var kvar factor pf voltage volts current amps intensity frequency hz temperature "
    "humidity cost price duration".split()
)
_SOLAR_WORDS = frozenset("solar pv generation export battery".split())
_SERIES_WORDS = frozenset("entity meter sensor device channel phase field house home".split())
_COUNTERS = re.compile(r"column_1|unnamed: 0|__index_level_0__|index|id|unix|epoch|timestamp")


def numeric_columns(table: Table, time_columns: Sequence[str]) -> list[str]:
    """Columns of numbers, other than stamps and row numbers."""
    return [
        name
        for name, column in table.columns.items()
        if name not in time_columns and not _COUNTERS.fullmatch(name.lower()) and is_numeric(column)
    ]


def read_powers(
    table: Table,
    candidates: Sequence[str],
    column: str | None,
    unit: str | None,
    *,
    submeters: bool,
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Watts by name, the meter's as ``aggregate``, and what was assumed."""
    meters, notes = (
        (named_columns(table, candidates, column), []) if column else _find_meter(table, candidates)
    )
    usual = (
        unit or stated_unit(meters[0]) or ("w" if ["aggregate"] in map(words, candidates) else None)
    )
    parts = [read_watts(table, name, unit or stated_unit(name) or usual) for name in meters]
    power_w = {"aggregate": sum((values for values, _ in parts[1:]), parts[0][0])}
    for name in candidates if submeters else []:
        if (
            name not in meters
            and _may_be_power(name)
            and words(without_unit(name)) != ["aggregate"]
        ):
            label = name if without_unit(name) in {*power_w, *candidates} else without_unit(name)
            power_w[label] = read_watts(table, name, stated_unit(name) or usual or "w")[0].astype(
                np.float32
            )
    return power_w, [*notes, *(note for _, more in parts for note in more)]


def refuse_stacked_series(table: Table, stamps: np.ndarray, candidates: Sequence[str]) -> None:
    """Several meters' rows in one column would be averaged into a home that does not exist."""
    first = slice(0, 200_000)
    repeats = (
        0.0 if (stamps[1:] > stamps[:-1]).all() else pd.Series(stamps[first]).duplicated().mean()
    )
    for name, column in table.columns.items():
        parts = set(words(name))
        named = parts & _SERIES_WORDS and (
            "id" in parts or (is_text(column) and name not in candidates)
        )
        if named or repeats > 0.3:
            values = column[first] if repeats > 0.3 else column
            count = len(values.drop_null().unique())
            pairs = pd.DataFrame({"stamp": stamps[first], "value": column[first].to_pandas()})
            if count > 1 and (named or (count < 50 and pairs.duplicated().mean() < 0.05)):
                raise WattprintError(
                    f"{table.path.name} mixes {count} series in column {name!r}; export the "
                    "whole-house meter alone."
                )


def _may_be_power(name: str) -> bool:
    unit_or_other = stated_unit(name) and "current" in words(name)  # "current power (W)"
    return not names_energy(name) and bool(unit_or_other or not _OTHER_WORDS & set(words(name)))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:100]) for name in names[:10])


def named_columns(table: Table, candidates: Sequence[str], wanted: str) -> list[str]:
    """The column that the user names, or those joined by plus signs."""
    found = []
    for part in [wanted] if wanted in candidates else wanted.split("+"):
        alike = [
            name for name in candidates if words(part) in (words(name), words(without_unit(name)))
        ]
        if part not in candidates and len(alike) != 1:
            raise WattprintError(
                f"{table.path.name} has no column of numbers named {part!r}; "
                f"give --column one of {_listed(candidates)}."
            )
        found.append(part if part in candidates else alike[0])
    return found


def _find_meter(table: Table, candidates: Sequence[str]) -> tuple[list[str], list[str]]:
    for name in candidates:
        if words(without_unit(name)) == ["aggregate"]:
            return [name], []
    source, powers = table.path.name, [name for name in candidates if _may_be_power(name)]
    if not powers:
        held = "energy, not power" if any(map(names_energy, candidates)) else "no power column"
        raise WattprintError(f"{source} holds {held}; export power in W or kW.")
    if any(_SOLAR_WORDS & set(words(name)) for name in powers):
        raise WattprintError(
            f"{source} has solar or battery power in it; pick the home's own consumption with "
            f"--column from {_listed(powers)}."
        )
    wholes = [name for name in powers if _WHOLE_WORDS & set(words(name))]
    # A number or a letter in a name marks one phase or leg of several.
    one_whole = len(wholes) == 1 and not any(
        re.fullmatch(r"l?\d|[abc]", word) for word in words(wholes[0])
    )
    if len(powers) == 1 or one_whole:
        name = (wholes or powers)[0]
        return [name], [f"Column {name!r} was taken as the meter."] if len(powers) > 1 else []
    raise WattprintError(
        f"{source} has several columns of numbers; pick the meter with --column from "
        f"{_listed(powers)}, joining its phases or legs like --column 'L1+L2'."
    )
