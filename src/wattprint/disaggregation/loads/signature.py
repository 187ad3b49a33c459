"""A load known only by its pulses, and the pulses that are its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattprint.disaggregation.inputs.appliances import Appliance, true_spans
from wattprint.timeseries.pulses import Pulses, draw_pulses, find_pulses

PATTERNS = ("steady", "cycling", "ramping")
# By pattern: how far a pulse's size may be below and above the load's, as a logarithm.
_REACH = {"steady": (0.18, 0.18), "cycling": (0.2, 0.18), "ramping": (0.5, 0.35)}
_SHORT_PULSE_REACH, _OTHER_PATTERN = 0.9, 0.5
_LEAST_SHARE, LARGEST_PLUG_W = 0.4, 3800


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
    minutes, costs = (pulses.ebb - pulses.start + 0.5) * step_s / 60, []
    for load in loads:
        below: float | np.ndarray
        below, above = _REACH[load.pattern]
        brief = pulses.ebb - pulses.top < 2
        # A pulse that is over within a reading or two never shows its full power.
        if load.pattern == "cycling":
            below = np.where(brief & pulses.cycling, _SHORT_PULSE_REACH, below)
        cost = np.maximum((apart := np.log(pulses.size_w / load.power_w)) / above, -apart / below)
        cost += (
            (pulses.cycling != (load.pattern == "cycling"))
            * _OTHER_PATTERN
            * (load.pattern != "ramping")
        )
        cost += (
            (pulses.gradual != (load.pattern == "ramping"))
            * _OTHER_PATTERN
            * (load.pattern != "cycling")
        )
        if load.pattern == "steady" and load.power_w > LARGEST_PLUG_W:
            # Nothing on a plug is this large, so it is in there, beside something or cut short.
            beside = (
                (pulses.edge_w > 0.87 * load.power_w)
                & (pulses.size_w < load.power_w + LARGEST_PLUG_W)
                & ~(pulses.gradual & (pulses.size_w < load.power_w))
            )
            cut_short = (
                brief
                & ~pulses.gradual
                & (pulses.size_w < load.power_w)
                & (pulses.size_w > LARGEST_PLUG_W)
            )
            cost = np.where(beside | cut_short, np.minimum(cost, 0.6), cost)
        if load.pattern == "steady":
            cost += brief & pulses.cycling
        if load.minutes and load.pattern != "cycling":
            cost += np.maximum(np.abs(np.log(minutes / load.minutes)) - np.log(6), 0) / 2
        costs.append(cost)
    return np.argmin([np.ones(len(minutes)), *costs], axis=0) - 1


def power_of(
    loads: Sequence[Load], meter_w: np.ndarray, step_s: int, pulses: Pulses | None = None
) -> np.ndarray:
    """(loads, samples) watts."""
    if not loads:
        return np.zeros((0, len(meter_w)), np.float32)
    if pulses is None:
        pulses = find_pulses(meter_w, step_s, least_pulse_w(loads))
    owners, rows = owners_of(pulses, loads, step_s), []
    for place, load in enumerate(loads):
        own = pulses.only(owners == place)
        near = np.abs(own.size_w / load.power_w - 1) < 0.1
        most_w = (
            1.2 * own.size_w
            if load.pattern == "ramping"
            else np.where(near, 1.03 * own.size_w, load.power_w)
        )
        drawn_w = draw_pulses(
            own,
            meter_w,
            np.minimum(most_w, 1.06 * load.power_w) if load.pattern == "steady" else most_w,
        )
        rows.append(_level_parts(drawn_w, load, step_s) if load.pattern == "steady" else drawn_w)
    return np.array(rows)


def _level_parts(drawn_w: np.ndarray, load: Load, step_s: int) -> np.ndarray:
    """A steady load is either on or off, so shoulders and flickers in its pulses are another's."""
    tops, whole = true_spans(drawn_w >= 0.8 * load.power_w), true_spans(drawn_w > 0)
    brief = tops[:, 1] - tops[:, 0] <= min(3, 0.4 * (load.minutes or 0) * 60 / step_s)
    near = (tops[1:, 0] - tops[:-1, 1]) * step_s <= 240
    tops = tops[~(brief & (np.r_[False, near] | np.r_[near, False])[: len(tops)])]
    spans = np.vstack([tops + np.array([-1, 1]), whole[whole[:, 1] - whole[:, 0] <= 3]]).clip(
        0, len(drawn_w)
    )
    marks = np.bincount(spans[:, 0], minlength=len(drawn_w) + 1) - np.bincount(
        spans[:, 1], minlength=len(drawn_w) + 1
    )
    return np.where(np.cumsum(marks[:-1]) > 0, drawn_w, 0)


def least_pulse_w(loads: Sequence[Load], usual_w: float = 250) -> float:
    return min([usual_w, *(_LEAST_SHARE * load.power_w for load in loads)])
