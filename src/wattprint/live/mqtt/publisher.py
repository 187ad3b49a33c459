"""Keeping Home Assistant's sensors up to date with a monitor."""

import math
import time

from wattprint.live.monitor import Monitor
from wattprint.live.mqtt.connection import Connection
from wattprint.live.mqtt.discovery import OTHER_PARTS, Device, energy_state, power_state
from wattprint.live.store import Store

_PUBLISH_EVERY_S = 5


class Publisher:
    """Publishes power every few seconds, and the device, energy and status when they change."""

    def __init__(
        self, connection: Connection, device: Device, monitor: Monitor, store: Store
    ) -> None:
        self._connection = connection
        self._device = device
        self._monitor = monitor
        self._store = store
        self.reset()

    def reset(self) -> None:
        """Say everything anew at the next update, for a listener that has missed it."""
        self._names: list[str] = []
        self._retained: dict[str, str] = {}
        self._published_s = -math.inf

    def update(self, *, is_live: bool) -> None:
        """Publish what is due. ``is_live`` says whether the meter has been heard of late."""
        was_live = self._retained.get(self._device.status_topic) == "online"
        if is_live == was_live and time.monotonic() - self._published_s < _PUBLISH_EVERY_S:
            return
        self._published_s = time.monotonic()
        appliances = self._monitor.appliances
        names = [*(appliance.name for appliance in appliances), *OTHER_PARTS]
        if names != self._names:
            self._announce(names)
        self._retain(self._device.energy_topic, energy_state(self._monitor.energy_kwh, names))
        self._retain(self._device.status_topic, "online" if is_live else "offline")
        if is_live and self._monitor.power_w:
            power_w = {name: self._monitor.power_w.get(name, 0) for name in names}
            self._connection.publish(self._device.power_topic, power_state(power_w, appliances))

    def _announce(self, names: list[str]) -> None:
        earlier = self._store.announced()
        gone = [name for name in earlier if name not in names]
        config = self._device.config(names, gone)
        self._connection.publish(self._device.config_topic, config, retain=True)
        self._store.save_announced(list(dict.fromkeys([*earlier, *names])))
        self._names = names
        self._retained.pop(self._device.energy_topic, None)

    def _retain(self, topic: str, payload: str) -> None:
        if self._retained.get(topic) != payload:
            self._retained[topic] = payload
            self._connection.publish(topic, payload, retain=True)
