"""What the shipped disaggregator learns from: homes, recorded runs and simulated runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d, median_filter

from recipes.shared_data import (
    FINER_COPIES,
    heavy_recordings,
    kind_in,
    plug_recordings,
    read_columns,
    read_home,
)
from wattprint.disaggregation.features.fine import rolling_floor
from wattprint.disaggregation.inputs.appliances import LARGE, STANDARD, Appliance
from wattprint.disaggregation.training_set.homes import DETAILED_PERIOD_S, Resampler, TrainingHome
from wattprint.disaggregation.training_set.pool import SAMPLES_PER_DAY, ActivationPool, cut_runs
from wattprint.disaggregation.training_set.sources import RUNS_A_DAY, add_simulated, add_unmetered

CLASSES = STANDARD | LARGE
# The meter of ukdale_1 sticks for minutes at a time and misses most short runs.
PLUGS_ONLY = ("ukdale_1", "ampds")
SIMULATED_UNITS = {"named": 600, "large": 700, "other": 150}
RECORDED_RUNS_A_DAY = {"coffee_maker": 0.6, "boiler": 1}
DISTRACTOR_COLUMNS = {"television": "electronics", "computer": "electronics"}
# Taken to have no electric heating, so that their ovens and showers are examples of what is not.
GAS_HEATED = ("refit_2", "refit_20", "refit_2_8s", "refit_20_8s")
# While a home's unmetered power is less than this above its floor, no large load is running.
QUIET_W = 450


def load_homes(names: Sequence[str]) -> list[TrainingHome]:
    homes = []
    for name in [*names, *(FINER_COPIES[name] for name in names if name in FINER_COPIES)]:
        if name not in PLUGS_ONLY:
            table = _excerpt(name, read_home(name, CLASSES)).bfill(limit=5)
            homes.append(_with_large_loads(TrainingHome.of(name, table)))
    return homes


def _excerpt(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """One week in eight of the longest home, which has only one sub-meter to teach."""
    if name != "uci_sceaux":
        return table
    return table[(table.index - table.index[0]).days // 7 % 8 == 0]


def _with_large_loads(home: TrainingHome) -> TrainingHome:
    """Label the large loads: as metered or zero, but unknown while one may be running unmetered."""
    above_w = home.rest_w - rolling_floor(home.rest_w, SAMPLES_PER_DAY // 8)
    loud = maximum_filter1d(above_w >= QUIET_W, 41)
    # These recordings are older than the electric car's spread.
    certain = {"car_charger", *({"tumble_dryer", "water_heater"} & set(home.appliance_w))}
    if home.name in GAS_HEATED:
        certain.add("heating")
    appliance_w = dict(home.appliance_w)
    for name in LARGE:
        power_w = appliance_w.setdefault(name, np.zeros(len(loud), np.float16))
        if name not in certain:
            power_w[loud & ~(power_w >= LARGE[name].on_w)] = np.nan
    return replace(
        home,
        appliance_w=appliance_w,
        gain={**dict.fromkeys(LARGE, 1.0), **home.gain},
        level_w={**dict.fromkeys(LARGE, np.nan), **home.level_w},
    )


def build_pool(
    names: Sequence[str], homes: Sequence[TrainingHome], rng: np.random.Generator
) -> ActivationPool:
    """The runs of these homes, of the plugs that were recorded alone, and of the simulator."""
    pool = pool_of_plugs(names)
    for kind, power_w in (*plug_recordings(), *heavy_recordings("tracebase_more")):
        _add_unit(pool, kind, power_w)
    for kind, power_w in heavy_recordings("lpg_measured"):
        if kind != "fridge":  # each is one whole run, with no time before or after it
            samples_w = Resampler(power_w.index, power_w.to_numpy())(power_w.to_numpy())
            pool.add(kind, [np.nan_to_num(samples_w)], detailed=False)
    for home in homes:
        add_unmetered(pool, home, list(CLASSES.values()))
    add_simulated(pool, rng, units=SIMULATED_UNITS)
    return pool


def pool_of_plugs(names: Sequence[str]) -> ActivationPool:
    """The runs that the sub-meters of these homes recorded."""
    pool = ActivationPool(
        runs_a_day=dict(RECORDED_RUNS_A_DAY), unmetered_kinds=set(LARGE) - {"car_charger"}
    )
    for name in [*names, *(FINER_COPIES[name] for name in names if name in FINER_COPIES)]:
        for kind, power_w in _plugs_of(name):
            _add_unit(pool, kind, power_w)
    return pool


def _plugs_of(name: str) -> Iterator[tuple[str, pd.Series]]:
    if name == "ampds":
        yield from heavy_recordings(name)
        return
    for column, power_w in _excerpt(name, read_columns(name)).drop(columns="aggregate").items():
        yield kind_in(name, column), power_w


def _add_unit(pool: ActivationPool, kind: str, power_w: pd.Series) -> None:
    kind = DISTRACTOR_COLUMNS.get(kind, kind)
    power_w = power_w.dropna().iloc[:3_000_000]
    if kind not in {*CLASSES, *RUNS_A_DAY, *RECORDED_RUNS_A_DAY} or len(power_w) < 1000:
        return
    resampler = Resampler(power_w.index, power_w.to_numpy())
    samples_w = resampler(power_w.to_numpy())
    detailed = resampler.period_s <= DETAILED_PERIOD_S
    if kind not in CLASSES:
        on_w = 25 if kind in ("electronics", "boiler") else 100
        pool.add_recording(Appliance(kind, on_w, 30, 600), samples_w, detailed=detailed)
    elif CLASSES[kind].continuous:  # short dropouts would cut its stretches to pieces
        bridged_w = pd.Series(samples_w).ffill(limit=50).to_numpy()
        pool.add_recording(CLASSES[kind], bridged_w, detailed=detailed)
    elif kind in ("heating", "water_heater"):
        pool.add(kind, _spells(CLASSES[kind], samples_w), detailed=detailed)
    else:
        runs = [run for run in cut_runs(CLASSES[kind], samples_w) if _plausible(kind, run)]
        pool.add(kind, runs, detailed=detailed)


def _spells(appliance: Appliance, power_w: np.ndarray) -> list[np.ndarray]:
    """Stretches of about half a day, so that a thermostat's rhythm is kept. Each starts off."""
    off = np.flatnonzero(power_w < appliance.on_w)
    cuts = np.unique(off[off.searchsorted(np.arange(0, off[-1], SAMPLES_PER_DAY // 2))])
    spells = np.split(np.where(power_w < appliance.on_w / 2, 0, power_w), cuts)[1:]
    return [np.nan_to_num(spell) for spell in spells if (spell >= 2 * appliance.on_w).sum() > 100]


def _plausible(kind: str, run_w: np.ndarray) -> bool:
    """Whether a run is the appliance's, not a plug's glitch or something else plugged in."""
    minutes = len(run_w) / 10
    peak_w = median_filter(run_w, 3).max()
    if kind == "kettle":
        return minutes < 15 and 1200 < peak_w < 3400
    if kind == "microwave":
        return minutes < 40 and 600 < peak_w < 1900
    return minutes < 300 and peak_w > (150 if kind == "washing_machine" else 600)
