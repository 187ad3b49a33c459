"""Which of some named series are the meter, its export and the home's own generation."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wattprint.errors import WattprintError, option
from wattprint.io.meters.vocabulary import (
    APPARENT,
    GRID,
    IMPORT,
    LOAD,
    WHOLE,
    is_plain,
    may_be_electricity,
    mentions,
    names_power,
    phase_of,
    side_role,
    stem,
    terms,
)
from wattprint.io.tables.names import words
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.units import names_energy, without_unit


@dataclass(frozen=True)
class Roles:
    """``meter`` measures the home's own ``"load"``, the ``"import"`` alone, or the ``"net"``."""

    meter: list[str]
    measures: str
    export: list[str] = field(default_factory=list)
    generation: list[str] = field(default_factory=list)
    load: list[str] = field(default_factory=list)


def find_roles(source: str, candidates: Sequence[str], options: ReadingOptions) -> Roles:
    """The roles that the user gives, and the others as the names suggest."""
    export = named(source, candidates, options.export, "export")
    generation = named(source, candidates, options.generation_column, "generation")
    free = [n for n in candidates if may_be_electricity(n) and n not in export + generation]
    exports = [name for name in free if side_role(name) == "export"]
    generators = [name for name in free if side_role(name) == "generation"]
    mains = [name for name in free if not side_role(name) and "battery" not in terms(name)]
    meter = named(source, candidates, options.column, "column") or _pick(
        source, mains or free, free
    )
    measures = _measure_of(meter[0], beside_export=bool(exports))

    # A chosen column that is not the grid's has nothing to do with the columns around it.
    if options.column and not mentions(meter[0], IMPORT | GRID):
        is_net = options.generation or measures == "net"
        measures = "net" if is_net else "load"
        return Roles(meter, "import" if export else measures, export, generation)
    export = export or _beside(source, exports, meter, "export")
    generation = generation or _beside(source, generators, meter, "generation")
    if measures == "load" and (export or options.generation):
        measures = "import" if export else "net"
    if options.column:
        return Roles(meter, measures, export, generation)

    # Beside the grid's figures, a column of consumption is the home's own.
    load = [
        name
        for name in mains
        if name not in meter
        and mentions(name, LOAD - {"home"})
        and not mentions(name, IMPORT | GRID)
    ]
    if len(load) == 1 and generation:
        return Roles(meter, measures, export, generation, load)
    if measures != "load" and any("battery" in terms(name) for name in free):
        raise WattprintError(
            f"{source} has battery power in it; pick the home's own consumption with "
            f"{option('column')} from {listed(free)}."
        )
    return Roles(meter, measures, export, generation)


def named(source: str, candidates: Sequence[str], wanted: str | None, parameter: str) -> list[str]:
    """The series that the user names in a parameter, or those joined there by plus signs."""
    if not wanted:
        return []
    found = []
    for part in [wanted] if wanted in candidates else wanted.split("+"):
        alike = [
            name for name in candidates if words(part) in (words(name), words(without_unit(name)))
        ]
        if part not in candidates and len(alike) != 1:
            raise WattprintError(
                f"{source} has no column or series of numbers named {part!r}; "
                f"give {option(parameter)} one of {listed(candidates)}."
            )
        found.append(part if part in candidates else alike[0])
    return found


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:100]) for name in names[:10]) + (", ..." if len(names) > 10 else "")


def _measure_of(name: str, *, beside_export: bool) -> str:
    if mentions(name, IMPORT) or (
        beside_export and names_energy(name) and "net" not in terms(name)
    ):
        return "import"
    return "net" if mentions(name, GRID) or phase_of(name) else "load"


def _pick(source: str, names: list[str], free: list[str]) -> list[str]:
    """The meter among ``names``, by the most telling word that any of them has."""
    if not free:
        raise WattprintError(f"{source} holds no power column; export power in W or kW, or energy.")
    if len(free) == 1:
        return free
    # A peak or an apparent power is about the meter's readings, but is not them.
    asides = APPARENT | {"peak"} if any(map(names_energy, names)) else APPARENT
    names = [n for n in names if not mentions(n, APPARENT if names_energy(n) else asides)] or names
    tiers = [[name for name in names if terms(without_unit(name)) == ["aggregate"]]]
    for vocabulary in (IMPORT, frozenset({"mains"}), GRID, WHOLE, LOAD):
        tiers.append([name for name in names if mentions(name, vocabulary)])
    tiers.append([name for name in names if phase_of(name)])
    best = next(filter(None, tiers), names)
    meter = _one_quantity(best)
    # "Heat pump consumption" does not outrank "Main meter" by its one word.
    if meter and (is_plain(meter[0]) or not any(is_plain(n) for n in names if n not in best)):
        return meter
    raise WattprintError(
        f"{source} has several columns of numbers; pick the meter with {option('column')} from "
        f"{listed(free)}, joining its phases or legs like {option('column', 'L1+L2')}."
    )


def _beside(source: str, names: list[str], meter: list[str], parameter: str) -> list[str]:
    """The export or generation among ``names``, in the meter's own kind of unit if there is one."""
    names = [name for name in names if name not in meter]
    alike = [name for name in names if names_energy(name) == names_energy(meter[0])]
    found = _one_quantity(alike or names)
    if names and not found:
        raise WattprintError(
            f"{source} has several such columns; give {option(parameter)} one of "
            f"{listed(alike or names)}."
        )
    return found


def _one_quantity(names: list[str]) -> list[str]:
    """The one name, or the phases or tariff registers of one thing; none if they are not that."""
    names = [name for name in names if not mentions(name, APPARENT | {"va", "kva"})] or names
    powers = [name for name in names if names_power(name)]
    if powers and all(names_energy(name) for name in names if name not in powers):
        names = powers
    if len(names) == 1:
        return names
    wholes = [name for name in names if stem(name) == terms(without_unit(name))]
    if len(wholes) == 1 and mentions(wholes[0], WHOLE):
        return wholes
    # One numbered column among others is as likely a phase as the whole.
    are_parts = not wholes and len({tuple(stem(name)) for name in names}) == 1
    return names if are_parts else []
