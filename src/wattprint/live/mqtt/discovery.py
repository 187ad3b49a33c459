"""Home Assistant's device discovery message, and the states that go with it."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wattprint import __version__
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.errors import WattprintError, option
from wattprint.reports.page import title_of

OTHER_PARTS = ("always_on", "unexplained")
_SENSORS: dict[str, dict[str, Any]] = {
    "power": {
        "platform": "sensor",
        "device_class": "power",
        "state_class": "measurement",
        "unit_of_measurement": "W",
    },
    "energy": {
        "platform": "sensor",
        "device_class": "energy",
        "state_class": "total_increasing",
        "unit_of_measurement": "kWh",
        "suggested_display_precision": 2,
    },
    "running": {"platform": "binary_sensor", "device_class": "running"},
}


@dataclass(frozen=True)
class Device:
    """``node`` tells one watched meter from another on the same broker."""

    node: str = "home"
    prefix: str = "homeassistant"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]{1,64}", self.node, re.ASCII):
            raise WattprintError(
                f"{option('node')} cannot be {self.node!r}; use letters, digits, _ and -."
            )
        if not re.fullmatch(r"[\w-]+(/[\w-]+)*", self.prefix):
            raise WattprintError(
                f"{option('discovery_prefix')} cannot be {self.prefix!r}; "
                "give a topic without wildcards."
            )

    @property
    def birth_topic(self) -> str:
        """Where Home Assistant says that it has started."""
        return f"{self.prefix}/status"

    @property
    def config_topic(self) -> str:
        return f"{self.prefix}/device/wattprint_{self.node}/config"

    @property
    def status_topic(self) -> str:
        return f"wattprint/{self.node}/status"

    @property
    def power_topic(self) -> str:
        return f"wattprint/{self.node}/power"

    @property
    def energy_topic(self) -> str:
        return f"wattprint/{self.node}/energy"

    def config(self, names: Sequence[str], gone: Sequence[str] = ()) -> str:
        """The sensors of these parts. Those of the ``gone`` ones are removed."""
        components = {}
        for name in names:
            for kind in _sensor_kinds(name):
                components[f"{slug(name)}_{kind}"] = self._component(name, kind)
        for name in gone:
            for kind in _sensor_kinds(name):
                # A component that has nothing but its platform is how a sensor is removed.
                components[f"{slug(name)}_{kind}"] = {"platform": _SENSORS[kind]["platform"]}
        return json.dumps(
            {
                "device": {
                    "identifiers": [f"wattprint_{self.node}"],
                    "name": "Wattprint" if self.node == "home" else f"Wattprint {self.node}",
                    "sw_version": __version__,
                },
                "origin": {"name": "Wattprint", "sw_version": __version__},
                "availability_topic": self.status_topic,
                "components": components,
            }
        )

    def _component(self, name: str, kind: str) -> dict[str, Any]:
        sensor = _SENSORS[kind]
        unique_id = f"wattprint_{self.node}_{slug(name)}_{kind}"
        state_key = _running_key(name) if kind == "running" else slug(name)
        return {
            **sensor,
            "name": f"{title_of(name)} {kind}",
            "unique_id": unique_id,
            "default_entity_id": f"{sensor['platform']}.{unique_id.lower().replace('-', '_')}",
            "state_topic": self.energy_topic if kind == "energy" else self.power_topic,
            "value_template": f"{{{{ value_json['{state_key}'] }}}}",
        }


def slug(name: str) -> str:
    """A name as it may stand in an id and a template. Names that would look alike stay apart."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40]
    if plain == name and not name.endswith("_running"):
        return plain
    return f"{plain or 'load'}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def power_state(power_w: Mapping[str, float], appliances: Sequence[Appliance]) -> str:
    """Each part's watts, and whether each appliance runs. In a gap, both are null."""
    state: dict[str, int | str | None] = {
        slug(name): None if math.isnan(part_w) else round(part_w)
        for name, part_w in power_w.items()
    }
    for appliance in appliances:
        state[_running_key(appliance.name)] = _running(power_w[appliance.name], appliance.on_w)
    return json.dumps(state)


def energy_state(energy_kwh: Mapping[str, float], names: Sequence[str]) -> str:
    return json.dumps({slug(name): round(energy_kwh.get(name, 0), 4) for name in names})


def _sensor_kinds(name: str) -> list[str]:
    return ["power", "energy"] if name in OTHER_PARTS else ["power", "energy", "running"]


def _running_key(name: str) -> str:
    return f"{slug(name)}_running"


def _running(power_w: float, on_w: float) -> str | None:
    if math.isnan(power_w):
        return None
    return "ON" if power_w >= on_w else "OFF"
