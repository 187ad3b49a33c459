"""Hart's method with labels: each pulse goes to the appliance whose usual step it has."""

from dataclasses import asdict, replace

import numpy as np

from wattprint.disaggregation.features.fine import SLOT_S, Slots, working_level
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.loads.discovery import discover_loads
from wattprint.disaggregation.loads.signature import Load, power_of
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.homes import pooled_submeter_w
from wattprint.models import Fitted, Model
from wattprint.timeseries.pulses import LONGEST_PULSE_S, find_pulses

_LEAST_STEP_W = 50


class HartEstimator(Estimator):
    reach_slots = LONGEST_PULSE_S // SLOT_S + 128

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._loads = [Load(**load) for load in model.card.settings["loads"]]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        owns = [[load.name == one.name for load in self._loads] for one in self.appliances]
        loads_w = power_of(self._loads, slots.mean_w, SLOT_S)
        return Estimate.without_confidence(np.array(owns, np.float32) @ loads_w)


class HartMethod:
    name = "hart"

    def fit(self, training_set: TrainingSet) -> Fitted:
        loads = []
        for appliance in training_set.appliances:
            power_w = pooled_submeter_w(training_set.homes, appliance.name)
            for load in _loads_of(appliance, power_w):
                loads.append(asdict(replace(load, name=appliance.name)))
        return Fitted(settings={"loads": loads})

    def load(self, model: Model) -> Estimator:
        return HartEstimator(model)


def untrained_hart() -> Model:
    """A model of no appliances, so that all which is found is found from steps, without names."""
    fitted = Fitted(settings={"appliances": {}, "loads": []}, inputs={"period_s": SLOT_S})
    return Model.of("disaggregate", HartMethod.name, [], fitted)


def _loads_of(appliance: Appliance, power_w: np.ndarray) -> list[Load]:
    """The recurring pulses on an appliance's own sub-meter, or else its working level."""
    least_w = max(appliance.on_w, _LEAST_STEP_W)
    pulses = find_pulses(power_w, SLOT_S, least_w / 2)
    found = discover_loads(pulses, power_w, np.zeros(len(pulses.start)), SLOT_S, (), least_w)
    if found:
        return list(found)
    level_w = working_level(power_w, appliance.on_w)
    return [] if np.isnan(level_w) else [Load(None, level_w)]
