"""The steps that every disaggregation network takes: build, restore, fit and convert to ONNX."""

import hashlib
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from wattprint.disaggregation.training_set.base import TrainingOptions, TrainingSet
from wattprint.ml.pytorch.checkpoint import Checkpoint
from wattprint.ml.pytorch.export import export_graph, restore_weights, round_weights
from wattprint.ml.pytorch.loop import Batch, Plan, fit
from wattprint.ml.pytorch.optimisers import Optimiser

_USUAL_STEPS = 4000


class FittedNetwork(NamedTuple):
    """An ONNX graph, and the steps that its training took."""

    graph: bytes
    steps: int


def fit_network(
    method_name: str,
    training_set: TrainingSet,
    build: Callable[[], Any],
    draw_batch: Callable[[np.random.Generator], Batch],
    *,
    validation: Sequence[Batch] = (),
    learning_rate: float,
    optimiser: Optimiser = "adamw",
    input_shape: tuple[int, ...],
    free_axes: Mapping[int, int],
) -> FittedNetwork:
    """Train the module that ``build`` makes, which has a ``loss`` of a batch.

    ``learning_rate`` serves unless the options give one. ``input_shape`` is that of an example
    input, and ``free_axes`` maps each of its axes that varies to its multiple.
    """
    options = training_set.options
    torch.manual_seed(options.seed)
    network = build()
    if training_set.start_from and training_set.start_from.graph:
        restore_weights(network, training_set.start_from.graph)
    plan = Plan(
        _most_steps(options),
        options.seconds,
        options.learning_rate or learning_rate,
        optimiser,
        seed=options.seed,
    )
    checkpoint = None
    if options.checkpoint:
        checkpoint = Checkpoint(options.checkpoint, _fingerprint(method_name, training_set, plan))
    position = fit(
        network,
        network.loss,
        draw_batch,
        plan,
        validation=validation,
        checkpoint=checkpoint,
        progress=options.progress,
        workers=options.workers,
    )
    round_weights(network)
    graph = export_graph(network, torch.zeros(input_shape), free_axes)
    return FittedNetwork(graph, position.step)


def _most_steps(options: TrainingOptions) -> int:
    if options.steps:
        return options.steps
    return _USUAL_STEPS if math.isinf(options.seconds) else sys.maxsize


def _fingerprint(method_name: str, training_set: TrainingSet, plan: Plan) -> str:
    digest = hashlib.sha256(repr((method_name, training_set.appliances, plan)).encode())
    if training_set.start_from and training_set.start_from.graph:
        digest.update(training_set.start_from.graph)
    for home in training_set.homes:
        for power_w in (home.aggregate_w, *home.appliance_w.values()):
            digest.update(power_w[::101].tobytes())
    return digest.hexdigest()
