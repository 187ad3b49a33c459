"""The steps that every disaggregation network takes: restore, fit, and round for storage."""

import hashlib
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from wattprint.disaggregation.training_set.task import Task, pooled_slots
from wattprint.ml.pytorch.checkpoint import Checkpoint
from wattprint.ml.pytorch.export import restore_weights, round_weights
from wattprint.ml.pytorch.loop import Batch, Plan, fit
from wattprint.ml.pytorch.optimisers import Optimiser

_USUAL_STEPS = 4000


def output_scales(task: Task) -> list[float]:
    """Each appliance's mean power while on; a starting model's are kept, to suit its weights."""
    known = task.start.card.settings["scale_w"] if task.start else []
    scales = list(known)
    for appliance in task.appliances[len(known) :]:
        power_w = pooled_slots(task.homes, appliance.name)
        scales.append(round(float(power_w[power_w >= appliance.on_w].mean()), 1))
    return scales


def fit_network(
    task: Task,
    build: Callable[[], Any],
    draw_batch: Callable[[np.random.Generator], Batch],
    validation: Sequence[Batch],
    *,
    learning_rate: float,
    optimiser: Optimiser = "adamw",
) -> tuple[Any, int]:
    """The trained network, which ``build`` makes and which has a ``loss``, and its steps."""
    torch.manual_seed(task.seed)
    network = build()
    if task.start is not None and task.start.graph is not None:
        restore_weights(network, task.start.graph)
    steps = task.steps or (_USUAL_STEPS if math.isinf(task.seconds) else sys.maxsize)
    plan = Plan(steps, task.seconds, task.learning_rate or learning_rate, optimiser, seed=task.seed)
    checkpoint = None
    if task.checkpoint:
        checkpoint = Checkpoint(task.checkpoint, _fingerprint(task, plan))
    position = fit(
        network,
        network.loss,
        draw_batch,
        plan,
        validation=validation,
        checkpoint=checkpoint,
        progress=task.progress,
    )
    round_weights(network)
    return network, position.step


def _fingerprint(task: Task, plan: Plan) -> str:
    digest = hashlib.sha256(repr((task.method, task.appliances, plan)).encode())
    digest.update((task.start and task.start.graph) or b"")
    for home in task.homes:
        for power_w in (home.aggregate_w, *home.appliance_w.values()):
            digest.update(power_w[::101].tobytes())
    return digest.hexdigest()
