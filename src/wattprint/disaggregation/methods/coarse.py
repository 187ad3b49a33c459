"""Running the network for smart-meter intervals, which a model may carry beside its own."""

from dataclasses import replace

import numpy as np

from wattprint.disaggregation.features import coarse as coarse_features
from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.inputs.appliances import every_appliance
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.models import Model
from wattprint.models.runtime import open_graph
from wattprint.timeseries.timeline import COARSE_S

LONGEST_PERIOD_S = 1.1 * coarse_features.PERIODS_S[-1]


class CoarseEstimator(Estimator):
    """It names an appliance only at the periods at which that beat silence on unseen homes.

    Without such a network in the model, it names nothing.
    """

    slot_s = coarse_features.SLOT_S
    periods_s = (COARSE_S, LONGEST_PERIOD_S)
    reach_slots = 12 * ALIGN_SLOTS + coarse_features.REACH_SLOTS
    chunk_slots = 24_576

    def __init__(self, model: Model, period_s: float) -> None:
        super().__init__(model)
        self._model, self.appliances = model, every_appliance(model.card)
        names = [appliance.name for appliance in self.appliances]
        settings = model.card.settings.get("coarse", {})
        own = [settings.get(name, {}) for name in names]
        self._rows = [row for row, name in enumerate(names) if name in settings]
        self._longest_s = np.array([[one.get("longest_period_s", 0)] for one in own]).reshape(-1, 1)
        self._on_chance = np.array([[own[row]["on_chance"]] for row in self._rows])
        self.least_sureness = (
            np.array(
                [
                    np.interp(period_s, coarse_features.PERIODS_S, one["least_sureness"])
                    if one
                    else 0
                    for one in own
                ]
            )
            if settings
            else None
        )
        self.appliances = [
            replace(a, on_w=one.get("on_w", a.on_w))
            for a, one in zip(self.appliances, own, strict=True)
        ]
        self.on_w = np.array([[appliance.on_w] for appliance in self.appliances], np.float32)

    def resolves(self, period_s: float | np.ndarray) -> np.ndarray:
        return period_s <= 1.1 * self._longest_s

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        parts = np.zeros((3, len(self.appliances), len(slots.mean_w)), np.float32)
        if self._rows:
            graph = open_graph(self._model.arrays["coarse_graph"].tobytes())
            chance, running_w, idle_w = (
                one[0] for one in graph(coarse_features.coarse_inputs(slots)[None])
            )
            parts[:, self._rows] = (
                np.where(chance >= self._on_chance, running_w, idle_w),
                chance,
                running_w,
            )
        return Estimate(*(parts * self.resolves(slots.period_s)))
