"""The factorial hidden Markov model: a chain for each appliance, and one for the other loads."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wattprint.disaggregation.features.fine import REACH_SLOTS, Slots, slot_means
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.disaggregation.methods.chains import (
    JointStates,
    Recording,
    above_floor,
    appliance_recordings,
    fit_chains,
)
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.models import Fitted, Model

_LEAD_IN_SLOTS = 32
_OTHER_LOADS_ON_W = 100


class FactorialEstimator(Estimator):
    """The likeliest path through all chains at once, by Viterbi over overlapping blocks."""

    reach_slots = REACH_SLOTS + ALIGN_SLOTS + _LEAD_IN_SLOTS
    chunk_slots = 4096

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        joint = JointStates(model.arrays)
        self._states = joint.states
        self._power_w = joint.expand("levels_w")
        self._variance_w2 = joint.expand("variance_w2").sum(axis=0)[:, None]
        self._log_prior = np.log(joint.expand("share")).sum(axis=0)[:, None]
        self._log_moves = [np.log(model.arrays[f"moves_{chain}"]) for chain in range(joint.chains)]

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        padded_w = np.pad(above_floor(slots.mean_w), _LEAD_IN_SLOTS, constant_values=np.nan)
        blocks_w = sliding_window_view(padded_w, ALIGN_SLOTS + 2 * _LEAD_IN_SLOTS)[::ALIGN_SLOTS]
        joint = self._viterbi(blocks_w)[:, _LEAD_IN_SLOTS:-_LEAD_IN_SLOTS].ravel()
        return Estimate.without_confidence(self._power_w[: len(self.appliances), joint])

    def _viterbi(self, blocks_w: np.ndarray) -> np.ndarray:
        sums_w = self._power_w.sum(axis=0)[:, None]
        log_variance = np.log(self._variance_w2)
        scores: list[np.ndarray] = []
        for observed_w in blocks_w.T:
            log_likelihood = -0.5 * ((observed_w - sums_w) ** 2 / self._variance_w2 + log_variance)
            before = self._advance(scores[-1]) if scores else self._log_prior
            scores.append(np.nan_to_num(log_likelihood) + before)
        path = [scores.pop().argmax(axis=0)]
        for score in reversed(scores):
            for log_moves, states in zip(self._log_moves, self._states, strict=True):
                score += log_moves[:, states[path[-1]]][states]
            path.append(score.argmax(axis=0))
        return np.stack(path[::-1], axis=1)

    def _advance(self, score: np.ndarray) -> np.ndarray:
        """Chains move independently, so the best move is found for one chain at a time."""
        moved = score
        earlier_states = 1
        for log_moves in self._log_moves:
            moved = moved.reshape(earlier_states, len(log_moves), 1, -1)
            moved = (moved + log_moves[:, :, None]).max(axis=1)
            earlier_states *= len(log_moves)
        return moved.reshape(score.shape)


class FactorialMethod:
    name = "fhmm"

    def fit(self, training_set: TrainingSet) -> Fitted:
        # Without a chain for the unmetered loads, the appliances would have to explain them.
        rests_w = [above_floor(slot_means(home.rest_w)) for home in training_set.homes]
        others = Recording(np.concatenate(rests_w), _OTHER_LOADS_ON_W)
        recordings = [*appliance_recordings(training_set), others]
        return Fitted(arrays=fit_chains(recordings, most_joint_states=1 << 12))

    def load(self, model: Model) -> Estimator:
        return FactorialEstimator(model)
