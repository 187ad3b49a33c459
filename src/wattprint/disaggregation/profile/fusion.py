"""One answer for the large loads, from the seasonal network and the one for fine readings.

The first sees weeks and seasons, and the second sees each switch. The second cannot tell heating
from cooling, so its ``heating`` is both until they are told apart here.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattprint.disaggregation.features.seasonal import PARTS, QUARTER_S
from wattprint.disaggregation.inputs.appliances import LARGE, Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.seasonal import LargeLoads, SeasonalEstimator
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.timeseries.filling import fill_level
from wattprint.timeseries.timeline import COARSE_S

CLIMATE = ("heating", "cooling")
_APPLIANCES = LARGE | {"cooling": replace(LARGE["heating"], name="cooling")}
# The seasonal network never answers quite zero. Heating keeps its stand-by draw.
_LEAST_W = {"heating": 3, "cooling": 15, "water_heater": 15, "car_charger": 60}
_LEANING = 4  # with twice the energy, a network has 16 times its usual say


def is_business(profile: HomeProfile, seasonal: SeasonalEstimator) -> bool:
    seasons = profile.seasons
    least = seasonal.least_probability["business"]
    return bool(seasons and seasons.are_enough and seasons.probability["business"] >= least)


def has_cooling(profile: HomeProfile) -> bool:
    return profile.seasons is not None and "cooling" not in profile.absent


def with_large_presence(profile: HomeProfile, seasonal: SeasonalEstimator) -> HomeProfile:
    """Rule each large load in or out, on the word of both networks where both have one."""
    seasons = profile.seasons
    if seasons is None or not seasonal.parts:
        return profile
    absent = [name for name in profile.absent if name not in PARTS]
    for name in PARTS:
        probability = seasons.probability[name]
        fine = profile.presence.get("heating" if name in CLIMATE else name)
        if fine is not None and not seasons.are_enough:
            # Of heating and cooling, the runs belong to the likelier.
            likelier = max(CLIMATE, key=seasons.probability.__getitem__)
            probability = fine * (name not in CLIMATE or name == likelier)
        elif fine is not None and name not in CLIMATE:
            # Each sees loads that the other cannot: a shower, or a tank that is hardly ever off.
            probability = max(fine, probability)
        if probability < seasonal.least_probability[name]:
            absent.append(name)
    return replace(profile, absent=tuple(absent))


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


def with_large_loads(
    parts: Parts,
    seasonal: SeasonalEstimator,
    use: Meter,
    profile: HomeProfile,
    large: LargeLoads | None,
) -> Parts:
    """Give each large load a row, unless the readings cannot show them."""
    has_fine = any(name in parts.names for name in seasonal.parts)
    appliances = large_appliances(parts.appliances, seasonal, profile)
    parts = parts.only(np.array([one in appliances for one in parts.appliances], bool))
    added = appliances[len(parts.appliances) :]
    if not (seasonal.parts and "cooling" in [one.name for one in appliances]):
        return parts
    parts = parts.extended(added)
    rows = {name: parts.names.index(name) for name in PARTS}
    if large is None:
        return parts
    coarse_w = {
        name: large.on(part_w * (part_w >= _LEAST_W[name]), parts.grid)
        for name, part_w in zip(PARTS, large.parts_w, strict=True)
        if name not in profile.absent
    }
    if has_fine and "cooling" in coarse_w:
        _tell_cooling(parts, rows, large, with_heating="heating" in coarse_w)
    if not (profile.seasons and profile.seasons.are_enough):
        return parts
    # Those that switch sharply have the first claim on the meter.
    for name in reversed(coarse_w):
        weight = _fine_weight(name, parts, use, profile) if has_fine else 0
        _blend(parts, rows[name], coarse_w[name], weight, profile.floor_w)
    return parts


def _tell_cooling(
    parts: Parts, rows: dict[str, int], large: LargeLoads, *, with_heating: bool
) -> None:
    """Move the fine network's runs to cooling in the hours when the seasonal one says so."""
    cools = np.ones(parts.grid.size, bool)
    if with_heating:
        excess_w = large.parts_w[PARTS.index("cooling")] - large.parts_w[PARTS.index("heating")]
        cools = large.on(np.repeat(excess_w.reshape(-1, 4).sum(axis=1), 4), parts.grid) > 0
    parts.power_w[rows["cooling"]] += parts.power_w[rows["heating"]] * cools
    parts.power_w[rows["heating"]] *= ~cools
    parts.confidence[rows["cooling"]] = parts.confidence[rows["heating"]]


def with_fine_weights(
    profile: HomeProfile, seasonal: SeasonalEstimator, parts: Parts, large: LargeLoads | None
) -> HomeProfile:
    """How far to believe the fine network in this home.

    Both networks miss more than they invent, so the one that finds more gains weight.
    """
    if large is None or not set(seasonal.parts) & set(parts.names):
        return profile
    coarse_w = dict(zip(PARTS, np.nanmean(large.parts_w, axis=1).tolist(), strict=True))
    coarse_w |= dict.fromkeys(CLIMATE, coarse_w["heating"] + coarse_w["cooling"])
    weights = {}
    for name in PARTS:
        own = "heating" if name in CLIMATE else name
        usual = seasonal.fine_weight[name]
        if own in parts.names and profile.presence.get(own, 1) >= 0.5:
            found_w = float(np.nanmean(parts.power_w[parts.names.index(own)]))
            fine = usual * (found_w + 1) ** _LEANING
            weights[name] = round(fine / (fine + (1 - usual) * (coarse_w[name] + 1) ** _LEANING), 2)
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
