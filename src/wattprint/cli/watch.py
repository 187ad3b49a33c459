"""``wattprint watch``."""

import signal
import threading
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import wattprint
from wattprint.cli import options
from wattprint.cli.terminal import warn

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

    pyarrow.set_cpu_count(1)  # each further thread would keep memory of its own
    stop = threading.Event()

    def on_start() -> None:
        # Until now there was nothing to save, so a signal could end the process at once.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        warn(f"Watching {', '.join(topics)}. Counters are in {state}.")

    wattprint.watch(
        broker,
        topics=topics,
        state=state,
        key=key,
        scale=scale,
        generation_topics=generation_topics or (),
        generation_key=generation_key,
        time_key=time_key,
        silence_s=silence,
        password_file=password_file,
        ca_file=ca_file,
        node=node,
        discovery_prefix=discovery_prefix,
        model=model,
        home=home,
        history=history,
        stop=stop,
        on_start=on_start,
        **meter,
    )
