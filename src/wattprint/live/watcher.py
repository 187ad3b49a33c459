"""Turning a meter's messages into Home Assistant's sensors, until stopped."""

import math
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from paho.mqtt.client import topic_matches_sub

from wattprint.live.broker import Connection, Message
from wattprint.live.discovery import OTHER_PARTS, Device, energy_state, power_state
from wattprint.live.monitor import Monitor
from wattprint.live.payloads import Inputs, lookup, parse
from wattprint.live.store import Store

_PUBLISH_EVERY_S, _PHASES_WITHIN_S, _MOST_AHEAD_S = 5, 0.25, 300
_MOST_UNREAD, _LEAST_HOME_W = 20, 25


@dataclass(frozen=True)
class Feeds:
    """``time_key`` names the senders' own seconds since 1970, to use in place of the arrival."""

    meter: Inputs
    generation: Inputs
    time_key: str | None = None
    silence_s: float = 480


class Watcher:
    def __init__(
        self, connection: Connection, device: Device, feeds: Feeds, monitor: Monitor, store: Store
    ) -> None:
        self._connection, self._device, self._feeds, self._monitor, self._store = (
            connection,
            device,
            feeds,
            monitor,
            store,
        )
        self._names: list[str] = []
        self._watts: dict[str, float] = {}
        self._said: dict[str, str] = {}
        self._heard_s = self._published_s = self._added_s = -math.inf
        self._unread = self._small = 0
        self._most_made_w = 0.0

    def run(self, stopped: Callable[[], bool]) -> None:
        try:
            while not stopped():
                message = self._connection.receive(1)
                if message and (
                    not message.topic
                    or (message.topic, message.payload) == (self._device.topic("birth"), b"online")
                ):
                    self._said, self._names, self._published_s = {}, [], -math.inf
                elif message:
                    self._hear(message)
                if time.monotonic() - self._published_s >= _PUBLISH_EVERY_S or self._is_live() != (
                    self._said.get("status") == "online"
                ):
                    self._publish()
        finally:
            self._monitor.save()

    def _hear(self, message: Message) -> None:
        feeds, time_s = self._feeds, message.received_s
        if feeds.time_key:
            time_s = lookup(parse(message.payload), feeds.time_key) or math.nan
            if not 1e9 < time_s < message.received_s + _MOST_AHEAD_S:
                return
        taken = [
            inputs is feeds.meter
            for inputs in (feeds.meter, feeds.generation)
            for pattern in inputs.topics
            if topic_matches_sub(pattern, message.topic)
            and inputs.take(pattern, message.topic, message.payload, time_s)
        ]
        if not any(taken):
            self._unread += self._heard_s < 0 and not taken
            if self._unread == _MOST_UNREAD:
                self._unread += 1
                warnings.warn("No message has held a power yet; name it with --key.", stacklevel=2)
            return
        # An inverter sleeps at night, and then the meter alone is the home's use.
        made_w = feeds.generation.total_w(time_s)
        power_w = feeds.meter.total_w(time_s) + (0 if math.isnan(made_w) else self._made(made_w))
        if not math.isnan(power_w):
            self._heard_s = time.monotonic()
            self._small = self._small + 1 if 0 < power_w < _LEAST_HOME_W and power_w % 1 else 0
            if self._small == _MOST_UNREAD:
                warnings.warn(
                    "The meter shows only a few watts; if it is in kW, give --scale 1000.",
                    stacklevel=2,
                )
        # Phases that come one by one would each look like a step of their own.
        if 0 <= time_s - self._added_s < _PHASES_WITHIN_S and not math.isnan(
            self._watts.get("aggregate", math.nan)
        ):
            return
        if watts := self._monitor.add(time_s, power_w):
            self._watts, self._added_s = watts, time_s

    def _made(self, made_w: float) -> float:
        """Generation may have either sign. The other one is the inverter's own stand-by draw."""
        self._most_made_w = max(self._most_made_w, made_w, key=abs)
        sure = abs(self._most_made_w) > 4 * _LEAST_HOME_W
        return max(made_w if self._most_made_w > 0 or not sure else -made_w, 0)

    def _is_live(self) -> bool:
        return time.monotonic() - self._heard_s < self._feeds.silence_s

    def _publish(self) -> None:
        """Counters come from what is on disk already, so none can be seen to fall after a kill."""
        stream, self._published_s = self._monitor.stream, time.monotonic()
        stored = self._store.fact("announced", [])
        # An appliance that has a counter keeps its sensors through a fortnight without a run.
        appliances = [
            one
            for one in stream.appliances
            if one.name not in stream.profile.absent
            or (stream.energy_kwh.get(one.name) and one.name not in self._monitor.lacks)
        ]
        names = [*(one.name for one in appliances), *OTHER_PARTS]
        if names != self._names:
            self._names = names
            self._connection.publish(
                self._device.topic("config"),
                self._device.config(names, [n for n in stored if n not in names]),
                retain=True,
            )
            self._store.save(announced=list(dict.fromkeys([*stored, *names])))
            self._said.pop("energy", None)
        states = {
            "energy": energy_state(stream.energy_kwh, names),
            "status": "online" if self._is_live() else "offline",
        }
        for kind, payload in states.items():
            if self._said.get(kind) != payload:
                self._said[kind] = payload
                self._connection.publish(self._device.topic(kind), payload, retain=True)
        if self._watts and self._is_live():
            watts = {name: self._watts.get(name, 0) for name in names}
            self._connection.publish(self._device.topic("power"), power_state(watts, appliances))
