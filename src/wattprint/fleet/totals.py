"""The little that a fleet keeps of each meter's breakdown."""

from typing import Any, NamedTuple

import numpy as np

from wattprint.billing.summary import summarise
from wattprint.disaggregation.loads.signature import is_unnamed
from wattprint.disaggregation.result import Breakdown

UNNAMED = "unnamed_loads"
OTHER_PARTS = ("always_on", "unexplained")
_PART_KEYS = ("energy_kwh", "range_kwh", "share", "cost", "runs", "confidence", "guess")


class MeterTotals(NamedTuple):
    """``rows`` has one for each part. ``day_w`` is each part's mean watts by the clock's hour.

    In ``day_w`` the unnamed loads are one part, and an hour that was never measured is NaN.
    """

    rows: list[dict[str, Any]]
    day_w: dict[str, list[float]]


def totals_of(breakdown: Breakdown, price: float | None) -> MeterTotals:
    summary = summarise(breakdown, price=price)
    solar = summary["solar"] or {}
    no_cost = None if summary["cost"] is None else 0.0
    unused = {"energy_kwh": 0.0, "share": 0.0, "runs": 0, "cost": no_cost}

    def row(name: str, status: str, part: dict[str, Any]) -> dict[str, Any]:
        return {
            "appliance": name,
            "status": status,
            **{key: part.get(key) for key in _PART_KEYS},
            "days": round(summary["measured_s"] / 86_400, 4),
            "period_s": summary["period_s"],
            "solar_estimated": solar.get("estimated", False),
            "hidden_by": solar.get("hidden_by"),
            "notes": " ".join(summary["assumptions"]),
        }

    rows = [row(name, "found", part) for name, part in summary["appliances"].items()]
    rows += [row(name, "not_found", unused) for name in summary["not_found"]]
    rows += [row(name, "not_resolvable", {}) for name in summary["not_resolvable"]]
    rows += [row(name, "found", summary[name]) for name in OTHER_PARTS]
    return MeterTotals(rows, _mean_day(breakdown))


def pooled_name(name: str) -> str:
    """One home's ``load_1`` is not another's."""
    return UNNAMED if is_unnamed(name) else name


def _mean_day(breakdown: Breakdown) -> dict[str, list[float]]:
    power = breakdown.power
    # Gaps go to a 25th bin, which is dropped.
    hours = np.where(power["aggregate"].notna(), power.index.hour, 24)
    counts = np.bincount(hours, minlength=24)[:24]
    counts = np.where(counts, counts, np.nan)
    day_w: dict[str, np.ndarray] = {}
    for name in power.columns.drop("aggregate"):
        sums_w = np.bincount(hours, weights=power[name].to_numpy(), minlength=24)[:24]
        pooled = pooled_name(name)
        day_w[pooled] = day_w.get(pooled, 0) + sums_w / counts
    return {name: part_w.round(2).tolist() for name, part_w in day_w.items()}
