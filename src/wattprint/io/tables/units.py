"""A column's unit: from its name, a column beside it, a title row, or its size."""

import re

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.tables.glossary import mentions, terms
from wattprint.io.tables.names import words
from wattprint.io.tables.table import Table, is_text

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
    "w": r"w|watts?|wattage|va",
}
# Columns with these words in their names say what kind of reading each row holds.
KIND_WORDS = frozenset("unit type register direction flow measurement".split())
_ROWS_SAMPLED = 20


class UnknownUnitError(WattprintError):
    """Neither the file nor the user has said what a column's numbers are."""


def without_unit(name: str) -> str:
    """A column's name less a closing unit: "kettle_w" and "kettle (kW)" give "kettle"."""
    return re.sub(rf"(?i)[\s_(\[]+({'|'.join(_SPELLINGS.values())})[)\]]?$", "", name) or name


def stated_unit(name: str) -> str | None:
    spelled = re.sub(r"^(k?w|va)[123]$", r"\1", " ".join(words(name)))  # W1 is a phase's watts
    for unit, ways in _SPELLINGS.items():
        if re.search(rf"\b({ways})\b", spelled):
            return unit
    return None


def names_energy(name: str) -> bool:
    unit = stated_unit(name)
    return unit not in POWER_UNITS if unit else "energy" in terms(name)


def written_unit(table: Table, name: str) -> str | None:
    """The unit in a column's name, in a column beside it, or in a title row."""
    if stated_unit(name):
        return stated_unit(name)
    titles = _titles(table)
    # A title's unit of energy is not that of a column of power.
    if mentions(name, {"power"}) and not mentions(name, {"energy", "consumption"}):
        titles = [title for title in titles if stated_unit(title) in POWER_UNITS]
    return next(filter(None, map(stated_unit, [*_cells_beside(table, name), *titles])), None)


def descriptions(table: Table, name: str) -> list[str]:
    """What columns of units and types, and then title rows, say of all a column's numbers."""
    return [*_cells_beside(table, name), *_titles(table)]


def _cells_beside(table: Table, name: str) -> list[str]:
    units = unit_column(table, name)
    said = _first_cells(table, units)[:1] if units else []
    for other, column in table.columns.items():
        says_kind = mentions(other, KIND_WORDS) and not mentions(other, {"device", "unit"})
        if other != name and says_kind and is_text(column):
            cells = _first_cells(table, other)
            said += cells if len(cells) == 1 else []
    return said


def unit_column(table: Table, name: str) -> str | None:
    """The column of a column's units: the next one, since a table may have several such pairs."""
    names = list(table.columns)
    place = names.index(name)
    for other in names[place + 1 :] + names[:place][::-1]:
        if not is_text(table.columns[other]):
            continue
        for cell in _first_cells(table, other)[:1]:
            if cell.lower() in UNITS or (mentions(other, {"unit"}) and not cell[0].isdigit()):
                return other
    return None


def _first_cells(table: Table, name: str) -> list[str]:
    cells = table.columns[name][:_ROWS_SAMPLED].drop_null().unique().to_pylist()
    return [cell.strip() for cell in cells if cell.strip("- ")]


def _titles(table: Table) -> list[str]:
    """What follows a label such as "UOM:", and units as in "Values in kW"."""
    found = []
    for row in table.preamble:
        cells = [cell for cell in row if cell]
        if len(cells) > 2:  # a header
            continue
        label, _, said = ":".join(cells).partition(":")
        if mentions(label, KIND_WORDS) and len(words(label)) <= 3:
            found.append(said)
        found += re.findall(r"(?i)(?:\b(?:in|en|em|i) |[(\[])(k?wh?)\b", said or label)
    # "Rate type: 5 kW demand" gives no unit.
    return [said for said in found if not re.search(r"(?i)\d ?k?(w|va)", said)]


def unit_of(table: Table, name: str, values: np.ndarray, notes: list[str]) -> str:
    """The unit of a column that states none, if its name and size leave only one."""
    known = values[~np.isnan(values)]
    parts = set(terms(name))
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
