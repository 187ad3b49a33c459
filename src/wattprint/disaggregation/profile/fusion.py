"""One answer for the large loads, from the seasonal network and the one for fine readings.

The first sees weeks and seasons, and the second sees each switch. The second cannot tell heating
from cooling, so its ``heating`` is both until they are told apart here.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from wattprint.disaggregation.features.seasonal import CLIMATE, PARTS, QUARTER_S
from wattprint.disaggregation.inputs.appliances import LARGE, Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.seasonal import LargeLoads, SeasonalEstimator, Seasons
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.filling import fill_level
from wattprint.timeseries.sun import MIDSEASON, summer_of
from wattprint.timeseries.timeline import COARSE_S

_LOOK_ALIKES = ("water_heater", "car_charger")
_WARM_WINTERS = 30  # degrees of latitude
_LONGEST_SHOWER_S = 1200
_APPLIANCES = LARGE | {"cooling": replace(LARGE["heating"], name="cooling")}
# The seasonal network never answers quite zero. Heating keeps its stand-by draw.
_LEAST_W = {"heating": 3, "cooling": 15, "water_heater": 15, "car_charger": 60}
_LEANING = 4  # with twice the energy, a network has 16 times its usual say


def is_business(profile: HomeProfile, seasonal: SeasonalEstimator) -> bool:
    seasons = profile.seasons
    return bool(seasons and seasons.are_enough and seasonal.finds("business", seasons))


def has_cooling(profile: HomeProfile) -> bool:
    return profile.seasons is not None and "cooling" not in profile.absent


def with_large_presence(
    profile: HomeProfile, seasonal: SeasonalEstimator, lacks: Collection[str]
) -> HomeProfile:
    """Rule each large load in or out, on the word of both networks where both have one."""
    seasons = profile.seasons
    if seasons is None or not seasonal.parts:
        return profile
    absent = [name for name in profile.absent if name not in PARTS]
    for name in PARTS:
        seen = seasonal.finds(name, seasons)
        fine = profile.presence.get("heating" if name in CLIMATE else name)
        if fine is not None and not seasons.are_enough:
            seen = fine >= 0.5
            if name in CLIMATE:
                # The runs belong to the likelier of the two, if the days bear them out at all.
                either = max(seasons.probability[one] for one in CLIMATE)
                seen &= name == _likelier_climate(seasons, lacks) and fine + either >= 1
        elif fine is not None and name == "water_heater":
            # A shower is over too soon to show in quarter hours.
            seen = seen or fine >= 0.5
        if not seen:
            absent.append(name)
    return replace(profile, absent=tuple(absent))


def _likelier_climate(seasons: Seasons, lacks: Collection[str]) -> str:
    """A few days say little, so the calendar decides wherever it can."""
    possible = [name for name in CLIMATE if name not in lacks] or list(CLIMATE)
    likelier = max(possible, key=seasons.probability.__getitem__)
    if len(possible) == 1 or seasons.place is None or abs(seasons.place.latitude) < _WARM_WINTERS:
        return likelier
    summer = summer_of(np.array([seasons.first_day]), seasons.place.latitude)[0]
    if abs(summer) < MIDSEASON:
        return likelier
    return "cooling" if summer > 0 else "heating"


def large_appliances(
    appliances: Sequence[Appliance], seasonal: SeasonalEstimator, profile: HomeProfile
) -> list[Appliance]:
    """The other networks' appliances, with all of the large loads or with none of them."""
    if not seasonal.parts:
        return list(appliances)
    names = [appliance.name for appliance in appliances]
    seasons = profile.seasons
    enough = seasons is not None and seasons.are_enough and seasons.network == seasonal.network
    hidden = profile.supply == "battery" or is_business(profile, seasonal)
    if hidden or not (enough or set(names) & set(PARTS)):
        return [appliance for appliance in appliances if appliance.name not in PARTS]
    return [*appliances, *(_APPLIANCES[name] for name in PARTS if name not in names)]


def with_large_rows(
    parts: Parts, seasonal: SeasonalEstimator, profile: HomeProfile, large: LargeLoads | None
) -> Parts:
    """Give each large load a row, with the fine network's runs under their likeliest names."""
    appliances = large_appliances(parts.appliances, seasonal, profile)
    has_fine = any(name in parts.names for name in seasonal.parts)
    parts = parts.only(np.array([one in appliances for one in parts.appliances], bool))
    if len(appliances) == len(parts.appliances):
        return parts
    parts = parts.extended(appliances[len(parts.appliances) :])
    if not (has_fine and large and profile.seasons):
        return parts
    present = [name for name in PARTS if name not in profile.absent]
    if "cooling" in present:
        _tell_cooling(parts, large, with_heating="heating" in present)
    if not profile.seasons.are_enough:
        return parts
    seen = [one for one in present if seasonal.finds(one, profile.seasons)]
    for name, look_alike in permutations(_LOOK_ALIKES):
        if name in present and name not in seasonal.taught:
            _give_up_runs(parts, name, [other for other in present if other != name], large)
            if look_alike in seen and name not in seen:
                _give_up_long_runs(parts, name, look_alike)
    return parts


def with_large_loads(
    parts: Parts,
    seasonal: SeasonalEstimator,
    use: Meter,
    profile: HomeProfile,
    large: LargeLoads | None,
) -> Parts:
    """Blend the seasonal network's answer into the large loads' rows."""
    enough = profile.seasons is not None and profile.seasons.are_enough
    if not (large and enough and seasonal.parts and "cooling" in parts.names):
        return parts
    # Those that switch sharply have the first claim on the meter.
    for name in reversed(PARTS):
        if name not in profile.absent:
            part_w = large.parts_w[PARTS.index(name)]
            coarse_w = large.on(part_w * (part_w >= _LEAST_W[name]), parts.grid)
            weight = _fine_weight(name, parts, use, profile)
            _blend(parts, parts.names.index(name), coarse_w, weight, profile.floor_w)
    return parts


def _tell_cooling(parts: Parts, large: LargeLoads, *, with_heating: bool) -> None:
    """Move the fine network's runs to cooling in the hours when the seasonal one says so."""
    cools = np.ones(parts.grid.size, bool)
    if with_heating:
        excess_w = large.parts_w[PARTS.index("cooling")] - large.parts_w[PARTS.index("heating")]
        cools = large.on(np.repeat(excess_w.reshape(-1, 4).sum(axis=1), 4), parts.grid) > 0
    _move(parts, "heating", "cooling", np.flatnonzero(cools))


def _give_up_runs(parts: Parts, name: str, others: Sequence[str], large: LargeLoads) -> None:
    """Over a few hours a car looks like a tank, so the habits of weeks decide between them."""
    own_w = parts.power_w[parts.names.index(name)]
    # A run's first and last quarter hour hold only some of it.
    nearby_w = dict(zip(PARTS, maximum_filter1d(np.nan_to_num(large.parts_w), 3), strict=True))
    for other in others:
        larger_w = large.on(nearby_w[other] * (nearby_w[other] > 2 * nearby_w[name]), parts.grid)
        _move(parts, name, other, np.flatnonzero((own_w > 0) & (larger_w > 0.5 * own_w)))


def _give_up_long_runs(parts: Parts, name: str, other: str) -> None:
    """Where the weeks show only one of the two, every run that outlasts a shower is its own."""
    running = (parts.power_w[parts.names.index(name)] >= _APPLIANCES[name].on_w).view(np.uint8)
    samples = _LONGEST_SHOWER_S // parts.grid.step_s | 1
    lasting = maximum_filter1d(minimum_filter1d(running, samples), samples)
    _move(parts, name, other, np.flatnonzero(lasting))


def _move(parts: Parts, source: str, target: str, at: np.ndarray) -> None:
    giver = parts.names.index(source)
    taker = parts.names.index(target)
    parts.confidence[taker, at] = np.fmax(parts.confidence[giver, at], parts.confidence[taker, at])
    parts.power_w[taker, at] += parts.power_w[giver, at]
    parts.power_w[giver, at] *= 0


def with_fine_weights(
    profile: HomeProfile, seasonal: SeasonalEstimator, parts: Parts, large: LargeLoads | None
) -> HomeProfile:
    """How far to believe the fine network in this home.

    Both networks miss more than they invent, so the one that finds more gains weight.
    """
    if large is None or not set(PARTS) <= set(seasonal.parts) & set(parts.names):
        return profile
    weights = {}
    for name, coarse_w in zip(PARTS, large.parts_w, strict=True):
        found_w = float(np.nanmean(parts.power_w[parts.names.index(name)]))
        usual = 1 if name in seasonal.taught else seasonal.fine_weight[name]
        if found_w > 0:
            fine = usual * found_w**_LEANING
            coarse = (1 - usual) * float(np.nanmean(coarse_w)) ** _LEANING
            weights[name] = round(fine / (fine + coarse), 2)
    return replace(profile, fine_weight=weights)


def _fine_weight(name: str, parts: Parts, use: Meter, profile: HomeProfile) -> np.ndarray | float:
    """The fine network has no say where the readings are too coarse for it."""
    weight = profile.fine_weight.get(name, 0)
    timeline = use.timeline
    if timeline.spacing_s.max() <= COARSE_S:
        return weight
    holding = timeline.start_s.searchsorted(parts.grid.edges_s()[:-1] + 1.0, "right") - 1
    return weight * (timeline.spacing_s[holding.clip(0)] <= COARSE_S)


def _blend(
    parts: Parts, row: int, coarse_w: np.ndarray, weight: np.ndarray | float, floor_w: float
) -> None:
    """Each cell gets the weighted mean of the two energies, in the fine network's shape.

    What that lacks is laid evenly under the part of the meter that nothing else has claimed.
    """
    grid = parts.grid
    own_w = parts.power_w[row]
    wanted_w = np.nan_to_num(weight * own_w + (1 - weight) * coarse_w)
    free_w = parts.meter_w - parts.power_w.sum(axis=0)
    if grid.step_s >= QUARTER_S:
        own_w[:] = np.minimum(wanted_w, np.maximum(own_w + free_w, 0))
        return
    if np.all(weight == 1):
        return
    cell_s = 3600 if grid.step_s <= COARSE_S else QUARTER_S
    cell = grid.edges_s()[:-1] // cell_s - grid.start_s // cell_s
    wanted_w = np.bincount(cell, wanted_w)
    found_w = np.bincount(cell, np.nan_to_num(own_w))
    own_w *= np.minimum(wanted_w / np.maximum(found_w, 1e-6), 1)[cell]
    # The fridge is named by now, and the floor included it.
    room_w = np.fmax(free_w - floor_w / 2, 0)
    own_w += fill_level(room_w, cell, np.maximum(wanted_w - found_w, 0))
