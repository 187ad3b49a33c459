"""Fitting the classical baselines: a few power states for each appliance, found by k-means."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
from scipy.cluster.vq import kmeans2

from wattprint.disaggregation.features.fine import SLOT_S, slot_means, working_level
from wattprint.disaggregation.loads.discovery import discover_loads
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.methods.classical import above_floor
from wattprint.disaggregation.training_set.task import Task, Trained, pooled_slots
from wattprint.errors import WattprintError
from wattprint.timeseries.pulses import find_pulses

_OTHER_LOADS_ON_W, _LEAST_STEP_W = 100, 50
_METER_NOISE_W2 = 25.0


def train_mean(task: Task) -> Trained:
    means_w = [np.nanmean(pooled_slots(task.homes, name)) for name in task.names]
    return Trained(arrays={"mean_w": np.array(means_w, np.float32)})


def train_co(task: Task) -> Trained:
    chains = [(pooled_slots(task.homes, one.name), one.on_w) for one in task.appliances]
    arrays = _fit_chains(chains, most_joint_states=1 << 18)
    return Trained(
        arrays={name: array for name, array in arrays.items() if name.startswith("levels_w")}
    )


def train_fhmm(task: Task) -> Trained:
    chains = [(pooled_slots(task.homes, one.name), one.on_w) for one in task.appliances]
    # Without a chain for the unmetered loads, the appliances would have to explain them.
    other_w = np.concatenate([above_floor(slot_means(home.rest_w)) for home in task.homes])
    return Trained(
        arrays=_fit_chains([*chains, (other_w, _OTHER_LOADS_ON_W)], most_joint_states=1 << 12)
    )


def train_hart(task: Task) -> Trained:
    """Each appliance's recurring pulses, found on its own sub-meter."""
    loads = []
    for one in task.appliances:
        power_w, least_w = pooled_slots(task.homes, one.name), max(one.on_w, _LEAST_STEP_W)
        pulses = find_pulses(power_w, SLOT_S, least_w / 2)
        found = discover_loads(pulses, power_w, np.zeros(len(pulses.start)), SLOT_S, (), least_w)
        usual = (
            [Load(None, level)] if not np.isnan(level := working_level(power_w, one.on_w)) else []
        )
        loads += [asdict(replace(load, name=one.name)) for load in found or usual]
    return Trained(settings={"loads": loads})


def _fit_chains(
    chains: Sequence[tuple[np.ndarray, float]], most_joint_states: int
) -> dict[str, np.ndarray]:
    """Three states a chain, as NILMTK takes, or two where three would make too many together."""
    if 2 ** len(chains) > most_joint_states:
        raise WattprintError(
            "There are too many appliances for this method, whose work doubles with each; pick "
            "ten or fewer with --appliance."
        )
    states = 3 if 3 ** len(chains) <= most_joint_states else 2
    return {
        f"{name}_{number}": array.astype(np.float32)
        for number, (power_w, on_w) in enumerate(chains)
        for name, array in _fit_chain(power_w, on_w, states).items()
    }


def _fit_chain(power_w: np.ndarray, on_w: float, states: int) -> dict[str, np.ndarray]:
    known, on = ~np.isnan(power_w), power_w >= on_w
    state = np.zeros(len(power_w), np.intp)
    if on.any():
        running_w = power_w[on].astype(float)
        first_w = np.unique(np.quantile(running_w, [0.1, 0.95][: states - 1]))
        state[on] = 1 + kmeans2(running_w, first_w, minit="matrix")[1]
    _, state[known] = np.unique(state[known], return_inverse=True)
    counts = np.bincount(state[known])
    levels_w = np.bincount(state[known], power_w[known]) / counts
    spread = np.bincount(state[known], (power_w - levels_w[state])[known] ** 2) / counts
    moves = np.ones((len(counts), len(counts)))
    pairs = known[:-1] & known[1:]
    np.add.at(moves, (state[:-1][pairs], state[1:][pairs]), 1)
    return {
        "levels_w": levels_w,
        "variance_w2": spread + _METER_NOISE_W2,
        "share": counts / counts.sum(),
        "moves": moves / moves.sum(axis=1, keepdims=True),
    }
