"""Power from the messages of Shelly, Tasmota, ESPHome and emonPi, or from any JSON by a key."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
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
_STALE_S, _MOST_SOURCES = 480, 32


@dataclass
class Inputs:
    """The newest watts from each source; their sum is the meter.

    ``key`` is a dotted path into JSON, or several joined by plus signs. Each source must have
    spoken before there is a sum, and one that falls silent makes it a gap.
    """

    topics: Sequence[str]
    key: str | None = None
    scale: float = 1
    _latest: dict[tuple[str, str, str], tuple[float, float]] = field(default_factory=dict)
    _stamps: dict[str, float] = field(default_factory=dict)

    def take(self, pattern: str, topic: str, payload: bytes, now_s: float) -> bool:
        """Note a message from a topic that matches ``pattern``; False if it says nothing new."""
        if len(payload) > _MOST_BYTES:
            return False
        message = math.nan if payload.strip().lower() in _NO_READING else parse(payload)
        powers = self._powers(message)
        if not powers or (len(self._latest) >= _MOST_SOURCES and topic not in self._stamps):
            return False
        # The sender's own clock shows a message that has been overtaken or is sent again.
        stamp = next(
            (number for key in _TIME_KEYS if (number := lookup(message, key)) is not None), math.nan
        )
        if self._stamps.get(topic, math.nan) - 3600 < stamp < self._stamps.get(topic, math.nan):
            return False
        self._stamps[topic] = stamp
        for part, power in powers.items():
            self._latest[pattern, topic, part] = (now_s, power * self.scale)
        return True

    def total_w(self, now_s: float) -> float:
        if {pattern for pattern, _, _ in self._latest} != set(self.topics):
            return math.nan
        return sum(
            power_w if now_s - at_s <= _STALE_S else math.nan
            for at_s, power_w in self._latest.values()
        )

    def _powers(self, message: Any) -> dict[str, float]:
        if not isinstance(message, dict):
            return {} if self.key or (number := _number(message)) is None else {"": number}
        if self.key:
            return {
                key: number
                for key in self.key.split("+")
                if (number := lookup(message, key)) is not None
            }
        # A notification holds only the components, and the keys, that have changed.
        parts = message.get("params")
        meters = (
            {n: p for n, p in parts.items() if n.startswith(("em:", "em1:"))}
            if isinstance(parts, dict)
            else {"": message}
        )
        found = {
            name: next((n for key in _POWER_KEYS if (n := lookup(part, key)) is not None), None)
            for name, part in meters.items()
        }
        # A single-phase Shelly's other channels may be solar power or a circuit.
        return {
            name: number
            for name, number in found.items()
            if number is not None and name in ("", "em:0", "em1:0")
        }


def parse(payload: bytes) -> Any:
    try:
        return json.loads(payload)
    except (ValueError, RecursionError):
        return None


def lookup(message: Any, path: str) -> float | None:
    """The number at a dotted path, or the sum of a list there; None if there is no such thing."""
    for key in path.split("."):
        if isinstance(message, list) and key.isdigit() and int(key) < len(message):
            message = message[int(key)]
        elif isinstance(message, dict) and key in message:
            message = message[key]
        else:
            return None
    return math.nan if message is None else _number(message)


def _number(value: Any) -> float | None:
    try:
        numbers = [
            float(one)
            for one in (value if isinstance(value, list) else [value])
            if not isinstance(one, bool)
        ]
    except (TypeError, ValueError, OverflowError):
        return None
    return sum(numbers) if numbers else None
