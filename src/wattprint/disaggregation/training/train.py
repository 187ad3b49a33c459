"""Training a disaggregator by any method."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.methods.loading import JOB, estimator_for
from wattprint.disaggregation.methods.table import DEFAULT_METHOD, load_part, method_named
from wattprint.disaggregation.training.preparation import Prepared, choose_appliances, prepare
from wattprint.disaggregation.training.scoring import card_scores, compare_home
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.task import Task
from wattprint.errors import WattprintError
from wattprint.files import check_own_archive
from wattprint.models import Card, Model, ModelLike, load_model

_MOST_SCORED = pd.Timedelta(days=21)


def train_disaggregator(
    homes: Mapping[str, pd.DataFrame] | pd.DataFrame,
    *,
    method: str | None = None,
    appliances: Sequence[str] | None = None,
    start_from: ModelLike | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    seed: int = 0,
    validate: bool = True,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Model:
    """Train on sub-metered homes and return a model, which ``save`` writes to a file.

    Parameters
    ----------
    homes
        Tables by home, as from :func:`wattprint.read_homes`: watts by time, with ``aggregate``
        and a column for each appliance that the home meters.
    method
        ``"unet"`` by default, or the method of ``start_from``.
    appliances
        The appliances to learn; by default every sub-meter.
    start_from
        A network to fine-tune, or ``"default"`` for the shipped one. It keeps its appliances
        and gains any new ones.
    minutes, steps
        A network stops at whichever comes first, or after 4,000 steps if neither is given.
        Without ``minutes``, the same seed gives the same model.
    validate
        Hold some data out, to stop early and to put scores in the model's card.
    checkpoint
        A file in which the run saves itself, and from which the same call resumes.
    """
    if checkpoint:
        check_own_archive(Path(checkpoint), "header.npy", "a checkpoint")
    start = None if start_from is None else load_model(start_from, job=JOB)
    method = _check_request(
        method, start, {"--minutes": minutes, "--steps": steps, "--learning-rate": learning_rate}
    )
    appliances = [appliances] if isinstance(appliances, str) else appliances
    prepared = prepare(
        {"home": homes} if isinstance(homes, pd.DataFrame) else homes,
        appliances,
        start,
        validate=validate,
    )
    task = Task(
        method,
        choose_appliances(prepared.homes, appliances, start),
        prepared.homes,
        [TrainingHome.of(name, table) for name, table in prepared.validation.items()],
        start=start,
        metered=prepared.metered,
        steps=steps,
        seconds=60 * minutes if minutes else math.inf,
        learning_rate=learning_rate,
        seed=seed,
        checkpoint=Path(checkpoint) if checkpoint else None,
        progress=progress,
    )
    model = run_task(task, [*(start.card.training_data if start else []), *prepared.records])
    return replace(model, card=replace(model.card, scores=_validation_scores(model, prepared)))


def run_task(task: Task, training_data: list[dict[str, Any]]) -> Model:
    """Run a method's trainer and put its result in a model."""
    method = method_named(task.method)
    network = [load_part(method.network)] if method.network else []
    trained = load_part(method.trainer)(task, *network)
    thresholds = {
        one.name: {k: v for k, v in asdict(one).items() if k != "name"} for one in task.appliances
    }
    card = Card(
        JOB,
        task.method,
        task.names,
        inputs={"period_s": SLOT_S, **trained.inputs},
        settings={"appliances": thresholds, "seed": task.seed, **trained.settings},
        training_data=training_data,
    )
    if task.start and "coarse" in task.start.card.settings:  # that network is kept as it is
        card.settings["coarse"] = task.start.card.settings["coarse"]
        return Model(
            card,
            {**trained.arrays, "coarse_graph": task.start.arrays["coarse_graph"]},
            trained.graph,
        )
    return Model(card, trained.arrays, trained.graph)


def _check_request(
    method: str | None, start: Model | None, limits: Mapping[str, float | None]
) -> str:
    """The method to use, once all that can fail before the data is read has been tried."""
    for option, value in limits.items():
        if value is not None and not 0 < value < math.inf:
            raise WattprintError(f"{option} cannot be {value}; give a number above zero.")
    method = method or (start.card.method if start else DEFAULT_METHOD)
    parts = method_named(method)
    load_part(parts.trainer)
    if start is not None:
        estimator_for(start)
        if method != start.card.method or not parts.network:
            raise WattprintError(
                f"A {start.card.method} model cannot be fine-tuned as {method}; give --from a "
                "network, and leave --method out."
            )
    return method


def _validation_scores(model: Model, prepared: Prepared) -> dict[str, Any]:
    comparisons = []
    for name, table in prepared.validation.items():
        try:
            latest = table[table.index[-1] - _MOST_SCORED :]
            comparisons.append(compare_home({"model": model}, name, latest))
        except WattprintError as error:
            warnings.warn(f"The model could not be scored on held-out data: {error}", stacklevel=2)
    data = "homes" if prepared.whole_homes_held_out else "later days of the training homes"
    return card_scores(
        comparisons, f"Measured on {data} that were used only to decide when training stops."
    )
