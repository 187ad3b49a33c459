"""Cutting an appliance's runs out of a meter, by the times given or by its plug's history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S, Slots, working_level
from wattprint.disaggregation.inputs.appliances import (
    STANDARD,
    Appliance,
    kind_of,
    true_spans,
)
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimator
from wattprint.errors import WattprintError
from wattprint.timeseries.timeline import Grid, Timeline

MOST_RUN_HOURS, _SLACK_S = 12, 150


@dataclass(frozen=True)
class Run:
    """One run's own mean, least and most watts in each slot, and whether it counts as on."""

    watts: np.ndarray
    on: np.ndarray


def marked_spans_s(runs: Sequence[tuple[Any, Any]], meter: Meter) -> np.ndarray:
    def instant(value: Any) -> float:
        stamp = pd.Timestamp(value)
        return (stamp if stamp.tz else stamp.tz_localize(meter.zone, ambiguous=True)).timestamp()

    spans_s = []
    for start, end in runs:
        try:
            spans_s.append((instant(start), instant(end)))
        except ValueError as error:
            raise WattprintError(
                f"{start} to {end} are no times on the meter's clock; "
                "write them like 2024-05-01 18:05."
            ) from error
        if not 0 <= spans_s[-1][1] - spans_s[-1][0] <= MOST_RUN_HOURS * 3600:
            raise WattprintError(
                f"A run cannot last from {start} to {end}; give its start and then its end, "
                f"within {MOST_RUN_HOURS} hours."
            )
    return np.array(spans_s)


def runs_from_marks(
    name: str, spans_s: np.ndarray, meter: Meter, base: Estimator, level_w: np.ndarray, grid: Grid
) -> tuple[list[Run], Appliance, np.ndarray]:
    """Each run is what the meter shows above the level around it, less the other appliances."""
    traces = []
    others = np.array([one.name != name and one.continuous for one in base.appliances], np.float32)
    brief = np.array(
        [
            one.name != name and one.shortest_run_s < 60 and not one.continuous
            for one in base.appliances
        ],
        np.float32,
    )
    for start_s, end_s in spans_s:
        around = Grid.covering(start_s - 4 * 3600, end_s + 4 * 3600, SLOT_S, align=ALIGN_SLOTS)
        slots = meter.slots(around)
        first, stop = (round((at_s - around.start_s) / SLOT_S) for at_s in (start_s, end_s))
        stop, slack = max(stop, first + 1), _SLACK_S // SLOT_S
        when = pd.Timestamp(start_s, unit="s", tz="UTC").tz_convert(meter.zone)
        if np.isnan(slots.mean_w[first:stop]).mean() > 0.3:
            raise WattprintError(
                f"{meter.source} has no readings for the run at {when:%Y-%m-%d %H:%M}; "
                "check the time and --tz."
            )
        long = (stop - first) * SLOT_S > 1200
        estimate = base(slots, level_w)
        watts = pd.DataFrame(np.array(slots[:3]).T).ffill().bfill().to_numpy().T - np.nan_to_num(
            others @ estimate.power_w
            + long * brief @ (estimate.power_w * (estimate.confidence > 0.8))
        )
        sides = (watts[0, first - slack - 6 : first + 1], watts[0, stop - 1 : stop + slack + 6])
        floor_w = min(np.quantile(side, 0.25) for side in sides)
        floor_w = min(
            max(np.quantile(side, 0.25) for side in sides), max(floor_w, watts[0, first:stop].min())
        )
        own = np.maximum(watts - floor_w, 0)
        peak_w = own[0, first - slack : stop + slack].max()
        if peak_w < 25:
            raise WattprintError(
                f"{meter.source} shows nothing switching on at {when:%Y-%m-%d %H:%M}; "
                "check the time and --tz."
            )
        # Times are given to the minute, so a run reaches as far as its pulses do, within reason.
        pulses = true_spans(own[0] > 0.25 * peak_w)
        pulses = pulses[
            (pulses[:, 1] > first - slack * (not long)) & (pulses[:, 0] < stop + slack * (not long))
        ]
        if len(pulses):
            rise, fall = max(pulses[0, 0], first - slack), min(pulses[-1, 1], stop + slack)
            first, stop = (min(first, rise), max(stop, fall)) if long else (rise, fall)
        traces.append((around.part(first - 1, stop + 1), own[:, first - 1 : stop + 1]))
    appliance = _describe(
        name,
        np.concatenate([own[0] for _, own in traces]),
        np.median([own.shape[1] for _, own in traces]),
    )
    truth_w, examples = np.full(grid.size, np.nan, np.float32), []
    for part, own in traces:
        # A programme runs throughout, however little it draws beside the meter's other loads.
        if appliance.shortest_run_s > 600:
            own[0, 1:-1] = np.maximum(own[0, 1:-1], appliance.on_w)
        examples.append(Run(own.astype(np.float32), own[0] >= appliance.on_w))
        if 0 <= (at := (part.start_s - grid.start_s) // SLOT_S) <= grid.size - part.size:
            truth_w[at : at + part.size] = own[0]
    return examples, appliance, truth_w


def runs_from_plug(
    name: str, plug: pd.Series, meter: Meter, home: Slots, grid: Grid
) -> tuple[list[Run], Appliance, np.ndarray]:
    own = Slots.of_readings(Timeline.of_readings(plug), plug.to_numpy(float), grid)
    if np.count_nonzero(~np.isnan(own.mean_w + home.mean_w)) < 120:
        raise WattprintError(
            f"The plug's history and {meter.source} share under an hour; give the same days, "
            "and check --tz."
        )
    watts = np.maximum(np.array(own[:3]) - np.nanquantile(own.mean_w, 0.05), 0)
    active_w = watts[0][watts[0] > 10]
    if len(active_w) < 2:
        raise WattprintError(
            "The plug's history holds no run; give days on which the appliance ran, "
            "and check --plug-unit."
        )
    lengths = np.diff(Appliance(name, 10, 0, 600).find_runs(watts[0], SLOT_S))
    appliance = _describe(name, active_w, np.median(lengths))
    spans = replace(appliance, shortest_pause_s=max(appliance.shortest_pause_s, 180)).find_runs(
        watts[0], SLOT_S
    )
    parts = (np.nan_to_num(watts[:, max(first - 1, 0) : stop + 1]) for first, stop in spans)
    examples = [
        Run(part, part[0] >= appliance.on_w)
        for part in parts
        if part.shape[1] < MOST_RUN_HOURS * 120
    ]
    if not examples:
        raise WattprintError("The plug's history holds no whole run; give more days.")
    if np.nanmean((watts[0] > 1.5 * home.mean_w)[watts[0] >= appliance.on_w]) > 0.5:
        raise WattprintError(
            f"The plug mostly shows more power than {meter.source} does; "
            "check their clocks and --plug-unit."
        )
    return examples, appliance, watts[0]


def _describe(name: str, power_w: np.ndarray, usual_slots: float) -> Appliance:
    if kind_of(name) in STANDARD and (power_w >= STANDARD[kind_of(name)].on_w).any():
        return replace(STANDARD[kind_of(name)], name=name)
    usual_s = float(usual_slots) * SLOT_S
    return Appliance(
        name, round(max(0.2 * working_level(power_w, 10), 10), 1), 0, min(usual_s / 2, 600)
    )
