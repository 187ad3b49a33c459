"""A column's unit, from its name, its cells or the user."""

import re

import numpy as np

from wattprint.errors import WattprintError
from wattprint.recordings.numbers import read_numbers
from wattprint.recordings.table import Table, is_text, sample_cells

WATTS_PER_UNIT = {
    **dict.fromkeys(("w", "watt", "watts", "va"), 1),
    **dict.fromkeys(("kw", "kwatts", "kilowatt", "kilowatts", "kva"), 1000),
}
POWER_WORDS = frozenset("power load demand mains aggregate leistung puissance vermogen".split())
_ENERGY = re.compile(r"\b([km]?w ?hs?|watt ?hours?|kilowatt ?hours?)\b")


def words(name: str) -> list[str]:
    """A name's words in lower case: "ActivePower (kW)" gives active, power, kw."""
    name = re.sub(r"kW|(?i:(?<![a-z])k[ _]w)", " kw", str(name))
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name).lower())


def without_unit(name: str) -> str:
    """A column's name less a closing unit: "kettle_w" and "kettle (kW)" give "kettle"."""
    return re.sub(rf"(?i)[\s_(\[]+({'|'.join(WATTS_PER_UNIT)})[)\]]?$", "", name) or name


def stated_unit(name: str) -> str | None:
    return next((word for word in words(name)[::-1] if word in WATTS_PER_UNIT), None)


def names_energy(name: str) -> bool:
    return bool(_ENERGY.search(" ".join(words(name)))) or (
        "energy" in words(name) and not stated_unit(name)
    )


def read_watts(table: Table, name: str, unit: str | None) -> tuple[np.ndarray, list[str]]:
    """A column in watts, and what was assumed. ``unit`` counts unless the cells have their own."""
    source = f"Column {name!r} of {table.path.name}"
    if names_energy(name) or _unit_column_says_energy(table):
        raise WattprintError(f"{source} holds energy, not power; export power in W or kW.")
    values, in_watts = read_numbers(table, name)
    if np.isinf(values).any():
        values = np.where(np.isinf(values), np.nan, values)
    steps = np.diff(values[:: len(values) // 100_000 + 1])
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    if more > 30 * (fewer + 1):
        raise WattprintError(
            f"{source} only climbs, like an energy counter; export power in W or kW."
        )
    if in_watts or unit:
        factor = 1 if in_watts else WATTS_PER_UNIT[str(unit).lower()]
        return values if factor == 1 else values * factor, []
    # No home sits at 30 kW.
    known = values[~np.isnan(values)]
    if (
        POWER_WORDS & set(words(name))
        and "mw" not in words(name)
        and len(known)
        and np.median(known) >= 30
    ):
        return values, [
            f"Column {name!r} has no unit; its values are too large for kW, so they are W."
        ]
    raise WattprintError(
        f"{source} does not say that it is in W or kW; give --unit W or --unit kW."
    )


def _unit_column_says_energy(table: Table) -> bool:
    columns = (column for column in table.columns.values() if is_text(column))
    cells = (
        str(cell).lower().strip() for column in columns for cell in sample_cells(column[:20], 3)
    )
    return any(map(_ENERGY.fullmatch, cells))
