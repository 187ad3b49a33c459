"""The classical baselines: the mean, combinatorial optimisation and the factorial HMM.

The last two explain the power above a rolling floor, so that no appliance is charged with the
home's base load. Each chain of states is one appliance; the HMM has one more for other loads.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wattprint.disaggregation.features.fine import REACH_SLOTS, Slots, rolling_floor
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.models import Model

_LEAD_IN_SLOTS = 32


def above_floor(power_w: np.ndarray) -> np.ndarray:
    return power_w - rolling_floor(power_w, REACH_SLOTS)


class MeanEstimator(Estimator):
    """Every appliance always draws its mean power."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._mean_w = model.arrays["mean_w"]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        return Estimate.without_confidence(np.repeat(self._mean_w[:, None], len(slots.mean_w), 1))


class _JointStates(Estimator):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._arrays = model.arrays
        chains = sum(name.startswith("levels_w_") for name in model.arrays)
        self._shape = tuple(len(model.arrays[f"levels_w_{chain}"]) for chain in range(chains))
        # Row c holds chain c's state in each joint state.
        self._states = np.indices(self._shape).reshape(chains, -1)
        self._power_w = self._per_joint_state("levels_w")

    def _per_joint_state(self, name: str) -> np.ndarray:
        return np.stack([self._arrays[f"{name}_{c}"][row] for c, row in enumerate(self._states)])


class CombinatorialEstimator(_JointStates):
    """In each slot alone, the states whose powers sum closest to the meter (Hart, 1992)."""

    reach_slots = REACH_SLOTS

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        sums_w, joint = np.unique(self._power_w.sum(axis=0), return_index=True)
        nearest = np.searchsorted((sums_w[1:] + sums_w[:-1]) / 2, above_floor(slots.mean_w))
        return Estimate.without_confidence(self._power_w[:, joint[nearest]])


class FactorialEstimator(_JointStates):
    """The likeliest path through all chains at once, by Viterbi over overlapping blocks."""

    reach_slots = REACH_SLOTS + ALIGN_SLOTS + _LEAD_IN_SLOTS
    chunk_slots = 4096

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._moves = [np.log(model.arrays[f"moves_{c}"]) for c in range(len(self._shape))]
        self._variance = self._per_joint_state("variance_w2").sum(axis=0)[:, None]
        self._prior = np.log(self._per_joint_state("share")).sum(axis=0)[:, None]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        padded_w = np.pad(above_floor(slots.mean_w), _LEAD_IN_SLOTS, constant_values=np.nan)
        blocks_w = sliding_window_view(padded_w, ALIGN_SLOTS + 2 * _LEAD_IN_SLOTS)[::ALIGN_SLOTS]
        joint = self._viterbi(blocks_w)[:, _LEAD_IN_SLOTS:-_LEAD_IN_SLOTS].ravel()
        return Estimate.without_confidence(self._power_w[: len(self.appliances), joint])

    def _viterbi(self, blocks_w: np.ndarray) -> np.ndarray:
        sums_w, spread = self._power_w.sum(axis=0)[:, None], np.log(self._variance)
        scores: list[np.ndarray] = []
        for observed_w in blocks_w.T:
            fit = np.nan_to_num(-0.5 * ((observed_w - sums_w) ** 2 / self._variance + spread))
            scores.append(fit + (self._advance(scores[-1]) if scores else self._prior))
        path = [scores.pop().argmax(axis=0)]
        for score in reversed(scores):
            for moves, states in zip(self._moves, self._states, strict=True):
                score += moves[:, states[path[-1]]][states]
            path.append(score.argmax(axis=0))
        return np.stack(path[::-1], axis=1)

    def _advance(self, score: np.ndarray) -> np.ndarray:
        """Chains move independently, so the best move is found for one chain at a time."""
        moved, before = score, 1
        for moves in self._moves:
            moved = moved.reshape(before, len(moves), 1, -1)
            moved = (moved + moves[:, :, None]).max(axis=1)
            before *= len(moves)
        return moved.reshape(score.shape)
