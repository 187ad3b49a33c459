"""The time zone and the Energy settings, from the ``.storage`` folder beside the database."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wattprint.errors import WattprintError

# By the type of source: the flow that each of its counters measures.
_COUNTERS = {
    "grid": {"stat_energy_from": "import", "stat_energy_to": "export"},
    "solar": {"stat_energy_from": "generation"},
    "home": {"stat_energy_to": "load"},
    "battery": {
        "stat_energy_from": "discharge",
        "stat_energy_to_home": "discharge",
        "stat_energy_to_grid": "discharge",
        "stat_energy_to": "charge",
        "stat_energy_from_grid": "charge",
        "stat_energy_from_solar": "charge",
    },
}
# By the type of source: the flow that its power measures when above zero, and when below.
_POWER_SIGNS = {
    "grid": {"import": 1, "export": -1},
    "solar": {"generation": 1},
    "home": {"load": 1},
    "battery": {"discharge": 1, "charge": -1},
}


@dataclass
class Flow:
    """The sensors of one flow. It is the part of the power that has the ``sign``."""

    sign: int
    counters: list[str] = field(default_factory=list)
    powers: list[str] = field(default_factory=list)


def time_zone(database: Path) -> str | None:
    zone = _stored(database, "core.config").get("time_zone")
    return zone if isinstance(zone, str) else None


def energy_flows(database: Path) -> dict[str, Flow]:
    """The sensors that the Energy dashboard uses, by their role; none without its settings."""
    flows: dict[str, Flow] = {}
    try:
        for source in _stored(database, "energy").get("energy_sources", []):
            # The grid's sensors were once kept in lists.
            lists = [source.get(key) or [] for key in ("flow_from", "flow_to", "power")]
            entries = [source, *(entry for entries in lists for entry in entries)]
            for role, sign in _POWER_SIGNS.get(source["type"], {}).items():
                flow = flows.setdefault(role, Flow(sign))
                keys = [key for key, own in _COUNTERS[source["type"]].items() if own == role]
                flow.counters += [one[key] for one in entries for key in keys if one.get(key)]
                flow.powers += [one["stat_rate"] for one in entries if one.get("stat_rate")]
    except (LookupError, TypeError, AttributeError) as error:
        raise _unreadable(database, "energy") from error
    return {role: flow for role, flow in flows.items() if flow.counters or flow.powers}


def device_sensors(database: Path) -> list[str]:
    """The sensor of each of the dashboard's devices: its power, or else its energy."""
    devices = _stored(database, "energy").get("device_consumption", [])
    return [device.get("stat_rate") or device.get("stat_consumption") for device in devices]


def _stored(database: Path, key: str) -> dict[str, Any]:
    path = database.parent / ".storage" / key
    try:
        return dict(json.loads(path.read_bytes())["data"])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise _unreadable(database, key) from error


def _unreadable(database: Path, key: str) -> WattprintError:
    return WattprintError(
        f"The settings in .storage/{key} beside {database.name} cannot be read; give a copy of "
        "the database in another folder."
    )
