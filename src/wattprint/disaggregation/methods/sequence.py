"""Running the default network, which answers for a whole stretch in one pass."""

import numpy as np

from wattprint.disaggregation.features import fine as features
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.models import Model
from wattprint.models.runtime import open_graph

# The network's own reach, which a test measures, and that of its inputs.
NETWORK_REACH_SLOTS = 17 * ALIGN_SLOTS


class SequenceEstimator(Estimator):
    reach_slots = NETWORK_REACH_SLOTS + features.REACH_SLOTS
    chunk_slots = 24_576

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._graph = open_graph(model.graph)
        self._on_chance = np.array(model.card.settings["on_chance"])[:, None]
        self.least_sureness = np.array(model.card.settings["least_sureness"])

    def __call__(self, slots: features.Slots, level_w: np.ndarray) -> Estimate:
        inputs = features.network_inputs(slots, level_w)
        chance, running_w, idle_w = (output[0] for output in self._graph(inputs[None]))
        return Estimate(np.where(chance >= self._on_chance, running_w, idle_w), chance, running_w)
