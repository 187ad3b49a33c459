"""What the name of a series says about what it measures."""

import re

from wattprint.io.tables.glossary import mentions, terms
from wattprint.io.tables.units import POWER_UNITS, names_energy, stated_unit, without_unit

IMPORT = frozenset({"import"})
GRID = frozenset({"mains", "grid", "net"})
LOAD = frozenset({"aggregate", "load", "home", "consumption"})
WHOLE = frozenset({"total"})
APPARENT = frozenset({"apparent"})
BATTERY_ROLES = ("battery", "charge", "discharge")
COST = "a cost or a price"
TEMPERATURE = "a temperature"
NOT_ELECTRICITY = "gas, water or heat"

# What a series is, if its name has one of these terms.
_OTHER_QUANTITIES = {
    COST: "cost rate charge",
    TEMPERATURE: "temperature",
    NOT_ELECTRICITY: "gas water district m3",
    "reactive power": "reactive",
    "a voltage": "voltage",
    "a current": "current amperes",
    "a factor": "factor",
    "a frequency": "frequency",
    "a share or a state of charge": "percent soc soh autarky autarkie",
    "a highest or lowest value": "max min maximum minimum",
    "a status": "quality revision rssi linkquality",
    "a length of time": "duration uptime",
    "weather": "humidity irradiance irradiation radiation pressure",
    "an emission": "co2 carbon emissions",
    "a part of another column": "fund self",
    "a setting": "limit setpoint contracted capacity",
}
# What a whole home's column may be called, beside the words above.
_PLAIN = frozenset(
    "power energy electricity main meter active real reading from site whole interval avg "
    "average mean demand e p w kw wh kwh".split()
)
_NOT_THE_HOMES_BATTERY = frozenset("ev car vehicle charger bike ebike phone tool ups".split())
_NOT_OPEN_AIR = frozenset(
    "coil unit pump compressor battery generation dew dewpoint feels apparent chill wet min max "
    "minimum maximum high low pool water soil ground estimated set setpoint target cpu device "
    "fridge freezer room garage indoor inside".split()
)
_PHASE = re.compile(
    r"\b(l[123]|[abc]|(phase|fase|leg|line|mains?) ?[123abc]?(?= |$)(?<=[123abc]))\b"
)
_TARIFF = re.compile(
    r"\b(t[1-4]|(tariff?|tarief|rate|register) ?[1-4]|[hn]t|"
    r"(off ?)?peak|shoulder|day|night|dag|nacht|low|normal|high)\b"
)
_ENDS = "generation|grid|battery|home|load|consumption"
_ROLE_OF_SOURCE = {"generation": "generation", "grid": "import", "battery": "discharge"}
_ROLE_OF_SINK = {"grid": "export", "battery": "charge"}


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


def is_part(name: str) -> bool:
    """Whether a name is that of one phase or tariff register."""
    return tuple(stem(name)) != terms(without_unit(name))


def is_plain(name: str, beside: str = "") -> bool:
    """Whether a name has no word that points to a part of the home, but those of ``beside``."""
    return _PLAIN.union(IMPORT, GRID, LOAD, WHOLE, terms(beside)).issuperset(stem(name))


def names_power(name: str) -> bool:
    return stated_unit(name) in POWER_UNITS or ("power" in terms(name) and not names_energy(name))


def other_quantity(name: str) -> str | None:
    """What a series is, if its name says that it is no electric power or energy.

    A unit outweighs a word that an appliance may have in its name: "water heater (W)".
    """
    parts = set(terms(name))
    if parts == {"calendar"}:
        return "a part of the date"
    if "battery" in parts and parts & {"level", "state", "remaining"}:
        return "a share or a state of charge"
    if stated_unit(name) or parts & (LOAD | {"power", "battery"}):
        parts -= {"current", "charge", "rate"}
    if len(parts) > 1 and not parts <= LOAD | WHOLE | {"water", "meter", "reading"}:
        parts.discard("water")
    if stated_unit(name) in POWER_UNITS:
        parts.discard("gas")
    if re.search(r"\d ?min", name):  # "kWh (15 min)"
        parts.discard("min")
    known = _OTHER_QUANTITIES.items()
    return next((quantity for quantity, own in known if parts.intersection(own.split())), None)


def names_outdoor_temperature(name: str) -> bool:
    if name == "temperature_c":  # as read_flows itself calls it
        return True
    is_outdoors = mentions(name, {"outdoor"}) and not mentions(name, _NOT_OPEN_AIR)
    return is_outdoors and other_quantity(name) == TEMPERATURE


def side_role(name: str) -> str | None:
    """Whether a name is that of the export, the generation, or one of ``BATTERY_ROLES``."""
    if mentions(name, {"battery", "discharge"}) and not mentions(name, _NOT_THE_HOMES_BATTERY):
        return _battery_role(name)
    if mentions(name, {"export"}):
        return "export"
    names_use = mentions(name, (LOAD - {"home"}) | IMPORT | {"grid", "pump", "heater"})
    return "generation" if mentions(name, {"generation"}) and not names_use else None


def path_roles(name: str) -> list[str]:
    """The two flows that a name such as "PV to battery" is a part of; none for other names."""
    spelled = " ".join(terms(re.sub(r"(?i)[ _]to[ _]", " into ", name)))
    match = re.search(rf"\b({_ENDS}) into ({_ENDS})\b", spelled)
    if not match or match[1] not in _ROLE_OF_SOURCE:
        return []
    return [_ROLE_OF_SOURCE[match[1]], _ROLE_OF_SINK.get(match[2], "load")]


def _battery_role(name: str) -> str:
    gives = mentions(name, {"discharge", "from", "out", "aus", "output"})
    takes = mentions(name, {"charge", "to", "in", "into", "input"})
    if gives == takes:
        return "battery"
    return "discharge" if gives else "charge"
