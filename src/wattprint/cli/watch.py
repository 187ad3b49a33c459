"""``wattprint watch``."""

import math
import signal
import threading
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import warn
from wattprint.errors import WattprintError

Key = Annotated[
    str | None, Option(metavar="PATH", help="Where in the JSON the power is, such as ENERGY.Power.")
]


@options.with_meter_options
def watch(
    broker: Annotated[
        str, Option(metavar="URL", help="mqtt://host, or mqtts://user@host for TLS.")
    ],
    topics: Annotated[
        list[str],
        Option(
            "--topic", metavar="TOPIC", help="The meter's topic; several are summed. Repeatable."
        ),
    ],
    state: Annotated[Path, Option(metavar="FILE", help="Where to keep the counters.")] = Path(
        "wattprint-watch.db"
    ),
    key: Key = None,
    scale: Annotated[float, Option(help="Watts for each unit in a message: 1000 for kW.")] = 1,
    generation_topics: Annotated[
        list[str] | None,
        Option("--generation-topic", metavar="TOPIC", help="Solar power to add. Repeatable."),
    ] = None,
    generation_key: Key = None,
    time_key: Annotated[
        str | None, Option(metavar="PATH", help="The sender's time, to use instead of the arrival.")
    ] = None,
    silence: Annotated[
        float, Option(metavar="SECONDS", min=1, help="Go unavailable after this long.")
    ] = 480,
    password_file: Annotated[
        Path | None, Option(metavar="FILE", help="Or set WATTPRINT_MQTT_PASSWORD.")
    ] = None,
    ca_file: Annotated[
        Path | None, Option(metavar="FILE", help="The authority of the broker's certificate.")
    ] = None,
    node: Annotated[str, Option(metavar="ID", help="This meter's id in topics.")] = "home",
    discovery_prefix: Annotated[
        str, Option(metavar="TOPIC", help="Home Assistant's.")
    ] = "homeassistant",
    history: Annotated[
        list[Path] | None, Option(metavar="FILE", help="An export to learn the home from at first.")
    ] = None,
    model: options.Disaggregator = "default",
    home: options.HomeFile = None,
    *,
    meter: dict[str, Any],
) -> None:
    """Read power from MQTT and publish each appliance's to Home Assistant."""
    import pyarrow

    from wattprint.disaggregation.methods.loading import JOB
    from wattprint.disaggregation.profile.home import read_home
    from wattprint.live.broker import Address, Connection, check_topic
    from wattprint.live.discovery import Device
    from wattprint.live.monitor import Monitor
    from wattprint.live.payloads import Inputs
    from wattprint.live.store import Store
    from wattprint.live.watcher import Feeds, Watcher

    pyarrow.set_cpu_count(1)  # each further thread would keep memory of its own
    if not 0 < abs(scale) < math.inf:
        raise WattprintError(f"--scale cannot be {scale}; give a number other than zero.")
    if not history and any(meter.values()):
        raise WattprintError("Reading options are for --history; messages take --key and --scale.")
    device, loaded, stated = (
        Device(node, discovery_prefix),
        wattprint.load_model(model, job=JOB),
        read_home(home),
    )
    feeds = Feeds(
        Inputs(topics, key, scale),
        Inputs(generation_topics or [], generation_key, scale),
        time_key,
        silence,
    )
    heard = [*topics, *feeds.generation.topics]
    for topic in heard:
        check_topic(topic)
    connection = Connection(
        Address(broker, password_file, ca_file),
        f"wattprint-{node}",
        [*heard, device.topic("birth")],
        device.topic("status"),
    )
    stop = threading.Event()
    with closing(Store(state)) as store:
        past = wattprint.read_flows(history, **meter) if history and not store.profile() else None
        watcher = Watcher(connection, device, feeds, Monitor(store, loaded, stated, past), store)
        del past
        with connection:
            for number in (signal.SIGTERM, signal.SIGINT):
                signal.signal(number, lambda *_: stop.set())
            warn(f"Watching {', '.join(topics)}. Counters are in {state}.")
            watcher.run(stop.is_set)
