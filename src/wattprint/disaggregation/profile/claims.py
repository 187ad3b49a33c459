"""Giving a profile's loads their power."""

import numpy as np

from wattprint.disaggregation.loads.signature import LARGEST_PLUG_W, Load, appliances_for, power_of
from wattprint.disaggregation.methods.chunks import fit_under
from wattprint.disaggregation.profile.parts import Parts, is_on_plug
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.pulses import Pulses

# A load takes no run from an appliance that could draw as much, unless the model doubts the run.
_AS_LARGE_SHARE = 0.72
_DOUBTED = 0.5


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
