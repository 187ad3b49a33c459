"""Running the appliances that a householder taught, on top of a model's own."""

from dataclasses import dataclass

import numpy as np

from wattprint.disaggregation.features import taught as features
from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.inputs.appliances import every_appliance
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chunks import fit_under
from wattprint.disaggregation.methods.presence import always_present
from wattprint.models import Model
from wattprint.models.runtime import open_graph


@dataclass(frozen=True)
class _TaughtAppliance:
    row: int
    graph: bytes
    levels_w: list[float]
    on_probability: float
    base_appliances: int


class TaughtEstimator(Estimator):
    """A taught appliance comes first: the model's own keep only what it leaves."""

    def __init__(self, model: Model, base: Estimator) -> None:
        self._base = base
        self.appliances = every_appliance(model.card)
        self.on_w = np.array([[appliance.on_w] for appliance in self.appliances], np.float32)
        self.reach_slots = max(base.reach_slots, features.REACH_SLOTS)
        self.chunk_slots = min(base.chunk_slots, 16_384)
        names = [appliance.name for appliance in self.appliances]
        self._taught = [
            _TaughtAppliance(
                row=names.index(settings["name"]),
                graph=model.arrays[f"taught_{place}"].tobytes(),
                levels_w=settings["levels_w"],
                on_probability=settings["on_chance"],
                base_appliances=settings.get("base_appliances", len(base.appliances)),
            )
            for place, settings in enumerate(model.card.settings["taught"])
        ]
        self._taught_rows = [taught.row for taught in self._taught]
        if base.presence is not None:
            self.presence = [
                always_present() if row in self._taught_rows else base.presence[row]
                for row in range(len(self.appliances))
            ]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        base_count = len(self._base.appliances)
        base = self._base(slots, level_w[:base_count])
        parts = np.zeros((3, len(self.appliances), len(slots.mean_w)), np.float32)
        parts[:, :base_count] = base
        above_w = features.above_local_floor(slots.mean_w)
        for taught in self._taught:
            parts[:, taught.row] = self._estimate_one(taught, slots, base, above_w)

        estimate = Estimate(*parts)
        yielding = [
            row
            for row in range(base_count)
            if row not in self._taught_rows and not self.appliances[row].continuous
        ]
        taught_w = estimate.power_w[self._taught_rows].sum(axis=0)
        left_w = np.where(taught_w > 0, np.fmax(above_w - taught_w, 0), np.inf)
        estimate.power_w[yielding] = fit_under(estimate.power_w[yielding], left_w)
        return estimate

    def _estimate_one(
        self, taught: _TaughtAppliance, slots: Slots, base: Estimate, above_w: np.ndarray
    ) -> Estimate:
        row = taught.row
        # The trees know nothing of appliances that fine-tuning has added since.
        confidence = base.confidence[: taught.base_appliances]
        inputs = features.taught_inputs(slots, confidence, taught.levels_w)
        probability, share = open_graph(taught.graph)(inputs)[0].T
        running_w = share / np.maximum(probability, 0.01) * above_w
        running_w = np.fmax(running_w, 1.05 * self.on_w[row])
        if row < len(self._base.appliances) and self.presence is not None:
            # The model has seen many runs of this kind, and the trees a few of this unit.
            both = base.confidence[row] + probability
            expected_w = base.confidence[row] * base.running_w[row] + probability * running_w
            running_w = expected_w / np.maximum(both, 1e-6)
            probability = both / 2
        return Estimate.from_states(probability, running_w, 0, taught.on_probability)
