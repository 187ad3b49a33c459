"""The simplest baseline: every appliance always draws its mean power."""

import numpy as np

from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.homes import pooled_submeter_w
from wattprint.models import Fitted, Model


class MeanEstimator(Estimator):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._mean_w = model.arrays["mean_w"]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        power_w = np.repeat(self._mean_w[:, None], len(slots.mean_w), axis=1)
        return Estimate.without_confidence(power_w)


class MeanMethod:
    name = "mean"

    def fit(self, training_set: TrainingSet) -> Fitted:
        homes = training_set.homes
        means_w = [np.nanmean(pooled_submeter_w(homes, name)) for name in training_set.names]
        return Fitted(arrays={"mean_w": np.array(means_w, np.float32)})

    def load(self, model: Model) -> Estimator:
        return MeanEstimator(model)
