"""Training the default network."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch

from wattprint.disaggregation.features.fine import channel_count
from wattprint.disaggregation.inputs.appliances import STANDARD, kind_of
from wattprint.disaggregation.methods.base import ALIGN_SLOTS
from wattprint.disaggregation.training.fitting import fit_network, output_scales
from wattprint.disaggregation.training_set.augmenter import WINDOW_TICKS, Mixer
from wattprint.disaggregation.training_set.pool import Library
from wattprint.disaggregation.training_set.sources import library_of_homes
from wattprint.disaggregation.training_set.task import Task, Trained
from wattprint.ml.pytorch.export import export_graph
from wattprint.simulation.home import MODELS

_WINDOWS_A_BATCH = 16
_VALIDATION_BATCHES = 6
# A model of many homes must suit others too; in one of a few, their own appliances should prevail.
_GENERAL_MIX = {"untouched": 0.25, "built": 0.5, "stretch": 1.3, "crowding": 1.8}
_LOCAL_MIX = {"untouched": 0.5, "built": 0.05, "stretch": 1.1}
# The chance from which an appliance counts as on, chosen on REFIT homes held out of training. It
# is below a half because the network doubts a home that it has not seen more than it should.
_ON_CHANCE = {"microwave": 0.35, "dishwasher": 0.3, "washing_machine": 0.35, "fridge": 0.33}
_USUAL_ON_CHANCE = 0.4


def train(task: Task, network: Callable[..., torch.nn.Module]) -> Trained:
    general = len(task.homes) > 2 and all(name in STANDARD for name in task.names)
    # Simulated units also keep a starting model's unmetered appliances in practice.
    unmetered = [name for name in task.names if name in STANDARD and name not in task.metered]
    simulated = list(MODELS) if general else unmetered
    library = task.library or library_of_homes(task.homes, task.appliances, task.seed, simulated)
    mix = _GENERAL_MIX if general else _LOCAL_MIX
    mixer = Mixer(task.homes, library, task.appliances, ticks=WINDOW_TICKS, **mix)
    validation = []
    if task.validation:
        plain = Mixer(task.validation, Library(), task.appliances, untouched=1, built=0, stretch=1)
        rng = np.random.default_rng(task.seed)
        validation = [plain.batch(rng, _WINDOWS_A_BATCH) for _ in range(_VALIDATION_BATCHES)]

    scale_w = output_scales(task)
    trained, steps = fit_network(
        task,
        partial(network, [appliance.on_w for appliance in task.appliances], scale_w),
        lambda rng: mixer.batch(rng, _WINDOWS_A_BATCH),
        validation,
        learning_rate=_learning_rate(task),
        optimiser="muon",
    )
    example = torch.zeros(1, channel_count(len(scale_w)), 4 * ALIGN_SLOTS)
    graph = export_graph(trained, example, {2: ALIGN_SLOTS})
    settings = {
        "scale_w": scale_w,
        "on_chance": [_ON_CHANCE.get(kind_of(name), _USUAL_ON_CHANCE) for name in task.names],
        "least_sureness": _least_sureness(task),
        "steps": steps,
    }
    return Trained(settings=settings, graph=graph)


def _learning_rate(task: Task) -> float:
    if task.start is None:
        return 2e-3
    return 3e-4 if task.names == task.start.card.classes else 1e-3


def _least_sureness(task: Task) -> list[float]:
    """Doubt may only mean brief training, so it rules out no appliance that the user metered."""
    card = task.start.card if task.start else None
    before = dict(zip(card.classes, card.settings["least_sureness"], strict=True)) if card else {}
    return [0.0 if name in task.metered else before.get(name, 0.0) for name in task.names]
