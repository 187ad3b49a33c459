"""Hart's method with labels: each pulse goes to the appliance whose usual step it has."""

import numpy as np

from wattprint.disaggregation.features.fine import SLOT_S, Slots
from wattprint.disaggregation.loads.signature import Load, power_of
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.models import Card, Model
from wattprint.timeseries.pulses import LONGEST_PULSE_S


class HartEstimator(Estimator):
    reach_slots = LONGEST_PULSE_S // SLOT_S + 128

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._loads = [Load(**one) for one in model.card.settings["loads"]]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        owns = np.array(
            [[load.name == one.name for load in self._loads] for one in self.appliances], np.float32
        )
        return Estimate.without_confidence(owns @ power_of(self._loads, slots.mean_w, SLOT_S))


def untrained_hart() -> Model:
    """A model of no appliances, so that all which is found is found from steps, without names."""
    return Model(
        Card("disaggregate", "hart", [], {"period_s": SLOT_S}, {"appliances": {}, "loads": []})
    )
