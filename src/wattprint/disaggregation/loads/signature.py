"""A load known only by its pulses, and the pulses that are its own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattprint.disaggregation.inputs.appliances import Appliance, true_spans
from wattprint.timeseries.pulses import Pulses, draw_pulses, find_pulses

PATTERNS = ("steady", "cycling", "ramping")
# By pattern: how far a pulse's size may be below and above the load's, as a logarithm.
_REACH = {"steady": (0.18, 0.18), "cycling": (0.2, 0.18), "ramping": (0.5, 0.35)}
_SHORT_PULSE_REACH = 0.9
_OTHER_PATTERN_COST = 0.5
_LEAST_SHARE = 0.4
LARGEST_PLUG_W = 3800


@dataclass(frozen=True)
class Load:
    """It draws ``power_w`` for about ``minutes`` at a time. Loads of one name share a column.

    One without a name is kept from the others, and reported as unexplained.
    """

    name: str | None
    power_w: float
    minutes: float | None = None
    pattern: str = "steady"

    def is_like(self, other: "Load") -> bool:
        if self.pattern == other.pattern:
            reach = 0.3 if self.pattern == "ramping" else 0.12
        else:
            reach = 0 if "ramping" in (self.pattern, other.pattern) else 0.04
        return abs(np.log(self.power_w / other.power_w)) < reach


def is_unnamed(name: str | None) -> bool:
    """Whether this is the number of a load that was found, and not a name that someone gave."""
    return bool(name and re.fullmatch(r"load_\d+", name))


def appliances_for(loads: Sequence[Load]) -> list[Appliance]:
    """What counts as a run for each name."""
    appliances = []
    for name in dict.fromkeys(load.name for load in loads if load.name):
        own = [load for load in loads if load.name == name]
        pause_s = 600 if any(load.pattern == "cycling" for load in own) else 60
        appliances.append(Appliance(name, 0.3 * min(load.power_w for load in own), 0, pause_s))
    return appliances


def owners_of(pulses: Pulses, loads: Sequence[Load], step_s: int) -> np.ndarray:
    """The place among ``loads`` of the one that fits each pulse best, or -1 if none does."""
    costs = [_cost_of_owning(pulses, load, step_s) for load in loads]
    return np.argmin([np.ones(len(pulses.start)), *costs], axis=0) - 1


def _cost_of_owning(pulses: Pulses, load: Load, step_s: int) -> np.ndarray:
    """How unlike the load each pulse is. From 1 up, it is not the load's."""
    below: float | np.ndarray
    below, above = _REACH[load.pattern]
    brief = pulses.ebb - pulses.top < 2
    if load.pattern == "cycling":
        # A pulse that is over within a reading or two never shows its full power.
        below = np.where(brief & pulses.cycling, _SHORT_PULSE_REACH, below)
    apart = np.log(pulses.size_w / load.power_w)
    cost = np.maximum(apart / above, -apart / below)
    if load.pattern != "ramping":
        cost += (pulses.cycling != (load.pattern == "cycling")) * _OTHER_PATTERN_COST
    if load.pattern != "cycling":
        cost += (pulses.gradual != (load.pattern == "ramping")) * _OTHER_PATTERN_COST
    if load.pattern == "steady":
        if load.power_w > LARGEST_PLUG_W:
            cost = np.where(_must_hold(pulses, load, brief), np.minimum(cost, 0.6), cost)
        cost += brief & pulses.cycling
    if load.minutes and load.pattern != "cycling":
        minutes = minutes_of(pulses, step_s)
        cost += np.maximum(np.abs(np.log(minutes / load.minutes)) - np.log(6), 0) / 2
    return cost


def _must_hold(pulses: Pulses, load: Load, brief: np.ndarray) -> np.ndarray:
    """Nothing on a plug is this large, so the load is in these, beside something or cut short."""
    smaller = pulses.size_w < load.power_w
    beside = (pulses.edge_w > 0.87 * load.power_w) & ~(pulses.gradual & smaller)
    beside &= pulses.size_w < load.power_w + LARGEST_PLUG_W
    cut_short = brief & ~pulses.gradual & smaller & (pulses.size_w > LARGEST_PLUG_W)
    return beside | cut_short


def minutes_of(pulses: Pulses, step_s: int) -> np.ndarray:
    return (pulses.ebb - pulses.start + 0.5) * step_s / 60


def power_of(
    loads: Sequence[Load], meter_w: np.ndarray, step_s: int, pulses: Pulses | None = None
) -> np.ndarray:
    """(loads, samples) watts."""
    if not loads:
        return np.zeros((0, len(meter_w)), np.float32)
    if pulses is None:
        pulses = find_pulses(meter_w, step_s, least_pulse_w(loads))
    owners = owners_of(pulses, loads, step_s)
    rows = [
        _draw(pulses.only(owners == at), load, meter_w, step_s) for at, load in enumerate(loads)
    ]
    return np.array(rows)


def _draw(own: Pulses, load: Load, meter_w: np.ndarray, step_s: int) -> np.ndarray:
    if load.pattern == "ramping":
        return draw_pulses(own, meter_w, 1.2 * own.size_w)
    near = np.abs(own.size_w / load.power_w - 1) < 0.1
    most_w = np.where(near, 1.03 * own.size_w, load.power_w)
    if load.pattern == "cycling":
        return draw_pulses(own, meter_w, most_w)
    drawn_w = draw_pulses(own, meter_w, np.minimum(most_w, 1.06 * load.power_w))
    return _level_parts(drawn_w, load, step_s)


def _level_parts(drawn_w: np.ndarray, load: Load, step_s: int) -> np.ndarray:
    """A steady load is either on or off, so shoulders and flickers in its pulses are another's."""
    tops = true_spans(drawn_w >= 0.8 * load.power_w)
    brief = tops[:, 1] - tops[:, 0] <= min(3, 0.4 * (load.minutes or 0) * 60 / step_s)
    near = (tops[1:, 0] - tops[:-1, 1]) * step_s <= 240
    flickers = brief & (np.r_[False, near] | np.r_[near, False])[: len(tops)]
    whole = true_spans(drawn_w > 0)
    short = whole[whole[:, 1] - whole[:, 0] <= 3]
    spans = np.vstack([tops[~flickers] + np.array([-1, 1]), short]).clip(0, len(drawn_w))
    starts = np.bincount(spans[:, 0], minlength=len(drawn_w) + 1)
    stops = np.bincount(spans[:, 1], minlength=len(drawn_w) + 1)
    return np.where(np.cumsum(starts - stops)[:-1] > 0, drawn_w, 0)


def least_pulse_w(loads: Sequence[Load], usual_w: float = 250) -> float:
    return min([usual_w, *(_LEAST_SHARE * load.power_w for load in loads)])
