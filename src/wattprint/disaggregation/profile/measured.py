"""Measured circuits as parts: taken out before the rest is split, and put back after."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.disaggregation.inputs.circuits import part_named
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.subtraction import subtract_circuits
from wattprint.disaggregation.profile.applying import Networks
from wattprint.disaggregation.profile.learning import learn_seasons
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import SUPPLIES, HomeProfile, as_known
from wattprint.disaggregation.profile.settings import Home

_HIDING = {"hidden_solar": "solar", "battery": "battery"}
_LEAST_ON_W = 10
_ON_SHARE = 0.15
_SHORTEST_PAUSE_S = 120


@dataclass(frozen=True, eq=False)
class Remainder:
    """The meter and the home without the measured circuits.

    ``circuits_w`` are on the meter's readings, and stand in for the model's ``replaced`` parts.
    """

    meter: Meter
    home: Home
    circuits_w: dict[str, np.ndarray]
    replaced: list[str]

    def with_circuits(self, parts: Parts) -> Parts:
        """The whole home's parts, from those of the remainder."""
        if not self.circuits_w:
            return parts
        gone = {*self.replaced, *self.circuits_w}
        parts = parts.only(np.array([name not in gone for name in parts.names], bool))
        timeline = self.meter.timeline
        means_w = np.maximum([timeline.mean(w, parts.grid) for w in self.circuits_w.values()], 0)
        whole = parts.extended(list(map(_appliance, self.circuits_w, means_w)))
        whole.power_w[-len(means_w) :] = means_w
        whole.confidence[-len(means_w) :] = 1
        return replace(whole, meter_w=parts.meter_w + means_w.sum(axis=0))

    def as_present(self, profile: HomeProfile) -> HomeProfile:
        """The profile, in which the parts that are measured no longer count as absent."""
        absent = tuple(name for name in profile.absent if name not in self.replaced)
        return replace(profile, absent=absent)


def without_circuits(
    meter: Meter,
    circuits_w: Mapping[str, pd.Series],
    home: Home,
    networks: Networks,
    profile: HomeProfile | None,
) -> Remainder:
    if not circuits_w:
        return Remainder(meter, home, {}, [])
    # A remainder may well stay near zero, so only the whole meter can tell what feeds the home.
    supply = (profile or learn_seasons(networks.seasonal, meter, home)[0]).supply
    hidden = [_HIDING[supply]] if supply in _HIDING else []
    rest, taken_w = subtract_circuits(meter, circuits_w, hides_supply=bool(hidden))

    part_of = {name: part_named(name, networks.names) for name in circuits_w}
    replaced = list(dict.fromkeys(filter(None, part_of.values())))
    notes = [
        f"{name} was taken as all of the home's {part}, which is therefore not estimated."
        for name, part in part_of.items()
        if part not in (None, name)
    ]
    has = as_known("has", home.has, networks.names)
    rest_of_home = replace(
        home,
        has=(*(name for name in has if name not in (*replaced, *SUPPLIES)), *hidden),
        lacks=(
            *(name for name in home.lacks if name not in hidden),
            *replaced,
            *(name for name in SUPPLIES if name not in hidden),
        ),
        loads=tuple(load for load in home.loads if load.name not in (*replaced, *circuits_w)),
    )
    return Remainder(rest.noting(*notes), rest_of_home, taken_w, replaced)


def _appliance(name: str, power_w: np.ndarray) -> Appliance:
    """A run is as for any appliance of its kind, or else is well above the circuit's stand-by."""
    kind = part_named(name, STANDARD)
    if kind:
        return replace(STANDARD[kind], name=name)
    idle_w = float(np.nanquantile(power_w, 0.1))
    above_w = power_w[power_w > idle_w + _LEAST_ON_W] - idle_w
    working_w = float(np.quantile(above_w, 0.9)) if len(above_w) else 0
    return Appliance(name, idle_w + max(_ON_SHARE * working_w, _LEAST_ON_W), 0, _SHORTEST_PAUSE_S)
