"""Each load as a chain of a few power states, for combinatorial optimisation and the HMM.

Both explain the power above a rolling floor, so that no appliance is charged with the home's
base load. A model stores chain 0's arrays as ``levels_w_0``, ``moves_0`` and so on.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wattprint.disaggregation.features.fine import REACH_SLOTS, rolling_floor
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.homes import pooled_submeter_w
from wattprint.errors import WattprintError, option

_METER_NOISE_W2 = 25.0


class Recording(NamedTuple):
    """One load's 30 s means, and the power from which it counts as on."""

    power_w: np.ndarray
    on_w: float


class JointStates:
    """Every combination of the states of a model's chains."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = arrays
        self.chains = sum(name.startswith("levels_w_") for name in arrays)
        shape = [len(arrays[f"levels_w_{chain}"]) for chain in range(self.chains)]
        # Row c holds chain c's state in each joint state.
        self.states = np.indices(shape).reshape(self.chains, -1)

    def expand(self, name: str) -> np.ndarray:
        """(chains, joint states): the stored array ``name`` at each chain's state."""
        return np.stack(
            [self._arrays[f"{name}_{chain}"][states] for chain, states in enumerate(self.states)]
        )


def above_floor(power_w: np.ndarray) -> np.ndarray:
    return power_w - rolling_floor(power_w, REACH_SLOTS)


def appliance_recordings(training_set: TrainingSet) -> list[Recording]:
    return [
        Recording(pooled_submeter_w(training_set.homes, appliance.name), appliance.on_w)
        for appliance in training_set.appliances
    ]


def fit_chains(recordings: Sequence[Recording], most_joint_states: int) -> dict[str, np.ndarray]:
    """Three states a chain, as NILMTK takes, or two where three would make too many together."""
    if 2 ** len(recordings) > most_joint_states:
        raise WattprintError(
            "There are too many appliances for this method, whose work doubles with each; pick "
            f"ten or fewer with {option('appliances')}."
        )
    states = 3 if 3 ** len(recordings) <= most_joint_states else 2
    return {
        f"{name}_{chain}": array.astype(np.float32)
        for chain, recording in enumerate(recordings)
        for name, array in _fit_chain(recording, states).items()
    }


def _fit_chain(recording: Recording, states: int) -> dict[str, np.ndarray]:
    """State 0 is off, and k-means finds the others."""
    from scipy.cluster.vq import kmeans2  # slow to import, and running a model does not need it

    power_w = recording.power_w
    known = ~np.isnan(power_w)
    on = power_w >= recording.on_w
    state = np.zeros(len(power_w), np.intp)
    if on.any():
        running_w = power_w[on].astype(float)
        seeds_w = np.unique(np.quantile(running_w, [0.1, 0.95][: states - 1]))
        _, cluster = kmeans2(running_w, seeds_w, minit="matrix")
        state[on] = 1 + cluster
    _, state[known] = np.unique(state[known], return_inverse=True)

    counts = np.bincount(state[known])
    levels_w = np.bincount(state[known], power_w[known]) / counts
    variance_w2 = np.bincount(state[known], (power_w - levels_w[state])[known] ** 2) / counts
    moves = np.ones((len(counts), len(counts)))
    both_known = known[:-1] & known[1:]
    np.add.at(moves, (state[:-1][both_known], state[1:][both_known]), 1)
    return {
        "levels_w": levels_w,
        "variance_w2": variance_w2 + _METER_NOISE_W2,
        "share": counts / counts.sum(),
        "moves": moves / moves.sum(axis=1, keepdims=True),
    }
