"""A breakdown's totals, as ``summary.json`` holds them."""

import math
from typing import Any

import numpy as np
import pandas as pd

from wattprint.billing.costs import Costs
from wattprint.billing.tariffs import tariff_for
from wattprint.disaggregation.features.seasonal import CLIMATE
from wattprint.disaggregation.loads.description import describe
from wattprint.disaggregation.result import Breakdown
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH

SUMMARY_FORMAT = 1
_HOURS_PER_YEAR = 8766


def summarise(
    breakdown: Breakdown, *, price: float | None = None, truth: pd.DataFrame | None = None
) -> dict[str, Any]:
    """Energy, its range, share and cost of each part.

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
    range_kwh = breakdown.range_kwh

    def part(name: str) -> dict[str, Any]:
        kwh = float(energy_kwh[name])
        share = kwh / (float(energy_kwh["aggregate"]) or 1)
        totals: dict[str, Any] = {"energy_kwh": round(kwh, 4), "share": round(share, 4)}
        if name in range_kwh.index:
            bounds = range_kwh.loc[name].round(4)
            totals["range_kwh"] = None if bounds.hasnans else bounds.tolist()
        return totals | (costs.of_part(power[name]) if costs else {"cost": None})

    not_found = breakdown.not_found
    appliances = {}
    for appliance in breakdown.appliances:
        name = appliance.name
        if name not in not_found:
            appliances[name] = part(name) | _use(breakdown, name)
            if costs and not (appliance.continuous or name in CLIMATE):  # these cannot wait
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
        "solar": _solar(breakdown),
        "appliances": appliances,
        "not_found": not_found,
        "not_resolvable": breakdown.not_resolvable,
        "always_on": part("always_on")
        | {
            "power_w": round(always_on_w, 1),
            "by_month_w": _means_by_month(power["always_on"], step_s),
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


def _use(breakdown: Breakdown, name: str) -> dict[str, Any]:
    """How often an appliance ran and, for a load, what it is like."""
    runs = breakdown.runs[breakdown.runs["appliance"] == name]
    confidence = float(runs["confidence"].mean())
    use = {
        "runs": len(runs),
        "confidence": None if math.isnan(confidence) else round(confidence, 3),
        "measured": name in breakdown.measured,
    }
    loads = [load for load in breakdown.profile.loads if load.name == name]
    return use | describe(loads, runs) if loads else use


def _means_by_month(power_w: pd.Series, step_s: int) -> dict[str, float]:
    """For each month of the home's clock that has a day of readings or more."""
    index = power_w.index
    months = pd.period_range(*index[[0, -1]].tz_localize(None), freq="M")
    starts = months.start_time.tz_localize(
        index.tz, ambiguous=np.ones(len(months), bool), nonexistent="shift_forward"
    )
    by_month_w = np.split(power_w.to_numpy(), index.searchsorted(starts[1:].as_unit(index.unit)))
    measured_w = (month_w[~np.isnan(month_w)] for month_w in by_month_w)
    return {
        str(month): round(float(month_w.mean(dtype=float)), 1)
        for month, month_w in zip(months, measured_w, strict=True)
        if len(month_w) * step_s >= 86_400
    }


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
        # No daylight is left out, but scripts that follow the first release's manual read these.
        "unresolved_s": 0,
        "unresolved_hours": {},
    }
