"""The network for smart-meter intervals, which a model of any method may carry beside its own."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wattprint.disaggregation.features import coarse as features
from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.inputs.appliances import every_appliance
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.disaggregation.methods.presence import Weights, always_present, weights_of_limit
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.coarse_windows import CoarseWindows
from wattprint.models import Model
from wattprint.models.runtime import open_graph
from wattprint.timeseries.plausibility import LONGEST_PERIOD_S
from wattprint.timeseries.timeline import COARSE_S

_SCALE_W = {
    "kettle": 300,
    "microwave": 200,
    "dishwasher": 500,
    "washing_machine": 400,
    "fridge": 60,
    "tumble_dryer": 1000,
    "cooking": 800,
}
_UNET_LEVELS = ((48, 5, 1, 8), (64, 5, 1, 4), (64, 3, 2, 2), (48, 3, 1, 1))


class CoarseEstimator(Estimator):
    """It names an appliance only at the periods at which its totals were right in unseen homes.

    Without such a network in the model, it names nothing.
    """

    slot_s = features.SLOT_S
    periods_s = (COARSE_S, LONGEST_PERIOD_S)
    reach_slots = 12 * ALIGN_SLOTS + features.REACH_SLOTS
    chunk_slots = 24_576

    def __init__(self, model: Model, period_s: float) -> None:
        self._model = model
        self.appliances = every_appliance(model.card)
        self._longest_period_s = np.zeros((len(self.appliances), 1))
        self._rows = []
        on_probability = []
        presence = [always_present() for _ in self.appliances]
        settings = model.card.settings.get("coarse", {})
        for row, appliance in enumerate(self.appliances):
            if appliance.name not in settings:
                continue
            own = settings[appliance.name]
            self._rows.append(row)
            self.appliances[row] = replace(appliance, on_w=own["on_w"])
            self._longest_period_s[row] = own["longest_period_s"]
            on_probability.append([own["on_chance"]])
            presence[row] = _presence_weights(own, period_s)
        self._on_probability = np.array(on_probability)
        self.presence = presence if settings else None
        self.on_w = np.array([[appliance.on_w] for appliance in self.appliances], np.float32)

    def resolves(self, period_s: float | np.ndarray) -> np.ndarray:
        return period_s <= 1.1 * self._longest_period_s

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        parts = np.zeros((3, len(self.appliances), len(slots.mean_w)), np.float32)
        resolved = self.resolves(slots.period_s)
        if resolved.any():
            # Opened only now, since most meters never need it.
            graph = open_graph(self._model.arrays["coarse_graph"].tobytes())
            inputs = features.coarse_inputs(slots)
            probability, running_w, idle_w = (output[0] for output in graph(inputs[None]))
            estimate = Estimate.from_states(probability, running_w, idle_w, self._on_probability)
            parts[:, self._rows] = estimate
        return Estimate(*(parts * resolved))


def _presence_weights(settings: dict[str, Any], period_s: float) -> Weights:
    """A slower meter has more look-alikes, so each period has its own limit on presence."""
    if "presence" not in settings:
        return weights_of_limit(np.interp(period_s, features.PERIODS_S, settings["least_sureness"]))
    weights = settings["presence"]
    limits = settings.get("least_logits", [0])
    limit = np.interp(period_s, features.PERIODS_S[: len(limits)], limits)
    return weights | {"bias": weights["bias"] - float(limit)}


def fit_coarse(training_set: TrainingSet) -> bytes:
    """The network's graph, from a training set of standard appliances with a pool."""
    from wattprint.disaggregation.networks.fitting import fit_network
    from wattprint.disaggregation.networks.unet import UNet

    on_w = [features.ON_W[name] for name in training_set.names]
    scale_w = [_SCALE_W[name] for name in training_set.names]
    network = fit_network(
        "coarse",
        training_set,
        partial(UNet, on_w, scale_w, channels=features.CHANNELS, levels=_UNET_LEVELS),
        CoarseWindows(training_set).batch,
        learning_rate=2e-3,
        optimiser="muon",
        input_shape=(1, features.CHANNELS, 4 * ALIGN_SLOTS),
        free_axes={2: ALIGN_SLOTS},
    )
    return network.graph
