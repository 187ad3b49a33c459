"""Watching a meter: readings from MQTT in, Home Assistant's sensors out."""

import math
import threading
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.errors import WattprintError, check_positive, option
from wattprint.io.meters.reading import read_sources
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths
from wattprint.live.monitor import Monitor
from wattprint.live.mqtt.address import parse_address
from wattprint.live.mqtt.connection import Connection, check_topics
from wattprint.live.mqtt.discovery import Device
from wattprint.live.mqtt.feeds import Feed, HomeFeed
from wattprint.live.mqtt.relay import relay
from wattprint.live.store import Store
from wattprint.models import ModelLike, load_model


def watch(
    broker: str,
    *,
    topics: str | Sequence[str],
    state: PathLike = "wattprint-watch.db",
    key: str | None = None,
    scale: float = 1,
    generation_topics: str | Sequence[str] = (),
    generation_key: str | None = None,
    time_key: str | None = None,
    silence_s: float = 480,
    password_file: PathLike | None = None,
    ca_file: PathLike | None = None,
    node: str = "home",
    discovery_prefix: str = "homeassistant",
    model: ModelLike = SHIPPED_NAME,
    home: HomeLike = None,
    history: PathLike | Sequence[PathLike] | None = None,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: PathLike | None = None,
    battery: str | None = None,
    stop: threading.Event | None = None,
    on_start: Callable[[], object] | None = None,
) -> dict[str, float]:
    """Read power from MQTT and publish each appliance's to Home Assistant, until stopped.

    A broker that is away is tried again and again, with a warning. However this ends, no
    counter falls and the sensors become unavailable.

    Parameters
    ----------
    broker
        ``mqtt://[user@]host[:port]``, or ``mqtts://`` for TLS, which is always verified.
        A password in it is refused.
    topics
        The meter's topic. Several, or all that a wildcard matches, are summed.
    state
        The file that keeps the counters, the home's profile and the last 14 days of readings.
    key
        Where in a message's JSON the power is, such as ``"ENERGY.Power"``. The messages of
        Shelly, Tasmota, ESPHome and emonPi need none.
    scale
        Watts for each unit in a message: 1000 for kW.
    generation_topics, generation_key
        The same for solar power, which is added to a net meter.
    time_key
        Where in the JSON the sender's seconds since 1970 are, to use in place of the arrival.
    silence_s
        Seconds without a reading until the sensors are unavailable.
    password_file
        A file that holds the password. By default it is in ``WATTPRINT_MQTT_PASSWORD``.
    ca_file
        The certificate of a private authority that signed the broker's.
    node
        This meter's id in topics and entities, to tell it from others on the broker.
    discovery_prefix
        Home Assistant's discovery prefix.
    model, home
        As for :func:`wattprint.disaggregate`.
    history
        Meter files to learn the home from, if ``state`` has no profile yet.
    tz, unit, column, stamp, date_order, kind, export, generation, battery
        How to read ``history``, as for :func:`wattprint.read_meter`.
    stop
        Set this, from any thread, to end the watch. Without it, only an exception such as
        ``KeyboardInterrupt`` does, which loses up to 30 s of readings.
    on_start
        Called once, when any history is learnt and the broker has been tried.

    Returns
    -------
    dict
        The counters: the settled kWh of ``aggregate`` and of each part, since ``state`` was
        made. It is empty until the first readings have settled.

    Examples
    --------
    A program runs this in a thread, and sets ``stop`` later. Here it is set already, so the
    home is learnt and stored, and no broker is contacted.

    >>> import threading
    >>> from pathlib import Path
    >>> import wattprint
    >>> wattprint.simulate_home(days=1, seed=0)["aggregate"].to_csv("past.csv")
    >>> stop = threading.Event()
    >>> stop.set()
    >>> wattprint.watch(
    ...     "mqtt://localhost", topics="meter", history="past.csv", state="state.db", stop=stop
    ... )
    {}
    >>> Path("state.db").exists()
    True
    """
    topics = _as_list(topics)
    generation_topics = _as_list(generation_topics)
    if not topics:
        raise WattprintError(f"No topic was given; name the meter's with {option('topics')}.")
    check_topics(topics=topics, generation_topics=generation_topics)
    check_positive(silence_s=silence_s)
    if not 0 < abs(scale) < math.inf:
        raise WattprintError(f"{option('scale')} cannot be {scale}; give a number other than zero.")
    reading = ReadingOptions(
        tz=tz,
        unit=unit,
        column=column,
        stamp=stamp,
        date_order=date_order,
        kind=kind,
        export=export,
        generation=generation,
        battery=battery,
    )
    if not history and reading != ReadingOptions():
        raise WattprintError(
            f"Reading options are for {option('history')}; "
            f"messages take {option('key')} and {option('scale')}."
        )
    model = load_model(model, job=JOB)
    home = replace(read_home(home), measured=())  # only the meter itself is watched
    stop = stop or threading.Event()

    device = Device(node, discovery_prefix)
    feed = HomeFeed(
        meter=Feed(topics, key=key, scale=scale),
        generation=Feed(generation_topics, key=generation_key, scale=scale),
        time_key=time_key,
    )
    connection = Connection(
        parse_address(broker, password_file=password_file, ca_file=ca_file),
        client_id=f"wattprint-{node}",
        topics=[*topics, *generation_topics, device.birth_topic],
        status_topic=device.status_topic,
    )
    with closing(Store(Path(state))) as store:
        monitor = Monitor(store, model, home)
        if history and store.profile() is None:
            monitor.learn(
                read_sources(as_paths(history), reading).flows, sees_use=bool(generation_topics)
            )
        if stop.is_set():
            return monitor.energy_kwh
        with connection:
            if on_start:
                on_start()
            relay(
                connection,
                feed=feed,
                device=device,
                monitor=monitor,
                store=store,
                silence_s=silence_s,
                stop=stop,
            )
            # Not after an exception, which may have come between settling rows and counting them.
            monitor.save()
    return monitor.energy_kwh


def _as_list(topics: str | Sequence[str]) -> list[str]:
    return [topics] if isinstance(topics, str) else list(topics)
