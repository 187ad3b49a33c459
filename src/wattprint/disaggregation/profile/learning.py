"""Learning a home: the one step that reads the whole recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.discovery import discover_loads
from wattprint.disaggregation.loads.signature import Load, least_pulse_w
from wattprint.disaggregation.methods.base import Estimator
from wattprint.disaggregation.profile.applying import estimate_appliances
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile, corrected
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.profile.survey import always_on_level, survey
from wattprint.timeseries.pulses import Pulses, find_pulses

_LEAST_LOAD_W = 625
_LONGEST_STEP_FOR_LOADS_S = 900
_DARK_W = 5


class Learnt(NamedTuple):
    """A finished profile, with the work that applying it to the same readings would repeat."""

    profile: HomeProfile
    appliances: Parts
    pulses: Pulses | None


def learn_profile(estimators: Sequence[Estimator], meter: Meter, home: Home) -> Learnt:
    """Survey the home, estimate its appliances throughout, and study what they leave."""
    main = estimators[0]
    profile = corrected(survey(main, meter), home, [one.name for one in main.appliances])
    profile = replace(profile, step_s=meter.output_step_s, daylight=meter.daylight)
    parts = estimate_appliances(estimators, meter, profile, meter.output_grid)
    if main.least_sureness is not None:
        idle = _never_on(parts)
        parts.power_w[np.isin(parts.names, idle)] *= 0
        profile = profile.without(idle)
    pulses = None
    if home.find_loads and profile.step_s <= _LONGEST_STEP_FOR_LOADS_S:
        loads, pulses = _find_loads(parts, profile.loads)
        profile = replace(profile, loads=loads)
    if "generation_w" in meter.flows:
        profile = _always_on_from_the_dark(parts, profile, meter)
    return Learnt(profile, parts, pulses)


def _never_on(parts: Parts) -> list[str]:
    """Stand-by draw alone is no evidence of an appliance."""
    return [
        appliance.name
        for appliance, power_w in zip(parts.appliances, parts.power_w, strict=True)
        if not (power_w >= appliance.on_w).any()
    ]


def _find_loads(parts: Parts, stated: Sequence[Load]) -> tuple[tuple[Load, ...], Pulses | None]:
    """All the loads, and the pulses if those are the ones that the loads are drawn from."""
    step_s = parts.grid.step_s
    # Without a model's fridge to claim the small steps, those are loads too.
    least_w = _LEAST_LOAD_W if parts.appliances else _LEAST_LOAD_W / 8
    threshold_w = least_pulse_w([*stated, Load(None, least_w)])
    pulses = find_pulses(parts.meter_w, step_s, threshold_w)
    loads = discover_loads(pulses, parts.meter_w, parts.explained(pulses), step_s, stated, least_w)
    return loads, pulses if threshold_w == least_pulse_w(loads) else None


def _always_on_from_the_dark(parts: Parts, profile: HomeProfile, meter: Meter) -> HomeProfile:
    """By day, two meters that are not read together leave false dips in the home's use."""
    dark = meter.timeline.mean(meter.flows["generation_w"], parts.grid) < _DARK_W
    if dark.mean() < 0.1:
        return profile
    rest_w = (parts.meter_w - parts.power_w.sum(axis=0))[dark]
    return replace(profile, always_on_w=always_on_level(rest_w, parts.grid.step_s))
