"""The connection to an MQTT broker."""

import os
import queue
import ssl
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from wattprint.errors import WattprintError

PASSWORD_VARIABLE = "WATTPRINT_MQTT_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_MOST_WAITING = 10_000


class Message(NamedTuple):
    """An empty ``topic`` says that the broker has just been reached."""

    topic: str
    payload: bytes
    received_s: float


@dataclass(frozen=True)
class Address:
    """``mqtt://[user@]host[:port]``, or ``mqtts://`` for TLS, which is always verified."""

    url: str
    password_file: Path | None = None
    ca_file: Path | None = None

    def password(self) -> str | None:
        if self.password_file is None:
            return os.environ.get(PASSWORD_VARIABLE)
        try:
            return self.password_file.read_text("utf-8").rstrip("\r\n")
        except (OSError, UnicodeError):
            raise WattprintError(
                f"Cannot read {self.password_file}; check --password-file."
            ) from None


class Connection:
    """Paho's thread keeps the connection up, and hands messages over through a queue."""

    def __init__(
        self, address: Address, client_id: str, topics: Sequence[str], status_topic: str
    ) -> None:
        # No part of a faulty address is repeated, since a password may be in it.
        try:
            url = urlsplit(address.url if "://" in address.url else f"mqtt://{address.url}")
            self._host, self._port = url.hostname or "", url.port or _PORTS[url.scheme]
        except (ValueError, KeyError):
            raise WattprintError(
                "--broker is no address; write it like mqtts://user@host:8883."
            ) from None
        if (
            url.password is not None
            or not self._host
            or url.path.strip("/")
            or url.query
            or url.fragment
        ):
            raise WattprintError(
                "--broker takes only a user, a host and a port; "
                f"put a password in {PASSWORD_VARIABLE} or --password-file."
            )
        self._topics, self._status_topic = topics, status_topic
        self._inbox: queue.Queue[Message | WattprintError] = queue.Queue(_MOST_WAITING)
        self._was_connected = self._warned = False
        client = self._client = mqtt.Client(CallbackAPIVersion.VERSION2, client_id)
        password = address.password()
        if url.username:
            client.username_pw_set(unquote(url.username), password)
        elif address.password_file:
            raise WattprintError("A password needs a user; write --broker like mqtts://user@host.")
        if url.scheme == "mqtts":
            try:
                client.tls_set_context(ssl.create_default_context(cafile=address.ca_file))
            except OSError as error:
                raise WattprintError(
                    f"Cannot read certificates from {address.ca_file}; check --ca-file."
                ) from error
        elif address.ca_file:
            raise WattprintError("--ca-file is for TLS; start --broker with mqtts://.")
        client.will_set(status_topic, "offline", 1, retain=True)
        client.reconnect_delay_set(1, 30)
        client.on_connect, client.on_message, client.on_disconnect = (
            self._connected,
            self._heard,
            self._lost,
        )

    def __enter__(self) -> "Connection":
        try:
            self._client.connect(self._host, self._port)
        except ssl.SSLError as error:
            raise WattprintError(
                f"TLS with {self._host} failed "
                f"({getattr(error, 'verify_message', None) or error.reason}); check the "
                "port, or give its authority's certificate with --ca-file."
            ) from error
        except OSError as error:  # it may only be starting, after the same power cut
            self._warn(
                f"Cannot reach {self._host}:{self._port} ({error.strerror or error}); trying again."
            )
            self._client.connect_async(self._host, self._port)
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._warned = True
        self.publish(self._status_topic, "offline", retain=True)
        self._client.disconnect()
        self._client.loop_stop()

    def receive(self, seconds: float) -> Message | None:
        try:
            message = self._inbox.get(timeout=seconds)
        except queue.Empty:
            return None
        if isinstance(message, WattprintError):
            raise message
        return message

    def publish(self, topic: str, payload: str, *, retain: bool = False) -> None:
        """Nothing is queued while the broker is away, since all is said anew when it is back."""
        self._client.publish(topic, payload, retain=retain)

    def _connected(
        self, client: mqtt.Client, _data: Any, _flags: Any, reason: Any, _properties: Any
    ) -> None:
        if not reason.is_failure:
            self._was_connected, self._warned = True, False
            client.subscribe([(topic, 0) for topic in self._topics])
            self._inbox.put(Message("", b"", time.time()))
        elif self._was_connected or reason == "Server unavailable":
            self._warn(f"{self._host} refuses the connection ({reason}); trying again.")
        else:
            self._warned = True
            self._inbox.put(
                WattprintError(
                    f"{self._host} refuses the connection ({reason}); "
                    f"check the user and {PASSWORD_VARIABLE}."
                )
            )

    def _heard(self, _client: mqtt.Client, _data: Any, message: mqtt.MQTTMessage) -> None:
        if not message.retain:  # a retained value may be days old
            self._inbox.put(Message(message.topic, bytes(message.payload), time.time()))

    def _lost(self, *_: Any) -> None:
        self._warn(f"The connection to {self._host} was lost; trying again.")

    def _warn(self, text: str) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(text, stacklevel=2)


def check_topic(topic: str) -> None:
    levels = topic.split("/")
    wild = (
        any(("+" in level or "#" in level) and len(level) > 1 for level in levels)
        or "#" in levels[:-1]
    )
    if not topic or wild or "\0" in topic:
        raise WattprintError(f"{topic!r} is no MQTT topic; check --topic.")
