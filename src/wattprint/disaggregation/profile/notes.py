"""Saying what an answer cannot show."""

import numpy as np

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.seasonal import Seasons
from wattprint.disaggregation.profile.applying import Networks, resolved_by
from wattprint.disaggregation.profile.fusion import is_business
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.errors import option
from wattprint.timeseries.plausibility import LONGEST_PERIOD_S
from wattprint.timeseries.sun import MIDSEASON, summer_of
from wattprint.timeseries.timeline import COARSE_S

_TROPIC = 23.4


def notes_on(networks: Networks, meter: Meter, profile: HomeProfile, parts: Parts) -> list[str]:
    notes = _notes_on_supply(profile) + _notes_on_periods(networks, meter)
    if profile.seasons and networks.seasonal.parts and profile.supply != "battery":
        notes += _notes_on_seasons(networks, profile, profile.seasons, parts)
    return notes


def _notes_on_supply(profile: HomeProfile) -> list[str]:
    if profile.supply == "solar":
        return [
            "The meter shows solar export, so the panels' output is estimated and added to it; "
            f"{option('generation')} with their own readings makes that exact."
        ]
    if profile.supply == "hidden_solar":
        return [
            "The home is taken to have solar panels whose export the meter does not show, so only "
            'what was bought is split. If it has none, put lacks = ["solar"] in home.toml.'
        ]
    if profile.supply == "battery":
        return [
            "The home is taken to have a battery, so only what was bought is split, and heating, "
            'cooling, hot water and a car cannot be told. If it has none, put lacks = ["battery"] '
            "in home.toml."
        ]
    return []


def _notes_on_seasons(
    networks: Networks, profile: HomeProfile, seasons: Seasons, parts: Parts
) -> list[str]:
    if is_business(profile, networks.seasonal):
        return [
            "The meter looks like a shop's or an office's, and the model knows only homes, so "
            "heating, cooling, hot water and a car are named only if home.toml has one."
        ]
    if not (seasons.are_enough or "cooling" in parts.names):
        return [
            "Heating, cooling, hot water and a car show only once the home is learnt from two "
            "weeks of such readings."
        ]
    if not seasons.are_enough:
        return [
            "In under two weeks, heating or cooling that never stops cannot be told from the "
            "always-on load, and which of the two it is rests largely on the season."
        ]
    if seasons.place is None or abs(seasons.place.latitude) < _TROPIC:
        return []
    measured_days = (
        parts.grid.edges_s()[:-1][~np.isnan(parts.meter_w)][:: 86_400 // parts.grid.step_s]
        // 86_400
    )
    summer = summer_of(measured_days, seasons.place.latitude)
    missing = {"heating": ("winter", summer.min() > -MIDSEASON)}
    missing["cooling"] = ("summer", summer.max() < MIDSEASON)
    return [
        f"The recording has no {season}, so it cannot show whether the home has electric {name}."
        for name, (season, is_missing) in missing.items()
        if is_missing and name in profile.absent
    ]


def _notes_on_periods(networks: Networks, meter: Meter) -> list[str]:
    """What can be told in only some of the readings."""
    estimators = networks.estimators
    names = np.array([appliance.name for appliance in estimators[0].appliances])
    resolved = resolved_by(estimators, meter.output_step_s)
    partly = resolved.any(axis=0) & ~resolved.all(axis=0) & ~np.isin(names, networks.seasonal.parts)
    notes = []
    if partly.any():
        share = meter.seconds_within((-1, COARSE_S)) / meter.seconds_within((-1, np.inf))
        notes.append(
            f"Only {share:.0%} of the time has readings close enough to show "
            f"{', '.join(names[partly])}, so their totals are of that part alone."
        )
    if meter.seconds_within((LONGEST_PERIOD_S, np.inf)):
        notes.append("Where readings are over an hour apart, no appliance is named.")
    return notes
