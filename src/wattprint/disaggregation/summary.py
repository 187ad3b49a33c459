"""A breakdown's totals, as ``summary.json`` holds them."""

import math
from typing import Any

import pandas as pd

from wattprint.disaggregation.breakdown import WATT_SECONDS_PER_KWH, Breakdown
from wattprint.errors import WattprintError

SUMMARY_FORMAT = 1
_HOURS_PER_YEAR = 8766


def check_price(price: float | None) -> None:
    if price is not None and not 0 <= price < math.inf:
        raise WattprintError(
            f"The price cannot be {price}; give --price the cost of a kWh, such as 0.30."
        )


def summarise(
    breakdown: Breakdown, *, price: float | None = None, truth: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Energy, share and cost of each part, ready for JSON.

    ``price`` is the cost of one kWh in any currency. ``truth`` is a simulated home's true power
    on the same index as ``breakdown.power``, and marks the summary as simulated.
    """
    check_price(price)
    energy_kwh, step_s, index = breakdown.energy_kwh, breakdown.grid.step_s, breakdown.power.index
    measured_s = int(breakdown.power["aggregate"].count()) * step_s

    def cost(kwh: float) -> float | None:
        return None if price is None else round(kwh * price, 4)

    def part(name: str) -> dict[str, Any]:
        kwh = float(energy_kwh[name])
        share = kwh / (float(energy_kwh["aggregate"]) or 1)
        return {"energy_kwh": round(kwh, 4), "share": round(share, 4), "cost": cost(kwh)}

    not_found, appliances = breakdown.not_found, {}
    for name in breakdown.card.classes:
        if name in not_found:
            continue
        runs = breakdown.runs[breakdown.runs["appliance"] == name]
        confidence = float(runs["confidence"].mean())
        appliances[name] = part(name) | {
            "runs": len(runs),
            "confidence": None if math.isnan(confidence) else round(confidence, 3),
        }

    always_on_w = float(energy_kwh["always_on"]) * WATT_SECONDS_PER_KWH / measured_s
    yearly_kwh = always_on_w * _HOURS_PER_YEAR / 1000
    summary = {
        "wattprint_summary": SUMMARY_FORMAT,
        "source": breakdown.source,
        "simulated": truth is not None,
        "start": index[0].isoformat(),
        "end": (index[-1] + pd.Timedelta(seconds=step_s)).isoformat(),
        "zone": str(index.tz),
        "period_s": breakdown.period_s,
        "measured_s": measured_s,
        "missing_s": len(index) * step_s - measured_s,
        "price_per_kwh": price,
        "energy_kwh": part("aggregate")["energy_kwh"],
        "cost": part("aggregate")["cost"],
        "appliances": appliances,
        "not_found": not_found,
        "always_on": part("always_on")
        | {
            "power_w": round(always_on_w, 1),
            "yearly_kwh": round(yearly_kwh, 1),
            "yearly_cost": cost(yearly_kwh),
        },
        "unexplained": part("unexplained"),
        "assumptions": breakdown.assumptions,
        "model": {"method": breakdown.card.method, "scores": breakdown.card.scores},
    }
    if truth is not None:
        true_kwh = truth.astype(float).sum() * step_s / WATT_SECONDS_PER_KWH
        summary["true_kwh"] = true_kwh.round(4).to_dict()
    return summary
