"""A first look at a home: which appliances it has, their working levels, its always-on load."""

import numpy as np

from wattprint.disaggregation.features.fine import SLOT_S, Slots, working_level
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chunks import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.timeline import COARSE_S, Grid

# A longer recording is sampled in stretches of about three days, spread evenly over it.
_STRETCH_SLOTS = 8192
_MOST_SLOTS = 30 * _STRETCH_SLOTS
_SURE_PROBABILITY = 0.6
_DOUBT = 0.7


def survey(estimator: Estimator, meter: Meter) -> HomeProfile:
    """Run the estimator once without knowing the home, and sum up what it is sure of."""
    grids = _stretches(estimator, meter)
    if estimator.least_sureness is None:
        meter_w = np.concatenate(
            [Slots.of_meter(meter, grid, estimator.periods_s).mean_w for grid in grids]
        )
        return HomeProfile(always_on_level(meter_w, estimator.slot_s))

    unknown_w = np.full(len(estimator.appliances), np.nan)
    chunks = list(run_chunks(estimator, meter, grids, unknown_w))
    meter_w = np.concatenate([chunk.meter_w for chunk in chunks])
    estimate = Estimate(*np.concatenate([chunk.estimate for chunk in chunks], axis=-1))
    days = np.count_nonzero(~np.isnan(meter_w)) * estimator.slot_s / 86_400
    least_score = _strictness(days, meter.output_step_s) * estimator.least_sureness
    doubtful = _presence_score(estimate) < least_score
    absent = []
    levels_w = {}
    for row, appliance in enumerate(estimator.appliances):
        if doubtful[row]:
            absent.append(appliance.name)
            estimate.power_w[row] = 0
        elif not appliance.continuous and estimator.slot_s == SLOT_S:
            sure_w = estimate.power_w[row][estimate.confidence[row] >= _SURE_PROBABILITY]
            level_w = working_level(sure_w, appliance.on_w)
            if not np.isnan(level_w):
                levels_w[appliance.name] = round(level_w, 1)
    rest_w = meter_w - fit_under(estimate.power_w, meter_w).sum(axis=0)
    return HomeProfile(always_on_level(rest_w, estimator.slot_s), tuple(absent), levels_w)


def always_on_level(rest_w: np.ndarray, slot_s: int) -> float:
    """The power that a typical day stays above nine tenths of the time."""
    measured_w = rest_w[~np.isnan(rest_w)]
    if not len(measured_w):
        return 0.0
    days = np.array_split(measured_w, max(1, round(len(measured_w) * slot_s / 86_400)))
    return round(float(np.median([np.quantile(day, 0.1) for day in days])), 1)


def _stretches(estimator: Estimator, meter: Meter) -> list[Grid]:
    stretch_slots = min(_STRETCH_SLOTS, estimator.chunk_slots)
    grids = plan_chunks(meter, stretch_slots, estimator.slot_s)
    most = _MOST_SLOTS // stretch_slots
    if len(grids) <= most:
        return grids
    if meter.seconds_within(estimator.periods_s) < 0.5 * meter.seconds_within((-1, np.inf)):
        # Most stretches have readings of another period only.
        grids = [
            g
            for g in grids
            if not np.isnan(Slots.of_meter(meter, g, estimator.periods_s).mean_w).all()
        ]
    spread = np.linspace(0, len(grids) - 1, min(len(grids), most)).round().astype(int)
    return [grids[place] for place in spread]


def _strictness(days: float, step_s: int) -> float:
    """A short recording is weak evidence of absence, and a slow meter makes the model less sure."""
    slowness = step_s / SLOT_S if step_s <= COARSE_S else 1
    return (1 - _DOUBT / np.sqrt(max(days, 0.1))) / slowness**0.25


def _presence_score(estimate: Estimate) -> np.ndarray:
    """For each appliance, the share of its expected energy that the model expects to be right.

    A real appliance's runs are mostly certain and dwarf the doubtful ones. Where there is none,
    only look-alikes remain, and the model hedges on them.
    """
    expected_w = np.nansum(estimate.confidence * estimate.running_w, axis=1)
    right_w = np.nansum(estimate.confidence**2 * estimate.running_w, axis=1)
    return right_w / np.maximum(expected_w, 1)
