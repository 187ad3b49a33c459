"""What the shipped disaggregator learns from: homes, recorded runs and simulated runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from recipes.shared_data import FINER_COPIES, kind_in, plug_recordings, read_columns, read_home
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.disaggregation.training_set.homes import DETAILED_PERIOD_S, Resampler, TrainingHome
from wattprint.disaggregation.training_set.pool import ActivationPool, cut_runs
from wattprint.disaggregation.training_set.sources import RUNS_A_DAY, add_simulated, add_unmetered

# Its meter sticks for minutes at a time and misses most short runs, so only its plugs are used.
PLUGS_ONLY = "ukdale_1"
RECORDED_RUNS_A_DAY = {"coffee_maker": 0.6, "boiler": 1}
DISTRACTOR_COLUMNS = {
    "television": "electronics",
    "computer": "electronics",
    "stove": "hob",
    "electric_heater": "room_heater",
}


def load_homes(names: Sequence[str]) -> list[TrainingHome]:
    homes = []
    for name in [*names, *(FINER_COPIES[name] for name in names if name in FINER_COPIES)]:
        if name != PLUGS_ONLY:
            homes.append(TrainingHome.of(name, read_home(name).bfill(limit=5)))
    return homes


def build_pool(homes: Sequence[TrainingHome], rng: np.random.Generator) -> ActivationPool:
    pool = ActivationPool(runs_a_day=dict(RECORDED_RUNS_A_DAY))
    for name in [*(home.name for home in homes), PLUGS_ONLY]:
        for column, power_w in read_columns(name).drop(columns="aggregate").items():
            _add_unit(pool, kind_in(name, column), power_w)
    for kind, power_w in plug_recordings():
        _add_unit(pool, kind, power_w)
    for home in homes:
        add_unmetered(pool, home, list(STANDARD.values()))
    add_simulated(pool, rng)
    return pool


def _add_unit(pool: ActivationPool, kind: str, power_w: pd.Series) -> None:
    kind = DISTRACTOR_COLUMNS.get(kind, kind)
    power_w = power_w.dropna().iloc[:3_000_000]
    if kind not in {*STANDARD, *RUNS_A_DAY, *RECORDED_RUNS_A_DAY} or len(power_w) < 1000:
        return
    resampler = Resampler(power_w.index, power_w.to_numpy())
    samples_w = resampler(power_w.to_numpy())
    detailed = resampler.period_s <= DETAILED_PERIOD_S
    if kind not in STANDARD:
        on_w = 25 if kind in ("electronics", "boiler") else 100
        pool.add_recording(Appliance(kind, on_w, 30, 600), samples_w, detailed=detailed)
    elif STANDARD[kind].continuous:  # short dropouts would cut its stretches to pieces
        bridged_w = pd.Series(samples_w).ffill(limit=50).to_numpy()
        pool.add_recording(STANDARD[kind], bridged_w, detailed=detailed)
    else:
        runs = [run for run in cut_runs(STANDARD[kind], samples_w) if _plausible(kind, run)]
        pool.add(kind, runs, detailed=detailed)


def _plausible(kind: str, run_w: np.ndarray) -> bool:
    """Whether a run is the appliance's, not a plug's glitch or something else plugged in."""
    minutes = len(run_w) / 10
    peak_w = median_filter(run_w, 3).max()
    if kind == "kettle":
        return minutes < 15 and 1200 < peak_w < 3400
    if kind == "microwave":
        return minutes < 40 and 600 < peak_w < 1900
    return minutes < 300 and peak_w > (800 if kind == "dishwasher" else 150)
