"""Learning one home's appliance from a few of its runs, with trees and no PyTorch."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d
from sklearn.ensemble import ExtraTreesRegressor

from wattprint.disaggregation.features.fine import SLOT_S, Slots
from wattprint.disaggregation.features.taught import taught_inputs
from wattprint.disaggregation.inputs.appliances import (
    OTHER_COLUMNS,
    kind_of,
)
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import ALIGN_SLOTS
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME, own_estimator
from wattprint.disaggregation.profile.learning import learn_home
from wattprint.disaggregation.training.taught_runs import (
    MOST_RUN_HOURS,
    Run,
    marked_spans_s,
    runs_from_marks,
    runs_from_plug,
)
from wattprint.errors import WattprintError
from wattprint.models import Model, ModelLike, load_model
from wattprint.models.trees import regression_graph
from wattprint.timeseries.timeline import COARSE_S, epoch_seconds

_DAY_SLOTS = 2880
_MOST_DAYS, _MIXED_DAYS = 28, 40
_MOST_ROWS = (20_000, 40_000)
_ON_CHANCE = 0.4


def teach(
    meter: pd.Series | pd.DataFrame,
    name: str,
    *,
    runs: Sequence[tuple[Any, Any]] = (),
    plug: pd.Series | None = None,
    model: ModelLike = SHIPPED_NAME,
    seed: int = 0,
) -> Model:
    """A copy of ``model`` that also finds this home's appliance ``name``.

    Parameters
    ----------
    meter
        As for :func:`wattprint.disaggregate`, with readings at most 2 minutes apart.
    runs
        When it ran: pairs of start and end, on the meter's clock unless they have a zone.
    plug
        Or its own watts for a few of the meter's days, as from :func:`wattprint.read_meter`.
    """
    if not name.strip() or name.lower() in OTHER_COLUMNS or not name.isprintable():
        raise WattprintError(f"An appliance cannot be called {name!r}; give --name another.")
    if bool(len(runs)) == (plug is not None):
        raise WattprintError(
            "Give either the times that it ran, with --ran, or its plug's history, with --plug."
        )
    model, checked = load_model(model, job=JOB), Meter.of(meter)
    if not checked.seconds_within((-1, COARSE_S)):
        raise WattprintError(
            f"{checked.source} is too coarse to learn from; give readings at most 2 minutes apart."
        )
    name = next((own for own in model.card.classes if own == kind_of(name)), name)
    base, rng = own_estimator(model), np.random.default_rng(seed)
    profile = learn_home(base, checked)
    level_w = np.array([profile.level_w.get(one.name, np.nan) for one in base.appliances])

    spans_s = marked_spans_s(runs, checked)
    middle_s = np.median(spans_s if plug is None else epoch_seconds(plug.dropna().index))
    whole = checked.timeline.grid(SLOT_S, align=ALIGN_SLOTS)
    first = int(
        np.clip(
            (middle_s - whole.start_s) // SLOT_S - _MOST_DAYS * _DAY_SLOTS // 2,
            0,
            max(whole.size - _MOST_DAYS * _DAY_SLOTS, 0),
        )
    )
    first -= first % ALIGN_SLOTS
    grid = whole.part(first, min(first + _MOST_DAYS * _DAY_SLOTS, whole.size))
    home = checked.slots(grid)

    if plug is None:
        examples, appliance, truth_w = runs_from_marks(name, spans_s, checked, base, level_w, grid)
    else:
        examples, appliance, truth_w = runs_from_plug(name, plug, checked, home, grid)
    levels_w = _levels_of(examples)
    real = taught_inputs(home, base(home, level_w).confidence, levels_w)
    known = ~np.isnan(truth_w)

    def fit(suspect: np.ndarray, trees: int) -> ExtraTreesRegressor:
        """``suspect`` slots may hold a run that nobody marked, so they are not shown as idle."""
        mixed, on, own_w = _mix(home, examples, suspect, rng)
        inputs = np.vstack(
            [taught_inputs(mixed, base(mixed, level_w).confidence, levels_w), real[known]]
        )
        on, own_w = np.r_[on, truth_w[known] >= appliance.on_w], np.r_[own_w, truth_w[known]]
        usable = np.r_[~np.isnan(mixed.mean_w), ~np.isnan(home.mean_w[known])]
        # Idle slots in which something else is happening teach more than quiet ones.
        telling = np.where(
            on, 1, 0.15 + (inputs[:, 0] > appliance.on_w / 2) + maximum_filter1d(on, 9)
        )
        rows = np.concatenate(
            [
                _sample(np.flatnonzero(usable & side), telling, most, rng)
                for side, most in zip((on, ~on), _MOST_ROWS, strict=True)
            ]
        )
        share = np.clip(own_w / np.maximum(inputs[:, 0], 1), 0, 1.5) * on
        forest = ExtraTreesRegressor(
            trees, min_samples_leaf=4, max_features=0.25, n_jobs=-1, random_state=seed % 2**32
        )
        return forest.fit(inputs[rows], np.column_stack([on, share])[rows])

    suspect = maximum_filter1d(truth_w >= appliance.on_w, 11)
    likely = fit(suspect, 20).predict(real)[:, 0] > 0.3
    forest = fit(suspect | maximum_filter1d(likely & ~known, 11), 60)

    lessons = model.card.settings.get("taught", [])
    place = next((at for at, one in enumerate(lessons) if one["name"] == name), len(lessons))
    lesson = asdict(appliance) | {
        "levels_w": levels_w,
        "on_chance": _ON_CHANCE,
        "runs": len(examples),
    }
    settings = model.card.settings | {"taught": [*lessons[:place], lesson, *lessons[place + 1 :]]}
    arrays = {**model.arrays, f"taught_{place}": np.frombuffer(regression_graph(forest), np.uint8)}
    return Model(replace(model.card, settings=settings), arrays, model.graph)


def _levels_of(examples: list[Run]) -> list[float]:
    """Its largest usual step, which is its heater's or its motor's."""
    steps_w = np.concatenate([np.abs(run.watts[0, 2:] - run.watts[0, :-2]) for run in examples])
    largest_w = np.median([np.abs(run.watts[0, 2:] - run.watts[0, :-2]).max() for run in examples])
    return (
        [round(float(max(np.median(steps_w[np.abs(steps_w / largest_w - 1) < 0.25]), 10)), 1)]
        if largest_w
        else [10.0]
    )


def _mix(
    home: Slots, examples: list[Run], suspect: np.ndarray, rng: np.random.Generator
) -> tuple[Slots, np.ndarray, np.ndarray]:
    """The home's other hours, over and over, with the runs laid in at other lengths."""
    rows = np.flatnonzero(~suspect & maximum_filter1d(~np.isnan(home.mean_w), 21))
    if len(rows) < 120:
        raise WattprintError(
            "The meter has under an hour in which the appliance is off; give more days."
        )
    rows = np.resize(rows, _MIXED_DAYS * _DAY_SLOTS)
    watts, on, own_w = (
        np.array(home[:3])[:, rows],
        np.zeros(len(rows), bool),
        np.zeros(len(rows), np.float32),
    )
    usual = np.mean([len(run.on) for run in examples])
    at = 0
    while (at := at + int(rng.uniform(0.3, 2) * max(4 * usual, 150))) < len(
        rows
    ) - 3 * MOST_RUN_HOURS * 120:
        run = examples[rng.integers(len(examples))]
        # A short run's edges stay as they are and its middle varies; a programme varies by phase.
        knots = (
            np.linspace(0, len(run.on) - 1, 5)
            if usual > 40
            else np.array([0, 1.9, max(len(run.on) - 2.9, 1.9), len(run.on) - 1])
        )
        lengths = np.diff(knots) * (
            rng.lognormal(0, 0.15, 4) if usual > 40 else [1, rng.lognormal(0, 0.45), 1]
        )
        ends = np.r_[0, np.cumsum(np.maximum(lengths, 1e-3))]
        source = np.rint(np.interp(np.arange(round(ends[-1]) + 1), ends, knots)).astype(int)[
            : 2 * MOST_RUN_HOURS * 120
        ]
        there, pasted_w = (
            slice(at, at := at + len(source)),
            rng.lognormal(0, 0.025) * run.watts[:, source],
        )
        watts[:, there] += pasted_w
        on[there], own_w[there] = run.on[source], pasted_w[0]
    return Slots(watts[0], watts[1], watts[2], home.period_s[rows]), on, own_w


def _sample(
    rows: np.ndarray, weights: np.ndarray, most: int, rng: np.random.Generator
) -> np.ndarray:
    return rows[rng.random(len(rows)) < most * weights[rows] / max(weights[rows].sum(), 1e-9)]
