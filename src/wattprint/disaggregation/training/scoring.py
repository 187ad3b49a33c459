"""Scoring disaggregators against sub-meters, always beside the all-zero baseline."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.coarse import ON_W
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance, every_appliance, kind_of
from wattprint.disaggregation.inputs.submeters import check_submetered, day_fingerprints, truth_for
from wattprint.disaggregation.pipeline import disaggregate
from wattprint.disaggregation.result import Breakdown
from wattprint.errors import WattprintError, option
from wattprint.metrics.power import Tally
from wattprint.models import Model, explaining_damage
from wattprint.timeseries.timeline import COARSE_S, Timeline

ALL_ZERO = "all zero"
MEAN = "mean"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """One home's truth and each model's estimate on one grid, and their tallies.

    ``tallies`` is keyed by model and appliance. ``seen_by`` names the models that had this home
    among their training data.
    """

    home: str
    step_s: int
    truth: pd.DataFrame
    estimates: dict[str, pd.DataFrame]
    tallies: dict[tuple[str, str], Tally]
    seen_by: list[str]

    def __repr__(self) -> str:
        return f"<Comparison on {self.home}: {', '.join(self.truth.columns)}>"


def compare_home(models: Mapping[str, Model], name: str, table: pd.DataFrame) -> Comparison:
    """Run each model on a home's meter and tally it against the sub-meters that the home has."""
    table = check_submetered(name, table, meter_needed=True)
    appliances = _thresholds(list(models.values()))
    readings = truth_for(table, list(appliances))
    if readings.columns.empty:
        raise WattprintError(
            f"{name} has no sub-meter for {', '.join(appliances)}; "
            f"match its columns to them with {option('names')}."
        )
    meter_w = table["aggregate"]
    meter_w.attrs["source"] = name
    breakdowns = {label: disaggregate(meter_w, model=model) for label, model in models.items()}
    first = next(iter(breakdowns.values()))
    step_s = first.grid.step_s
    truth = _truth_on_grid(readings, first)
    estimates = {label: _estimate_of(truth, breakdown) for label, breakdown in breakdowns.items()}
    tallies = tally_estimates(truth, estimates, appliances, step_s)
    fingerprints = set(day_fingerprints(meter_w))
    seen_by = [label for label, model in models.items() if _has_seen(model, name, fingerprints)]
    return Comparison(name, step_s, truth, estimates, tallies, seen_by)


def tally_estimates(
    truth: pd.DataFrame,
    estimates: Mapping[str, pd.DataFrame],
    appliances: Mapping[str, Appliance],
    step_s: int,
) -> dict[tuple[str, str], Tally]:
    """Tallies by model and appliance, and the all-zero baseline's. The tables share one index."""
    day = truth.index.tz_localize(None).to_numpy().astype("datetime64[D]").astype(np.int64)
    tallies = {}
    for label, estimate in {**estimates, ALL_ZERO: 0 * truth}.items():
        for name, estimate_w in estimate.items():
            appliance = appliances[name]
            if step_s > COARSE_S:  # a kettle's mean over such an interval is far below its power
                appliance = replace(appliance, on_w=ON_W.get(kind_of(name), appliance.on_w))
            truth_w = truth[name].to_numpy()
            tallies[label, name] = _tally(appliance, truth_w, estimate_w.to_numpy(), day, step_s)
    return tallies


def score_table(comparisons: Sequence[Comparison]) -> pd.DataFrame:
    """Scores by appliance and model, with each appliance's samples pooled over the homes.

    The last rows, under ``"mean"``, average over the appliances that every model knows.
    """
    pooled: dict[tuple[str, str], Tally] = defaultdict(Tally)
    for comparison in comparisons:
        for key, tally in comparison.tallies.items():
            pooled[key] += tally
    models = list(dict.fromkeys(model for model, _ in pooled))
    appliances = list(dict.fromkeys(appliance for _, appliance in pooled))
    rows = {
        (appliance, model): pooled[model, appliance].scores()
        for appliance in appliances
        for model in models
        if (model, appliance) in pooled
    }
    shared = [name for name in appliances if all((name, model) in rows for model in models)]
    if shared:
        for model in models:
            own = pd.DataFrame([rows[name, model] for name in shared])
            rows[MEAN, model] = own.mean().to_dict()
    index = pd.MultiIndex.from_tuples(rows, names=["appliance", "model"])
    return pd.DataFrame(rows.values(), index)


def card_scores(comparisons: Sequence[Comparison], protocol: str) -> dict[str, Any]:
    """One model's scores as its card holds them; ``protocol`` says in a sentence how they arose."""
    if not comparisons:
        return {}
    table = score_table(comparisons).drop(index=MEAN, level="appliance", errors="ignore")
    appliances = {}
    for (appliance, model), row in table.iterrows():
        if model == ALL_ZERO:
            continue
        scores = {key: None if math.isnan(value) else round(value, 3) for key, value in row.items()}
        scores["all_zero_mae_w"] = round(float(table.loc[(appliance, ALL_ZERO), "mae_w"]), 3)
        appliances[appliance] = scores
    return {"protocol": protocol, "appliances": appliances}


def _thresholds(models: Sequence[Model]) -> dict[str, Appliance]:
    """One threshold an appliance for all models: the standard one, or else the first model's."""
    appliances: dict[str, Appliance] = {}
    for model in models:
        with explaining_damage():
            own = every_appliance(model.card)
        for appliance in own:
            standard = STANDARD.get(kind_of(appliance.name), appliance)
            appliances.setdefault(appliance.name, replace(standard, name=appliance.name))
    return appliances


def _truth_on_grid(readings: pd.DataFrame, breakdown: Breakdown) -> pd.DataFrame:
    """The sub-meters' means over a breakdown's intervals, wherever its meter has a value."""
    timeline = Timeline.of(readings.index)
    measured = breakdown.power["aggregate"].notna().to_numpy()
    means_w = {
        name: np.where(measured, timeline.mean(power_w.to_numpy(), breakdown.grid), np.nan)
        for name, power_w in readings.items()
    }
    return pd.DataFrame(means_w, breakdown.power.index).dropna(axis=1, how="all")


def _estimate_of(truth: pd.DataFrame, breakdown: Breakdown) -> pd.DataFrame:
    """The columns of ``truth`` that the model knows. One that it cannot resolve counts as zero."""
    known = {*breakdown.power, *breakdown.not_resolvable}
    return breakdown.power.reindex(columns=[name for name in truth if name in known], fill_value=0)


def _tally(
    appliance: Appliance, truth_w: np.ndarray, estimate_w: np.ndarray, day: np.ndarray, step_s: int
) -> Tally:
    estimate_w = np.where(np.isnan(truth_w), np.nan, estimate_w)

    def runs_of(power_w: np.ndarray) -> np.ndarray:
        # A sub-meter drops a sample now and then, which must not cut its runs in two.
        return appliance.find_runs(pd.Series(power_w).ffill(limit=6).to_numpy(), step_s)

    return Tally.of(
        truth_w,
        estimate_w,
        on_w=appliance.on_w,
        day=day - day.min(),
        true_runs=runs_of(truth_w),
        estimated_runs=runs_of(estimate_w),
    )


def _has_seen(model: Model, name: str, fingerprints: set[str]) -> bool:
    """Shared days show it, and so does a public set's name for a home."""
    return any(
        name in record.get("homes", ()) or fingerprints.intersection(record.get("day_marks", ()))
        for record in model.card.training_data
    )
