"""Which of some named series are the meter, its export and the home's own generation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from wattprint.errors import WattprintError
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.units import POWER_UNITS, names_energy, stated_unit, without_unit, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_OTHER = _set(
    "reactive react var kvar kvarh varh factor pf voltage volts v current amps intensity frequency "
    "hz temperature humidity cost price rate duration gas water max min maximum minimum fund "
    "quality status soc percent charge co2 carbon emissions"
)
_EXPORT = _set(
    "export exported exports returned return injectie injection received einspeisung "
    "teruglevering feedin sold netzeinspeisung surplus"
)
_GENERATION = _set(
    "solar pv generation generated production produced inverter photovoltaic erzeugung opwek"
)
_IMPORT = _set("import imported imports delivered afname offtake bezug netzbezug purchased bought")
_GRID, _LOAD = (
    _set("mains grid net"),
    _set(
        "aggregate load house home household consumption consumed usage use used verbruik verbrauch"
    ),
)
_WHOLE = _set("total global sum")
_PHASE = re.compile(
    r"\b(l[123]|[abc]|(phase|fase|leg|line|mains?) ?[123abc]?(?= |$)(?<=[123abc]))\b"
)
_TARIFF = re.compile(
    r"\b(t[1-4]|(tariff?|tarief|rate|register) ?[1-4]|[hn]t|"
    r"(off ?)?peak|shoulder|day|night|dag|nacht|low|normal|high)\b"
)
_DIRECTIONS = {
    "import": r"(?i)\b[ap]\+|\b1\.[78]\.0\b|\bforward\b|(?<=grid|ergy)[ _]in(?=$| ?[(\[]|_k?wh?$)",
    "export": r"(?i)\b[ap]-(?!\w)|\b2\.[78]\.0\b|\breverse\b|(?<=grid|ergy)[ _]out(?![a-z])",
}
# What a whole home's column may be called, beside the words above.
_PLAIN = _set(
    "power energy electricity electric main meter active real reading from site whole w kw wh kwh"
)


@dataclass(frozen=True)
class Roles:
    """``meter`` is the home's own ``"load"``, the ``"import"`` alone, or ``"net"`` of export."""

    meter: list[str]
    measures: str
    export: list[str] = field(default_factory=list)
    generation: list[str] = field(default_factory=list)
    load: list[str] = field(default_factory=list)


def _words(name: str) -> list[str]:
    """With the directions that are written as signs or codes spelt out: "A+" and "1.8.0" import."""
    for word, pattern in _DIRECTIONS.items():
        name = re.sub(pattern, f" {word} ", name)
    return words(name)


def phase_of(name: str) -> str:
    """ "a", "l2" or the like, if a name is that of one phase."""
    match = _PHASE.search(" ".join(_words(without_unit(name))))
    return match[0][-1] if match else ""


def may_be_electricity(name: str) -> bool:
    """A unit outweighs a word that an appliance may have in its name: "water heater (W)"."""
    parts = set(_words(name))
    excused = _set("current water gas charge rate") if stated_unit(name) or _LOAD & parts else set()
    excused |= {"water"} if len(parts) > 1 else set()
    return not (parts & _OTHER) - (excused - ({"gas"} if names_energy(name) else set()))


def side_role(name: str) -> str | None:
    """Whether a name is that of the export or of the generation."""
    if _having([name], _EXPORT) or re.search("feed in|to grid", " ".join(_words(name))):
        return "export"
    uses = _having([name], _LOAD - {"home", "house"} | _set("pump heater"))
    return "generation" if _having([name], _GENERATION) and not uses else None


def named(
    source: str, candidates: Sequence[str], wanted: str, option: str = "--column"
) -> list[str]:
    """The series that the user names, or those joined by plus signs."""
    found = []
    for part in [wanted] if wanted in candidates else wanted.split("+"):
        alike = [
            name for name in candidates if words(part) in (words(name), words(without_unit(name)))
        ]
        if part not in candidates and len(alike) != 1:
            raise WattprintError(
                f"{source} has no column or series of numbers named {part!r}; "
                f"give {option} one of {listed(candidates)}."
            )
        found.append(part if part in candidates else alike[0])
    return found


def listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:100]) for name in names[:10]) + (", ..." if len(names) > 10 else "")


def find_roles(source: str, candidates: Sequence[str], options: ReadingOptions) -> Roles:
    usable = [name for name in candidates if may_be_electricity(name)]
    export, generation = (
        named(source, candidates, wanted, option) if wanted else []
        for wanted, option in (
            (options.export, "--export"),
            (options.generation_column, "--generation"),
        )
    )
    free = [name for name in usable if name not in export + generation]
    exports, makers = (
        [n for n in free if side_role(n) == role] for role in ("export", "generation")
    )
    mains = [
        name for name in free if name not in exports + makers and "battery" not in _words(name)
    ]
    if options.column:
        meter = named(source, candidates, options.column)
    elif len(free) == 1:
        meter = free
    elif not free:
        raise WattprintError(f"{source} holds no power column; export power in W or kW, or energy.")
    else:
        meter = _pick(source, mains or free, free)
    parts = set(_words(meter[0]))
    measures = (
        "import"
        if parts & _IMPORT or (exports and names_energy(meter[0]) and "net" not in parts)
        else "net"
        if parts & _GRID or phase_of(meter[0])
        else "load"
    )
    if options.column and (measures == "load" or not parts & (_IMPORT | _GRID)):
        measures = (
            "import" if export else "net" if options.generation or measures == "net" else "load"
        )
        return Roles(meter, measures, export, generation)
    export = export or _together(
        source, [name for name in exports if name not in meter], "--export", meter
    )
    generation = generation or _together(
        source, [name for name in makers if name not in meter], "--generation", meter
    )
    if measures == "load" and (export or options.generation):
        measures = "import" if export else "net"
    # Beside the grid's figures, a column of consumption is the home's own.
    load = [
        name
        for name in _having(mains, _LOAD - {"home"})
        if name not in meter and not _having([name], _IMPORT | _GRID)
    ]
    load = load if len(load) == 1 and generation and not options.column else []
    if (
        not load
        and not options.column
        and measures != "load"
        and any("battery" in _words(name) for name in free)
    ):
        raise WattprintError(
            f"{source} has battery power in it; pick the home's own consumption with --column "
            f"from {listed(free)}."
        )
    return Roles(
        meter, measures, export if measures != "load" or options.export else [], generation, load
    )


def _having(names: Sequence[str], marks: frozenset[str]) -> list[str]:
    return [name for name in names if marks.intersection(_words(name))]


def _pick(source: str, names: list[str], everything: list[str]) -> list[str]:
    # A peak or an apparent power is about the meter's readings, but is not them.
    names = [
        name
        for name in names
        if not (
            _having([name], _set("apparent aprt"))
            or ("peak" in _words(name) and not names_energy(name) and any(map(names_energy, names)))
        )
    ] or names
    tiers = (
        [name for name in names if _words(without_unit(name)) == ["aggregate"]],
        *(_having(names, marks) for marks in (_IMPORT, _set("mains"), _GRID, _WHOLE, _LOAD)),
        [name for name in names if phase_of(name)],
        names,
    )
    for tier in tiers:
        # "Heat pump consumption" does not outrank "Main meter" by its one word.
        one = _one_quantity(tier)
        if one and (
            _is_plain(one[0]) or not any(_is_plain(name) for name in names if name not in tier)
        ):
            return one
        if tier:
            break
    raise WattprintError(
        f"{source} has several columns of numbers; pick the meter with --column from "
        f"{listed(everything)}, joining its phases or legs like --column 'L1+L2'."
    )


def _is_plain(name: str) -> bool:
    return _PLAIN.union(_IMPORT, _GRID, _LOAD, _WHOLE).issuperset(_stem(name))


def _together(source: str, names: list[str], option: str, meter: list[str]) -> list[str]:
    like = [name for name in names if names_energy(name) == names_energy(meter[0])]
    if names and not (names := _one_quantity(like or names) or []):
        raise WattprintError(
            f"{source} has several such columns; give {option} one of {listed(like)}."
        )
    return names


def _one_quantity(names: list[str]) -> list[str] | None:
    """The one name, or the phases or tariff registers of one thing; None if they are not that."""
    active = [
        name for name in names if not (_set("apparent aprt va kva") & set(_words(name)))
    ] or names
    powers = [
        name
        for name in active
        if stated_unit(name) in POWER_UNITS or ("power" in _words(name) and not names_energy(name))
    ]
    names = (
        powers
        if powers and all(names_energy(name) for name in active if name not in powers)
        else active
    )
    stems = {name: _stem(name) for name in names}
    wholes = [name for name in names if stems[name] == _words(without_unit(name))]
    if len(names) > 1 and len(wholes) == 1 and _having(wholes, _WHOLE):
        return wholes
    # One numbered column among others is as likely a phase as the whole.
    if len(names) == 1 or (not wholes and len(set(map(tuple, stems.values()))) == 1):
        return names
    return None


def _stem(name: str) -> list[str]:
    spelled = " ".join(_words(without_unit(name)))
    if re.fullmatch(r"(import|export) [eb]\w", spelled):  # NEM12's registers
        return spelled.split()[:1]
    return _TARIFF.sub("", _PHASE.sub("", spelled)).split()
