"""From a user's sub-metered tables to training homes, validation data and appliances."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import (
    OTHER_COLUMNS,
    STANDARD,
    Appliance,
    appliances_of,
    columns_for,
    kind_of,
)
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.submeters import check_submetered, day_marks, truth_for, valid
from wattprint.disaggregation.methods.loading import estimator_for
from wattprint.disaggregation.pipeline import disaggregate
from wattprint.disaggregation.profile.learning import learn_home
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.task import pooled_slots
from wattprint.errors import WattprintError
from wattprint.models import Model
from wattprint.timeseries.timeline import COARSE_S, Timeline

_CANDIDATE_EVERY = 5
_LATEST_SHARE = 0.15
_LONGEST_REPAIR_S = 180
_FEWEST_HOURS_TO_SPLIT = 24


@dataclass
class Prepared:
    """``validation`` holds tables as recorded: nothing is scored on a repaired sample."""

    homes: list[TrainingHome] = field(default_factory=list)
    validation: dict[str, pd.DataFrame] = field(default_factory=dict)
    whole_homes_held_out: bool = True
    metered: set[str] = field(default_factory=set)
    records: list[dict[str, Any]] = field(default_factory=list)


def prepare(
    homes: Mapping[str, pd.DataFrame],
    wanted: Sequence[str] | None,
    start: Model | None,
    *,
    validate: bool,
) -> Prepared:
    """Convert the homes one at a time, setting some data aside to validate on.

    Every fifth home, counting from the last, is held out whole if the others meter all that it
    does and hold twice its data. Otherwise only its latest days are.
    """
    prepared, candidates = Prepared(), {}
    for place, name in enumerate(homes, 1 - len(homes)):
        table = _classes_of(
            name, check_submetered(name, homes[name], meter_needed=False), wanted, start
        )
        if table is None:
            continue
        prepared.metered.update(table.columns)
        prepared.records.append({"name": name, "day_marks": day_marks(table["aggregate"])})
        if validate and place % _CANDIDATE_EVERY == 0 and table["aggregate"].notna().any():
            candidates[name] = table
        else:
            prepared.homes.append(_training_home(name, table, start))

    for name, table in candidates.items():
        hours = len(table) * Timeline.of(table.index).period_s / 3600
        metered = {column for home in prepared.homes for column in home.appliance_w}
        enough = sum(home.slots for home in prepared.homes) / 120 >= 2 * hours
        if enough and metered >= set(table.columns.drop("aggregate")):
            prepared.validation[name] = table
            continue
        if hours >= _FEWEST_HOURS_TO_SPLIT:
            split = round(len(table) * (1 - _LATEST_SHARE))
            table, prepared.validation[name] = table.iloc[:split], table.iloc[split:]
            prepared.whole_homes_held_out = False
        prepared.homes.append(_training_home(name, table, start))
    if not prepared.homes:
        raise WattprintError(
            f"No home has a sub-meter for {', '.join(wanted or [])}; check --appliance."
        )
    return prepared


def repair(table: pd.DataFrame) -> pd.DataFrame:
    """The SERNet paper's repair, for training data only.

    An invalid sub-meter reading takes the next one, if that follows within three minutes, and an
    invalid aggregate becomes the sum of the sub-meters.
    """
    limit = max(1, int(_LONGEST_REPAIR_S / Timeline.of(table.index).period_s))
    columns = {name: valid(power_w) for name, power_w in table.items()}
    aggregate_w = columns.pop("aggregate")
    columns = {name: power_w.bfill(limit=limit) for name, power_w in columns.items()}
    # Summing would give NaN wherever any sub-meter has none, which is what is wanted.
    return pd.DataFrame(
        {"aggregate": aggregate_w.fillna(sum(columns.values())), **columns}, copy=False
    )


def choose_appliances(
    homes: Sequence[TrainingHome], wanted: Sequence[str] | None, start: Model | None
) -> list[Appliance]:
    """A starting model's appliances, then those of the data that run at all."""
    appliances = appliances_of(start.card) if start else []
    known = [appliance.name for appliance in appliances]
    metered = list(dict.fromkeys(name for home in homes for name in home.appliance_w))
    idle = []
    for name in dict.fromkeys(wanted or metered):
        if name not in metered:
            raise WattprintError(
                f"No training home has a sub-meter for {name!r}; check --appliance."
            )
        if name in OTHER_COLUMNS:
            raise WattprintError(
                f"An appliance cannot be called {name!r}; rename it with --name {name}=NEW."
            )
        if name not in known:
            appliance = describe(name, pooled_slots(homes, name))
            appliances += [appliance] if appliance else []
            idle += [] if appliance else [name]
    if idle:
        problem = f"{', '.join(map(repr, idle))} never switches on in the training data"
        if wanted or not appliances:
            raise WattprintError(f"{problem}; give days on which it runs, or leave it out.")
        warnings.warn(f"{problem}, so the model leaves it out.", stacklevel=2)
    return appliances


def describe(name: str, power_w: np.ndarray) -> Appliance | None:
    """A standard kind's thresholds, or ones drawn from its 30 s means; None if it never runs."""
    power_w = power_w[~np.isnan(power_w)]
    standard = STANDARD.get(kind_of(name))
    if standard and (power_w >= standard.on_w).any():
        return replace(standard, name=name)
    standby_w = float(np.quantile(power_w, 0.02)) if len(power_w) else 0
    active_w = power_w[power_w > standby_w + 10]
    if len(active_w) < 2:
        return None
    # Halfway up to its lower running power, but low enough to catch a motor beside a heater.
    on_w = standby_w + min((np.quantile(active_w, 0.25) - standby_w) / 2, active_w.max() / 4)
    return Appliance(
        name, round(float(on_w), 1), 0, 60, continuous=bool((power_w >= on_w).mean() > 0.25)
    )


def _classes_of(
    name: str, table: pd.DataFrame, wanted: Sequence[str] | None, start: Model | None
) -> pd.DataFrame | None:
    """The meter and a column a class, over the rows where some sub-meter has a value."""
    submeters, inherited = (
        list(table.columns.drop("aggregate")),
        start.card.classes if start else [],
    )
    claimed = {column for kind in inherited for column in columns_for(kind, submeters, inherited)}
    classes = [*inherited, *(wanted or [column for column in submeters if column not in claimed])]
    truth = truth_for(table, list(dict.fromkeys(classes))).dropna(axis=1, how="all")
    if truth.columns.empty:
        warnings.warn(f"{name} has none of the appliances asked for and is left out.", stacklevel=2)
        return None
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
            f"{name} has a reading every {meter.output_step_s / 60:.3g} minutes, "
            "too coarse to learn "
            "from; give one at least every 2 minutes."
        )
    if meter.daylight is not None:
        table = table[~meter.daylight]
    if start and (unmetered := [kind for kind in start.card.classes if kind not in table]):
        # The starting model's own answers keep it from forgetting what this home does not meter.
        # They are taken before any is ruled absent, since zeros would train that one away.
        profile = replace(learn_home(estimator_for(start), meter), absent=())
        estimate = disaggregate(meter_w, model=start, profile=profile).power[unmetered]
        table = table.join(estimate.reindex(table.index, method="ffill"))
    return TrainingHome.of(name, table)
