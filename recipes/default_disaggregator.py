"""Rebuild the shipped disaggregator from ``../shared/data``.

    python -m recipes.default_disaggregator odd     # the two folds, each without its homes
    python -m recipes.default_disaggregator even
    python -m recipes.default_disaggregator all     # the shipped weights
    python -m recipes.default_disaggregator odd --coarse    # and likewise even and all
    python -m recipes.default_disaggregator ship    # joins the two networks and adds the scores

The training runs are independent and resume if interrupted. Their results stay in ``build/``.
"""

import argparse
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recipes.shared_data import BUILD, FOLDS, TRAINING_HOMES, read_columns, read_home
from recipes.training_set import build_pool, load_homes
from wattprint import Model, load_model
from wattprint.disaggregation.features.coarse import ON_W, PERIODS_S
from wattprint.disaggregation.inputs.appliances import STANDARD
from wattprint.disaggregation.inputs.submeters import day_fingerprints
from wattprint.disaggregation.methods.coarse import fit_coarse
from wattprint.disaggregation.methods.table import DEFAULT_METHOD, METHODS
from wattprint.disaggregation.training.scoring import card_scores, compare_home
from wattprint.disaggregation.training.train import fit_model
from wattprint.disaggregation.training_set.base import TrainingOptions, TrainingSet
from wattprint.models import SHIPPED
from wattprint.timeseries.timeline import resample

SEED = 0
STEPS = 14_000
COARSE_STEPS = 4000
# Below this presence score a home has no such appliance. Each lies between the values that the
# fold models gave on the long homes that they lacked, with the appliance and with it subtracted.
LEAST_PRESENCE = {
    "kettle": 0.68,
    "microwave": 0.45,
    "dishwasher": 0.68,
    "washing_machine": 0.88,
    "fridge": 0.3,
}
# The same at each of the coarse periods, and the probabilities from which an appliance is on.
COARSE_LEAST_PRESENCE = {
    "kettle": [0.5, 0.43, 0.37, 0.3, 0.3],
    "microwave": [0.3] * 5,
    "dishwasher": [0.6, 0.56, 0.52, 0.45, 0.45],
    "washing_machine": [0.45] * 5,
    "fridge": [0.3] * 5,
}
COARSE_ON_PROBABILITY = {
    "kettle": 0.45,
    "microwave": 0.5,
    "dishwasher": 0.55,
    "washing_machine": 0.65,
    "fridge": 0.5,
}
# To be named at a period, an appliance's held-out error must be under this share of the all-zero
# baseline's.
MOST_ERROR_SHARE = 0.85
CC_BY = "CC BY 4.0"
DATA_SETS = {
    "refit": ("REFIT", "Murray, Stankovic and Stankovic, Scientific Data 2017", CC_BY),
    "ukdale": ("UK-DALE", "Kelly and Knottenbelt, Scientific Data 2015", CC_BY),
    "eco": ("ECO", "Beckel, Kleiminger et al., BuildSys 2014", CC_BY),
    "tracebase": ("tracebase", "Reinhardt et al., SustainIT 2012", "ODbL 1.0"),
}


def _training_set(part: str, steps: int, checkpoint: str) -> TrainingSet:
    homes = load_homes(_homes_of(part))
    pool = build_pool(homes, np.random.default_rng(SEED))
    options = TrainingOptions(
        steps=steps, seed=SEED, checkpoint=BUILD / f"{checkpoint}.checkpoint", progress=True
    )
    return TrainingSet(list(STANDARD.values()), homes, pool=pool, options=options)


def _homes_of(part: str) -> list[str]:
    return [name for name in TRAINING_HOMES if name not in FOLDS.get(part, [])]


def train(part: str, steps: int) -> Model:
    training_set = _training_set(part, steps, part)
    records = [_record(key, _homes_of(part)) for key in DATA_SETS]
    model = fit_model(METHODS[DEFAULT_METHOD], training_set, training_data=records)
    least_presence = [LEAST_PRESENCE[name] for name in training_set.names]
    return model.with_card(settings=model.card.settings | {"least_sureness": least_presence})


def _record(key: str, home_names: list[str]) -> dict[str, Any]:
    name, credit, licence = DATA_SETS[key]
    homes = [home for home in home_names if home.startswith(key)]
    fingerprints = []
    for home in homes:
        fingerprints += day_fingerprints(read_columns(home)["aggregate"])
    return {
        "name": name,
        "credit": credit,
        "licence": licence,
        "homes": homes,
        "day_marks": fingerprints,
    }


def whole_model(part: str, longest_s: Mapping[str, int] | None = None) -> Model:
    """Both of a part's networks. By default the coarse one names every appliance at any period."""
    model = load_model(model_path(part))
    coarse = {
        name: {
            "on_w": ON_W[name],
            "on_chance": COARSE_ON_PROBABILITY[name],
            "least_sureness": COARSE_LEAST_PRESENCE[name] if longest_s else [0] * len(PERIODS_S),
            "longest_period_s": longest_s[name] if longest_s else PERIODS_S[-1],
        }
        for name in model.card.classes
    }
    graph = np.frombuffer((BUILD / f"{part}.coarse.onnx").read_bytes(), np.uint8)
    model = replace(model, arrays={"coarse_graph": graph})
    return model.with_card(settings=model.card.settings | {"coarse": coarse})


def held_out_scores(
    period_s: int | None = None, longest_s: Mapping[str, int] | None = None
) -> dict[str, Any]:
    """The fold models' scores on the homes that they lacked, as recorded or at a period."""
    comparisons = []
    for fold, names in FOLDS.items():
        models = {"fold": whole_model(fold, longest_s)}
        for name in names:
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


def ship() -> Model:
    """The model trained on all homes, with the fold models' scores on those that they lacked."""
    longest_s = dict.fromkeys(STANDARD, 0)
    for before_s, period_s in pairwise((0, *PERIODS_S)):
        for name, scores in held_out_scores(period_s)["appliances"].items():
            useful = scores["mae_w"] < MOST_ERROR_SHARE * scores["all_zero_mae_w"]
            if useful and longest_s[name] == before_s:
                longest_s[name] = period_s
    periods = {str(period_s): held_out_scores(period_s, longest_s) for period_s in PERIODS_S}
    model = whole_model("all", longest_s)
    return model.with_card(scores=held_out_scores() | {"periods": periods})


def _first_days(table: pd.DataFrame, days: int) -> pd.DataFrame:
    return table.iloc[: days * 2880] if len(table) > 1e6 else table


def model_path(part: str) -> Path:
    return BUILD / f"{part}.wattprint"


def main() -> None:
    parser = argparse.ArgumentParser(description="Rebuild the shipped disaggregator.")
    parser.add_argument("part", choices=[*FOLDS, "all", "ship"])
    parser.add_argument("--steps", type=int)
    parser.add_argument("--coarse", action="store_true")
    arguments = parser.parse_args()
    if arguments.part == "ship":
        ship().save(SHIPPED["default"])
    elif arguments.coarse:
        name = f"{arguments.part}.coarse"
        graph = fit_coarse(_training_set(arguments.part, arguments.steps or COARSE_STEPS, name))
        (BUILD / f"{name}.onnx").write_bytes(graph)
    else:
        train(arguments.part, arguments.steps or STEPS).save(model_path(arguments.part))


if __name__ == "__main__":
    main()
