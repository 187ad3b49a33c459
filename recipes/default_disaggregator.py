"""Rebuild the shipped disaggregator's fine and coarse networks from ``../shared/data``.

    python -m recipes.default_disaggregator           # every stage that is not yet in build/
    python -m recipes.default_disaggregator base      # one stage again: base, odd, even or all
    python -m recipes.default_disaggregator join      # calibrate again

The base has no home that a fold holds out, and the others start from it. Training resumes if it
is interrupted. It ends with ``build/odd.wattprint``, ``even.wattprint`` and ``all.wattprint``.
"""

import argparse
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from recipes import calibration
from recipes.calibration import LEAST_PRESENCE
from recipes.held_out import HeldOutHome
from recipes.networks import BASE, NETWORKS, PARTS, data_of, homes_of, network_path, train
from recipes.shared_data import BUILD, FOLDS, read_columns, read_home
from recipes.training_set import CLASSES
from wattprint import Model, load_model
from wattprint.disaggregation.features.coarse import ON_W
from wattprint.disaggregation.inputs.submeters import day_fingerprints
from wattprint.disaggregation.methods.base import Estimator
from wattprint.disaggregation.methods.coarse import CoarseEstimator
from wattprint.disaggregation.methods.loading import own_estimator
from wattprint.disaggregation.methods.presence import always_present
from wattprint.disaggregation.training.scoring import card_scores, compare_home
from wattprint.timeseries.timeline import resample

# Steps of the base, and of each stage after it.
STEPS = {"fine": (6000, 8000), "coarse": (3000, 500)}
COARSE_PERIODS_S = (300, 600, 900, 1800)
FINE_READINGS: list[calibration.Reading] = [
    lambda home: home,
    partial(HeldOutHome.at, period_s=30, counter=True),
    partial(HeldOutHome.at, period_s=120),
]
CC_BY = "CC BY 4.0"
DATA_SETS = {
    "refit": ("REFIT", "Murray, Stankovic and Stankovic, Scientific Data 2017", CC_BY),
    "ukdale": ("UK-DALE", "Kelly and Knottenbelt, Scientific Data 2015", CC_BY),
    "eco": ("ECO", "Beckel, Kleiminger et al., BuildSys 2014", CC_BY),
    "tracebase": ("tracebase", "Reinhardt et al., SustainIT 2012", "ODbL 1.0"),
    "ampds": ("AMPds2", "Makonin, Ellert, Bajic and Popowich, Scientific Data 2016", CC_BY),
    "uci": ("UCI household", "Hebrail and Berard, UCI repository", CC_BY),
    "lpg": ("LoadProfileGenerator", "Pflugradt; measured by TU Chemnitz and ZSW", "MIT"),
    "ideal": ("IDEAL", "Pullinger et al., Scientific Data 2021", CC_BY),
}

Settings = Mapping[str, Any]


def model_path(part: str) -> Path:
    return BUILD / f"{part}.wattprint"


def whole_model(part: str, settings: Settings) -> Model:
    """Both of a part's networks, with these settings in place of the fine one's own."""
    model = load_model(network_path(part, "fine"))
    graph = load_model(network_path(part, "coarse")).graph or b""
    model = replace(model, arrays={"coarse_graph": np.frombuffer(graph, np.uint8)})
    return model.with_card(settings={**model.card.settings, **settings})


def fine_estimators(settings: Settings) -> dict[str, Estimator]:
    return {fold: own_estimator(whole_model(fold, settings)) for fold in FOLDS}


def coarse_estimators(coarse: Settings, period_s: int = 0) -> dict[str, Estimator]:
    """Each names all of its appliances at every period, whatever ``coarse`` says of that."""
    longest = {"longest_period_s": COARSE_PERIODS_S[-1]}
    settings = {"coarse": {name: own | longest for name, own in coarse.items()}}
    return {fold: CoarseEstimator(whole_model(fold, settings), period_s) for fold in FOLDS}


def calibrate_fine() -> dict[str, Any]:
    estimators = fine_estimators({})
    presence = calibration.presence_weights(estimators, FINE_READINGS)
    on_probability = calibration.on_probabilities(estimators, FINE_READINGS[0])
    settings = {
        "presence": [presence[name] for name in CLASSES],
        "on_chance": [on_probability[name] for name in CLASSES],
    }
    return settings | {"presence": calibration.with_limits(fine_estimators(settings))}


def calibrate_coarse() -> dict[str, Any]:
    """An appliance is named up to the last period before the first at which it fails."""
    coarse: dict[str, dict[str, Any]] = {
        name: {"on_w": on_w, "on_chance": 0.5, "presence": always_present(), "longest_period_s": 0}
        for name, on_w in ON_W.items()
    }
    readings: dict[int, calibration.Reading] = {
        period_s: partial(HeldOutHome.at, period_s=period_s) for period_s in COARSE_PERIODS_S
    }
    estimators = coarse_estimators(coarse)
    presence = calibration.presence_weights(estimators, list(readings.values()))
    on_probability = calibration.on_probabilities(estimators, readings[600])
    for name, own in coarse.items():
        own |= {"presence": presence[name], "on_chance": on_probability[name]}

    # Each is judged without the limits of the shorter periods.
    estimators = coarse_estimators(coarse)
    named = list(coarse)
    for period_s, reading in readings.items():
        table = calibration.energies(estimators, reading, named)
        verdicts = {limit: calibration.verdicts(table, limit) for limit in LEAST_PRESENCE}
        for name in list(named):
            passing = [limit for limit in LEAST_PRESENCE if verdicts[limit][name].passes]
            limit = min(passing or LEAST_PRESENCE)
            print(f"{period_s} s, {name}, from {limit}: {verdicts[limit][name]}", file=sys.stderr)
            if passing:
                coarse[name]["longest_period_s"] = period_s
                coarse[name].setdefault("least_logits", []).append(round(float(logit(limit)), 3))
            else:
                named.remove(name)
        if not named:
            break
    return coarse


@cache
def _fingerprints(home: str) -> list[str]:
    has_meter = home != "ampds"
    return day_fingerprints(read_columns(home)["aggregate"]) if has_meter else []


def _record(key: str, home_names: list[str]) -> dict[str, Any]:
    name, credit, licence = DATA_SETS[key]
    homes = [home for home in home_names if home.startswith(key)]
    fingerprints = [mark for home in homes for mark in _fingerprints(home)]
    return {
        "name": name,
        "credit": credit,
        "licence": licence,
        "homes": homes,
        "day_marks": fingerprints,
    }


def held_out_scores(period_s: int | None = None) -> dict[str, Any]:
    """The fold models' scores on the REFIT homes that they lacked, as recorded or at a period."""
    comparisons = []
    for fold, names in FOLDS.items():
        models = {"fold": load_model(model_path(fold))}
        for name in names:
            if not name.startswith("refit"):
                continue
            # Only the start of each long home, so that the two do not outweigh the short ones.
            table = _first_days(read_home(name), 21 if period_s else 7)
            if period_s:
                table = table.apply(resample, period_s=period_s)
            comparisons.append(compare_home(models, name, table))
    readings = f" at {period_s // 60}-minute readings" if period_s else ""
    protocol = (
        f"Measured on {len(comparisons)} British homes of the REFIT study{readings}, each by a "
        "twin of this model that was trained without it. Your home may be easier or harder."
    )
    return card_scores(comparisons, protocol)


def _first_days(table: pd.DataFrame, days: int) -> pd.DataFrame:
    return table.iloc[: days * 2880] if len(table) > 1e6 else table


def save_whole(part: str, settings: Settings) -> None:
    """The model of all homes also gets the folds' scores, so it is saved after them."""
    model = whole_model(part, settings)
    model = model.with_card(training_data=[_record(key, homes_of(part)) for key in DATA_SETS])
    if part not in FOLDS:
        periods = {str(period_s): held_out_scores(period_s) for period_s in COARSE_PERIODS_S}
        model = model.with_card(scores=held_out_scores() | {"periods": periods})
    model.save(model_path(part), overwrite=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the fine and coarse networks.")
    parser.add_argument("stage", nargs="?", choices=[BASE, *PARTS, "join"])
    parser.add_argument("--workers", type=int, default=0, help="processes that draw batches")
    arguments = parser.parse_args()
    BUILD.mkdir(exist_ok=True)
    for part in (BASE, *PARTS):
        is_done = all(network_path(part, network).exists() for network in NETWORKS)
        if arguments.stage == part or not (arguments.stage or is_done):
            homes, pool = data_of(part)
            for network in NETWORKS:
                steps = STEPS[network][part != BASE]
                train(part, network, homes, pool, steps=steps, workers=arguments.workers)
    if arguments.stage in (None, "join"):
        settings = calibrate_fine() | {"coarse": calibrate_coarse()}
        for part in PARTS:
            save_whole(part, settings)


if __name__ == "__main__":
    main()
