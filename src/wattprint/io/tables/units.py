"""A column's unit, from its name or its size."""

import re

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.tables.names import words as words
from wattprint.io.tables.table import Table

# Watts for a unit of power, and watt-hours for one of energy.
UNITS = {"w": 1, "kw": 1000, "wh": 1, "kwh": 1000}
UNIT_NAMES = {"w": "W", "kw": "kW", "wh": "Wh", "kwh": "kWh"}
WATT_SECONDS_PER_KWH = 3.6e6
POWER_UNITS = ("w", "kw")
POWER_WORDS = frozenset("power load demand mains aggregate leistung puissance vermogen".split())
_SPELLINGS = {
    "kwh": r"kw ?hs?|kilowatt ?hours?",
    "wh": r"w ?hs?|watt ?hours?",
    "kw": r"kw|kw ?atts|kilowatts?|kva",
    "w": r"w|watts?|va",
}


class UnknownUnitError(WattprintError):
    """Neither the file nor the user has said what a column's numbers are."""


def without_unit(name: str) -> str:
    """A column's name less a closing unit: "kettle_w" and "kettle (kW)" give "kettle"."""
    return re.sub(rf"(?i)[\s_(\[]+({'|'.join(_SPELLINGS.values())})[)\]]?$", "", name) or name


def stated_unit(name: str) -> str | None:
    spelled = " ".join(words(name))
    for unit, ways in _SPELLINGS.items():
        if re.search(rf"\b({ways})\b", spelled):
            return unit
    return None


def names_energy(name: str) -> bool:
    unit = stated_unit(name)
    return unit not in POWER_UNITS if unit else "energy" in words(name)


def unit_of(table: Table, name: str, values: np.ndarray, notes: list[str]) -> str:
    """The unit of a column that states none, if its name and size leave only one."""
    known = values[~np.isnan(values)]
    parts = set(words(name))
    names_power = POWER_WORDS & parts and not parts & {"mw", "energy"}
    if names_power and len(known) and np.median(np.abs(known)) >= 30:  # no home sits at 30 kW
        notes.append(
            f"Column {name!r} has no unit; its values are too large for kW, so they are W."
        )
        return "w"
    choices = f"{option('unit', 'W')}, kW, kWh or Wh"
    if names_energy(name):
        choices = f"{option('unit', 'kWh')} or Wh"
    raise UnknownUnitError(
        f"Column {name!r} of {table.path.name} does not say its unit; give {choices}."
    )
