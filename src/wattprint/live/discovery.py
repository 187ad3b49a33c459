"""Home Assistant's device discovery message, and the states that go with it."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wattprint import __version__
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.errors import WattprintError
from wattprint.reports.page import title_of

_SENSORS: dict[str, dict] = {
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
OTHER_PARTS = ("always_on", "unexplained")


@dataclass(frozen=True)
class Device:
    """``node`` tells one watched meter from another on the same broker."""

    node: str = "home"
    prefix: str = "homeassistant"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]{1,64}", self.node, re.ASCII):
            raise WattprintError(f"--node cannot be {self.node!r}; use letters, digits, _ and -.")
        if not re.fullmatch(r"[\w-]+(/[\w-]+)*", self.prefix):
            raise WattprintError(
                f"--discovery-prefix cannot be {self.prefix!r}; give a topic without wildcards."
            )

    def topic(self, kind: str) -> str:
        """Of ``config``, ``birth``, ``status``, ``power`` or ``energy``."""
        theirs = {
            "config": f"{self.prefix}/device/wattprint_{self.node}/config",
            "birth": f"{self.prefix}/status",
        }
        return theirs.get(kind, f"wattprint/{self.node}/{kind}")

    def config(self, names: Sequence[str], gone: Sequence[str] = ()) -> str:
        """The sensors of these parts. Those of the ``gone`` ones are removed."""
        components: dict[str, dict] = {}
        for name in (*names, *gone):
            key = slug(name)
            for kind, fields in _SENSORS.items():
                if kind == "running" and name in OTHER_PARTS:
                    continue
                unique = f"wattprint_{self.node}_{key}_{kind}"
                entity = f"{fields['platform']}.{unique.lower().replace('-', '_')}"
                value = f"{key}_running" if kind == "running" else key
                components[f"{key}_{kind}"] = (
                    {"platform": fields["platform"]}
                    if name in gone
                    else {
                        **fields,
                        "name": f"{title_of(name)} {kind}",
                        "unique_id": unique,
                        "default_entity_id": entity,
                        "state_topic": self.topic("energy" if kind == "energy" else "power"),
                        "value_template": f"{{{{ value_json['{value}'] }}}}",
                    }
                )
        return json.dumps(
            {
                "device": {
                    "identifiers": [f"wattprint_{self.node}"],
                    "name": "Wattprint" if self.node == "home" else f"Wattprint {self.node}",
                    "sw_version": __version__,
                },
                "origin": {"name": "Wattprint", "sw_version": __version__},
                "availability_topic": self.topic("status"),
                "components": components,
            }
        )


def slug(name: str) -> str:
    """A name as it may stand in an id and a template. Names that would look alike stay apart."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:40]
    own = plain == name and not name.endswith("_running")
    return plain if own else f"{plain or 'load'}_{hashlib.sha256(name.encode()).hexdigest()[:6]}"


def power_state(watts: Mapping[str, float], appliances: Sequence[Appliance]) -> str:
    known = {
        name: None if math.isnan(power_w) else round(power_w) for name, power_w in watts.items()
    }
    running = {
        f"{slug(one.name)}_running": None
        if known.get(one.name) is None
        else "ON"
        if watts[one.name] >= one.on_w
        else "OFF"
        for one in appliances
    }
    return json.dumps({**{slug(name): power_w for name, power_w in known.items()}, **running})


def energy_state(energy_kwh: Mapping[str, float], names: Sequence[str]) -> str:
    return json.dumps({slug(name): round(energy_kwh.get(name, 0), 4) for name in names})
