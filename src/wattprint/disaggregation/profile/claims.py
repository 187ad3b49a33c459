"""Finding the loads that a model's parts leave over, and giving a profile's loads their power.

A load that was found yields to the large parts, such as ``water_heater``. One that the householder
stated takes its pulses from them.
"""

from collections.abc import Sequence

import numpy as np

from wattprint.disaggregation.inputs.appliances import true_spans
from wattprint.disaggregation.loads.discovery import discover_loads
from wattprint.disaggregation.loads.samples import Samples, other_phases
from wattprint.disaggregation.loads.signature import (
    LARGEST_PLUG_W,
    Load,
    appliances_for,
    is_unnamed,
    least_pulse_w,
    power_of,
)
from wattprint.disaggregation.methods.chunks import fit_under
from wattprint.disaggregation.profile.parts import Parts, is_large, is_on_plug
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.pulses import Pulses, find_pulses, join_pulses

_LEAST_LOAD_W = 625
# A load takes no run from an appliance that could draw as much, unless the model doubts the run.
_AS_LARGE_SHARE = 0.72
_DOUBTED = 0.5
# A network's estimate of a pulse may be this much over the step that a load is known by.
_OVERSHOOT = 1.25
# And its edges may be this many samples early or late.
_EDGE_SLACK = 2


def find_loads(parts: Parts, stated: Sequence[Load]) -> tuple[tuple[Load, ...], Pulses | None]:
    """All the loads, and the pulses if those are the ones that the loads are drawn from."""
    step_s = parts.grid.step_s
    # Without a model's fridge to claim the small steps, those are loads too.
    least_w = _LEAST_LOAD_W if parts.appliances else _LEAST_LOAD_W / 8
    threshold_w = least_pulse_w([*stated, Load(None, least_w)])
    series_w = [_samples_of(parts).power_w, *other_phases(parts.readings, parts.grid)]
    phases = [find_pulses(power_w, step_s, threshold_w) for power_w in series_w]
    pulses = join_pulses(phases)
    large = _share_of_large(parts, pulses)
    loads = discover_loads(
        pulses,
        parts.meter_w,
        np.minimum(_share_of_others(parts, pulses) + large, 1),
        step_s,
        stated,
        least_w,
        large=large,
        phase=np.repeat(np.arange(len(phases)), [len(one.start) for one in phases]),
    )
    return loads, phases[0] if threshold_w == least_pulse_w(loads) else None


def add_loads(named: Parts, profile: HomeProfile, pulses: Pulses | None = None) -> Parts:
    """Add the profile's loads, which take back what the model gave to the wrong appliance."""
    if not profile.loads:
        return named
    grid = named.grid
    samples = _samples_of(named)
    claims_w = samples.on_grid(power_of(profile.loads, samples.power_w, grid.step_s, pulses))
    parts = named.extended([a for a in appliances_for(profile.loads) if a.name not in named.names])
    appliance_w = parts.power_w[: len(named.names)]
    large = [row for row, appliance in enumerate(named.appliances) if is_large(appliance)]
    taken_w = np.zeros(grid.size, np.float32)
    claims = zip(profile.loads, claims_w, strict=True)
    for load, claim_w in sorted(claims, key=lambda one: (is_unnamed(one[0].name), -one[0].power_w)):
        claim = _Claim(claim_w * ~np.isnan(parts.meter_w))
        own = [row for row, name in enumerate(named.names) if name == load.name]
        if is_unnamed(load.name):
            claim.yield_to(appliance_w, large)
        else:
            claim.deduct(appliance_w, own)
            claim.take_from(appliance_w, [row for row in large if row not in own])
        at = claim.at
        always_on_w = profile.always_on_at(grid.start_s + grid.step_s * at)
        firm = _firm(named, profile, load, at)
        firm_w = appliance_w[:, at] * firm
        room_w = parts.meter_w[at] - taken_w[at] - firm_w.sum(axis=0)
        fits = room_w - always_on_w > claim.power_w / 2
        given_w = np.where(fits, np.clip(room_w, 0, claim.power_w), 0)
        left_w = np.maximum(room_w - given_w - always_on_w, 0)
        left_w[~(given_w > 0)] = np.inf
        appliance_w[:, at] = firm_w + fit_under(appliance_w[:, at] * ~firm, left_w)
        if load.name:
            parts.power_w[parts.names.index(load.name), at] += given_w
        if not own:
            taken_w[at] += given_w
    return parts


class _Claim:
    """The ``power_w`` that one load asks for ``at`` the samples of its pulses."""

    def __init__(self, drawn_w: np.ndarray) -> None:
        self.at = np.flatnonzero(drawn_w > 0)
        self.power_w = drawn_w[self.at]
        self._start, self._stop = true_spans(drawn_w > 0).T
        self._pulse = np.repeat(np.arange(len(self._start)), self._stop - self._start)

    def yield_to(self, appliance_w: np.ndarray, rows: list[int]) -> None:
        """Give up what these appliances have, and any pulse that is mostly theirs."""
        theirs_w = self._rises_w(appliance_w, rows).sum(axis=0)
        mostly = np.bincount(self._pulse, theirs_w - self.power_w / 2) > 0
        self.power_w = np.maximum(self.power_w - theirs_w, 0) * ~mostly[self._pulse]

    def deduct(self, appliance_w: np.ndarray, rows: list[int]) -> None:
        """Ask only for what these appliances do not have already."""
        self.power_w = np.maximum(self.power_w - self._rises_w(appliance_w, rows).sum(axis=0), 0)

    def take_from(self, appliance_w: np.ndarray, rows: list[int]) -> None:
        """Take the pulses out of these appliances, in place."""
        rises_w = self._rises_w(appliance_w, rows)
        appliance_w[np.array(rows, int)[:, None], self.at] -= fit_under(
            rises_w, _OVERSHOOT * self.power_w
        )

    def _rises_w(self, appliance_w: np.ndarray, rows: list[int]) -> np.ndarray:
        """(rows, samples): how far each stands above its own level around the pulse."""
        rises_w = np.zeros((len(rows), len(self.at)), np.float32)
        for rise_w, row in zip(rises_w, rows, strict=True):
            around_w = _level_around(appliance_w[row], self._start, self._stop)
            rise_w[:] = np.fmax(appliance_w[row, self.at] - around_w[self._pulse], 0)
        return rises_w


def _samples_of(parts: Parts) -> Samples:
    return Samples.of(parts.readings, parts.grid, parts.meter_w)


def _level_around(power_w: np.ndarray, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """The least power just before and just after each span."""
    slack = np.arange(_EDGE_SLACK)[:, None]
    near_w = power_w.take(np.vstack([start - 1 - slack, stop + slack]), mode="clip")
    return np.nan_to_num(np.fmin.reduce(near_w))


def _energy_within(power_w: np.ndarray, pulses: Pulses) -> np.ndarray:
    summed = np.r_[0, np.nancumsum(power_w, dtype=float)]
    return summed[pulses.stop] - summed[pulses.start]


def _share_of_large(parts: Parts, pulses: Pulses) -> np.ndarray:
    """The share of each pulse's energy by which the large parts rise with it."""
    risen = np.zeros(len(pulses.start))
    for appliance, power_w in zip(parts.appliances, parts.power_w, strict=True):
        if is_large(appliance) and (power_w > 0).any():
            around_w = _level_around(power_w, pulses.start, pulses.stop)
            above = _energy_within(power_w, pulses) - around_w * (pulses.stop - pulses.start)
            risen += np.maximum(above, 0)
    return np.minimum(risen / pulses.energy, 1)


def _share_of_others(parts: Parts, pulses: Pulses) -> np.ndarray:
    """The share of each pulse's energy that goes to the other appliances which someone starts."""
    given = np.zeros(len(pulses.start))
    for on_plug, most_w in ((True, LARGEST_PLUG_W), (False, np.inf)):
        rows = [
            is_on_plug(one) == on_plug and not (one.continuous or is_large(one))
            for one in parts.appliances
        ]
        if any(rows):
            energy = _energy_within(parts.power_w[rows].sum(axis=0), pulses)
            given += energy * (pulses.size_w <= most_w)
    return given / pulses.energy


def _firm(named: Parts, profile: HomeProfile, load: Load, at: np.ndarray) -> np.ndarray:
    """(appliances, samples): where each keeps its power whatever the load claims."""
    firm = np.zeros((len(named.appliances), len(at)), bool)
    for row, appliance in enumerate(named.appliances):
        could_draw_it = load.power_w <= LARGEST_PLUG_W or not is_on_plug(appliance)
        level_w = profile.level_w.get(appliance.name, np.inf)
        if appliance.name == load.name:
            firm[row] = True
        elif is_large(appliance):
            firm[row] = is_unnamed(load.name)
        elif appliance.continuous:
            firm[row] = True
        elif could_draw_it and level_w >= _AS_LARGE_SHARE * load.power_w:
            firm[row] = ~(named.confidence[row, at] < _DOUBTED)
    return firm
