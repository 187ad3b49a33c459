"""Have Home Assistant's own recorder write three days of a simulated home into this folder.

    pip install homeassistant SQLAlchemy fnv-hash-fast psutil-home-assistant time-machine
    python tests/home_assistant/record.py

Only the recorder and the sensor platform are set up, so nothing listens or connects. The home has
solar panels and a battery. Home Assistant is stopped twice, the home's sensor is unavailable once
and later changes to kW, and all but the last day's detail is purged. ``truth.csv`` has the watts.
"""

import asyncio
import csv
import gzip
import math
import random
import shutil
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine
from homeassistant import bootstrap, config_entries, core, loader
from homeassistant.components import recorder
from homeassistant.components.energy.data import async_get_manager
from homeassistant.components.recorder.tasks import PurgeTask
from homeassistant.helpers.recorder import async_initialize_recorder
from homeassistant.setup import async_setup_component

HERE = Path(__file__).parent
DATABASE = "home-assistant_v2.db"
MIDNIGHT = datetime(2025, 5, 12, 22, tzinfo=UTC)  # in Berlin
STEP_MIN = 2
RUNS_H = [(0, 20), (25, 66), (68, 72)]
UNAVAILABLE_H = (56, 57)
IN_KW_FROM_H = 60
PURGED_UNTIL_H = 47.5
BATTERY_WH = 5000
SOURCES = [
    {
        "type": "grid",
        "stat_energy_from": "sensor.meter_in",
        "stat_energy_to": "sensor.meter_out",
        "stat_rate": "sensor.meter_power",
    },
    {"type": "solar", "stat_energy_from": "sensor.roof_today", "stat_rate": "sensor.roof_power"},
    {
        "type": "battery",
        "stat_energy_from": "sensor.cellar_out",
        "stat_energy_to": "sensor.cellar_in",
        "stat_rate": "sensor.cellar_power",
    },
    {"type": "gas", "stat_energy_from": "sensor.boiler"},
]


def simulate():
    """Watts for each step. The grid's are positive on import, and the battery's on discharge."""
    noise = random.Random(0)
    stored_wh = 0
    for minute in range(0, RUNS_H[-1][1] * 60, STEP_MIN):
        hour = minute / 60 % 24
        home_w = 150 + noise.randrange(10) + 90 * (minute % 50 < 20)
        home_w += 2000 * (minute % 190 < 4) + 1800 * (19 <= hour < 21)
        solar_w = round(max(2500 * math.sin((hour - 6) / 14 * math.pi), 0)) * (hour > 6)
        most_w = stored_wh * 60 / STEP_MIN
        room_w = (BATTERY_WH - stored_wh) * 60 / STEP_MIN
        battery_w = int(max(min(home_w - solar_w, most_w, 1500), -room_w, -1500))
        stored_wh -= battery_w * STEP_MIN / 60
        yield {
            "time": MIDNIGHT + timedelta(minutes=minute),
            "home": home_w,
            "grid": home_w - solar_w - battery_w,
            "solar": solar_w,
            "battery": battery_w,
        }


def states_by_minute(steps):
    totals_kwh = {"meter_in": 4000, "meter_out": 900, "cellar_in": 50, "cellar_out": 40}
    today_wh = 0
    for number, step in enumerate(steps):
        minute = number * STEP_MIN
        if minute % 1440 == 0:
            today_wh = 0
        states = {name: (round(kwh, 3), "kWh") for name, kwh in totals_kwh.items()}
        states |= {
            "roof_today": (round(today_wh), "Wh"),
            "meter_power": (step["grid"], "W"),
            "roof_power": (step["solar"] / 1000, "kW"),
            "cellar_power": (step["battery"], "W"),
            "house": (step["home"], "W"),
            "boiler": (700 + minute // 240, "m³"),
            "garden": (12 + minute // 240 % 6, "°C"),
        }
        if minute >= IN_KW_FROM_H * 60:
            states["house"] = (step["home"] / 1000, "kW")
        if UNAVAILABLE_H[0] <= minute / 60 < UNAVAILABLE_H[1]:
            states["house"] = ("unavailable", "W")
        yield minute, states
        kwh_a_watt = STEP_MIN / 60_000
        totals_kwh["meter_in"] += max(step["grid"], 0) * kwh_a_watt
        totals_kwh["meter_out"] += max(-step["grid"], 0) * kwh_a_watt
        totals_kwh["cellar_out"] += max(step["battery"], 0) * kwh_a_watt
        totals_kwh["cellar_in"] += max(-step["battery"], 0) * kwh_a_watt
        today_wh += step["solar"] * STEP_MIN / 60


def attributes_of(unit):
    device = {"W": "power", "kW": "power", "°C": "temperature", "m³": "gas"}.get(unit, "energy")
    state_class = "total_increasing" if device in ("energy", "gas") else "measurement"
    return {"unit_of_measurement": unit, "device_class": device, "state_class": state_class}


async def started(folder):
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    hass.config_entries = config_entries.ConfigEntries(hass, {})
    await bootstrap.async_load_base_functionality(hass)
    await hass.config.async_load()
    await hass.config.async_update(time_zone="Europe/Berlin")
    async_initialize_recorder(hass)
    settings = {"recorder": {"auto_purge": False, "purge_keep_days": 1, "commit_interval": 0}}
    assert await async_setup_component(hass, "recorder", settings)
    assert await async_setup_component(hass, "sensor", {})
    await hass.async_start()
    return hass


async def run(folder, clock, states, first_h, last_h):
    hass = await started(folder)
    instance = recorder.get_instance(hass)
    await instance.async_recorder_ready.wait()
    await instance.async_block_till_done()
    for minute in range(first_h * 60, last_h * 60 + 1):
        clock.move_to(MIDNIGHT + timedelta(minutes=minute, milliseconds=137))
        for name, (state, unit) in states.get(minute, {}).items():
            hass.states.async_set(f"sensor.{name}", state, attributes_of(unit))
        await hass.async_block_till_done()
        if minute % 5 == 0 and minute > first_h * 60:
            instance.async_periodic_statistics()
        await instance.async_block_till_done()
    if last_h == RUNS_H[-1][1]:
        await (await async_get_manager(hass)).async_update({"energy_sources": SOURCES})
        before = MIDNIGHT + timedelta(hours=PURGED_UNTIL_H)
        instance.queue_task(PurgeTask(before, repack=True, apply_filter=False))
        for _ in range(20):  # a purge goes in batches, each of which queues the next
            await instance.async_block_till_done()
            await asyncio.sleep(0.2)
    await hass.async_stop()


def main():
    steps = list(simulate())
    with (HERE / "truth.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(steps[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(steps)
    states = dict(states_by_minute(steps))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for first_h, last_h in RUNS_H:
            with time_machine.travel(MIDNIGHT + timedelta(hours=first_h), tick=False) as clock:
                asyncio.run(run(folder, clock, states, first_h, last_h))
        packed = gzip.compress((folder / DATABASE).read_bytes(), mtime=0)
        (HERE / f"{DATABASE}.gz").write_bytes(packed)
        (HERE / ".storage").mkdir(exist_ok=True)
        for stored in ("energy", "core.config"):
            shutil.copyfile(folder / ".storage" / stored, HERE / ".storage" / stored)


if __name__ == "__main__":
    main()
