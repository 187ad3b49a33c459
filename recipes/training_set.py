"""What the shipped disaggregator learns from: homes, recorded runs and simulated runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from recipes.shared_data import FINER_COPIES, kind_in, plug_recordings, read_columns, read_home
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.disaggregation.training_set.homes import DETAILED_PERIOD_S, Ticker, TrainingHome
from wattprint.disaggregation.training_set.pool import Library, cut_runs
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


def build_library(homes: Sequence[TrainingHome], rng: np.random.Generator) -> Library:
    library = Library(runs_a_day=dict(RECORDED_RUNS_A_DAY))
    for name in [*(home.name for home in homes), PLUGS_ONLY]:
        for column, power_w in read_columns(name).drop(columns="aggregate").items():
            _add_unit(library, kind_in(name, column), power_w)
    for kind, power_w in plug_recordings():
        _add_unit(library, kind, power_w)
    for home in homes:
        add_unmetered(library, home, list(STANDARD.values()))
    add_simulated(library, rng)
    return library


def _add_unit(library: Library, kind: str, power_w: pd.Series) -> None:
    kind, power_w = DISTRACTOR_COLUMNS.get(kind, kind), power_w.dropna().iloc[:3_000_000]
    if kind not in {*STANDARD, *RUNS_A_DAY, *RECORDED_RUNS_A_DAY} or len(power_w) < 1000:
        return
    ticker = Ticker(power_w.index, power_w.to_numpy())
    ticks_w, detailed = ticker(power_w.to_numpy()), ticker.period_s <= DETAILED_PERIOD_S
    if kind not in STANDARD:
        on_w = 25 if kind in ("electronics", "boiler") else 100
        library.add_recording(Appliance(kind, on_w, 30, 600), ticks_w, detailed=detailed)
    elif STANDARD[kind].continuous:  # short dropouts would cut its stretches to pieces
        bridged_w = pd.Series(ticks_w).ffill(limit=50).to_numpy()
        library.add_recording(STANDARD[kind], bridged_w, detailed=detailed)
    else:
        runs = [run for run in cut_runs(STANDARD[kind], ticks_w) if _plausible(kind, run)]
        library.add(kind, runs, detailed=detailed)


def _plausible(kind: str, run_w: np.ndarray) -> bool:
    """Whether a run is the appliance's, not a plug's glitch or something else plugged in."""
    minutes, peak_w = len(run_w) / 10, median_filter(run_w, 3).max()
    if kind == "kettle":
        return minutes < 15 and 1200 < peak_w < 3400
    if kind == "microwave":
        return minutes < 40 and 600 < peak_w < 1900
    return minutes < 300 and peak_w > (800 if kind == "dishwasher" else 150)
