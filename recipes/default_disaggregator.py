"""Rebuild the shipped disaggregator from ``../shared/data``.

    python -m recipes.default_disaggregator odd     # the two folds, each without its homes
    python -m recipes.default_disaggregator even
    python -m recipes.default_disaggregator all     # the shipped weights
    python -m recipes.default_disaggregator ship    # adds the folds' scores to its card

The first three are independent and resume if interrupted. Their models stay in ``build/``.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from recipes.shared_data import BUILD, FOLDS, TRAINING_HOMES, read_columns, read_home
from recipes.training_set import build_library, load_homes
from wattprint import Model, load_model
from wattprint.disaggregation.appliances import STANDARD
from wattprint.disaggregation.learning.task import Task
from wattprint.disaggregation.learning.train import run_task
from wattprint.disaggregation.methods import DEFAULT_METHOD
from wattprint.disaggregation.scoring import card_scores, compare_home
from wattprint.disaggregation.submeters import day_marks
from wattprint.modelfile import SHIPPED

SEED = 0
STEPS = 14_000
# Below this sureness a home has no such appliance. Each lies between the values that the folds gave
# on the long homes that they lacked, with the appliance and with it subtracted.
LEAST_SURENESS = {
    "kettle": 0.68,
    "microwave": 0.49,
    "dishwasher": 0.68,
    "washing_machine": 0.83,
    "fridge": 0.3,
}
CC_BY = "CC BY 4.0"
DATA_SETS = {
    "refit": ("REFIT", "Murray, Stankovic and Stankovic, Scientific Data 2017", CC_BY),
    "ukdale": ("UK-DALE", "Kelly and Knottenbelt, Scientific Data 2015", CC_BY),
    "eco": ("ECO", "Beckel, Kleiminger et al., BuildSys 2014", CC_BY),
    "tracebase": ("tracebase", "Reinhardt et al., SustainIT 2012", "ODbL 1.0"),
}


def train(part: str, steps: int) -> Model:
    names = [name for name in TRAINING_HOMES if name not in FOLDS.get(part, [])]
    homes = load_homes(names)
    task = Task(
        DEFAULT_METHOD,
        list(STANDARD.values()),
        homes,
        library=build_library(homes, np.random.default_rng(SEED)),
        steps=steps,
        seed=SEED,
        checkpoint=BUILD / f"{part}.checkpoint",
        progress=True,
    )
    model = run_task(task, [_record(key, names) for key in DATA_SETS])
    settings = model.card.settings | {
        "least_sureness": [LEAST_SURENESS[name] for name in task.names]
    }
    return replace(model, card=replace(model.card, settings=settings))


def _record(key: str, names: list[str]) -> dict[str, Any]:
    homes = [name for name in names if name.startswith(key)]
    marks = [mark for name in homes for mark in day_marks(read_columns(name)["aggregate"])]
    return dict(
        zip(("name", "credit", "licence"), DATA_SETS[key], strict=True),
        homes=homes,
        day_marks=marks,
    )


def ship() -> Model:
    """The model trained on all homes, with the scores that its twins got on those they lacked."""
    comparisons = []
    for fold, names in FOLDS.items():
        twin = {"fold": load_model(model_path(fold))}
        # A week of each long home, so that the two do not outweigh the fourteen short ones.
        comparisons += [compare_home(twin, name, _first_week(read_home(name))) for name in names]
    protocol = (
        f"Measured on {len(comparisons)} British homes of the REFIT study, each by a twin of this "
        "model that was trained without it. Your home may be easier or harder."
    )
    model = load_model(model_path("all"))
    return replace(model, card=replace(model.card, scores=card_scores(comparisons, protocol)))


def _first_week(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[: 7 * 2880] if len(table) > 1e6 else table


def model_path(part: str) -> Path:
    return BUILD / f"{part}.wattprint"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Rebuild the shipped disaggregator.")
    parser.add_argument("part", choices=[*FOLDS, "all", "ship"])
    parser.add_argument("--steps", type=int, default=STEPS)
    arguments = parser.parse_args()
    if arguments.part == "ship":
        ship().save(SHIPPED["default"])
    else:
        train(arguments.part, arguments.steps).save(model_path(arguments.part))
