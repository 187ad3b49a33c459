"""A first look at a home: which appliances it has, their working levels, its always-on load."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S, Slots, working_level
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chunks import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.methods.presence import presence_probability
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.timeline import Grid

# A longer recording is sampled in stretches of about three days, spread evenly over it.
_STRETCH_SLOTS = 8192
_MOST_SLOTS = 30 * _STRETCH_SLOTS
_SURE_PROBABILITY = 0.6


def survey(estimator: Estimator, meter: Meter, *, has: Collection[str] = ()) -> HomeProfile:
    """Run the estimator once without knowing the home, and sum up what it is sure of.

    It rules out nothing that is in ``has``, nor what readings of this period cannot show.
    """
    if estimator.presence is None:
        grids = _stretches(estimator, meter)
        meter_w = np.concatenate(
            [Slots.of_meter(meter, grid, estimator.periods_s).mean_w for grid in grids]
        )
        return HomeProfile(always_on_level(meter_w, estimator.slot_s))

    meter_w, estimate = first_pass(estimator, meter)
    if not len(meter_w):
        return HomeProfile(0.0)
    period_s = min(meter.output_step_s, estimator.periods_s[1])
    probability = presence_probability(
        estimator.presence, estimate.confidence, estimate.running_w, estimator.slot_s, period_s
    )
    resolved = estimator.resolves(period_s)[:, 0]
    presence = {}
    absent = []
    levels_w = {}
    for row, appliance in enumerate(estimator.appliances):
        if not resolved[row]:
            continue
        presence[appliance.name] = round(float(probability[row]), 3)
        if probability[row] < 0.5 and appliance.name not in has:
            absent.append(appliance.name)
            estimate.power_w[row] = 0
        elif not appliance.continuous and estimator.slot_s == SLOT_S:
            sure_w = estimate.power_w[row][estimate.confidence[row] >= _SURE_PROBABILITY]
            level_w = working_level(sure_w, appliance.on_w)
            if not np.isnan(level_w):
                levels_w[appliance.name] = round(level_w, 1)
    rest_w = meter_w - fit_under(estimate.power_w, meter_w).sum(axis=0)
    always_on_w = always_on_level(rest_w, estimator.slot_s)
    return HomeProfile(always_on_w, tuple(absent), levels_w, presence=presence)


def first_pass(estimator: Estimator, meter: Meter) -> tuple[np.ndarray, Estimate]:
    """The meter and the estimate made without any level, over the measured slots of a sample."""
    unknown_w = np.full(len(estimator.appliances), np.nan)
    chunks = list(run_chunks(estimator, meter, _stretches(estimator, meter), unknown_w))
    meter_w = np.concatenate([chunk.meter_w for chunk in chunks])
    measured = ~np.isnan(meter_w)
    parts = np.concatenate([chunk.estimate for chunk in chunks], axis=-1)
    return meter_w[measured], Estimate(*parts.compress(measured, axis=-1))


def estimate_home(estimator: Estimator, meter: Meter, *, has: Collection[str] = ()) -> pd.DataFrame:
    """One estimator's own watts on its slots, after its survey and before any other has a say."""
    profile = survey(estimator, meter, has=has)
    names = [appliance.name for appliance in estimator.appliances]
    level_w = np.array([profile.level_w.get(name, np.nan) for name in names])
    present = ~np.isin(names, profile.absent)[:, None]
    grids = plan_chunks(meter, estimator.chunk_slots, estimator.slot_s)
    tables = []
    for chunk in run_chunks(estimator, meter, grids, level_w):
        power_w = fit_under(chunk.estimate.power_w * present, chunk.meter_w)
        tables.append(pd.DataFrame(power_w.T, chunk.grid.index(meter.zone), names))
    return pd.concat(tables)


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
