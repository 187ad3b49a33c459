"""Fitting a taught appliance's trees, on its few runs laid many times over the home's own hours."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.ndimage import maximum_filter1d
from sklearn.ensemble import ExtraTreesRegressor

from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.features.taught import taught_inputs
from wattprint.disaggregation.training.taught_runs import (
    HOUR_SLOTS,
    MOST_RUN_HOURS,
    Examples,
    KnownAppliances,
    Run,
)
from wattprint.errors import WattprintError
from wattprint.models.trees import regression_graph

_MIXED_SLOTS = 40 * 24 * HOUR_SLOTS
_MOST_RUN_SLOTS = MOST_RUN_HOURS * HOUR_SLOTS
_PROGRAMME_SLOTS = 40
_MOST_ON_ROWS = 20_000
_MOST_OFF_ROWS = 40_000


class FittedTrees(NamedTuple):
    """An ONNX graph, and the sizes of step with which its inputs are made."""

    graph: bytes
    levels_w: list[float]


class _Rows(NamedTuple):
    """A row a slot: the trees' inputs, the appliance's state and watts, and if the meter saw it."""

    inputs: np.ndarray
    on: np.ndarray
    power_w: np.ndarray
    measured: np.ndarray


@dataclass(frozen=True)
class _Mixture:
    slots: Slots
    on: np.ndarray
    power_w: np.ndarray


def fit_trees(home: Slots, examples: Examples, known: KnownAppliances, *, seed: int) -> FittedTrees:
    """Trees that give the probability that the appliance is on, and its share of the meter."""
    rng = np.random.default_rng(seed)
    levels_w = [_usual_step_w(examples.runs)]
    on_w = examples.appliance.on_w
    labelled = ~np.isnan(examples.truth_w)

    def inputs_of(slots: Slots) -> np.ndarray:
        return taught_inputs(slots, known.estimate(slots).confidence, levels_w)

    real = _Rows(
        inputs_of(home), examples.truth_w >= on_w, examples.truth_w, ~np.isnan(home.mean_w)
    )

    def fit_avoiding(suspect: np.ndarray, trees: int) -> ExtraTreesRegressor:
        mixture = _mix(home, examples.runs, suspect, rng)
        rows = _Rows(
            inputs=np.vstack([inputs_of(mixture.slots), real.inputs[labelled]]),
            on=np.r_[mixture.on, real.on[labelled]],
            power_w=np.r_[mixture.power_w, real.power_w[labelled]],
            measured=np.r_[~np.isnan(mixture.slots.mean_w), real.measured[labelled]],
        )
        forest = ExtraTreesRegressor(
            trees, min_samples_leaf=4, max_features=0.25, n_jobs=-1, random_state=seed % 2**32
        )
        return forest.fit(*_sample_rows(rows, on_w, rng))

    # The home may hold runs that nobody annotated, which must not be shown as idle. A first,
    # small forest finds them.
    annotated = maximum_filter1d(real.on, 11)
    likely = fit_avoiding(annotated, trees=20).predict(real.inputs)[:, 0] > 0.3
    forest = fit_avoiding(annotated | maximum_filter1d(likely & ~labelled, 11), trees=60)
    return FittedTrees(regression_graph(forest), levels_w)


def _usual_step_w(runs: list[Run]) -> float:
    """The largest step that most runs have, which is the heater's or the motor's."""
    steps_by_run = [np.abs(run.watts[0, 2:] - run.watts[0, :-2]) for run in runs]
    largest_w = np.median([steps_w.max() for steps_w in steps_by_run])
    if not largest_w:
        return 10.0
    steps_w = np.concatenate(steps_by_run)
    alike_w = steps_w[np.abs(steps_w / largest_w - 1) < 0.25]
    return round(float(max(np.median(alike_w), 10)), 1)


def _mix(home: Slots, runs: list[Run], suspect: np.ndarray, rng: Generator) -> _Mixture:
    """The home's hours that are not ``suspect``, over and over, with the runs laid in."""
    places = np.flatnonzero(~suspect & maximum_filter1d(~np.isnan(home.mean_w), 21))
    if len(places) < HOUR_SLOTS:
        raise WattprintError(
            "The meter has under an hour in which the appliance is off; give more days."
        )
    places = np.resize(places, _MIXED_SLOTS)
    watts = home.watts()[:, places]
    on = np.zeros(_MIXED_SLOTS, bool)
    power_w = np.zeros(_MIXED_SLOTS, np.float32)
    usual_slots = np.mean([len(run.on) for run in runs])
    usual_pause = max(4 * usual_slots, 150)
    stop = 0
    while True:
        first = stop + int(rng.uniform(0.3, 2) * usual_pause)
        if first >= _MIXED_SLOTS - 3 * _MOST_RUN_SLOTS:
            break
        run = runs[rng.integers(len(runs))]
        varied = _vary(run, rng, is_programme=bool(usual_slots > _PROGRAMME_SLOTS))
        stop = first + len(varied.on)
        watts[:, first:stop] += varied.watts
        on[first:stop] = varied.on
        power_w[first:stop] = varied.watts[0]
    return _Mixture(Slots(watts[0], watts[1], watts[2], home.period_s[places]), on, power_w)


def _vary(run: Run, rng: Generator, *, is_programme: bool) -> Run:
    """A short run's edges stay as they are and its middle varies; a programme varies by phase."""
    if is_programme:
        old_edges = np.linspace(0, len(run.on) - 1, 5)
        factors = rng.lognormal(0, 0.15, 4)
    else:
        old_edges = np.array([0, 1.9, max(len(run.on) - 2.9, 1.9), len(run.on) - 1])
        factors = np.array([1, rng.lognormal(0, 0.45), 1])
    new_edges = np.r_[0, np.cumsum(np.maximum(np.diff(old_edges) * factors, 1e-3))]
    positions = np.interp(np.arange(round(new_edges[-1]) + 1), new_edges, old_edges)
    places = np.rint(positions).astype(int)[: 2 * _MOST_RUN_SLOTS]
    return Run(rng.lognormal(0, 0.025) * run.watts[:, places], run.on[places])


def _sample_rows(rows: _Rows, on_w: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Inputs and targets of as many slots as the trees need."""
    above_w = rows.inputs[:, 0]
    # Idle slots in which something else is happening teach more than quiet ones.
    weights = np.where(rows.on, 1, 0.15 + (above_w > on_w / 2) + maximum_filter1d(rows.on, 9))
    chosen = np.r_[
        _sample(np.flatnonzero(rows.measured & rows.on), weights, _MOST_ON_ROWS, rng),
        _sample(np.flatnonzero(rows.measured & ~rows.on), weights, _MOST_OFF_ROWS, rng),
    ]
    share = np.clip(rows.power_w / np.maximum(above_w, 1), 0, 1.5) * rows.on
    return rows.inputs[chosen], np.column_stack([rows.on, share])[chosen]


def _sample(places: np.ndarray, weights: np.ndarray, most: int, rng: Generator) -> np.ndarray:
    probability = most * weights[places] / max(weights[places].sum(), 1e-9)
    return places[rng.random(len(places)) < probability]
