"""Applying a model and a home's profile: the part of the job that sees a finite window only."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.signature import LARGEST_PLUG_W, Load, appliances_for, power_of
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimator
from wattprint.disaggregation.methods.chunks import fit_under, plan_chunks, run_chunks
from wattprint.disaggregation.profile.learning import HomeProfile
from wattprint.timeseries.pulses import Pulses
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

# A load takes no run from an appliance that could draw as much, unless the model doubts the run.
_RIVAL_SHARE, _DOUBTED = 0.72, 0.5


@dataclass(frozen=True, eq=False)
class Parts:
    """The meter on ``grid``, with a row of watts and of confidence for each appliance."""

    grid: Grid
    meter_w: np.ndarray
    appliances: list[Appliance]
    power_w: np.ndarray
    confidence: np.ndarray

    @cached_property
    def names(self) -> list[str]:
        return [appliance.name for appliance in self.appliances]

    def explained(self, pulses: Pulses) -> np.ndarray:
        """The share of each pulse's energy that goes to appliances which someone starts."""
        given = np.zeros(len(pulses.start))
        for on_plug in (True, False):
            rows = [not one.continuous and _on_plug(one) == on_plug for one in self.appliances]
            if any(rows):
                summed = np.r_[0, np.nancumsum(self.power_w[rows].sum(axis=0), dtype=float)]
                fits = pulses.size_w <= (LARGEST_PLUG_W if on_plug else np.inf)
                given += (summed[pulses.stop] - summed[pulses.start]) * fits
        return np.minimum(given / pulses.energy, 1)

    def only(self, kept: np.ndarray) -> "Parts":
        appliances = [one for one, keep in zip(self.appliances, kept, strict=True) if keep]
        return (
            self
            if kept.all()
            else Parts(
                self.grid, self.meter_w, appliances, self.power_w[kept], self.confidence[kept]
            )
        )

    def columns(self, always_on_w: float) -> dict[str, np.ndarray]:
        rest_w = np.maximum(self.meter_w - self.power_w.sum(axis=0), 0)
        steady_w = np.minimum(rest_w, np.float32(always_on_w))
        named = dict(zip(self.names, self.power_w, strict=True))
        return {
            "aggregate": self.meter_w,
            **named,
            "always_on": steady_w,
            "unexplained": rest_w - steady_w,
        }


def named_parts(
    estimators: Sequence[Estimator], meter: Meter, profile: HomeProfile, grid: Grid
) -> Parts:
    """The model's own appliances."""
    # Runs on a coarse grid show in much lower powers than on a fine one.
    appliances = (max if grid.step_s > COARSE_S else min)(
        estimators, key=lambda one: one.slot_s
    ).appliances
    meter_w = np.maximum(meter.timeline.mean(meter.power_w, grid), 0)
    power_w, confidence = np.zeros((2, len(appliances), grid.size), np.float32)
    for estimator in estimators if appliances else ():
        _add_estimate(estimator, meter, profile, grid, power_w, confidence)
    power_w[np.isin([one.name for one in appliances], profile.absent)] = 0
    return Parts(grid, meter_w, appliances, fit_under(power_w, meter_w), confidence)


def with_loads(parts: Parts, profile: HomeProfile, pulses: Pulses | None = None) -> Parts:
    """Add the profile's loads, which take back what the model gave to the wrong appliance."""
    loads_w = power_of(profile.loads, parts.meter_w, parts.grid.step_s, pulses)
    if not len(loads_w):
        return parts
    added = [one for one in appliances_for(profile.loads) if one.name not in parts.names]
    power_w = np.vstack(
        [parts.power_w, np.broadcast_to(0 * parts.meter_w, (len(added), parts.grid.size))]
    )
    confidence = np.vstack(
        [parts.confidence, np.full((len(added), parts.grid.size), np.nan, np.float32)]
    )
    names, taken_w = (
        [*parts.names, *(one.name for one in added)],
        np.zeros(parts.grid.size, np.float32),
    )
    for load, claim_w in sorted(
        zip(profile.loads, loads_w, strict=True), key=lambda pair: -pair[0].power_w
    ):
        at = np.flatnonzero(claim_w)
        own_w = power_w[: len(parts.names), at]
        firm = _firm(parts, profile, load, at)
        room_w = parts.meter_w[at] - taken_w[at] - (own_w * firm).sum(axis=0)
        given_w = np.where(
            room_w - profile.always_on_w > claim_w[at] / 2, np.minimum(claim_w[at], room_w), 0
        )
        left_w = np.where(
            given_w > 0, np.maximum(room_w - given_w - profile.always_on_w, 0), np.inf
        )
        power_w[: len(parts.names), at] = own_w * firm + fit_under(own_w * ~firm, left_w)
        if load.name:
            power_w[names.index(load.name), at] += given_w
        taken_w[at] += 0 if load.name in parts.names else given_w
    return replace(
        parts,
        appliances=[*parts.appliances, *added],
        power_w=fit_under(power_w, parts.meter_w),
        confidence=confidence,
    )


def _on_plug(appliance: Appliance) -> bool:
    return appliance.name in STANDARD


def _firm(parts: Parts, profile: HomeProfile, load: Load, at: np.ndarray) -> np.ndarray:
    """(appliances, samples): where each keeps its power whatever the load claims."""
    too_large = load.power_w > LARGEST_PLUG_W
    levels_w = [
        0 if too_large and _on_plug(one) else profile.level_w.get(one.name, np.inf)
        for one in parts.appliances
    ]
    rivals = np.array(levels_w).reshape(-1, 1) >= _RIVAL_SHARE * load.power_w
    steady = np.array(
        [one.continuous or one.name == load.name for one in parts.appliances], bool
    ).reshape(-1, 1)
    return steady | (rivals & ~(parts.confidence[:, at] < _DOUBTED))


def _add_estimate(
    estimator: Estimator,
    meter: Meter,
    profile: HomeProfile,
    grid: Grid,
    power_w: np.ndarray,
    confidence: np.ndarray,
) -> None:
    """Add watts and confidence on ``grid``, wherever the readings suit the estimator."""
    slot_s = estimator.slot_s
    level_w = np.array([profile.level_w.get(one.name, np.nan) for one in estimator.appliances])
    chunks = run_chunks(
        estimator, meter, plan_chunks(meter, estimator.chunk_slots, slot_s), level_w
    )
    if grid.step_s == slot_s:
        for chunk in chunks:
            start = (chunk.grid.start_s - grid.start_s) // slot_s
            if not -chunk.grid.size < start < grid.size:
                continue
            own, there = (
                slice(max(-start, 0), grid.size - start),
                slice(max(start, 0), start + chunk.grid.size),
            )
            power_w[:, there] += chunk.estimate.power_w[:, own]
            confidence[:, there] += chunk.estimate.confidence[:, own]
        return
    whole = meter.timeline.grid(slot_s, align=ALIGN_SLOTS)
    parts, slots = np.zeros((2, len(level_w), whole.size), np.float32), Timeline.of_grid(whole)
    _add_estimate(estimator, meter, profile, whole, *parts)
    means_w = np.fmax([slots.mean(row, grid) for row in parts[0]], 0)
    # A short run in a long interval is no less sure for being short.
    sure_w = np.array([slots.mean(row, grid) for row in parts[0] * parts[1]])
    confidence[:] = np.where(
        means_w > power_w, np.minimum(sure_w / (means_w + 1e-6), 1), confidence
    )
    power_w += means_w
