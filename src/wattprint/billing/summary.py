"""A breakdown's totals, as ``summary.json`` holds them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.billing.costs import Costs
from wattprint.billing.tariffs import Tariff
from wattprint.disaggregation.loads.description import describe
from wattprint.disaggregation.pipeline import Breakdown
from wattprint.errors import WattprintError
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH

SUMMARY_FORMAT = 1
_HOURS_PER_YEAR = 8766


def tariff_for(price: float | None, stated: Tariff | None) -> Tariff | None:
    """A flat ``price`` stands in for the home's prices, and leaves its other charges."""
    if price is not None and not 0 <= price < math.inf:
        raise WattprintError(
            f"The price cannot be {price}; give --price the cost of a kWh, such as 0.30."
        )
    return stated if price is None else replace(stated or Tariff(), price=price, bands=())


def summarise(
    breakdown: Breakdown, *, price: float | None = None, truth: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Energy, share and cost of each part, ready for JSON.

    ``price`` is the cost of one kWh in any currency, in place of the home's tariff. ``truth`` is a
    simulated home's true power on the index of ``breakdown.power``, and marks it as simulated.
    """
    tariff = tariff_for(price, breakdown.home.tariff)
    costs, power = tariff and Costs(breakdown, tariff), breakdown.power
    energy_kwh, step_s, index = breakdown.energy_kwh, breakdown.grid.step_s, power.index
    measured_s, solar = int(power["aggregate"].count()) * step_s, _solar(breakdown)

    def part(name: str) -> dict[str, Any]:
        kwh = float(energy_kwh[name])
        share = kwh / (float(energy_kwh["aggregate"]) or 1)
        cost = (
            {"cost": costs.total(power[name]), **costs.by_band(power[name])}
            if costs
            else {"cost": None}
        )
        return {"energy_kwh": round(kwh, 4), "share": round(share, 4), **cost}

    not_found, appliances = breakdown.not_found, {}
    for appliance in breakdown.appliances:
        if (name := appliance.name) in not_found:
            continue
        runs = breakdown.runs[breakdown.runs["appliance"] == name]
        confidence = float(runs["confidence"].mean())
        appliances[name] = part(name) | {
            "runs": len(runs),
            "confidence": None if math.isnan(confidence) else round(confidence, 3),
            **(
                describe(own, runs, measured_s / 86_400)
                if (own := [one for one in breakdown.profile.loads if one.name == name])
                else {}
            ),
            **(costs.saving(name) if costs and not appliance.continuous else {}),
        }

    always_on_w = float(energy_kwh["always_on"]) * WATT_SECONDS_PER_KWH / max(measured_s, 1)
    yearly_kwh, whole = always_on_w * _HOURS_PER_YEAR / 1000, part("aggregate")
    summary = {
        "wattprint_summary": SUMMARY_FORMAT,
        "source": breakdown.source,
        "simulated": truth is not None,
        "start": index[0].isoformat(),
        "end": (index[-1] + pd.Timedelta(seconds=step_s)).isoformat(),
        "zone": str(index.tz),
        "period_s": breakdown.period_s,
        "measured_s": measured_s,
        "missing_s": len(index) * step_s - measured_s - (solar["unresolved_s"] if solar else 0),
        "price_per_kwh": round(costs.usual_price(), 6) if costs else None,
        "currency": tariff.currency if tariff else "",
        "energy_kwh": whole["energy_kwh"],
        "cost": whole["cost"],
        "bands": whole.get("bands"),
        "bill": costs.bill() if costs else None,
        "solar": solar,
        "appliances": appliances,
        "not_found": not_found,
        "not_resolvable": breakdown.not_resolvable,
        "always_on": part("always_on")
        | {
            "power_w": round(always_on_w, 1),
            "yearly_kwh": round(yearly_kwh, 1),
            "yearly_cost": round(yearly_kwh * costs.usual_price(), 4) if costs else None,
        },
        "unexplained": part("unexplained"),
        "assumptions": breakdown.assumptions,
        "model": {"method": breakdown.card.method, "scores": breakdown.scores},
    }
    if truth is not None:
        true_kwh = truth.astype(float).sum() * step_s / WATT_SECONDS_PER_KWH
        summary["true_kwh"] = true_kwh.round(4).to_dict()
    return summary


def _solar(breakdown: Breakdown) -> dict[str, Any] | None:
    """A solar home's flows, and the hours of each month in which its use cannot be told."""
    flows, step_s = breakdown.flows, breakdown.grid.step_s
    if flows is None:
        return None
    totals = flows.astype(float).sum() * step_s / WATT_SECONDS_PER_KWH
    hidden = flows["import_w"].notna() & breakdown.power["aggregate"].isna()
    clock = flows.index[hidden].tz_localize(None)
    hours = {}
    if "generation_w" not in flows:
        minutes = pd.Series(
            60 * clock.hour + clock.minute, clock.to_numpy().astype("datetime64[M]").astype(str)
        )
        for month, own in minutes.groupby(level=0):
            # On a clock far from the home's own, daylight may span midnight.
            times = np.unique(own)
            last = int(np.diff(times, append=times[0] + 1440).argmax())
            ends = (times[(last + 1) % len(times)], times[last] + -(-step_s // 60))
            hours[month] = [f"{at // 60:02}:{at % 60:02}" for at in ends]
    return {
        **{
            f"{name}_kwh": round(float(totals[f"{name}_w"]), 4) if f"{name}_w" in totals else None
            for name in ("import", "export", "generation")
        },
        "unresolved_s": int(hidden.sum()) * step_s,
        "unresolved_hours": hours,
    }
