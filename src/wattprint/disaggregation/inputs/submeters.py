"""Tables of a meter and its sub-meters, as training and scoring both need them."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import columns_for
from wattprint.errors import WattprintError, option
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.plausibility import MOST_POWER_W
from wattprint.timeseries.timeline import Timeline

_PARTS_OF_A_DAY = 32

HomesLike: TypeAlias = Mapping[str, pd.DataFrame] | pd.DataFrame


def homes_by_name(homes: HomesLike) -> Mapping[str, pd.DataFrame]:
    """Tables by home, where a single table is a home named ``"home"``."""
    if isinstance(homes, pd.DataFrame):
        return {"home": homes}
    if not isinstance(homes, Mapping) or not len(homes):
        raise WattprintError(
            "The homes must be a DataFrame or a mapping from names to DataFrames; see read_homes."
        )
    return homes


def check_submetered(name: str, table: pd.DataFrame, *, meter_needed: bool) -> pd.DataFrame:
    """The table in time order, once it is known to have sub-meters that overlap its meter."""
    has_meter = isinstance(table, pd.DataFrame) and "aggregate" in table
    if not has_meter or not isinstance(table.index, pd.DatetimeIndex):
        raise WattprintError(
            f"{name} needs a time index and a column named 'aggregate'; see read_homes."
        )
    table = table.select_dtypes("number").rename(columns=str)
    table = in_order(table if table.index.tz else table.tz_localize("UTC"), name)
    metered = table["aggregate"].notna()
    labelled = table.drop(columns="aggregate").notna().any(axis=1)
    if not labelled.any():
        raise WattprintError(
            f"{name} has no sub-meter readings for these appliances; add a column of watts for "
            f"each beside the meter's, or match their names with {option('names')}."
        )
    if meter_needed and not metered.any():
        raise WattprintError(
            f"{name} has no mains readings, and a sum of sub-meters would hold the answer; add "
            f"its mains channel or pick one with {option('column')}."
        )
    if metered.any() and (metered & labelled).sum() < 2:
        raise WattprintError(
            f"The sub-meters of {name} never have a value at the same time as its meter; check "
            "their clocks, and put them on the same rows."
        )
    return table


def truth_for(table: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """A column for each class that the home meters: the sum of that class's sub-meters."""
    submeters = [
        name for name, power_w in table.items() if name != "aggregate" and power_w.notna().any()
    ]
    sums = {}
    for name in classes:
        columns = columns_for(name, submeters, classes)
        if columns:
            sums[name] = sum(valid(table[column]) for column in columns)
    return pd.DataFrame(sums, table.index, copy=False)


def valid(power_w: pd.Series) -> pd.Series:
    """The readings without a logger's markers, such as -9999."""
    return power_w.where(power_w.between(0, MOST_POWER_W))


def day_fingerprints(aggregate_w: pd.Series) -> list[str]:
    """A short hash for each day of its date and of when its power rose and fell.

    It recognises a training home under another name or period, and holds no reading.
    """
    timeline = Timeline.of(aggregate_w.index)
    grid = timeline.grid(86_400 // _PARTS_OF_A_DAY, align=_PARTS_OF_A_DAY)
    means_w = timeline.mean(aggregate_w.to_numpy(), grid).reshape(-1, _PARTS_OF_A_DAY)
    steps_w = np.diff(means_w.round(1))
    varied = (np.abs(steps_w) > 0).mean(axis=1) > 0.75
    fingerprints = []
    for day in np.flatnonzero(varied).tolist():
        pattern = f"{grid.start_s // 86_400 + day}{(steps_w[day] > 0).tolist()}"
        fingerprints.append(hashlib.sha256(pattern.encode()).hexdigest()[:10])
    return fingerprints
