"""The simulated loads, mixtures and meters that the networks learn from."""

import numpy as np
import pytest

from wattprint.disaggregation.inputs.appliances import LARGE, class_named, kind_of
from wattprint.disaggregation.training_set.augmenter import Augmentation, Augmenter
from wattprint.disaggregation.training_set.pool import UNMETERED, ActivationPool
from wattprint.disaggregation.training_set.rounding import counted, written_on_change
from wattprint.simulation.home import MODELS


@pytest.mark.parametrize(
    ("kind", "least_kwh", "most_kwh"),
    [
        ("tumble_dryer", 1.5, 4),
        ("cooking", 0.4, 2),
        ("water_heater", 3, 12),
        ("car_charger", 8, 25),
        ("heating", 4, 25),
    ],
)
def test_a_large_loads_usual_run_has_a_lifelike_energy(kind, least_kwh, most_kwh):
    rng = np.random.default_rng(0)
    runs_w = [MODELS[kind](rng)() for _ in range(60)]
    assert all(run_w.min() >= 0 and LARGE[kind].on_w < run_w.max() < 32_000 for run_w in runs_w)
    assert least_kwh < np.median([run_w.sum() / 600_000 for run_w in runs_w]) < most_kwh


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("Oven 2", "cooking"),
        ("Induction hob", "cooking"),
        ("electric_shower", "water_heater"),
        ("Immersion heater", "water_heater"),
        ("EV", "car_charger"),
        ("Heat Pump", "heating"),
        ("Dryer", "tumble_dryer"),
        ("hair_dryer", "hair_dryer"),
        ("washer_dryer", "washer_dryer"),
        ("oven_extractor_fan", "oven_extractor_fan"),
    ],
)
def test_sub_meters_names_stand_for_kinds(name, kind):
    assert kind_of(name) == kind


def test_a_part_of_a_class_keeps_its_own_name():
    classes = ["fridge", "water_heater"]
    names = ["Freezer", "Water heater", "shower", "kettle"]
    assert [class_named(name, classes) for name in names] == ["fridge", "water_heater", None, None]


def test_an_unmetered_run_is_not_labelled_as_no_cooking():
    pool = ActivationPool(runs_a_day={UNMETERED: 30}, unmetered_kinds=["cooking"])
    pool.add(UNMETERED, [np.full(100, 2000)], detailed=True)
    augmenter = Augmenter([], pool, [LARGE["cooking"], LARGE["car_charger"]], Augmentation())
    mixture = augmenter.mix(np.random.default_rng(0), None, detailed=True)
    running = mixture.total_w > mixture.total_w.min()
    assert running.any()
    assert np.array_equal(np.isnan(mixture.truth_w[0]), running)
    assert not mixture.truth_w[1].any()


def test_a_counter_carries_what_it_rounds_off():
    readings_w = counted(np.array([50, 50, 50, np.nan, 100, 2000]), 120)
    np.testing.assert_array_equal(readings_w, [0, 0, 120, np.nan, 120, 1920])


def test_a_dead_band_holds_until_it_is_left():
    power_w = np.array([100, 106, 112, 1000, 1040, np.nan, 1040])
    held_w = written_on_change(power_w, 10, 0.05)
    np.testing.assert_array_equal(held_w, [100, 100, 112, 1000, 1000, np.nan, 1040])
