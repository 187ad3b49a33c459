"""From the messages on several topics to one series of readings."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

from paho.mqtt.client import topic_matches_sub

from wattprint.errors import option
from wattprint.live.mqtt.connection import Message
from wattprint.live.mqtt.payloads import decode, number_at, powers_in, sent_at_s

_STALE_S = 480
_MOST_TOPICS = 32
# A sender's clock that goes back further than this has been set, not overtaken.
_MOST_OVERTAKEN_S = 3600
_EARLIEST_S = 1e9
_MOST_AHEAD_S = 300
_MESSAGES_BEFORE_WARNING = 20
_LEAST_HOME_W = 25
_MOST_STANDBY_W = 100


class Reading(NamedTuple):
    time_s: float
    power_w: float


class Channel(NamedTuple):
    """One term of a feed's sum. ``pattern`` is the subscription that ``topic`` matched."""

    pattern: str
    topic: str
    name: str


class Feed:
    """The sum of the newest power on each channel of some topics."""

    def __init__(
        self, patterns: Sequence[str], *, key: str | None = None, scale: float = 1
    ) -> None:
        self._patterns = patterns
        self._key = key
        self._scale = scale
        self._newest: dict[Channel, Reading] = {}
        self._sent_at_s: dict[str, float] = {}

    def take(self, topic: str, content: Any, time_s: float) -> bool:
        """Note a decoded payload; False if it is not this feed's, or says nothing new."""
        patterns = [pattern for pattern in self._patterns if topic_matches_sub(pattern, topic)]
        powers = powers_in(content, self._key) if patterns else {}
        is_full = len(self._newest) >= _MOST_TOPICS and topic not in self._sent_at_s
        if not powers or is_full:
            return False
        sent_s = sent_at_s(content)
        last_sent_s = self._sent_at_s.get(topic, math.nan)
        if last_sent_s - _MOST_OVERTAKEN_S < sent_s < last_sent_s:
            return False
        self._sent_at_s[topic] = sent_s
        for pattern in patterns:
            for name, power in powers.items():
                self._newest[Channel(pattern, topic, name)] = Reading(time_s, power * self._scale)
        return True

    def total_w(self, time_s: float) -> float:
        """NaN until every subscription has given a power, and while any channel's is stale."""
        if {channel.pattern for channel in self._newest} != set(self._patterns):
            return math.nan
        if any(time_s - reading.time_s > _STALE_S for reading in self._newest.values()):
            return math.nan
        return sum(reading.power_w for reading in self._newest.values())


class HomeFeed:
    """The meter's feed plus that of any generation.

    ``time_key`` names the senders' own seconds since 1970, to use in place of the arrival.
    """

    def __init__(self, meter: Feed, generation: Feed, *, time_key: str | None = None) -> None:
        self._meter = meter
        self._generation = generation
        self._time_key = time_key
        self._peak_generation_w = 0.0
        self._has_had_power = False
        self._unusable_messages = 0
        self._tiny_readings = 0

    def read(self, message: Message) -> Reading | None:
        """The home's power, if this message is a new one from the meter."""
        content = decode(message.payload)
        time_s = message.received_s
        if self._time_key:
            time_s = number_at(content, self._time_key) or math.nan
            if not _EARLIEST_S < time_s < message.received_s + _MOST_AHEAD_S:
                return None
        from_meter = self._meter.take(message.topic, content, time_s)
        from_generation = self._generation.take(message.topic, content, time_s)
        if not from_meter:
            if not from_generation:
                self._warn_if_never_usable()
            return None
        generation_w = self._generation_w(time_s)
        power_w = self._meter.total_w(time_s) + generation_w
        if not math.isnan(power_w):
            self._has_had_power = True
            self._warn_if_kilowatts(power_w)
        if power_w < 0 and generation_w > 0:  # no export, but two meters not read together
            power_w = math.nan
        return Reading(time_s, power_w)

    def _generation_w(self, time_s: float) -> float:
        """Generation may have either sign. The other one is the inverter's own stand-by draw."""
        signed_w = self._generation.total_w(time_s)
        if math.isnan(signed_w):  # an inverter sleeps at night
            return 0
        self._peak_generation_w = max(self._peak_generation_w, signed_w, key=abs)
        counts_down = self._peak_generation_w < -_MOST_STANDBY_W
        return max(-signed_w if counts_down else signed_w, 0)

    def _warn_if_never_usable(self) -> None:
        self._unusable_messages += 1
        if self._unusable_messages == _MESSAGES_BEFORE_WARNING and not self._has_had_power:
            warnings.warn(
                f"No message has held a power yet; name it with {option('key')}.", stacklevel=2
            )

    def _warn_if_kilowatts(self, power_w: float) -> None:
        is_tiny = 0 < power_w < _LEAST_HOME_W and power_w % 1 != 0
        self._tiny_readings = self._tiny_readings + 1 if is_tiny else 0
        if self._tiny_readings == _MESSAGES_BEFORE_WARNING:
            warnings.warn(
                f"The meter shows only a few watts; if it is in kW, give {option('scale', 1000)}.",
                stacklevel=2,
            )
