import json
import math
import os
import queue
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

import numpy as np
import pytest
from paho.mqtt import client as mqtt

import wattprint
from wattprint import WattprintError, watch
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.stream import Stream
from wattprint.live.monitor import Monitor
from wattprint.live.mqtt.address import parse_address
from wattprint.live.mqtt.connection import Connection, Message
from wattprint.live.mqtt.discovery import Device, slug
from wattprint.live.mqtt.feeds import Feed, HomeFeed
from wattprint.live.mqtt.payloads import decode
from wattprint.live.store import Store
from wattprint.timeseries.timeline import resample

CONFIG = "homeassistant/device/wattprint_home/config"
STATUS = "wattprint/home/status"
POWER = "wattprint/home/power"
ENERGY = "wattprint/home/energy"
MIDNIGHT_S = 19_700 * 86_400
WITHOUT_PYTORCH = "import sys; sys.modules['torch'] = None; from wattprint.cli import main; main()"


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(
        f"{name} is not installed"
    )


class Mosquitto:
    """A real broker on a free loopback port."""

    def __init__(self, folder, *settings):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._file = folder / "mosquitto.conf"
        lines = [
            "user root",
            f"listener {self.port} 127.0.0.1",
            "max_queued_messages 0",
            *(settings or ["allow_anonymous true"]),
        ]
        self._file.write_text("\n".join(lines) + "\n")
        self.start()

    def start(self):
        self._process = subprocess.Popen(
            [program("mosquitto"), "-c", self._file], stderr=subprocess.DEVNULL
        )
        for _ in range(200):
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.02)
        pytest.fail("Mosquitto did not start")

    def stop(self):
        self._process.kill()
        self._process.wait()


class Listener:
    """Stands where the meter and Home Assistant do."""

    def __init__(self, port):
        self.heard = []
        self._inbox = queue.Queue()
        ready = queue.Queue()
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe(
            [("wattprint/#", 0), (CONFIG, 0)]
        )
        self.client.on_subscribe = lambda *_: ready.put(True)
        self.client.on_message = lambda _c, _d, message: self._note(
            message.topic, message.payload.decode(), message.retain
        )
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        ready.get(timeout=10)

    def _note(self, *message):
        self.heard.append(message[:2])
        self._inbox.put(message)

    def next(self, topic, test=lambda payload: True):
        while True:
            own, payload, retained = self._inbox.get(timeout=60)
            if own == topic and not retained and test(payload):
                return payload

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@pytest.fixture
def no_guesses(monkeypatch):
    """Name nothing provisionally, which is most of a replay's work."""
    monkeypatch.setattr(Stream, "_guess", lambda *_: {})


@pytest.fixture
def rig(tmp_path):
    """Starts brokers, listeners and the command, and stops them all afterwards."""

    class Rig:
        def broker(self, *settings):
            broker = Mosquitto(tmp_path, *settings)
            endings.append(broker.stop)
            return broker

        def listener(self, broker):
            listener = Listener(broker.port)
            endings.append(listener.close)
            return listener

        def watch(self, url, *options, **environment):
            command = [
                sys.executable,
                "-c",
                WITHOUT_PYTORCH,
                "watch",
                "--broker",
                url,
                "--state",
                tmp_path / "state.db",
                *map(str, options),
            ]
            process = subprocess.Popen(
                command, stderr=subprocess.PIPE, text=True, env=os.environ | environment
            )
            endings.append(lambda: (process.kill(), process.communicate()))
            return process

    endings = []
    yield Rig()
    for end in reversed(endings):
        end()


@pytest.mark.parametrize(
    ("messages", "options", "power_w"),
    [
        ([("em", '{"id":0,"a_act_power":1,"total_act_power":-812.5}')], {}, -812.5),
        ([("em", '{"id":0,"act_power":300,"aprt_power":400}')], {}, 300),
        (
            [
                ("em", '{"params":{"ts":9,"em:0":{"total_act_power":5}}}'),
                ("em", '{"params":{"ts":10,"em:0":{"a_voltage":230},"wifi":{}}}'),
            ],
            {},
            5,
        ),
        (
            [
                ("em", '{"params":{"ts":9,"em:0":{"total_act_power":5}}}'),
                ("em", '{"params":{"ts":8,"em:0":{"total_act_power":7}}}'),
            ],
            {},
            5,
        ),
        ([("em/0", "100"), ("em/1", "20.5"), ("em/0", "200")], {}, 220.5),
        ([("em", '{"Time":"2024-01-01T00:00:00","ENERGY":{"Total":9,"Power":[100,20]}}')], {}, 120),
        ([("em", '{"SML":{"in":3,"more":[1,4]}}')], {"key": "SML.in+SML.more.1"}, 7),
        ([("em", '{"time":1700000000,"power1":50,"power2":9}')], {}, 50),
        ([("em", "1.25")], {"scale": 1000}, 1250),
        ([("em", "5"), ("em", "nan")], {}, math.nan),
        ([("em", "5"), ("em", "None")], {}, math.nan),
        (
            [
                ("em", "5"),
                *(("em", text) for text in ("", "{", "true", '{"power":{}}', "[" * 9000, "\udcff")),
            ],
            {},
            5,
        ),
    ],
)
def test_payloads(messages, options, power_w):
    feed = Feed(["#"], **options)
    for topic, payload in messages:
        feed.take(topic, decode(payload.encode(errors="surrogateescape")), 0)
    assert feed.total_w(1) == pytest.approx(power_w, nan_ok=True)


def test_a_stale_phase_makes_a_gap_not_a_smaller_sum():
    feed = Feed(["a", "b"])
    feed.take("a", 5, time_s=0)
    assert math.isnan(feed.total_w(0))
    feed.take("b", 6, time_s=400)
    assert feed.total_w(400) == 11
    assert math.isnan(feed.total_w(600))


@pytest.mark.parametrize("sign", [1, -1])
def test_generation_of_either_sign_is_added_but_not_the_inverters_standby(sign):
    feed = HomeFeed(meter=Feed(["grid"]), generation=Feed(["solar"]))

    def read(topic, power_w):
        return feed.read(Message(topic, str(power_w).encode(), 0))

    assert read("grid", 300).power_w == 300
    assert read("solar", sign * 2000) is None
    assert read("grid", -1500).power_w == 500
    assert math.isnan(read("grid", -2100).power_w)
    read("solar", sign * -8)
    assert read("grid", 300).power_w == 300


def test_a_users_name_stays_text_in_discovery():
    names = ["a b", "a_b", "{{ 1 }}'/#+", "热水器"]
    components = json.loads(Device().config(names))["components"]
    assert len({one["unique_id"] for one in components.values()}) == 12
    assert all(slug(name).replace("_", "").isalnum() and slug(name).isascii() for name in names)
    assert components[f"{slug(names[2])}_power"]["name"].startswith(names[2])


@pytest.mark.usefixtures("no_guesses")
def test_stops_at_random_moments_neither_lose_nor_repeat_energy(home, tmp_path):
    meter = resample(home["aggregate"][:"2025-03-06"], 30).astype(float)
    cuts = np.sort([0, len(meter), *np.random.default_rng(0).integers(len(meter), size=8)])
    seen_kwh = [0]
    times_s = meter.index.asi8 / 1e6
    for first, stop in pairwise(cuts):
        with closing(Store(tmp_path / "state.db")) as store:
            monitor = Monitor(store, wattprint.load_model(), Home())
            assert monitor.stream.energy_kwh.get("aggregate", 0) == seen_kwh[-1]
            for at in range(max(first - 500, 0), stop):
                monitor.add(times_s[at], meter.iloc[at])
            seen_kwh.append(monitor.stream.energy_kwh.get("aggregate", 0))
    assert seen_kwh[-1] == pytest.approx(
        meter[times_s < monitor.stream.settled_s].sum() / 120_000, rel=1e-6
    )
    assert monitor.stream.profile.always_on_w > 40
    assert sum(monitor.stream.energy_kwh.values()) == pytest.approx(2 * seen_kwh[-1])


def replay(state, times_s, powers_w):
    """The monitor after these readings, and the provisional total at each."""
    with closing(Store(state)) as store:
        monitor = Monitor(store, wattprint.load_model(), Home())
        totals_w = []
        for time_s, power_w in zip(times_s, powers_w, strict=True):
            monitor.add(MIDNIGHT_S + float(time_s), float(power_w))
            totals_w.append(monitor.power_w["aggregate"])
        monitor.save()
    return monitor, np.array(totals_w)


@pytest.mark.usefixtures("no_guesses")
def test_a_net_meters_generation_is_added_back_even_after_a_restart(tmp_path):
    hours = np.arange(0, 66, 1 / 30)
    use_w = 400 + 100 * (hours % 1 < 0.3)
    net_w = use_w - np.maximum(2500 * np.sin((hours - 6) / 12 * np.pi), 0)
    first = hours < 50
    replay(tmp_path / "state.db", 3600 * hours[first], net_w[first])
    monitor, totals_w = replay(tmp_path / "state.db", 3600 * hours[~first], net_w[~first])
    assert monitor.stream.profile.supply == "solar"
    assert not np.isnan(totals_w[1:]).any()
    settled_h = (monitor.stream.settled_s - MIDNIGHT_S) / 3600
    # The first day's eleven hours of export settle as a gap, before the panels are known.
    assert monitor.energy_kwh["aggregate"] == pytest.approx(0.43 * (settled_h - 11), rel=0.3)


@pytest.mark.usefixtures("no_guesses")
def test_three_negative_minutes_are_only_a_gap(tmp_path):
    net_w = np.full(60, 300)
    net_w[20:23] = -500, -600, -550
    _, totals_w = replay(tmp_path / "state.db", 60 * np.arange(60), net_w)
    assert np.flatnonzero(np.isnan(totals_w)).tolist() == [20, 21, 22]


@pytest.mark.usefixtures("no_guesses")
def test_a_reversed_clamp_is_not_taken_for_panels(tmp_path):
    net_w = np.tile([-500, -300, -2000, -400, 40], 160)
    with pytest.warns(UserWarning, match="by night as well as by day"):
        _, totals_w = replay(tmp_path / "state.db", 120 * np.arange(800), net_w)
    assert np.isnan(totals_w[net_w < 0]).all()


def test_a_foreign_newer_or_busy_state_file_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine" * 100)
    with closing(Store(tmp_path / "busy")):
        Store(tmp_path / "newer").close()
        with closing(sqlite3.connect(tmp_path / "newer")) as database:
            database.execute("PRAGMA user_version = 2")
        for name, cause in (
            ("notes", "not a database"),
            ("newer", "newer format"),
            ("busy", "other Wattprint"),
        ):
            with pytest.raises(WattprintError, match=cause):
                Store(tmp_path / name)
    assert (tmp_path / "notes").read_text() == "mine" * 100


def test_discovery_birth_silence_and_a_broker_restart(rig):
    broker = rig.broker()
    listener = rig.listener(broker)
    listener.client.publish("meter", "9999", retain=True)
    process = rig.watch(broker.url, "--topic", "meter", "--silence", 1)
    sensors = json.loads(listener.next(CONFIG))["components"]
    assert [
        sensors["kettle_energy"][key]
        for key in ("device_class", "state_class", "unit_of_measurement")
    ] == ["energy", "total_increasing", "kWh"]
    assert listener.next(STATUS) == "offline"
    listener.client.publish("meter", "250")
    assert listener.next(STATUS) == "online"
    state = json.loads(listener.next(POWER))
    assert (state["unexplained"], state["kettle_running"]) == (250, "OFF")
    assert listener.next(STATUS) == "offline"
    listener.client.publish("homeassistant/status", "online")
    assert json.loads(listener.next(CONFIG))["components"] == sensors

    broker.stop()
    broker.start()
    again = rig.listener(broker)
    for _ in range(300):
        again.client.publish("meter", "300")
        time.sleep(0.1)
        if (STATUS, "online") in again.heard:
            break
    assert CONFIG in dict(again.heard)
    process.terminate()
    assert (process.wait(10), again.next(STATUS, lambda said: said == "offline")) == (0, "offline")


def test_counters_never_fall_through_kills_and_bad_messages(rig, home, tmp_path):
    broker = rig.broker()
    listener = rig.listener(broker)
    rng = np.random.default_rng(0)
    meter = resample(home["aggregate"][:"2025-03-03"], 120).astype(float)
    messages = [
        json.dumps({"time": stamp.timestamp(), "power": watts}) for stamp, watts in meter.items()
    ]
    for count in (500, 620, len(messages)):
        process = rig.watch(broker.url, "--topic", "meter", "--time-key", "time")
        listener.next(CONFIG)
        for place, message in enumerate(messages[:count]):
            for payload in (
                message,
                *([message, messages[max(place - 9, 0)], "{oops"] * (place % 50 == 0)),
            ):
                listener.client.publish("meter", payload)
        if count < len(messages):
            time.sleep(rng.uniform(0.5, 2.5))
            listener.client.publish("homeassistant/status", "online")
            listener.next(CONFIG)
            process.kill()
            process.wait()
    listener.client.publish("homeassistant/status", "online")
    listener.next(CONFIG)
    listener.next(ENERGY)
    process.kill()
    process.wait()

    counters = np.array(
        [list(json.loads(payload).values()) for topic, payload in listener.heard if topic == ENERGY]
    )
    assert (np.diff(counters, axis=0) >= 0).all()
    with closing(Store(tmp_path / "state.db")) as store:
        counted = meter[meter.index.asi8 / 1e6 < store.checkpoint().settled_s]
    assert len(counted) > 300
    assert counters[-1].sum() == pytest.approx(counted.sum() / 30_000, abs=1e-3)


def test_tls_is_verified_and_the_password_is_never_shown(rig, refused, tmp_path):
    key, certificate, passwords = (
        tmp_path / name for name in ("key.pem", "certificate.pem", "passwords")
    )
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [program("openssl"), *request.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", passwords, "jo", "s3cret"], check=True)
    broker = rig.broker(f"certfile {certificate}", f"keyfile {key}", f"password_file {passwords}")
    url = f"mqtts://jo@127.0.0.1:{broker.port}"
    options = ("--topic", "meter", "--state", tmp_path / "other.db")

    assert "--ca-file" in refused("watch", "--broker", url, *options)
    assert "s3cret" not in refused("watch", "--broker", url.replace("@", ":s3cret@"), *options)
    wrong = rig.watch(
        url, *options[:2], "--ca-file", certificate, WATTPRINT_MQTT_PASSWORD="s3cret2"
    )
    said = wrong.stderr.read()
    assert (wrong.wait(), "Not authorized" in said, "s3cret" in said) == (2, True, False)

    (tmp_path / "password").write_text("s3cret\n")
    right = rig.watch(
        url, *options[:2], "--ca-file", certificate, "--password-file", tmp_path / "password"
    )
    assert right.stderr.readline().startswith("Watching")
    with pytest.raises(subprocess.TimeoutExpired):
        right.wait(1)


def test_python_watches_in_a_thread_until_it_is_stopped(rig, tmp_path):
    broker = rig.broker()
    listener = rig.listener(broker)
    state = tmp_path / "state.db"
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(
            watch, broker.url, topics="meter", time_key="at", state=state, stop=stop
        )
        try:
            listener.next(CONFIG)
            for step in range(600):
                reading = {"at": 1_700_000_040 + 120 * step, "power": 600}
                listener.client.publish("meter", json.dumps(reading))
            # Messages are taken in order, so the answer to this one shows that all have been.
            listener.client.publish("homeassistant/status", "online")
            listener.next(CONFIG)
        finally:
            stop.set()
        energy_kwh = watching.result(60)
    assert listener.next(STATUS, lambda said: said == "offline")
    with closing(Store(state)) as store:
        counted_s = store.checkpoint().settled_s - 1_700_000_040
        assert len(list(store.readings(0))) == 600
    assert counted_s > 3600
    assert energy_kwh["aggregate"] == pytest.approx(0.6 * counted_s / 3600)


def test_a_connection_closes_even_if_its_queue_is_full(rig, monkeypatch):
    monkeypatch.setattr("wattprint.live.mqtt.connection._MOST_WAITING", 2)
    broker = rig.broker()
    listener = rig.listener(broker)

    def flood_and_close():
        address = parse_address(broker.url)
        with Connection(address, client_id="t", topics=["meter"], status_topic=STATUS) as own:
            while not own._inbox.full():
                for _ in range(10):
                    listener.client.publish("meter", "1")
                time.sleep(0.05)

    thread = threading.Thread(target=flood_and_close, daemon=True)
    thread.start()
    thread.join(60)
    assert not thread.is_alive()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"topics": []}, "`topics`"),
        ({"topics": "a/#/b"}, "`topics`"),
        ({"generation_topics": ["sun+"]}, "`generation_topics`"),
        ({"scale": 0}, "`scale`"),
        ({"silence_s": 0}, "`silence_s`"),
        ({"node": "a/b"}, "`node`"),
        ({"tz": "UTC"}, "`history`"),
        ({"ca_file": "ca.pem"}, "`ca_file`"),
        ({"broker": "mqtt://jo:s3cret@broker.invalid"}, "`password_file`"),
        ({"broker": "mqtt://jo:s3cret"}, "`broker`"),
        ({"broker": "http://broker.invalid:80"}, "`broker`"),
    ],
)
def test_pythons_mistakes_name_parameters_and_show_no_password(tmp_path, options, named):
    stop = threading.Event()
    stop.set()  # so that nothing is contacted, even if the mistake goes unnoticed
    usual = {"broker": "mqtt://broker.invalid", "topics": "meter", "state": tmp_path / "state.db"}
    with pytest.raises(WattprintError, match=named) as caught:
        watch(**usual | options, stop=stop)
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
    assert not (tmp_path / "state.db").exists()


def test_an_address_does_not_show_its_password(monkeypatch):
    monkeypatch.setenv("WATTPRINT_MQTT_PASSWORD", "s3cret")
    address = parse_address("jo@broker.invalid")
    assert address.password == "s3cret"
    assert "s3cret" not in repr(address)
