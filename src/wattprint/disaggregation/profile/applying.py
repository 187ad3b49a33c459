"""Applying a model and a profile: a pure function of them and a finite window of the meter."""

from collections.abc import Sequence

import numpy as np

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.signature import LARGEST_PLUG_W, Load, appliances_for, power_of
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimator
from wattprint.disaggregation.methods.chunks import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.profile.parts import Parts, is_on_plug
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.pulses import Pulses
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

# A load takes no run from an appliance that could draw as much, unless the model doubts the run.
_AS_LARGE_SHARE = 0.72
_DOUBTED = 0.5


def apply_profile(
    estimators: Sequence[Estimator], meter: Meter, profile: HomeProfile, grid: Grid
) -> Parts:
    """The appliances and loads on ``grid``."""
    return add_loads(estimate_appliances(estimators, meter, profile, grid), profile)


def estimate_appliances(
    estimators: Sequence[Estimator], meter: Meter, profile: HomeProfile, grid: Grid
) -> Parts:
    """The model's own appliances, as far as readings of this grid's period can show them."""
    # Runs on a coarse grid show in much lower powers than on a fine one.
    by_slot = sorted(estimators, key=lambda estimator: estimator.slot_s)
    appliances = by_slot[-1 if grid.step_s > COARSE_S else 0].appliances
    meter_w = np.maximum(meter.timeline.mean(meter.power_w, grid), 0)
    power_w, confidence = np.zeros((2, len(appliances), grid.size), np.float32)
    if appliances:
        for estimator in estimators:
            _add_estimate(estimator, meter, profile, grid, power_w, confidence)
    power_w[np.isin([one.name for one in appliances], profile.absent)] = 0
    parts = Parts(grid, meter_w, appliances, fit_under(power_w, meter_w), confidence)
    return parts.only(np.logical_or.reduce(resolved_by(estimators, grid.step_s)))


def resolved_by(estimators: Sequence[Estimator], step_s: int) -> np.ndarray:
    """(estimators, appliances): whether each can name each at this period."""
    return np.array([one.resolves(max(step_s, COARSE_S))[:, 0] for one in estimators])


def add_loads(named: Parts, profile: HomeProfile, pulses: Pulses | None = None) -> Parts:
    """Add the profile's loads, which take back what the model gave to the wrong appliance."""
    if not profile.loads:
        return named
    claims_w = power_of(profile.loads, named.meter_w, named.grid.step_s, pulses)
    parts = named.extended([a for a in appliances_for(profile.loads) if a.name not in named.names])
    appliance_w = parts.power_w[: len(named.names)]
    taken_w = np.zeros(parts.grid.size, np.float32)
    claims = zip(profile.loads, claims_w, strict=True)
    for load, claim_w in sorted(claims, key=lambda claim: -claim[0].power_w):
        at = np.flatnonzero(claim_w)
        firm = _firm(named, profile, load, at)
        firm_w = appliance_w[:, at] * firm
        room_w = parts.meter_w[at] - taken_w[at] - firm_w.sum(axis=0)
        fits = room_w - profile.always_on_w > claim_w[at] / 2
        given_w = np.where(fits, np.minimum(claim_w[at], room_w), 0)
        left_w = np.maximum(room_w - given_w - profile.always_on_w, 0)
        left_w[~(given_w > 0)] = np.inf
        appliance_w[:, at] = firm_w + fit_under(appliance_w[:, at] * ~firm, left_w)
        if load.name:
            parts.power_w[parts.names.index(load.name), at] += given_w
        if load.name not in named.names:
            taken_w[at] += given_w
    return parts


def _firm(named: Parts, profile: HomeProfile, load: Load, at: np.ndarray) -> np.ndarray:
    """(appliances, samples): where each keeps its power whatever the load claims."""
    firm = np.zeros((len(named.appliances), len(at)), bool)
    for row, appliance in enumerate(named.appliances):
        could_draw_it = load.power_w <= LARGEST_PLUG_W or not is_on_plug(appliance)
        level_w = profile.level_w.get(appliance.name, np.inf)
        if appliance.continuous or appliance.name == load.name:
            firm[row] = True
        elif could_draw_it and level_w >= _AS_LARGE_SHARE * load.power_w:
            firm[row] = ~(named.confidence[row, at] < _DOUBTED)
    return firm


def _add_estimate(
    estimator: Estimator,
    meter: Meter,
    profile: HomeProfile,
    grid: Grid,
    power_w: np.ndarray,
    confidence: np.ndarray,
) -> None:
    """Add watts and confidence on ``grid``, wherever the readings suit the estimator."""
    if grid.step_s == estimator.slot_s:
        _add_slots(estimator, meter, profile, grid, power_w, confidence)
        return
    slots = meter.timeline.grid(estimator.slot_s, align=ALIGN_SLOTS)
    slot_w, slot_confidence = np.zeros((2, len(power_w), slots.size), np.float32)
    _add_slots(estimator, meter, profile, slots, slot_w, slot_confidence)
    timeline = Timeline.of_grid(slots)
    mean_w = np.fmax([timeline.mean(row, grid) for row in slot_w], 0)
    # A short run in a long interval is no less sure for being short.
    sure_w = np.array([timeline.mean(row, grid) for row in slot_w * slot_confidence])
    confidence[:] = np.where(mean_w > power_w, np.minimum(sure_w / (mean_w + 1e-6), 1), confidence)
    power_w += mean_w


def _add_slots(
    estimator: Estimator,
    meter: Meter,
    profile: HomeProfile,
    grid: Grid,
    power_w: np.ndarray,
    confidence: np.ndarray,
) -> None:
    level_w = np.array([profile.level_w.get(one.name, np.nan) for one in estimator.appliances])
    grids = plan_chunks(meter, estimator.chunk_slots, estimator.slot_s)
    for chunk in run_chunks(estimator, meter, grids, level_w):
        start = (chunk.grid.start_s - grid.start_s) // grid.step_s
        if -chunk.grid.size < start < grid.size:
            in_chunk = slice(max(-start, 0), grid.size - start)
            in_grid = slice(max(start, 0), start + chunk.grid.size)
            power_w[:, in_grid] += chunk.estimate.power_w[:, in_chunk]
            confidence[:, in_grid] += chunk.estimate.confidence[:, in_chunk]
