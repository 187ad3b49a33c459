"""What ``watch`` costs, with Mosquitto on loopback: ``python -m benchmarks.watch PART``."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil

import wattprint
from benchmarks.common import best_seconds, main, print_table
from recipes.shared_data import read_columns
from tests.test_watch import CONFIG, POWER, WITHOUT_PYTORCH, Listener, Mosquitto

_AT_ONCE, _DAY_ROWS = 4800, 14_400


def _readings_w(days: int) -> np.ndarray:
    """Real power, 6 s apart."""
    return (
        read_columns("ukdale_1")
        .loc["2015-03":, "aggregate"]
        .dropna()
        .to_numpy(float)[: days * _DAY_ROWS]
    )


@contextmanager
def _watching() -> Iterator[tuple[psutil.Process, Listener]]:
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder))
        options = [
            "--broker",
            broker.url,
            "--topic",
            "meter",
            "--time-key",
            "at",
            "--state",
            f"{folder}/state",
        ]
        try:
            with (
                closing(Listener(broker.port)) as listener,
                subprocess.Popen(
                    [sys.executable, "-c", WITHOUT_PYTORCH, "watch", *options]
                ) as process,
            ):
                try:
                    listener.next(CONFIG)
                    yield psutil.Process(process.pid), listener
                finally:
                    process.terminate()
        finally:
            broker.stop()


def _send(listener: Listener, time_s: float, power_w: float) -> None:
    listener.client.publish("meter", json.dumps({"at": time_s, "power": power_w}))


def _replay(
    process: psutil.Process, listener: Listener, first_s: float, step_s: int, powers_w: np.ndarray
) -> None:
    """As fast as it is taken in: the process going idle shows that it has caught up."""
    for first in range(0, len(powers_w), _AT_ONCE):
        for row, power_w in enumerate(powers_w[first : first + _AT_ONCE], first):
            _send(listener, first_s + step_s * row, power_w)
        while process.cpu_percent(0.15) > 5:
            pass


def live(seconds: str = "180") -> None:
    """One reading a second in real time, after four hours of them to fill its buffers."""
    powers_w = _readings_w(1).repeat(6)[40_000:]
    with _watching() as (process, listener):
        _replay(process, listener, time.time() - 14_400, 1, powers_w[:14_400])
        process.cpu_percent()
        for power_w in powers_w[14_400:][: int(seconds)]:
            _send(listener, time.time(), power_w)
            time.sleep(1)
        print(f"{process.cpu_percent():.2f}% of a core, {process.memory_info().rss / 2**20:.0f} MB")
        listener.next(POWER)


def month() -> None:
    """Thirty days of 6 s readings, with the memory in use after every fifth and its peak so far."""
    powers_w, first_s = _readings_w(30), time.time() - 31 * 86_400
    with _watching() as (process, listener):

        def row(day: int) -> list[object]:
            _replay(
                process,
                listener,
                first_s + day * 86_400,
                6,
                powers_w[day * _DAY_ROWS : (day + 5) * _DAY_ROWS],
            )
            status = dict(
                line.split(":", 1)
                for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
            )
            sizes = (f"{int(status[key].split()[0]) / 1024:.0f}" for key in ("VmRSS", "VmHWM"))
            counted = [
                json.loads(text) for topic, text in listener.heard if topic.endswith("energy")
            ]
            return [
                day + 5,
                *sizes,
                f"{sum(process.cpu_times()[:2]):.0f}",
                f"{sum(counted[-1].values()):.0f}",
            ]

        print_table(
            ["Day", "MB", "Peak MB", "CPU seconds", "kWh counted"], map(row, range(0, 30, 5))
        )


def stream() -> None:
    """``Stream.push`` through the API, on 6 s readings."""

    def push(powers_w: np.ndarray) -> None:
        own = wattprint.Stream()
        for row, power_w in enumerate(powers_w):
            own.push(1.4e9 + 6 * row, power_w)

    powers_w = _readings_w(3)
    rows = (
        [hours, f"{best_seconds(lambda h=hours: push(powers_w[: 600 * h]), 1):.2f}"]
        for hours in (1, 6, 60)
    )
    print_table(["Hours", "Seconds"], rows)


if __name__ == "__main__":
    main(live, month, stream)
