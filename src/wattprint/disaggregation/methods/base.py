"""What inference asks of a method."""

from typing import NamedTuple

import numpy as np

from wattprint.disaggregation.features.fine import SLOT_S, Slots
from wattprint.disaggregation.inputs.appliances import appliances_of
from wattprint.disaggregation.methods.presence import Weights
from wattprint.models import Model
from wattprint.timeseries.timeline import COARSE_S

# Every stretch that an estimator sees starts and ends on a multiple of this many slots since 1970.
ALIGN_SLOTS = 64


class Estimate(NamedTuple):
    """Watts, the probability of being on, and watts if on; each (appliances, slots)."""

    power_w: np.ndarray
    confidence: np.ndarray
    running_w: np.ndarray

    @classmethod
    def without_confidence(cls, power_w: np.ndarray) -> "Estimate":
        return cls(power_w, np.full_like(power_w, np.nan), power_w)

    @classmethod
    def from_states(
        cls,
        probability: np.ndarray,
        running_w: np.ndarray,
        idle_w: np.ndarray | float,
        on_probability: np.ndarray | float,
    ) -> "Estimate":
        """The running power wherever the probability reaches ``on_probability``, else the idle."""
        power_w = np.where(probability >= on_probability, running_w, idle_w)
        return cls(power_w, probability, running_w)


class Estimator:
    """Turns a stretch of the meter into an estimate.

    No output may depend on slots more than ``reach_slots`` away, so that a recording gives the
    same answer however it is cut into chunks.
    """

    slot_s = SLOT_S
    periods_s: tuple[float, float] = (-1, COARSE_S)
    """It is for readings that are over the first and at most the second apart."""
    reach_slots = 0
    chunk_slots = 8192
    presence: list[Weights] | None = None
    """For each appliance, its presence model's weights. None if the method rules nothing out."""

    def __init__(self, model: Model) -> None:
        self.appliances = appliances_of(model.card)
        self.on_w = np.array([[appliance.on_w] for appliance in self.appliances], np.float32)

    def resolves(self, period_s: float | np.ndarray) -> np.ndarray:
        """(appliances, 1 or periods): whether each can be told from readings this far apart."""
        return np.ones((len(self.appliances), 1), bool)

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        """``level_w`` is each appliance's working level in this home, NaN if not known."""
        raise NotImplementedError
