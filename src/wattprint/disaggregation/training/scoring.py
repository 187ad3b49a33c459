"""Scoring disaggregators against sub-meters, always beside the all-zero prediction."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.coarse import ON_W
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance, every_appliance, kind_of
from wattprint.disaggregation.inputs.submeters import check_submetered, day_marks, truth_for
from wattprint.disaggregation.pipeline import disaggregate
from wattprint.errors import WattprintError
from wattprint.metrics.power import Tally
from wattprint.models import Model
from wattprint.timeseries.timeline import COARSE_S, Timeline

ALL_ZERO = "all zero"
MEAN = "mean"


@dataclass(frozen=True, eq=False)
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


def compare_home(models: Mapping[str, Model], name: str, table: pd.DataFrame) -> Comparison:
    """Run each model on a home's meter and tally it against the sub-meters that the home has."""
    table = check_submetered(name, table, meter_needed=True)
    appliances = _thresholds(list(models.values()))
    readings = truth_for(table, list(appliances))
    if readings.columns.empty:
        raise WattprintError(
            f"{name} has no sub-meter for {', '.join(appliances)}; "
            "match its columns to them with --name."
        )
    meter_w = table["aggregate"]
    meter_w.attrs["source"] = name
    breakdowns = {label: disaggregate(meter_w, model=model) for label, model in models.items()}
    first, timeline = next(iter(breakdowns.values())), Timeline.of(table.index)
    if (
        first.grid.step_s > COARSE_S
    ):  # a kettle's mean over such an interval is far below its own power
        appliances = {
            name: replace(one, on_w=ON_W.get(kind_of(name), one.on_w))
            for name, one in appliances.items()
        }
    index, measured = first.power.index, first.power["aggregate"].notna().to_numpy()
    means = {
        c: np.where(measured, timeline.mean(w.to_numpy(), first.grid), np.nan)
        for c, w in readings.items()
    }
    truth = pd.DataFrame(means, index).dropna(axis=1, how="all")
    estimates = {
        label: result.power.reindex(
            columns=[c for c in truth if c in (*result.power, *result.not_resolvable)], fill_value=0
        )
        for label, result in breakdowns.items()
    }

    day = index.tz_localize(None).to_numpy().astype("datetime64[D]").astype(np.int64)
    tallies = {
        (label, column): _tally(
            appliances[column], truth[column].to_numpy(), power_w.to_numpy(), day, first.grid.step_s
        )
        for label, estimate in {**estimates, ALL_ZERO: 0 * truth}.items()
        for column, power_w in estimate.items()
    }
    marks = set(day_marks(meter_w))
    seen_by = [label for label, model in models.items() if _has_seen(model, name, marks)]
    return Comparison(name, first.grid.step_s, truth, estimates, tallies, seen_by)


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
    rows = {(a, m): pooled[m, a].scores() for a in appliances for m in models if (m, a) in pooled}
    shared = [a for a in appliances if all((a, m) in rows for m in models)]
    for model in models if shared else []:
        rows[MEAN, model] = pd.DataFrame([rows[a, model] for a in shared]).mean().to_dict()
    return pd.DataFrame(
        rows.values(), pd.MultiIndex.from_tuples(rows, names=["appliance", "model"])
    )


def card_scores(comparisons: Sequence[Comparison], protocol: str) -> dict[str, Any]:
    """One model's scores as its card holds them; ``protocol`` says in a sentence how they arose."""
    if not comparisons:
        return {}
    table = score_table(comparisons).drop(index=MEAN, level="appliance", errors="ignore")
    appliances = {
        appliance: {
            name: None if math.isnan(value) else round(value, 3) for name, value in row.items()
        }
        | {"all_zero_mae_w": round(float(table.loc[(appliance, ALL_ZERO), "mae_w"]), 3)}
        for (appliance, model), row in table.iterrows()
        if model != ALL_ZERO
    }
    return {"protocol": protocol, "appliances": appliances}


def _thresholds(models: Sequence[Model]) -> dict[str, Appliance]:
    """One threshold an appliance for all models: the standard one, or else the first model's."""
    appliances: dict[str, Appliance] = {}
    for appliance in (one for model in models for one in every_appliance(model.card)):
        standard = STANDARD.get(kind_of(appliance.name), appliance)
        appliances.setdefault(appliance.name, replace(standard, name=appliance.name))
    return appliances


def _tally(
    appliance: Appliance, truth_w: np.ndarray, estimate_w: np.ndarray, day: np.ndarray, step_s: int
) -> Tally:
    estimate_w = np.where(np.isnan(truth_w), np.nan, estimate_w)
    # A sub-meter drops a sample now and then, which must not cut its runs in two.
    true_runs, estimated_runs = (
        appliance.find_runs(pd.Series(power_w).ffill(limit=6).to_numpy(), step_s)
        for power_w in (truth_w, estimate_w)
    )
    return Tally.of(
        truth_w,
        estimate_w,
        on_w=appliance.on_w,
        day=day - day.min(),
        true_runs=true_runs,
        estimated_runs=estimated_runs,
    )


def _has_seen(model: Model, name: str, marks: set[str]) -> bool:
    """Shared days show it, and so does a public set's name for a home."""
    return any(
        name in record.get("homes", ()) or marks.intersection(record.get("day_marks", ()))
        for record in model.card.training_data
    )
