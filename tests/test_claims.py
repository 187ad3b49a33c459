"""Who gets a pulse when a load and one of the model's large parts both fit it."""

import numpy as np
import pandas as pd
import pytest

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.profile.claims import add_loads, find_loads
from wattprint.disaggregation.profile.parts import Parts, add_up
from wattprint.disaggregation.profile.profile import HomeProfile

LARGE = ["water_heater", "tumble_dryer", "cooking", "car_charger", "heating", "cooling"]
INDEX = pd.date_range("2025-03-03", periods=4 * 2880, freq="30s", tz="UTC")
# Twenty minutes of 3 kW in every eight hours.
PULSES_W = 3000 * (np.arange(len(INDEX)) % 960 // 40 == 10).astype(np.float32)


def estimate(meter_w, **parts_w):
    meter = Meter.of(pd.Series(meter_w, INDEX))
    appliances = [Appliance(name, 100, continuous=name in LARGE[-2:]) for name in parts_w]
    power_w = np.array(list(parts_w.values()), np.float32)
    return Parts(meter.output_grid, meter_w, appliances, power_w, np.ones_like(power_w), meter)


def answer(named, *loads):
    parts = add_loads(named, HomeProfile(100, loads=loads))
    return add_up(parts.meter_w, parts.names, parts.power_w, 100)


@pytest.mark.parametrize("part", LARGE)
@pytest.mark.parametrize("name", ["shower", None])
def test_a_stated_load_takes_its_pulses_and_no_more(part, name):
    # There is room on the meter to count them twice.
    columns = answer(estimate(4600 + PULSES_W, **{part: 500 + 0.9 * PULSES_W}), Load(name, 3000))
    np.testing.assert_allclose(columns[part], 500)
    np.testing.assert_allclose(columns.get("shower", 0), PULSES_W if name else 0)
    np.testing.assert_allclose(columns["unexplained"], 4000 + (0 if name else PULSES_W))


def test_a_stated_load_leaves_a_part_that_runs_beside_it():
    named = estimate(7100 + PULSES_W, car_charger=7000 + 0 * PULSES_W)
    columns = answer(named, Load("shower", 3000))
    np.testing.assert_allclose(columns["car_charger"], 7000)
    np.testing.assert_allclose(columns["shower"], PULSES_W)


@pytest.mark.parametrize("found", [0, 0.6, 1])
def test_a_stated_load_with_a_parts_name_makes_that_part_whole(found):
    named = estimate(4100 + PULSES_W, water_heater=found * PULSES_W, cooking=(1 - found) * PULSES_W)
    columns = answer(named, Load("water_heater", 3000))
    np.testing.assert_allclose(columns["water_heater"], PULSES_W, atol=0.01)
    np.testing.assert_allclose(columns["cooking"], 0, atol=0.01)


@pytest.mark.parametrize("part", LARGE)
@pytest.mark.parametrize(("found", "left"), [(0, 1), (0.2, 0.8), (0.7, 0)])
def test_a_found_load_takes_nothing_from_a_large_part(part, found, left):
    part_w = 500 + found * PULSES_W
    columns = answer(estimate(4600 + PULSES_W, **{part: part_w}), Load("load_1", 3000))
    np.testing.assert_allclose(columns[part], part_w)
    np.testing.assert_allclose(columns["load_1"], left * PULSES_W, atol=0.01)


@pytest.mark.parametrize("part", LARGE)
def test_no_load_is_found_that_repeats_a_large_part(part):
    meter_w = 2100 + PULSES_W
    every_third = np.arange(len(INDEX)) // 960 % 3 == 0
    for found_w in (PULSES_W, PULSES_W * every_third):
        assert find_loads(estimate(meter_w, **{part: 2000 + found_w}), ())[0] == ()
    (load,), _ = find_loads(estimate(meter_w, **{part: 2000 + 0 * PULSES_W}), ())
    assert (load.name, load.power_w) == ("load_1", 3000)
