"""Running the appliances that a householder taught, on top of a model's own."""

import numpy as np

from wattprint.disaggregation.features import taught as taught_features
from wattprint.disaggregation.features.fine import Slots, rolling_floor
from wattprint.disaggregation.inputs.appliances import every_appliance
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chunks import fit_under
from wattprint.models import Model
from wattprint.models.runtime import open_graph


class TaughtEstimator(Estimator):
    """A taught appliance comes first: the model's own keep only what it leaves."""

    def __init__(self, model: Model, base: Estimator) -> None:
        self._base, self._lessons = base, model.card.settings["taught"]
        self._graphs = [
            model.arrays[f"taught_{place}"].tobytes() for place in range(len(self._lessons))
        ]
        self.appliances = every_appliance(model.card)
        self.on_w = np.array([[one.on_w] for one in self.appliances], np.float32)
        self.reach_slots, self.chunk_slots = (
            max(base.reach_slots, taught_features.REACH_SLOTS),
            min(base.chunk_slots, 16_384),
        )
        self._rows = [
            [one.name for one in self.appliances].index(lesson["name"]) for lesson in self._lessons
        ]
        if base.least_sureness is not None:  # the householder has shown that it is there
            self.least_sureness = np.pad(
                base.least_sureness, (0, len(self.appliances) - len(base.appliances))
            )
            self.least_sureness[self._rows] = 0

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        own = len(self._base.appliances)
        parts = np.zeros((3, len(self.appliances), len(slots.mean_w)), np.float32)
        parts[:, :own] = self._base(slots, level_w[:own])
        chances, above_w = parts[1, :own].copy(), slots.mean_w - rolling_floor(slots.mean_w, 120)
        for row, lesson, graph in zip(self._rows, self._lessons, self._graphs, strict=True):
            answers = open_graph(graph)(
                taught_features.taught_inputs(slots, chances, lesson["levels_w"])
            )[0]
            chance, share = answers.T
            running_w = np.fmax(share / np.maximum(chance, 0.01) * above_w, 1.05 * self.on_w[row])
            if row < own and self.least_sureness is not None:
                # The model has seen many runs of this kind, and the trees a few of this unit.
                both = chances[row] + chance
                running_w = (chances[row] * parts[2, row] + chance * running_w) / np.maximum(
                    both, 1e-6
                )
                chance = both / 2
            parts[:, row] = np.where(chance >= lesson["on_chance"], running_w, 0), chance, running_w
        others = [
            row
            for row in range(own)
            if row not in self._rows and not self.appliances[row].continuous
        ]
        taught_w = parts[0, self._rows].sum(axis=0)
        left_w = np.fmax(above_w - taught_w, 0)
        parts[0, others] = fit_under(parts[0, others], np.where(taught_w > 0, left_w, np.inf))
        return Estimate(*parts)
