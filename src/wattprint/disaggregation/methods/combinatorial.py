"""Combinatorial optimisation (Hart, 1992): in each slot alone, the states that sum closest."""

import numpy as np

from wattprint.disaggregation.features.fine import REACH_SLOTS, Slots
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chains import (
    JointStates,
    above_floor,
    appliance_recordings,
    fit_chains,
)
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.models import Fitted, Model


class CombinatorialEstimator(Estimator):
    reach_slots = REACH_SLOTS

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._power_w = JointStates(model.arrays).expand("levels_w")

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        sums_w, joint = np.unique(self._power_w.sum(axis=0), return_index=True)
        midpoints_w = (sums_w[1:] + sums_w[:-1]) / 2
        nearest = np.searchsorted(midpoints_w, above_floor(slots.mean_w))
        return Estimate.without_confidence(self._power_w[:, joint[nearest]])


class CombinatorialMethod:
    name = "co"

    def fit(self, training_set: TrainingSet) -> Fitted:
        arrays = fit_chains(appliance_recordings(training_set), most_joint_states=1 << 18)
        return Fitted(arrays={key: arrays[key] for key in arrays if key.startswith("levels_w")})

    def load(self, model: Model) -> Estimator:
        return CombinatorialEstimator(model)
