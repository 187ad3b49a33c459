"""What the name of a series says about what it measures."""

import re

from wattprint.io.tables.names import words
from wattprint.io.tables.units import POWER_UNITS, names_energy, stated_unit, without_unit

IMPORT = frozenset(
    "import imported imports delivered afname offtake bezug netzbezug purchased bought".split()
)
GRID = frozenset({"mains", "grid", "net"})
LOAD = frozenset(
    "aggregate load house home household consumption consumed usage use used "
    "verbruik verbrauch".split()
)
WHOLE = frozenset({"total", "global", "sum"})
APPARENT = frozenset({"apparent", "aprt"})
_EXPORT = frozenset(
    "export exported exports returned return injectie injection received einspeisung "
    "teruglevering feedin sold netzeinspeisung surplus".split()
)
_GENERATION = frozenset(
    "solar pv generation generated production produced inverter photovoltaic "
    "erzeugung opwek".split()
)
_OTHER_QUANTITIES = frozenset(
    "reactive react var kvar kvarh varh factor pf voltage volts v current amps intensity frequency "
    "hz temperature humidity cost price rate duration gas water max min maximum minimum fund "
    "quality status soc percent charge co2 carbon emissions".split()
)
# What a whole home's column may be called, beside the words above.
_PLAIN = frozenset(
    "power energy electricity electric main meter active real reading from site whole "
    "w kw wh kwh".split()
)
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


def terms(name: str) -> list[str]:
    """A name's words, with signs and codes for directions spelt out: "A+" and "1.8.0" import."""
    for word, pattern in _DIRECTIONS.items():
        name = re.sub(pattern, f" {word} ", name)
    return words(name)


def mentions(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    return not vocabulary.isdisjoint(terms(name))


def phase_of(name: str) -> str:
    """The letter or digit of the phase that a name is of; empty if it is of none."""
    match = _PHASE.search(" ".join(terms(without_unit(name))))
    return match[0][-1] if match else ""


def stem(name: str) -> list[str]:
    """A name's terms without its unit, phase and tariff register."""
    spelled = " ".join(terms(without_unit(name)))
    if re.fullmatch(r"(import|export) [eb]\w", spelled):  # NEM12's registers
        return spelled.split()[:1]
    return _TARIFF.sub("", _PHASE.sub("", spelled)).split()


def is_plain(name: str) -> bool:
    """Whether a name has no word that points to a part of the home."""
    return _PLAIN.union(IMPORT, GRID, LOAD, WHOLE).issuperset(stem(name))


def names_power(name: str) -> bool:
    return stated_unit(name) in POWER_UNITS or ("power" in terms(name) and not names_energy(name))


def may_be_electricity(name: str) -> bool:
    """A unit outweighs a word that an appliance may have in its name: "water heater (W)"."""
    parts = set(terms(name))
    excused = set()
    if stated_unit(name) or LOAD & parts:
        excused = {"current", "water", "gas", "charge", "rate"}
    if len(parts) > 1:
        excused.add("water")
    if names_energy(name):
        excused.discard("gas")
    return parts & _OTHER_QUANTITIES <= excused


def side_role(name: str) -> str | None:
    """Whether a name is that of the export or of the generation."""
    if mentions(name, _EXPORT) or re.search("feed in|to grid", " ".join(terms(name))):
        return "export"
    names_use = mentions(name, LOAD - {"home", "house"} | {"pump", "heater"})
    return "generation" if mentions(name, _GENERATION) and not names_use else None
