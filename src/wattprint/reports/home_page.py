"""The householder's report."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.loads.description import as_toml
from wattprint.disaggregation.result import Breakdown
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.reports.page import REST, looks_of, pack_series, render

# Even as pure noise, this many values and the chart library stay under 8 MB.
_MOST_TIMELINE_VALUES = 1_100_000
_MOST_RUNS = 2500
_SCORES_SHOWN = ("precision", "recall", "daily_error")


def home_page(breakdown: Breakdown, summary: Mapping[str, Any], truth: pd.DataFrame | None) -> str:
    power = breakdown.power
    step_s = breakdown.grid.step_s
    parts = _parts(breakdown, summary)
    # The steadiest loads go at the bottom of a stack, where they do not jolt the others.
    steady = ["always_on", *(one.name for one in breakdown.appliances if one.continuous)]
    stacked = sorted(parts, key=lambda part: [*steady, part["name"]].index(part["name"]))
    series_w = [power[part["name"]].to_numpy() for part in stacked]
    true_names = (
        [] if truth is None else [part["name"] for part in stacked if part["name"] in truth]
    )
    true_w = [] if truth is None else [truth[name].to_numpy() for name in true_names]
    flows = breakdown.flows
    # Generation follows the parts, as a last row.
    made_w = [] if flows is None else list(flows.filter(["generation_w"]).to_numpy().T)
    data = {
        "alwaysOnW": summary["always_on"]["by_month_w"],
        "parts": [{key: part[key] for key in ("name", "title", "colour")} for part in stacked],
        "truthOf": true_names,
        "timeline": pack_series(power.index, step_s, [*series_w, *true_w], _MOST_TIMELINE_VALUES),
        **_by_day_and_hour(power.index, step_s, [*series_w, *made_w]),
        **_runs(breakdown, steady),
    }
    return render(
        "home.html",
        summary=summary,
        parts=parts,
        loads=_loads(breakdown, parts),
        data=data,
        first=power.index[0],
        last=power.index[-1],
        days=summary["measured_s"] / 86_400,
    )


def _parts(breakdown: Breakdown, summary: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each found appliance, largest first, then the always-on load and the rest."""
    found = summary["appliances"]
    largest_first = sorted(found, key=lambda name: -found[name]["energy_kwh"])
    totals = found | {name: summary[name] for name in REST}
    looks = looks_of(totals)
    held_out = breakdown.scores.get("appliances", {})
    parts = []
    for name in [*largest_first, *REST]:
        scores = held_out.get(name, {})
        is_scored = all(scores.get(key) is not None for key in _SCORES_SHOWN)
        marks = {"scores": scores if is_scored else None, "measured": name in breakdown.measured}
        parts.append(totals[name] | looks[name] | marks)
    return parts


def _loads(breakdown: Breakdown, parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The loads that have no name yet, each with the lines that would give it one."""
    unnamed = {load.name: load for load in breakdown.profile.loads[len(breakdown.home.loads) :]}
    return [
        part
        | {
            "lines": as_toml(
                unnamed[part["name"]], "my " + part["name"].replace("load_", "appliance ")
            )
        }
        for part in parts
        if part["name"] in unnamed
    ]


def _by_day_and_hour(
    index: pd.DatetimeIndex, step_s: int, series_w: list[np.ndarray]
) -> dict[str, Any]:
    hours = index.tz_localize(None).to_numpy().astype("datetime64[h]").astype(np.int64)
    first_day = hours.min() // 24
    hours -= 24 * first_day
    days = int(hours.max()) // 24 + 1

    def by_hour(values: np.ndarray | None) -> np.ndarray:
        return np.bincount(hours, values, 24 * days).reshape(days, 24)

    sums_w = np.array([by_hour(np.nan_to_num(power_w)) for power_w in series_w])
    measured = by_hour(~np.isnan(series_w[0]))
    return {
        "days": np.datetime_as_string(
            (first_day + np.arange(days)).astype("datetime64[D]")
        ).tolist(),
        "dayKwh": (sums_w.sum(axis=2) * step_s / WATT_SECONDS_PER_KWH).round(3).tolist(),
        "dayHours": (measured.sum(axis=1) * step_s / 3600).round(1).tolist(),
        "hourW": (sums_w.sum(axis=1) / np.maximum(measured.sum(axis=0), 1)).round(1).tolist(),
    }


def _runs(breakdown: Breakdown, left_out: list[str]) -> dict[str, Any]:
    """The latest runs of the appliances that someone starts."""
    runs = breakdown.runs[~breakdown.runs["appliance"].isin(left_out)]
    latest = runs.iloc[::-1].head(_MOST_RUNS)
    names = [one.name for one in breakdown.appliances]
    columns = (
        pd.Index(names).get_indexer(latest["appliance"]),
        (latest["start"] - breakdown.power.index[0]).dt.total_seconds().astype(int),
        (latest["end"] - latest["start"]).dt.total_seconds().astype(int),
        latest["energy_kwh"].round(3),
        latest["confidence"].round(2).fillna(-1),
    )
    return {
        "classes": names,
        "runs": list(zip(*(column.tolist() for column in columns), strict=True)),
        "runCount": len(runs),
    }
