"""A breakdown's totals, as ``summary.json`` holds them."""

import math
from typing import Any

import pandas as pd

from wattprint.billing.costs import Costs
from wattprint.billing.tariffs import tariff_for
from wattprint.disaggregation.loads.description import describe
from wattprint.disaggregation.result import Breakdown
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH

SUMMARY_FORMAT = 1
_HOURS_PER_YEAR = 8766


def summarise(
    breakdown: Breakdown, *, price: float | None = None, truth: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Energy, share and cost of each part.

    Parameters
    ----------
    breakdown
        From :func:`disaggregate`.
    price
        The cost of one kWh in any currency, in place of the home's tariff.
    truth
        A simulated home's true power, on the index of ``breakdown.power``. It marks the summary
        as simulated.

    Returns
    -------
    dict
        The contents of ``summary.json``.

    Examples
    --------
    >>> import wattprint
    >>> breakdown = wattprint.disaggregate(wattprint.simulate_home(days=2)["aggregate"])
    >>> summary = wattprint.summarise(breakdown, price=0.5)
    >>> round(summary["cost"] / summary["energy_kwh"], 2)
    0.5
    """
    tariff = tariff_for(price, breakdown.home.tariff)
    costs = Costs(breakdown, tariff) if tariff else None
    power = breakdown.power
    index = power.index
    step_s = breakdown.grid.step_s
    energy_kwh = breakdown.energy_kwh
    measured_s = int(power["aggregate"].count()) * step_s
    solar = _solar(breakdown)

    def part(name: str) -> dict[str, Any]:
        kwh = float(energy_kwh[name])
        share = kwh / (float(energy_kwh["aggregate"]) or 1)
        totals: dict[str, Any] = {"energy_kwh": round(kwh, 4), "share": round(share, 4)}
        if not costs:
            return totals | {"cost": None}
        return totals | {"cost": costs.total(power[name])} | costs.by_band(power[name])

    not_found = breakdown.not_found
    appliances = {}
    for appliance in breakdown.appliances:
        name = appliance.name
        if name not in not_found:
            appliances[name] = part(name) | _use(breakdown, name, measured_s / 86_400)
            if costs and not appliance.continuous:
                appliances[name] |= costs.saving(name)

    always_on_w = float(energy_kwh["always_on"]) * WATT_SECONDS_PER_KWH / max(measured_s, 1)
    yearly_kwh = always_on_w * _HOURS_PER_YEAR / 1000
    whole = part("aggregate")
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


def _use(breakdown: Breakdown, name: str, days: float) -> dict[str, Any]:
    """How often an appliance ran and, for a load, what it is like."""
    runs = breakdown.runs[breakdown.runs["appliance"] == name]
    confidence = float(runs["confidence"].mean())
    use = {
        "runs": len(runs),
        "confidence": None if math.isnan(confidence) else round(confidence, 3),
    }
    loads = [load for load in breakdown.profile.loads if load.name == name]
    return use | describe(loads, runs, days) if loads else use


def _solar(breakdown: Breakdown) -> dict[str, Any] | None:
    """The flows of a home with panels or a battery, and how far its use is known."""
    supply = breakdown.profile.supply
    if breakdown.flows is None and supply == "grid":
        return None
    flows = breakdown.flows
    if flows is None:
        flows = breakdown.power[["aggregate"]].set_axis(["import_w"], axis=1)
    kwh = (flows.astype(float).sum() * breakdown.grid.step_s / WATT_SECONDS_PER_KWH).round(4)
    return {
        **{f"{name}_kwh": kwh.get(f"{name}_w") for name in ("import", "export", "generation")},
        "estimated": supply == "solar",
        "hidden_by": {"hidden_solar": "panels", "battery": "battery"}.get(supply),
        "unresolved_s": 0,
        "unresolved_hours": {},
    }
