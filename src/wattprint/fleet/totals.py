"""The little that a fleet keeps of each meter's breakdown."""

from typing import Any, NamedTuple

import numpy as np

from wattprint.billing.summary import summarise
from wattprint.disaggregation.pipeline import Breakdown

UNNAMED = "unnamed_loads"


class MeterTotals(NamedTuple):
    """``rows`` has one for each part. ``day_w`` is each part's mean watts by the clock's hour.

    In ``day_w`` the unnamed loads are one part, and an hour that was never measured is NaN.
    """

    rows: list[dict[str, Any]]
    day_w: dict[str, list[float]]


def totals_of(breakdown: Breakdown, price: float | None) -> MeterTotals:
    summary = summarise(breakdown, price=price)
    nothing = {"energy_kwh": 0.0, "share": 0.0, "runs": 0, "cost": summary["cost"] and 0.0}
    parts = [
        *((name, "found", part) for name, part in summary["appliances"].items()),
        *((name, "not_found", nothing) for name in summary["not_found"]),
        *((name, "not_resolvable", {}) for name in summary["not_resolvable"]),
        *((name, "found", summary[name]) for name in ("always_on", "unexplained")),
    ]
    shared = {
        "days": round(summary["measured_s"] / 86_400, 4),
        "period_s": summary["period_s"],
        "notes": " ".join(summary["assumptions"]),
    }
    kept = ("energy_kwh", "share", "cost", "runs", "confidence", "guess")
    rows = [
        {"appliance": name, "status": status, **{key: part.get(key) for key in kept}, **shared}
        for name, status, part in parts
    ]
    return MeterTotals(rows, _mean_day(breakdown))


def pooled_name(name: str) -> str:
    """One home's ``load_1`` is not another's."""
    return UNNAMED if name.removeprefix("load_").isdigit() and name.startswith("load_") else name


def _mean_day(breakdown: Breakdown) -> dict[str, list[float]]:
    power = breakdown.power
    hours = np.where(power["aggregate"].notna(), power.index.hour, 24)
    counts = np.bincount(hours, minlength=24)[:24]
    day_w: dict[str, np.ndarray] = {}
    for name in map(str, power.columns[1:]):
        sums_w = np.bincount(hours, power[name].to_numpy(), 24)[:24]
        day_w[pooled_name(name)] = day_w.get(pooled_name(name), 0) + sums_w / np.where(
            counts, counts, np.nan
        )
    return {name: own_w.round(2).tolist() for name, own_w in day_w.items()}
