"""Learning one home's appliance from a few of its runs, with trees and no PyTorch."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S, Slots
from wattprint.disaggregation.inputs.appliances import OTHER_COLUMNS, class_named
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import ALIGN_SLOTS
from wattprint.disaggregation.methods.loading import (
    JOB,
    SHIPPED_NAME,
    own_estimator,
    seasonal_estimator_for,
)
from wattprint.disaggregation.profile.learning import learn_own_use
from wattprint.disaggregation.profile.survey import survey
from wattprint.disaggregation.training.taught_runs import (
    HOUR_SLOTS,
    Examples,
    KnownAppliances,
    Time,
    examples_from_plug,
    examples_from_times,
    spans_of_times,
)
from wattprint.disaggregation.training.taught_trees import FittedTrees, fit_trees
from wattprint.errors import WattprintError, option
from wattprint.models import Model, ModelLike, explaining_damage, load_model
from wattprint.timeseries.timeline import COARSE_S, Grid, epoch_seconds

_MOST_SLOTS = 28 * 24 * HOUR_SLOTS
_ON_PROBABILITY = 0.4


def teach(
    meter: pd.Series | pd.DataFrame,
    name: str,
    *,
    runs: Sequence[tuple[Time, Time]] = (),
    plug: pd.Series | None = None,
    model: ModelLike = SHIPPED_NAME,
    seed: int = 0,
) -> Model:
    """Learn one of a home's own appliances from a few of its runs.

    Parameters
    ----------
    meter : Series or DataFrame
        As for :func:`disaggregate`, with readings at most 2 minutes apart.
    name : str
        What to call the appliance. A name that the model knows refines that appliance.
    runs : sequence of pairs
        When it ran: about five pairs of start and end, on the meter's clock unless they have a
        zone. Its other runs need not be listed.
    plug : Series, optional
        In place of ``runs``, its own watts for a few of the meter's days, as from
        :func:`read_meter`.
    model : str, path or Model
        The model to add it to; the shipped one by default.
    seed : int
        The same seed gives the same model.

    Returns
    -------
    Model
        A copy of ``model`` that also finds this appliance, in this home only.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> stamps = pd.date_range("2025-03-03", periods=2880, freq="1min", tz="UTC")
    >>> meter = pd.Series(200.0, stamps)
    >>> runs = [("2025-03-03 10:00", "2025-03-03 10:40"), ("2025-03-04 15:00", "2025-03-04 15:45")]
    >>> for start, end in runs:
    ...     meter.loc[start:end] += 1700
    >>> wattprint.teach(meter, "kiln", runs=runs).card.taught
    ['kiln']
    """
    _check_request(name, runs, plug)
    model = load_model(model, job=JOB)
    checked = Meter.of(meter)
    if not checked.seconds_within((-1, COARSE_S)):
        raise WattprintError(
            f"{checked.source} is too coarse to learn from; give readings at most 2 minutes apart."
        )
    name = class_named(name, model.card.classes) or name
    with explaining_damage():
        checked = learn_own_use(seasonal_estimator_for(model), checked)
        known = _known_appliances(model, checked)

    if plug is None:
        spans_s = spans_of_times(runs, checked)
        grid = _grid_around(spans_s, checked)
        home = Slots.of_meter(checked, grid)
        examples = examples_from_times(name, spans_s, checked, known, grid)
    else:
        grid = _grid_around(epoch_seconds(plug.dropna().index), checked)
        home = Slots.of_meter(checked, grid)
        examples = examples_from_plug(name, plug, checked, home, grid)
    return _with_taught(model, examples, fit_trees(home, examples, known, seed=seed))


def _check_request(name: str, runs: Sequence[tuple[Time, Time]], plug: pd.Series | None) -> None:
    if not name.strip() or name.lower() in OTHER_COLUMNS or not name.isprintable():
        raise WattprintError(
            f"An appliance cannot be called {name!r}; give {option('name')} another."
        )
    if bool(len(runs)) == (plug is not None):
        raise WattprintError(
            f"Give either the times that it ran, with {option('runs')}, or its plug's history, "
            f"with {option('plug')}."
        )
    if plug is None:
        return
    if not isinstance(plug, pd.Series) or not isinstance(plug.index, pd.DatetimeIndex):
        raise WattprintError(
            f"{option('plug')} must be a Series of watts with a DatetimeIndex; see read_meter."
        )
    if plug.count() < 2:
        raise WattprintError("The plug's history holds under two readings; give more days.")


def _known_appliances(model: Model, meter: Meter) -> KnownAppliances:
    estimator = own_estimator(model)
    learnt_w = survey(estimator, meter).level_w
    level_w = np.array([learnt_w.get(one.name, np.nan) for one in estimator.appliances])
    return KnownAppliances(estimator.appliances, partial(estimator, level_w=level_w))


def _grid_around(times_s: np.ndarray, meter: Meter) -> Grid:
    """The four weeks of the meter that lie around the middle of these times."""
    whole = meter.timeline.grid(SLOT_S, align=ALIGN_SLOTS)
    middle = (np.median(times_s) - whole.start_s) // SLOT_S
    first = int(np.clip(middle - _MOST_SLOTS // 2, 0, max(whole.size - _MOST_SLOTS, 0)))
    first -= first % ALIGN_SLOTS
    return whole.part(first, min(first + _MOST_SLOTS, whole.size))


def _with_taught(model: Model, examples: Examples, trees: FittedTrees) -> Model:
    """The model with this appliance added, or put in the place of one taught under its name."""
    name = examples.appliance.name
    taught = {settings["name"]: settings for settings in model.card.settings.get("taught", [])}
    taught[name] = {
        **asdict(examples.appliance),
        "levels_w": trees.levels_w,
        "on_chance": _ON_PROBABILITY,
        "runs": len(examples.runs),
    }
    place = list(taught).index(name)
    arrays = {**model.arrays, f"taught_{place}": np.frombuffer(trees.graph, np.uint8)}
    settings = model.card.settings | {"taught": list(taught.values())}
    return replace(model, arrays=arrays).with_card(settings=settings)
