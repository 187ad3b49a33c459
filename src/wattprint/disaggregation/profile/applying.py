"""Applying a model and a profile: a pure function of them and a finite window of the meter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimator
from wattprint.disaggregation.methods.chunks import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.methods.seasonal import LargeLoads, SeasonalEstimator
from wattprint.disaggregation.profile.claims import add_loads
from wattprint.disaggregation.profile.fusion import has_cooling, with_large_loads, with_large_rows
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.disaggregation.profile.supply import own_use
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline


@dataclass(frozen=True)
class Networks:
    """A model made ready for one meter. The first of ``estimators`` is the one to learn with."""

    estimators: Sequence[Estimator]
    seasonal: SeasonalEstimator

    @property
    def names(self) -> list[str]:
        """Every part that the model knows."""
        own = [appliance.name for appliance in self.estimators[0].appliances]
        return list(dict.fromkeys([*own, *self.seasonal.parts]))


def apply_profile(networks: Networks, meter: Meter, profile: HomeProfile, grid: Grid) -> Parts:
    """The home's use, and its parts, on ``grid``."""
    large = estimate_large_loads(networks.seasonal, meter, profile, grid)
    use = own_use(meter, profile, large)
    parts = estimate_appliances(networks.estimators, use, profile, grid)
    parts = with_large_rows(parts, networks.seasonal, profile, large)
    return add_loads(with_large_loads(parts, networks.seasonal, use, profile, large), profile)


def estimate_large_loads(
    seasonal: SeasonalEstimator, meter: Meter, profile: HomeProfile, grid: Grid
) -> LargeLoads | None:
    """None if the profile has no seasons that this network can read."""
    if profile.seasons is None or profile.seasons.network != seasonal.network:
        return None
    return seasonal.apply(
        meter, profile.seasons, grid.start_s, grid.start_s + grid.size * grid.step_s
    )


def estimate_appliances(
    estimators: Sequence[Estimator], meter: Meter, profile: HomeProfile, grid: Grid
) -> Parts:
    """The model's own appliances, as far as readings of this grid's period can show them."""
    # Runs on a coarse grid show in much lower powers than on a fine one.
    by_slot = sorted(estimators, key=lambda estimator: estimator.slot_s)
    appliances = by_slot[-1 if grid.step_s > COARSE_S else 0].appliances
    meter_w = np.maximum(meter.timeline.mean(meter.power_w, grid), 0)
    power_w, confidence = np.zeros((2, len(appliances), grid.size), np.float32)
    resolved = resolved_by(estimators, grid.step_s)
    for estimator, own in zip(estimators, resolved, strict=True):
        if own.any():
            _add_estimate(estimator, meter, profile, grid, power_w, confidence)
    # The network's heating is cooling too, until the two are told apart.
    absent = set(profile.absent) - ({"heating"} if has_cooling(profile) else set())
    power_w[[appliance.name in absent for appliance in appliances]] = 0
    parts = Parts(grid, meter_w, appliances, fit_under(power_w, meter_w), confidence, meter)
    return parts.only(np.logical_or.reduce(resolved))


def resolved_by(estimators: Sequence[Estimator], step_s: int) -> np.ndarray:
    """(estimators, appliances): whether each can name each at this period."""
    return np.array([one.resolves(max(step_s, COARSE_S))[:, 0] for one in estimators])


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
