"""Learning a home: the one step that reads the whole recording."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from wattprint.disaggregation.features.seasonal import PARTS
from wattprint.disaggregation.inputs.appliances import kind_of
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.place import place_of_zone, zone_name
from wattprint.disaggregation.methods.seasonal import LargeLoads, SeasonalEstimator
from wattprint.disaggregation.profile.always_on import floor_of, with_always_on
from wattprint.disaggregation.profile.applying import (
    Networks,
    estimate_appliances,
    estimate_large_loads,
    resolved_by,
)
from wattprint.disaggregation.profile.claims import find_loads
from wattprint.disaggregation.profile.fusion import (
    with_fine_weights,
    with_large_loads,
    with_large_presence,
    with_large_rows,
)
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile, as_known, corrected
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.profile.supply import own_use, supply_of
from wattprint.disaggregation.profile.survey import survey
from wattprint.timeseries.noise import is_white_noise
from wattprint.timeseries.pulses import Pulses

_LONGEST_STEP_FOR_LOADS_S = 900


class Learnt(NamedTuple):
    """A finished profile, with the work that applying it to the same readings would repeat."""

    profile: HomeProfile
    named: Parts
    pulses: Pulses | None


def learn_profile(networks: Networks, meter: Meter, home: Home) -> Learnt:
    """Learn the seasons, survey the appliances, name the parts, and study what they leave."""
    main = networks.estimators[0]
    grid = meter.output_grid
    profile, large = learn_seasons(networks.seasonal, meter, home)
    use = own_use(meter, profile, large)
    # What these readings cannot show is not absent, should the profile meet finer ones.
    shown = [one.name for one in compress(main.appliances, resolved_by([main], grid.step_s)[0])]
    if shown:
        surveyed = survey(main, use, has=as_known("has", home.has, networks.names))
        profile = replace(
            profile,
            absent=tuple(name for name in surveyed.absent if name in shown),
            level_w=surveyed.level_w,
            presence={name: surveyed.presence[name] for name in shown if name in surveyed.presence},
        )
    profile = with_large_presence(
        profile, networks.seasonal, as_known("lacks", home.lacks, networks.names)
    )
    profile = corrected(profile, home, networks.names)
    parts = estimate_appliances(networks.estimators, use, profile, grid)
    parts = with_large_rows(parts, networks.seasonal, profile, large)
    profile = with_fine_weights(profile, networks.seasonal, parts, large)
    parts = with_large_loads(parts, networks.seasonal, use, profile, large)
    is_noise = is_white_noise(parts.meter_w)
    if main.presence is not None:
        idle = parts.names if is_noise else _never_on(parts)
        parts.power_w[np.isin(parts.names, idle)] *= 0
        profile = profile.without(idle)
    pulses = None
    if home.find_loads and not is_noise and profile.step_s <= _LONGEST_STEP_FOR_LOADS_S:
        loads, pulses = find_loads(parts, profile.loads)
        profile = replace(profile, loads=loads)
    return Learnt(with_always_on(profile, parts, meter, home), parts, pulses)


def learn_seasons(
    seasonal: SeasonalEstimator, meter: Meter, home: Home
) -> tuple[HomeProfile, LargeLoads | None]:
    """A profile of the seasons and the supply alone, and the large loads that follow from it."""
    profile = HomeProfile(0, step_s=meter.output_step_s)
    if not (seasonal.parts or meter.is_net):
        return profile, None
    zone = home.timezone or zone_name(meter.zone, meter.timeline.start_s[0])
    seasons = seasonal.learn(meter, zone, home.location or place_of_zone(zone))
    if {kind_of(name) for name in home.has} & set(PARTS):
        seasons = replace(seasons, probability=seasons.probability | {"business": 0.0})
    profile = replace(profile, seasons=seasons, supply=supply_of(meter, seasons, seasonal, home))
    large = estimate_large_loads(seasonal, meter, profile, meter.output_grid)
    assert large is not None
    return replace(profile, floor_w=floor_of(meter, profile, large)), large


def _never_on(parts: Parts) -> list[str]:
    """Stand-by draw alone is no evidence of an appliance."""
    return [
        appliance.name
        for appliance, power_w in zip(parts.appliances, parts.power_w, strict=True)
        if not (power_w >= appliance.on_w).any()
    ]


def learn_own_use(seasonal: SeasonalEstimator, meter: Meter) -> Meter:
    """The meter as the appliances' networks see it, with any solar power added back."""
    if not meter.is_net:
        return meter
    return own_use(meter, *learn_seasons(seasonal, meter, Home()))
