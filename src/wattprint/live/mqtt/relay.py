"""The loop that carries a broker's readings to a monitor, and its answers back."""

import math
import threading
import time

from wattprint.live.monitor import Monitor
from wattprint.live.mqtt.connection import Connected, Connection, Message
from wattprint.live.mqtt.discovery import Device
from wattprint.live.mqtt.feeds import HomeFeed
from wattprint.live.mqtt.publisher import Publisher
from wattprint.live.store import Store

_CHECK_STOP_EVERY_S = 1


def relay(
    connection: Connection,
    *,
    feed: HomeFeed,
    device: Device,
    monitor: Monitor,
    store: Store,
    silence_s: float,
    stop: threading.Event,
) -> None:
    """Run until ``stop`` is set. The sensors are unavailable after ``silence_s`` of no power."""
    publisher = Publisher(connection, device, monitor, store)
    heard_s = -math.inf
    while not stop.is_set():
        match connection.receive(_CHECK_STOP_EVERY_S):
            case Connected() | Message(topic=device.birth_topic, payload=b"online"):
                publisher.reset()
            case Message() as message:
                reading = feed.read(message)
                if reading is not None:
                    if not math.isnan(reading.power_w):
                        heard_s = time.monotonic()
                    monitor.add(reading.time_s, reading.power_w)
        publisher.update(is_live=time.monotonic() - heard_s < silence_s)
