"""Which of some named series are the meter, its export, and the home's generation and battery."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wattprint.errors import WattprintError, option
from wattprint.io.meters.vocabulary import (
    APPARENT,
    BATTERY_ROLES,
    GRID,
    IMPORT,
    LOAD,
    NOT_ELECTRICITY,
    WHOLE,
    is_part,
    is_plain,
    names_power,
    other_quantity,
    path_roles,
    phase_of,
    side_role,
    stem,
)
from wattprint.io.tables.glossary import mentions, terms
from wattprint.io.tables.names import words
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.units import POWER_UNITS, names_energy, without_unit


class UnclearMeterError(WattprintError):
    """Several series could be the meter."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = choices


@dataclass(frozen=True)
class Roles:
    """``meter`` measures the home's own ``"load"``, the ``"import"`` alone, or the ``"net"``.

    ``beside`` has the series of each other role: export, generation, load, or a battery's.
    """

    meter: list[str]
    measures: str
    beside: dict[str, list[str]] = field(default_factory=dict)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each series with its role, the meter's first."""
        by_role = [(self.measures, self.meter), *self.beside.items()]
        return [(name, role) for role, names in by_role for name in names]


def find_roles(
    source: str,
    candidates: Sequence[str],
    options: ReadingOptions,
    left_out: dict[str, str] | None = None,
    signed: Sequence[str] = (),
) -> Roles:
    """The roles that the user gives, and the others as the names suggest.

    ``left_out`` says what some candidates are, which are then taken only if the user names them.
    Those that are ``signed`` go both ways like the grid's power, whatever they are called.
    """
    reasons = reasons_against(candidates) | (left_out or {})
    given = given_roles(source, candidates, options)
    chosen = named(source, candidates, options.column, "column")
    taken = [name for names in given.values() for name in names]
    free = [name for name in candidates if name not in reasons and name not in taken]
    if not free and not chosen:
        raise no_power_column(source, reasons)
    if not chosen and not given and (paths := _roles_of_paths(free)):
        return paths

    at_grid = [name for name in free if mentions(name, IMPORT | GRID) and not side_role(name)]
    nets = [] if at_grid else [name for name in signed if name in free][:1]
    sides = _side_roles([name for name in free if name not in chosen + nets])
    mains = [name for name in free if name not in sides]
    meter = chosen or nets or _pick(source, mains or free, free, options.unit)
    load: list[str] = []
    if chosen and chosen != nets and not mentions(chosen[0], IMPORT | GRID):
        rivals = [name for name in mains if name not in chosen and _names_a_whole(name)]
        has_sides = sides or given or options.generation
        grid = (nets or _best(at_grid, options.unit)) if has_sides else []
        if grid and mentions(chosen[0], LOAD) and is_plain(chosen[0], grid[0]):
            meter = grid
            load = chosen
        elif side_role(chosen[0]) or at_grid or (rivals and not is_plain(chosen[0])):
            sides = {}  # a circuit has nothing to do with the columns around it

    sides = {name: role for name, role in sides.items() if name not in meter}
    beside = _found_beside(source, sides, meter, given) | given
    measures = _measure_of(meter[0], beside, has_generation=bool(options.generation))
    if meter == nets:
        measures = "net"
    if measures == "load":  # the home's own use needs no battery to be known
        return Roles(meter, measures, {r: n for r, n in beside.items() if r not in BATTERY_ROLES})
    is_grid = meter == nets or mentions(meter[0], IMPORT | GRID)
    if not load and is_grid and (beside or not chosen):
        load = _home_beside(meter, mains)
    return Roles(meter, measures, beside | ({"load": load} if load else {}))


def reasons_against(names: Sequence[str]) -> dict[str, str]:
    """What each series is whose name says that it is no electric power or energy."""
    reasons = {name: other_quantity(name) for name in names}
    return {name: reason for name, reason in reasons.items() if reason}


def no_power_column(source: str, reasons: dict[str, str]) -> WattprintError:
    told = ", ".join(f"{name[:60]!r} is {reason}" for name, reason in list(reasons.items())[:6])
    remedy = "export electric power in W or kW, or energy"
    if reasons and NOT_ELECTRICITY not in reasons.values():
        remedy += f", or name a column that was mistaken with {option('column')}"
    return WattprintError(
        f"{source} holds no power column{f' ({told})' if told else ''}; {remedy}."
    )


def given_roles(
    source: str, candidates: Sequence[str], options: ReadingOptions
) -> dict[str, list[str]]:
    """The series that the user names as export, generation or battery."""
    given = {
        "export": named(source, candidates, options.export, "export"),
        "generation": named(source, candidates, options.generation_column, "generation"),
        **_battery_roles(named(source, candidates, options.battery, "battery")),
    }
    return {role: names for role, names in given.items() if names}


def named(source: str, candidates: Sequence[str], wanted: str | None, parameter: str) -> list[str]:
    """The series that the user names in a parameter, or those joined there by plus signs."""
    if not wanted:
        return []
    found = []
    pieces = wanted.split("+")
    while pieces:
        # A name may hold a plus sign itself, as "A+" does, so the longest known one comes first.
        parts = ["+".join(pieces[:count]) for count in range(len(pieces), 0, -1)]
        exact = [part for part in parts if _exactly(candidates, part)]
        part = exact[0] if exact else pieces[0]
        match = matching(candidates, part)
        if match is None:
            raise WattprintError(
                f"{source} has no column or series of numbers named {part!r}; "
                f"give {option(parameter)} one of {listed(candidates)}."
            )
        found.append(match)
        pieces = pieces[part.count("+") + 1 :]
    return found


def matching(candidates: Sequence[str], wanted: str) -> str | None:
    """The one candidate of this name, which may lack its unit, case and punctuation."""
    if wanted in candidates:
        return wanted
    alike = _exactly(candidates, wanted) or [
        name for name in candidates if words(wanted) in (words(name), words(without_unit(name)))
    ]
    return alike[0] if len(alike) == 1 else None


def _exactly(candidates: Sequence[str], wanted: str) -> list[str]:
    return [name for name in candidates if wanted in (name, without_unit(name))]


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:100]) for name in names[:10]) + (", ..." if len(names) > 10 else "")


def _roles_of_paths(names: list[str]) -> Roles | None:
    """Some inverters write what went from each source to each sink, and no totals."""
    by_role: dict[str, list[str]] = {}
    for name in names:
        for role in path_roles(name):
            by_role.setdefault(role, []).append(name)
    if len(by_role.get("load", [])) < 2 or "import" not in by_role:
        return None
    return Roles(by_role.pop("import"), "import", by_role)


def _side_roles(names: list[str]) -> dict[str, str]:
    sides = {name: role for name in names if (role := side_role(name))}
    if "discharge" in sides.values():  # alone, a charge may be a car's
        for name in names:
            if mentions(name, {"charge"}) and is_plain(name, "charge"):
                sides[name] = "charge"
    return sides


def _battery_roles(names: list[str]) -> dict[str, list[str]]:
    """One signed series, several batteries' series, or one for each direction."""
    by_role: dict[str, list[str]] = {}
    for name in names:
        role = side_role(name)
        by_role.setdefault(role if role in BATTERY_ROLES else "battery", []).append(name)
    unclear = by_role.get("battery", [])
    if len(names) == 2 and unclear and not _are_numbered(names):
        # The balance turns them round if need be.
        return {"discharge": names[:1], "charge": names[1:]}
    return by_role


def _found_beside(
    source: str, sides: dict[str, str], meter: list[str], given: dict[str, list[str]]
) -> dict[str, list[str]]:
    """The series of each role that the user has not given, in the meter's own kind of unit."""
    beside: dict[str, list[str]] = {}
    for parameter, roles in (
        ("export", ("export",)),
        ("generation", ("generation",)),
        ("battery", BATTERY_ROLES),
    ):
        if not given.keys().isdisjoint(roles):
            continue
        names = [name for name, role in sides.items() if role in roles]
        names = [n for n in names if names_energy(n) == names_energy(meter[0])] or names
        if {"charge", "discharge"} <= {sides[name] for name in names}:
            names = [name for name in names if sides[name] != "battery"]
        elif any(sides[name] == "battery" for name in names) and len(names) > 1:
            unclear = [name for name in names if sides[name] == "battery"]
            if len(names) == len(unclear) == 2 and mentions(" ".join(names), {"export"}):
                beside |= _battery_roles(names)
                continue
            names = unclear
        for role in dict.fromkeys(sides[name] for name in names):
            own = [name for name in names if sides[name] == role]
            beside[role] = _one_quantity(own) or _strings_or_total(own)
            if not beside[role]:
                raise WattprintError(
                    f"{source} has several columns that could be the {parameter}; give "
                    f"{option(parameter)} one of {listed(names)}, or several joined by plus signs."
                )
    return beside


def _home_beside(meter: list[str], mains: list[str]) -> list[str]:
    """Beside the grid's figures, a column of plain consumption is the home's own."""
    names = [
        name
        for name in mains
        if mentions(name, LOAD) and not mentions(name, IMPORT | GRID) and is_plain(name, meter[0])
    ]
    names = [name for name in names if names_energy(name) == names_energy(meter[0])] or names
    return _one_quantity(names) if names else []


def _measure_of(name: str, beside: dict[str, list[str]], *, has_generation: bool) -> str:
    has_export = "export" in beside
    if mentions(name, IMPORT) or (has_export and names_energy(name) and "net" not in terms(name)):
        return "import"
    if mentions(name, GRID) or (phase_of(name) and not mentions(name, {"load"})):
        return "net"
    if has_export:
        return "import"
    has_battery = not beside.keys().isdisjoint(BATTERY_ROLES)
    return "net" if has_generation or (has_battery and not mentions(name, LOAD)) else "load"


def _names_a_whole(name: str) -> bool:
    return is_plain(name) and mentions(name, LOAD | WHOLE)


def _pick(source: str, names: list[str], free: list[str], unit: str | None) -> list[str]:
    meter = free if len(free) == 1 else _best(names, unit)
    if not meter:
        raise UnclearMeterError(
            f"{source} has several columns of numbers; pick the meter with {option('column')} from "
            f"{listed(free)}, joining its phases or legs like {option('column', 'L1+L2')} and "
            f"naming what is sent to the grid with {option('export')}.",
            free,
        )
    return meter


def _best(names: list[str], unit: str | None) -> list[str]:
    """The meter among ``names``, by the most telling word that any of them has; none if unclear."""
    # A peak or an apparent power is about the meter's readings, but is not them.
    asides = APPARENT | {"peak", "demand"} if any(map(names_energy, names)) else APPARENT
    names = [n for n in names if not mentions(n, APPARENT if names_energy(n) else asides)] or names
    tiers = [[name for name in names if terms(without_unit(name)) == ("aggregate",)]]
    for vocabulary in (IMPORT, frozenset({"mains"}), GRID, WHOLE, LOAD):
        tiers.append([name for name in names if mentions(name, vocabulary)])
    phases = [name for name in names if phase_of(name)]
    tiers.append(phases if len(phases) > 1 else [])
    best = next(filter(None, tiers), names)
    meter = _one_quantity(best, unit) if best else []
    # "Heat pump consumption" does not outrank "Main meter" by its one word.
    if meter and (is_plain(meter[0]) or not any(is_plain(n) for n in names if n not in best)):
        return meter
    return []


def _one_quantity(names: list[str], unit: str | None = None) -> list[str]:
    """The one name, or the phases or tariff registers of one thing; none if they are not that."""
    names = [name for name in names if not mentions(name, APPARENT)] or names
    powers = [name for name in names if names_power(name)]
    energies = [name for name in names if names_energy(name)]
    if powers and energies and len(powers) + len(energies) == len(names):
        names = energies if unit and unit not in POWER_UNITS else powers
    if len(names) == 1:
        return names
    wholes = [name for name in names if not is_part(name)]
    if len(wholes) == 1 and mentions(wholes[0], WHOLE):
        return wholes
    # One numbered column among others is as likely a phase as the whole.
    are_parts = not wholes and len({tuple(stem(name)) for name in names}) == 1
    return names if are_parts else []


def _strings_or_total(names: list[str]) -> list[str]:
    """Numbered inverters or batteries, or the total beside them; none if they are not that."""
    totals = [name for name in names if mentions(name, WHOLE)]
    others = [name for name in names if name not in totals]
    return (totals or others) if len(totals) <= 1 and _are_numbered(others) else []


def _are_numbered(names: list[str]) -> bool:
    """Whether names differ in a number or a phase only, as those of two inverters do."""
    bare = {tuple(term for term in stem(name) if not term.isdigit()) for name in names}
    return len(bare) == 1 and all(any(map(str.isdigit, name)) or is_part(name) for name in names)
