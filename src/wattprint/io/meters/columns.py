"""What columns of numbers are, where their cells say more than their names."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.meters.vocabulary import (
    GRID,
    IMPORT,
    LOAD,
    NOT_ELECTRICITY,
    WHOLE,
    is_plain,
    names_power,
    other_quantity,
    phase_of,
    side_role,
)
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.names import is_id_name, mentions_id
from wattprint.io.tables.numbers import read_numbers, without_sentinels
from wattprint.io.tables.table import Table, sample_cells
from wattprint.io.tables.units import descriptions, names_energy, stated_unit

CONSTANT = "the same in every row"
_AMPERES = re.compile(r"(?i)(.*[(\[])(a)([)\]])|()([ai])([123]?)")
_LONG_ID = re.compile(r"0\d{4,}|\d{14,}")
_ROWS_STUDIED = 100_000
_DAY_S = 86_400


def columns_left_out(table: Table, numeric: list[str], stamps_us: np.ndarray) -> dict[str, str]:
    """What each column of numbers is that cannot be the meter."""
    reasons = {}
    for name in numeric:
        reason = other_quantity(name) or described_quantity(table, name)
        if not reason and not stated_unit(name):
            reason = _amperes(name, numeric)
            if len(numeric) > 1:
                reason = reason or _state_of_charge(table, name, numeric)
                reason = reason or _by_cells(table, name, stamps_us)
        if reason:
            reasons[name] = reason
    return reasons | _coarser_copies(table, [name for name in numeric if name not in reasons])


def described_quantity(table: Table, name: str) -> str | None:
    """What a column is, if a column of units or types, or a title, says it is not active power."""
    for said in descriptions(table, name):
        quantity = other_quantity(said)
        if quantity in (NOT_ELECTRICITY, "reactive power") and not mentions(said, {"electricity"}):
            # Gas is sold by the kWh too, but a column in kWh is not one in cubic metres.
            names_electricity = mentions(name, {"electricity"})
            is_overruled = stated_unit(name) and not mentions(said, {"gas"})
            return None if names_electricity or is_overruled else quantity
    return None


def signed_among(names: list[str], read: Callable[[str], np.ndarray]) -> list[str]:
    """Beside solar power or a battery, a "meter" or a "feed-in" that goes both ways is the grid."""
    if not any(side_role(name) not in (None, "export") for name in names):
        return []
    signed = []
    for name in names:
        if side_role(name) == "export" or (mentions(name, {"meter"}) and is_plain(name)):
            numbers = without_sentinels(read(name))
            ways = [np.nansum(np.maximum(numbers, 0)), np.nansum(np.maximum(-numbers, 0))]
            if min(ways) > 0.02 * max(ways):
                signed.append(name)
    return signed


def other_half(table: Table, meter: str, others: list[str]) -> str | None:
    """The column that runs just while the meter stands still: its export, or another register."""
    if not others:
        return None
    meter_runs = _running(table, meter)
    if not 0.05 < meter_runs.mean() < 0.95:
        return None
    for name in others:
        try:
            runs = _running(table, name)
        except WattprintError:
            continue
        if runs[~meter_runs].mean() > 0.8 and runs[meter_runs].mean() < 0.5:
            return name
    return None


def _running(table: Table, name: str) -> np.ndarray:
    """Which rows have some power or energy, or a counter that has moved."""
    head = replace(table, columns={name: table.columns[name][:_ROWS_STUDIED]})
    numbers = np.nan_to_num(read_numbers(head, name)[0])
    steps = np.diff(numbers, prepend=numbers[0])
    is_counter = steps.any() and ((steps >= 0).all() or (steps <= 0).all())
    return (steps if is_counter else numbers) != 0


def _amperes(name: str, numeric: list[str]) -> str | None:
    """An A stands for amperes, unless it is a phase with a B beside it."""
    match = _AMPERES.fullmatch(name)
    if not match or names_power(name) or names_energy(name):
        return None
    return None if any(phase_of(other) == "b" for other in numeric) else "a current"


def _state_of_charge(table: Table, name: str, numeric: list[str]) -> str | None:
    """A battery's column with no unit may hold its percentage, or a sensor's millivolts."""
    if side_role(name) not in ("battery", "charge") or names_power(name) or names_energy(name):
        return None
    if any(side_role(other) == "discharge" for other in numeric):
        return None
    numbers = read_numbers(table, name)[0]
    lowest = np.fmin.reduce(numbers)
    highest = np.fmax.reduce(numbers)
    is_level = lowest >= 0 and (highest <= 100 or lowest > highest / 2)
    return "a share or a state of charge" if is_level else None


def _by_cells(table: Table, name: str, stamps_us: np.ndarray) -> str | None:
    column = table.columns[name]
    cells = [str(cell).strip("'\" ") for cell in sample_cells(column, 20)]
    if mentions_id(name) or (cells and all(map(_LONG_ID.fullmatch, cells))):
        return "an id"
    first = float(cells[0]) if cells and re.fullmatch(r"\d+(\.\d+)?", cells[0]) else np.nan
    if any(abs(first / scale - stamps_us[0] / 1e6) < _DAY_S for scale in (1, 1e3, 1e6, 1e9)):
        return "the time again"
    has_role = side_role(name) or phase_of(name) or mentions(name, IMPORT | GRID | LOAD | WHOLE)
    if (has_role and not is_id_name(name)) or names_power(name) or names_energy(name):
        return "a setting" if _is_a_setting(name, cells) else None
    is_constant = len(column) > 2 and len(set(cells)) == 1
    return CONSTANT if is_constant and pc.count_distinct(column).as_py() == 1 else None


def _is_a_setting(name: str, cells: list[str]) -> bool:
    """Such as the agreed power, which has a word of its own and never changes."""
    has_own_word = not is_plain(name) and not side_role(name)
    return has_own_word and len(cells) > 2 and len(set(cells)) == 1 and bool(cells[0].strip("0.,"))


def _coarser_copies(table: Table, names: list[str]) -> dict[str, str]:
    """Of two columns under one heading, one may hold the other's sums over longer intervals."""
    copies = {}
    for name in names:
        first = re.sub(r"_\d+$", "", name)
        if first == name or first not in names:
            continue
        try:
            numbers = {one: read_numbers(table, one)[0] for one in (first, name)}
        except WattprintError:
            continue  # it is refused if it is chosen
        counts = {one: np.count_nonzero(~np.isnan(own)) for one, own in numbers.items()}
        coarse, fine = sorted(counts, key=counts.__getitem__)
        totals = [np.nansum(own) for own in numbers.values()]
        if counts[coarse] < 0.6 * counts[fine] and np.isclose(totals[0], totals[1], rtol=0.05):
            copies[coarse] = "another column's sum over longer intervals"
    return copies
