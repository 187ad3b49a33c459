"""Filling an activation pool from sub-metered homes and from the simulator."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from wattprint.disaggregation.features.fine import rolling_floor
from wattprint.disaggregation.inputs.appliances import LARGE, STANDARD, Appliance
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.pool import (
    SAMPLES_PER_DAY,
    UNMETERED,
    ActivationPool,
    cut_runs,
)
from wattprint.simulation.home import MODELS

SIMULATED_KINDS = tuple(MODELS)
# The named appliances run about twice as often as in life, so that a batch holds enough of each.
RUNS_A_DAY = {
    "kettle": 5,
    "microwave": 4,
    "dishwasher": 1.2,
    "washing_machine": 1.2,
    "tumble_dryer": 1.3,
    "cooking": 2.6,
    "water_heater": 2.5,
    "car_charger": 1.1,
    "heating": 2.5,
    "iron": 0.3,
    "table_cooker": 0.15,
    "small_motor": 0.15,
    "pool_pump": 1.2,
    "well_pump": 3,
    "drifting_load": 0.2,
    "toaster": 1,
    "vacuum_cleaner": 0.3,
    "hair_dryer": 0.4,
    "lights": 4,
    "electronics": 3,
    UNMETERED: 3,
}
_OWNERSHIP = {
    "tumble_dryer": 0.6,
    "cooking": 0.75,
    "water_heater": 0.55,
    "car_charger": 0.25,
    "heating": 0.42,
    "pool_pump": 0.08,
    "well_pump": 0.06,
}
# How often a simulated unit is drawn in place of a recorded one.
_SIMULATED_SHARE = {"named": 0.45, "large": 0.82, "other": 0.7}
_SIMULATED_UNITS = {"named": 600, "large": 150, "other": 150}
_RUNS_A_UNMETERED_UNIT = 400


def pool_of_homes(
    homes: Sequence[TrainingHome],
    appliances: Sequence[Appliance],
    *,
    seed: int,
    simulated: Collection[str],
) -> ActivationPool:
    """The homes' own runs and unmetered loads, with simulated units of the kinds named."""
    pool = ActivationPool(runs_a_day={UNMETERED: RUNS_A_DAY[UNMETERED]})
    for appliance in appliances:
        runs = 0
        days = 0.0
        for home in homes:
            if appliance.name in home.appliance_w:
                power_w = home.appliance_w[appliance.name]
                runs += pool.add_recording(appliance, power_w, detailed=home.detailed)
                days += np.count_nonzero(~np.isnan(power_w)) / SAMPLES_PER_DAY
        pool.runs_a_day[appliance.name] = float(np.clip(2 * runs / max(days, 0.1), 1, 30))
    for home in homes:
        add_unmetered(pool, home, appliances)
    add_simulated(pool, np.random.default_rng(seed), simulated)
    return pool


def add_unmetered(
    pool: ActivationPool, home: TrainingHome, appliances: Sequence[Appliance]
) -> None:
    """Add the large loads that remain when a home's known appliances are taken out."""
    above_w = home.rest_w - rolling_floor(home.rest_w, 600)
    for appliance in appliances:
        # Without its sub-meter, what remains may be its own run.
        if not appliance.continuous and appliance.name not in pool.unmetered_kinds:
            if appliance.name not in home.appliance_w:
                return
            above_w[np.isnan(home.appliance_w[appliance.name])] = np.nan
    runs = cut_runs(Appliance(UNMETERED, 500, 42, 300), above_w)[: 5 * _RUNS_A_UNMETERED_UNIT]
    runs = [np.maximum(run - min(run[0], run[-1]), 0) for run in runs]
    for first in range(0, len(runs), _RUNS_A_UNMETERED_UNIT):
        pool.add(UNMETERED, runs[first : first + _RUNS_A_UNMETERED_UNIT], detailed=home.detailed)


def add_simulated(
    pool: ActivationPool,
    rng: np.random.Generator,
    kinds: Collection[str] = SIMULATED_KINDS,
    *,
    units: Mapping[str, int] = _SIMULATED_UNITS,
) -> None:
    """Add simulated units of these kinds, which widen a few recorded brands to a market.

    ``units`` says how many to make of each ``named``, ``large`` and ``other`` kind.
    """
    pool.ownership |= {kind: _OWNERSHIP[kind] for kind in kinds if kind in _OWNERSHIP}
    groups = dict.fromkeys(STANDARD, "named") | dict.fromkeys(LARGE, "large")
    pool.runs_a_day |= {
        kind: RUNS_A_DAY[kind] for kind in (UNMETERED, *kinds) if kind in RUNS_A_DAY
    }
    for kind in kinds:
        group = groups.get(kind, "other")
        share = _SIMULATED_SHARE[group]
        count = units[group]
        recorded = sum(unit.weight for unit in pool.units[kind]) or 1
        continuous = kind in STANDARD and STANDARD[kind].continuous
        weight = recorded * share / (1 - share) / count
        for _ in range(count):
            device = MODELS[kind](rng)
            runs = [device() for _ in range(1 if continuous else 4)]
            pool.add(kind, runs, detailed=True, weight=weight, continuous=continuous)
