"""Cutting an appliance's runs out of a meter, by the times given or by its plug's history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S, Slots, working_level
from wattprint.disaggregation.inputs.appliances import LARGE, Appliance, true_spans
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate
from wattprint.disaggregation.training.choice import standard_appliance
from wattprint.errors import WattprintError, option
from wattprint.timeseries.timeline import Grid, Timeline

HOUR_SLOTS = 3600 // SLOT_S
MOST_RUN_HOURS = 12
# How far a run may start or end from the time that the householder gave.
_SLACK_SLOTS = 150 // SLOT_S
_LONG_RUN_S = 1200

Time = str | datetime | np.datetime64


@dataclass(frozen=True)
class Run:
    """One run's own mean, least and most watts in each slot, and whether it counts as on."""

    watts: np.ndarray
    on: np.ndarray


@dataclass(frozen=True)
class Examples:
    """An appliance's runs, and its watts over the grid to learn from, NaN where not known."""

    appliance: Appliance
    runs: list[Run]
    truth_w: np.ndarray


@dataclass(frozen=True)
class KnownAppliances:
    """The appliances that the model knows already, and its estimate of them in this home."""

    appliances: Sequence[Appliance]
    estimate: Callable[[Slots], Estimate]


def spans_of_times(runs: Sequence[tuple[Time, Time]], meter: Meter) -> np.ndarray:
    """Each run's start and end in seconds since 1970, shape (runs, 2)."""
    spans_s = []
    for start, end in runs:
        try:
            start_s = _epoch_s(start, meter)
            end_s = _epoch_s(end, meter)
        except ValueError as error:
            raise WattprintError(
                f"{start} to {end} are no times on the meter's clock; "
                "write them like 2024-05-01 18:05."
            ) from error
        if not 0 <= end_s - start_s <= MOST_RUN_HOURS * 3600:
            raise WattprintError(
                f"A run cannot last from {start} to {end}; give its start and then its end, "
                f"within {MOST_RUN_HOURS} hours."
            )
        spans_s.append((start_s, end_s))
    return np.array(spans_s)


def examples_from_times(
    name: str, spans_s: np.ndarray, meter: Meter, known: KnownAppliances, grid: Grid
) -> Examples:
    """Each run is what the meter shows above the level around it, less the other appliances."""
    cuts = [_cut_run(name, start_s, end_s, meter, known) for start_s, end_s in spans_s]
    power_w = np.concatenate([watts[0] for _, watts in cuts])
    usual_slots = np.median([watts.shape[1] for _, watts in cuts])
    appliance = _describe(name, power_w, usual_slots)
    truth_w = np.full(grid.size, np.nan, np.float32)
    runs = []
    for part, watts in cuts:
        # A programme runs throughout, however little it draws beside the meter's other loads.
        if appliance.shortest_run_s > 600:
            watts[0, 1:-1] = np.maximum(watts[0, 1:-1], appliance.on_w)
        runs.append(Run(watts.astype(np.float32), watts[0] >= appliance.on_w))
        first = (part.start_s - grid.start_s) // SLOT_S
        if 0 <= first <= grid.size - part.size:
            truth_w[first : first + part.size] = watts[0]
    return Examples(appliance, runs, truth_w)


def examples_from_plug(
    name: str, plug: pd.Series, meter: Meter, home: Slots, grid: Grid
) -> Examples:
    """Each run is what the plug shows above its stand-by. ``home`` is the meter on ``grid``."""
    own = Slots.of_readings(Timeline.of_readings(plug), plug.to_numpy(float), grid)
    if np.count_nonzero(~np.isnan(own.mean_w + home.mean_w)) < HOUR_SLOTS:
        raise WattprintError(
            f"The plug's history and {meter.source} share under an hour; give the same days, "
            f"and check {option('tz')}."
        )
    watts = np.maximum(own.watts() - np.nanquantile(own.mean_w, 0.05), 0)
    power_w = watts[0]
    active_w = power_w[power_w > 10]
    if len(active_w) < 2:
        raise WattprintError(
            "The plug's history holds no run; give days on which the appliance ran, "
            "and check the plug's unit."
        )
    rough_spans = Appliance(name, 10, shortest_pause_s=600).find_runs(power_w, SLOT_S)
    appliance = _describe(name, active_w, np.median(np.diff(rough_spans)))
    joining_bursts = replace(appliance, shortest_pause_s=max(appliance.shortest_pause_s, 180))
    runs = []
    for first, stop in joining_bursts.find_runs(power_w, SLOT_S):
        part = np.nan_to_num(watts[:, max(first - 1, 0) : stop + 1])
        if part.shape[1] < MOST_RUN_HOURS * HOUR_SLOTS:
            runs.append(Run(part, part[0] >= appliance.on_w))
    if not runs:
        raise WattprintError("The plug's history holds no whole run; give more days.")
    exceeds_meter = power_w > 1.5 * home.mean_w
    if exceeds_meter[power_w >= appliance.on_w].mean() > 0.5:
        raise WattprintError(
            f"The plug mostly shows more power than {meter.source} does; "
            "check their clocks and the plug's unit."
        )
    return Examples(appliance, runs, power_w)


def _epoch_s(time: Time, meter: Meter) -> float:
    stamp = pd.Timestamp(time)
    if stamp.tz is None:
        stamp = stamp.tz_localize(meter.zone, ambiguous=True)
    return stamp.timestamp()


def _cut_run(
    name: str, start_s: float, end_s: float, meter: Meter, known: KnownAppliances
) -> tuple[Grid, np.ndarray]:
    """Where one run lies, with a slot to either side, and its mean, least and most watts."""
    around = Grid.covering(start_s - 4 * 3600, end_s + 4 * 3600, SLOT_S, align=ALIGN_SLOTS)
    slots = Slots.of_meter(meter, around)
    first = round((start_s - around.start_s) / SLOT_S)
    stop = max(round((end_s - around.start_s) / SLOT_S), first + 1)
    when = pd.Timestamp(start_s, unit="s", tz="UTC").tz_convert(meter.zone)
    place_and_remedy = f"at {when:%Y-%m-%d %H:%M}; check the time and {option('tz')}."
    if np.isnan(slots.mean_w[first:stop]).mean() > 0.3:
        raise WattprintError(f"{meter.source} has no readings for the run {place_and_remedy}")

    is_long = (stop - first) * SLOT_S > _LONG_RUN_S
    gapless = pd.DataFrame(slots.watts().T).ffill().bfill().to_numpy().T
    watts = gapless - _other_appliances_w(name, slots, known, is_long=is_long)
    watts = np.maximum(watts - _floor_w(watts[0], first, stop), 0)
    peak_w = watts[0, first - _SLACK_SLOTS : stop + _SLACK_SLOTS].max()
    if peak_w < 25:
        raise WattprintError(f"{meter.source} shows nothing switching on {place_and_remedy}")
    first, stop = _snap_to_pulses(watts[0] > 0.25 * peak_w, first, stop, is_long=is_long)
    return around.part(first - 1, stop + 1), watts[:, first - 1 : stop + 1]


def _other_appliances_w(
    name: str, slots: Slots, known: KnownAppliances, *, is_long: bool
) -> np.ndarray:
    """What cannot be the run's own: a fridge, and during a long run a sure kettle or its like."""
    is_other = np.array([one.name != name for one in known.appliances], bool)
    continuous = np.array([one.continuous for one in known.appliances], bool)
    brief = np.array([_is_brief(one) for one in known.appliances], bool) & ~continuous
    estimate = known.estimate(slots)
    others_w = (is_other & continuous) @ estimate.power_w
    if is_long:
        others_w += (is_other & brief) @ (estimate.power_w * (estimate.confidence > 0.8))
    return np.nan_to_num(others_w)


def _is_brief(appliance: Appliance) -> bool:
    return appliance.shortest_run_s < 60 and appliance.name not in LARGE


def _floor_w(power_w: np.ndarray, first: int, stop: int) -> float:
    """The least power during a run, kept between the levels just before and just after it."""
    margin = _SLACK_SLOTS + 6
    before_w = np.quantile(power_w[first - margin : first + 1], 0.25)
    after_w = np.quantile(power_w[stop - 1 : stop + margin], 0.25)
    lower_w, higher_w = sorted((before_w, after_w))
    return min(higher_w, max(lower_w, power_w[first:stop].min()))


def _snap_to_pulses(high: np.ndarray, first: int, stop: int, *, is_long: bool) -> tuple[int, int]:
    """Times are given to the minute, so a run reaches as far as its pulses do, within reason."""
    reach = 0 if is_long else _SLACK_SLOTS
    pulses = true_spans(high)
    pulses = pulses[(pulses[:, 1] > first - reach) & (pulses[:, 0] < stop + reach)]
    if not len(pulses):
        return first, stop
    rise = max(pulses[0, 0], first - _SLACK_SLOTS)
    fall = min(pulses[-1, 1], stop + _SLACK_SLOTS)
    if is_long:  # a programme's quiet start and end are part of it
        return min(first, rise), max(stop, fall)
    return rise, fall


def _describe(name: str, power_w: np.ndarray, usual_slots: float) -> Appliance:
    standard = standard_appliance(name, power_w)
    if standard:
        return standard
    level_w = working_level(power_w, 10)
    # Well under its lowest phase, part of which the network may have given to the fridge.
    lowest_phase_w = np.quantile(power_w[power_w >= 0.08 * level_w], 0.2)
    on_w = round(float(max(min(0.2 * level_w, lowest_phase_w / 2), 10)), 1)
    usual_s = float(usual_slots) * SLOT_S
    return Appliance(name, on_w, shortest_pause_s=min(usual_s / 2, 600))
