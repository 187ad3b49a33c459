"""Power from the messages of Shelly, Tasmota, ESPHome and emonPi, or from any JSON by a key."""

import json
import math
from collections.abc import Sequence
from typing import Any

_MOST_BYTES = 1 << 16
_POWER_KEYS = (
    "total_act_power",
    "act_power",
    "apower",
    "ENERGY.Power",
    "power1pluspower2",
    "power1",
    "P1",
    "power",
    "Power",
)
_TIME_KEYS = ("params.ts", "time", "ts")
_NO_READING = (b"nan", b"none", b"null", b"unavailable", b"unknown", b"offline")
# A single-phase Shelly's other channels may be solar power or a circuit.
_SHELLY_METERS = ("em:0", "em1:0")


def decode(payload: bytes) -> Any:
    """The payload's JSON; NaN if it says that there is no reading, and None if it is unusable."""
    if len(payload) > _MOST_BYTES:
        return None
    if payload.strip().lower() in _NO_READING:
        return math.nan
    try:
        return json.loads(payload)
    except (ValueError, RecursionError):
        return None


def powers_in(content: Any, key: str | None) -> dict[str, float]:
    """The power of each channel in a decoded payload. A meter with only one calls it "".

    ``key`` is a dotted path into the JSON, or several joined by plus signs.
    """
    if key:
        paths = key.split("+") if isinstance(content, dict) else []
        found = {path: number_at(content, path) for path in paths}
    elif not isinstance(content, dict):
        found = {"": _as_number(content)}
    elif isinstance(content.get("params"), dict):
        # A Shelly's notification holds only the components, and the keys, that have changed.
        found = {
            name: _first_number(content["params"].get(name), _POWER_KEYS) for name in _SHELLY_METERS
        }
    else:
        found = {"": _first_number(content, _POWER_KEYS)}
    return {channel: power for channel, power in found.items() if power is not None}


def sent_at_s(content: Any) -> float:
    """The time on the sender's own clock, or NaN."""
    time_s = _first_number(content, _TIME_KEYS)
    return math.nan if time_s is None else time_s


def number_at(content: Any, path: str) -> float | None:
    """The number at a dotted path, or the sum of a list there; None if there is no such thing."""
    for key in path.split("."):
        if isinstance(content, list) and key.isdigit() and int(key) < len(content):
            content = content[int(key)]
        elif isinstance(content, dict) and key in content:
            content = content[key]
        else:
            return None
    return math.nan if content is None else _as_number(content)


def _first_number(content: Any, paths: Sequence[str]) -> float | None:
    numbers = (number_at(content, path) for path in paths)
    return next((number for number in numbers if number is not None), None)


def _as_number(value: Any) -> float | None:
    values = value if isinstance(value, list) else [value]
    try:
        numbers = [float(one) for one in values if not isinstance(one, bool)]
    except (TypeError, ValueError, OverflowError):
        return None
    return sum(numbers) if numbers else None
