"""The connection to an MQTT broker."""

import queue
import ssl
import time
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from wattprint.errors import WattprintError, option
from wattprint.live.mqtt.address import PASSWORD_VARIABLE, Address

_MOST_WAITING = 10_000


class Message(NamedTuple):
    topic: str
    payload: bytes
    received_s: float


class Connected:
    """The broker has just been reached, for the first time or again."""


class Connection:
    """Paho's thread keeps the connection up, and hands messages over through a queue.

    ``status_topic`` says "offline" once the connection ends, whether it is closed or lost.
    """

    def __init__(
        self, address: Address, *, client_id: str, topics: Sequence[str], status_topic: str
    ) -> None:
        self._host = address.host
        self._port = address.port
        self._topics = topics
        self._status_topic = status_topic
        self._inbox: queue.Queue[Message | Connected | WattprintError] = queue.Queue(_MOST_WAITING)
        self._was_connected = False
        self._has_warned = False
        self._is_closing = False

        self._client = mqtt.Client(CallbackAPIVersion.VERSION2, client_id)
        if address.user:
            self._client.username_pw_set(address.user, address.password)
        if address.tls:
            self._client.tls_set_context(address.tls)
        self._client.will_set(status_topic, "offline", qos=1, retain=True)
        self._client.reconnect_delay_set(min_delay=1, max_delay=30)
        self._client.on_connect = self._on_connect
        self._client.on_message = self._on_message
        self._client.on_disconnect = self._on_disconnect

    def __enter__(self) -> Self:
        try:
            self._client.connect(self._host, self._port)
        except ssl.SSLError as error:
            reason = getattr(error, "verify_message", None) or error.reason
            raise WattprintError(
                f"TLS with {self._host} failed ({reason}); check the port, or give its "
                f"authority's certificate with {option('ca_file')}."
            ) from error
        except OSError as error:  # it may only be starting, after the same power cut
            self._warn_once(
                f"Cannot reach {self._host}:{self._port} ({error.strerror or error}); trying again."
            )
            self._client.connect_async(self._host, self._port)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closing = True
        # Paho's thread cannot end while it waits for room in the queue.
        while not self._inbox.empty():
            self._inbox.get()
        self.publish(self._status_topic, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def receive(self, timeout_s: float) -> Message | Connected | None:
        try:
            received = self._inbox.get(timeout=timeout_s)
        except queue.Empty:
            return None
        if isinstance(received, WattprintError):
            raise received
        return received

    def publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        """Nothing is queued while the broker is away, since all is said anew when it is back."""
        self._client.publish(topic, payload, retain=retain)

    def _on_connect(
        self, client: mqtt.Client, _data: Any, _flags: Any, reason: Any, _properties: Any
    ) -> None:
        if not reason.is_failure:
            self._was_connected = True
            self._has_warned = False
            client.subscribe([(topic, 0) for topic in self._topics])
            self._inbox.put(Connected())
            return
        refusal = f"{self._host} refuses the connection ({reason})"
        if self._was_connected or reason == "Server unavailable":
            self._warn_once(f"{refusal}; trying again.")
        else:
            self._has_warned = True
            self._inbox.put(WattprintError(f"{refusal}; check the user and {PASSWORD_VARIABLE}."))

    def _on_message(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        # A retained value may be days old.
        if not message.retain and not self._is_closing:
            self._inbox.put(Message(message.topic, bytes(message.payload), time.time()))

    def _on_disconnect(self, *_: Any) -> None:
        if not self._is_closing:
            self._warn_once(f"The connection to {self._host} was lost; trying again.")

    def _warn_once(self, text: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(text, stacklevel=2)


def check_topics(**topics_by_parameter: Sequence[str]) -> None:
    """Refuse a topic that cannot be subscribed to."""
    for name, topics in topics_by_parameter.items():
        for topic in topics:
            if not _is_topic_filter(topic):
                raise WattprintError(f"{topic!r} is no MQTT topic; check {option(name)}.")


def _is_topic_filter(topic: str) -> bool:
    """A wildcard must be a whole level, and ``#`` the last."""
    levels = topic.split("/")
    partly_wild = any(("+" in level or "#" in level) and len(level) > 1 for level in levels)
    return bool(topic) and "\0" not in topic and not partly_wild and "#" not in levels[:-1]
