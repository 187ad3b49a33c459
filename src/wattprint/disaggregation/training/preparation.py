"""From a user's sub-metered tables to training homes and validation data."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter

from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.inputs.appliances import LARGE, class_named, columns_for, kind_of
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.submeters import (
    check_submetered,
    day_fingerprints,
    truth_for,
    valid,
)
from wattprint.disaggregation.methods.loading import own_estimator
from wattprint.disaggregation.profile.survey import estimate_home
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.errors import WattprintError, option
from wattprint.models import Model, explaining_damage
from wattprint.timeseries.plausibility import MOST_POWER_W
from wattprint.timeseries.timeline import COARSE_S, Timeline

_CANDIDATE_EVERY = 5
_LATEST_SHARE = 0.15
_LONGEST_REPAIR_S = 180
_FEWEST_HOURS_TO_SPLIT = 24
_LEAST_EXPORT_W = 20
_FEWEST_EXPORT_VALUES = 10


@dataclass
class PreparedHomes:
    """``validation`` holds tables as recorded: nothing is scored on a repaired sample.

    ``metered`` names the columns that were given, and ``records`` is for the card.
    """

    training: list[TrainingHome] = field(default_factory=list)
    validation: dict[str, pd.DataFrame] = field(default_factory=dict)
    whole_homes_held_out: bool = True
    metered: set[str] = field(default_factory=set)
    records: list[dict[str, Any]] = field(default_factory=list)


def prepare_homes(
    homes: Mapping[str, pd.DataFrame],
    wanted: Sequence[str] | None,
    start: Model | None,
    *,
    validate: bool,
) -> PreparedHomes:
    """Convert the homes one at a time, setting some data aside to validate on.

    Every fifth home, counting from the last, is held out whole if the others meter all that it
    does and hold twice its data. Otherwise only its latest days are.
    """
    prepared = PreparedHomes()
    candidates = {}
    for place, name in enumerate(homes, 1 - len(homes)):
        table = check_submetered(name, homes[name], meter_needed=False)
        table = _with_a_column_a_class(table, wanted, start)
        if len(table.columns) == 1:
            message = f"{name} has none of the appliances asked for and is left out."
            warnings.warn(message, stacklevel=2)
            continue
        prepared.metered.update(table.columns)
        prepared.records.append({"name": name, "day_marks": day_fingerprints(table["aggregate"])})
        if validate and place % _CANDIDATE_EVERY == 0 and table["aggregate"].notna().any():
            candidates[name] = table
        else:
            prepared.training.append(_training_home(name, table, start))

    for name, table in candidates.items():
        hours = len(table) * Timeline.of(table.index).period_s / 3600
        if _can_spare(table, hours, prepared.training):
            prepared.validation[name] = table
            continue
        split = len(table)
        if hours >= _FEWEST_HOURS_TO_SPLIT:
            split = round(len(table) * (1 - _LATEST_SHARE))
            prepared.validation[name] = table.iloc[split:]
            prepared.whole_homes_held_out = False
        prepared.training.append(_training_home(name, table.iloc[:split], start))
    if not prepared.training:
        raise WattprintError(
            f"No home has a sub-meter for {', '.join(wanted or [])}; check {option('appliances')}."
        )
    return prepared


def repair(table: pd.DataFrame) -> pd.DataFrame:
    """The SERNet paper's repair, for training data only.

    An invalid sub-meter reading takes the next one, if that follows within three minutes, and an
    invalid aggregate becomes the sum of the sub-meters. A net meter does not show the home's use
    while its panels generate, so those hours are left without an aggregate.
    """
    limit = max(1, int(_LONGEST_REPAIR_S / Timeline.of(table.index).period_s))
    columns = {name: valid(power_w) for name, power_w in table.items()}
    aggregate_w = columns.pop("aggregate")
    columns = {name: power_w.bfill(limit=limit) for name, power_w in columns.items()}
    # Summing would give NaN wherever any sub-meter has none, which is what is wanted.
    aggregate_w = aggregate_w.fillna(sum(columns.values())).mask(_sunlit(table["aggregate"]))
    return pd.DataFrame({"aggregate": aggregate_w, **columns}, copy=False)


def _sunlit(net_w: pd.Series) -> np.ndarray:
    """Which readings are near a time of day at which the meter exports in that month."""
    exporting = net_w.between(-MOST_POWER_W, -_LEAST_EXPORT_W).to_numpy()
    # A logger's marker is always the same number, and export is not.
    if net_w[exporting].nunique() < _FEWEST_EXPORT_VALUES:
        return np.zeros(len(net_w), bool)
    stamps = net_w.index.tz_convert("UTC")
    month = stamps.month.to_numpy() - 1
    hour = stamps.hour.to_numpy()
    exports = np.zeros((12, 24), bool)
    exports[month[exporting], hour[exporting]] = True
    # Panels also generate, though less than the home uses, earlier, later and in duller months.
    return maximum_filter(exports, (3, 5), mode="wrap")[month, hour]


def _can_spare(table: pd.DataFrame, hours: float, training: Sequence[TrainingHome]) -> bool:
    training_hours = sum(home.slots for home in training) * SLOT_S / 3600
    metered = {column for home in training for column in home.appliance_w}
    return training_hours >= 2 * hours and metered >= set(table.columns.drop("aggregate"))


def _with_a_column_a_class(
    table: pd.DataFrame, wanted: Sequence[str] | None, start: Model | None
) -> pd.DataFrame:
    """The meter and each class's truth, over the rows where some sub-meter has a value."""
    submeters = list(table.columns.drop("aggregate"))
    inherited = start.card.classes if start else []
    claimed = {column for kind in inherited for column in columns_for(kind, submeters, inherited)}
    # An oven is only a part of cooking, so it is learnt under its own name.
    parts = {one for one in claimed if kind_of(one) in LARGE and not class_named(one, inherited)}
    new = wanted or [column for column in submeters if column not in claimed - parts]
    classes = list(dict.fromkeys([*inherited, *new]))
    truth = truth_for(table.drop(columns=list(parts - set(new))), classes).dropna(axis=1, how="all")
    labelled = truth.notna().any(axis=1)
    truth.insert(0, "aggregate", table["aggregate"])
    return truth if labelled.all() else truth[labelled]


def _training_home(name: str, table: pd.DataFrame, start: Model | None) -> TrainingHome:
    if table["aggregate"].isna().all():
        warnings.warn(
            f"{name} has no mains readings, so the sum of its sub-meters stands in.", stacklevel=2
        )
    table = repair(table)
    meter_w = table["aggregate"]
    meter_w.attrs["source"] = name
    meter = Meter.of(meter_w)
    if meter.output_step_s > COARSE_S:
        raise WattprintError(
            f"{name} has a reading every {meter.output_step_s / 60:.3g} minutes, too coarse to "
            "learn from; give one at least every 2 minutes."
        )
    inherited = start.card.classes if start else []
    unmetered = [kind for kind in inherited if kind not in table]
    if start and unmetered:
        table = table.join(_answers_of(start, meter, table)[unmetered])
    return TrainingHome.of(name, table)


def _answers_of(start: Model, meter: Meter, table: pd.DataFrame) -> pd.DataFrame:
    """A network's own answers, which keep it from forgetting what this home does not meter."""
    with explaining_damage():
        estimator = own_estimator(start)
        # None is ruled absent, since zeros would train that one away.
        answers = estimate_home(estimator, meter, has=start.card.classes)
    answers = answers.reindex(table.index, method="ffill")
    # What the network has taken for a large load may be an appliance that it is about to learn.
    new_w = table.drop(columns=["aggregate", *start.card.classes], errors="ignore").sum(axis=1)
    for name in answers.columns.intersection(list(LARGE)):
        answers[name] = (answers[name] - new_w).clip(lower=0)
    return answers
