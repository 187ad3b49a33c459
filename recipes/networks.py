"""Training the shipped disaggregator's fine and coarse networks, one stage at a time."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from recipes.shared_data import BUILD, FOLDS, TRAINING_HOMES
from recipes.training_set import CLASSES, build_pool, load_homes
from wattprint import Model, load_model
from wattprint.disaggregation.features.coarse import ON_W
from wattprint.disaggregation.methods.coarse import fit_coarse
from wattprint.disaggregation.methods.loading import JOB
from wattprint.disaggregation.methods.table import DEFAULT_METHOD, METHODS
from wattprint.disaggregation.training.train import fit_model
from wattprint.disaggregation.training_set.base import TrainingOptions, TrainingSet
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.pool import ActivationPool
from wattprint.models import Fitted

# The stage that all others start from. It has no home that any fold holds out.
BASE = "base"
PARTS = (*FOLDS, "all")
NETWORKS = ("fine", "coarse")


def homes_of(part: str) -> list[str]:
    folds = FOLDS.values() if part == BASE else [FOLDS.get(part, [])]
    return [name for name in TRAINING_HOMES if not any(name in fold for fold in folds)]


def network_path(part: str, network: str) -> Path:
    return BUILD / f"{part}.{network}.wattprint"


def data_of(part: str) -> tuple[list[TrainingHome], ActivationPool]:
    homes = load_homes(homes_of(part))
    # Each stage meets other simulated units.
    rng = np.random.default_rng([BASE, *PARTS].index(part))
    return homes, build_pool(homes_of(part), homes, rng)


def train(
    part: str,
    network: str,
    homes: Sequence[TrainingHome],
    pool: ActivationPool,
    *,
    steps: int,
    workers: int = 0,
) -> None:
    """Train one network of one part, from the base's unless it is the base, and save it."""
    options = TrainingOptions(
        steps=steps,
        learning_rate=2e-3 if part == BASE else 1.5e-3,
        seed=[BASE, *PARTS].index(part),
        checkpoint=BUILD / f"{part}.{network}.checkpoint",
        progress=True,
        workers=workers,
        synthetic_share=0.88 if part == BASE else 0.5,
    )
    names = list(CLASSES if network == "fine" else ON_W)
    training_set = TrainingSet(
        [CLASSES[name] for name in names],
        homes,
        start_from=None if part == BASE else load_model(network_path(BASE, network)),
        pool=pool,
        options=options,
    )
    if network == "fine":
        model = fit_model(METHODS[DEFAULT_METHOD], training_set)
    else:
        model = Model.of(JOB, network, names, Fitted(graph=fit_coarse(training_set)))
    model.save(network_path(part, network), overwrite=True)
