"""Pulses of power: each rise with the fall that undoes it, after Hart.

Each pulse follows from the readings around it alone, so a recording gives the same pulses however
it is cut.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wattprint.timeseries.edges import LONGEST_RAMP_S, Edges, find_edges
from wattprint.timeseries.pairing import pair_edges

LONGEST_PULSE_S = 8 * 3600
_LONGEST_PAUSE_S = 240
_SHORTEST_CHARGE_S = 1800
# Averaging alone spreads each of a pulse's two sharp edges over up to two samples, and whatever
# else switches beside one adds a third.
_LONGEST_BLUR = 5
# A fan or a pump may outlast a large, long load by this many samples.
_RUN_ON = 3
_LEAST_RUN_ON_W = 1000
_LONG_TOP = 10


class Pulses(NamedTuple):
    """A pulse rises from ``start`` until ``top``, and falls from ``ebb`` until ``stop``.

    ``edge_w`` is the larger of its two edges. ``clean`` ones have both edges and a level top.
    ``cycling`` ones come in a quick series, as under a thermostat. ``gradual`` ones are humps, as
    from a variable-speed drive.
    """

    start: np.ndarray
    top: np.ndarray
    ebb: np.ndarray
    stop: np.ndarray
    size_w: np.ndarray
    edge_w: np.ndarray
    clean: np.ndarray
    cycling: np.ndarray
    gradual: np.ndarray

    @property
    def energy(self) -> np.ndarray:
        """In watts times samples."""
        return self.size_w * (self.ebb - self.start)

    def only(self, rows: np.ndarray) -> "Pulses":
        return Pulses(*(part[rows] for part in self))


def find_pulses(power_w: np.ndarray, step_s: int, least_w: float) -> Pulses:
    """Pulses of ``least_w`` or more in evenly spaced means, in order. NaN is a gap."""
    edges = find_edges(power_w, step_s, least_w)
    pairs = pair_edges(edges, power_w, LONGEST_PULSE_S / step_s)

    gaps = np.flatnonzero(np.isnan(power_w))
    missing = gaps.searchsorted(edges.first[pairs.fall]) - gaps.searchsorted(edges.stop[pairs.rise])
    measured = missing * step_s <= _LONGEST_PAUSE_S
    rise = edges.only(pairs.rise[measured])
    fall = edges.only(pairs.fall[measured])

    # A charger tapers off, and its fall comes in pieces, so only the rise shows its size.
    tapers = _is_tapering(rise, fall, step_s)
    top_length = fall.first - rise.stop
    may_run_on = (top_length >= _LONG_TOP) & (-fall.delta_w >= _LEAST_RUN_ON_W)
    fall_w = np.where(may_run_on, _whole_fall_w(rise, fall, power_w), -fall.delta_w)
    size_w = np.where(tapers, rise.delta_w, _size_w(rise.delta_w, fall_w))
    slope_length = (rise.stop - rise.first) + (fall.stop - fall.first)
    gradual = (slope_length > _LONGEST_BLUR) & (top_length <= slope_length / 2)
    return Pulses(
        start=rise.first,
        top=rise.stop,
        ebb=fall.first,
        stop=fall.stop,
        size_w=size_w,
        edge_w=np.maximum(rise.delta_w, -fall.delta_w),
        clean=(pairs.alike[measured] | tapers) & ((top_length >= 2) | gradual),
        cycling=_is_cycling(rise.first, fall.stop, size_w, step_s),
        gradual=gradual,
    )


def join_pulses(several: Sequence[Pulses]) -> Pulses:
    """One set after another."""
    return Pulses(*map(np.concatenate, zip(*several, strict=True)))


def draw_pulses(pulses: Pulses, power_w: np.ndarray, most_w: np.ndarray) -> np.ndarray:
    """The pulses' own power, each up to its ``most_w``. Where two overlap, the larger counts."""
    # One row for each sample of each pulse.
    lengths = pulses.stop - pulses.start
    pulse = np.repeat(np.arange(len(lengths)), lengths)
    first_row = np.cumsum(lengths) - lengths
    sample = np.arange(len(pulse)) - np.repeat(first_row - pulses.start, lengths)

    before_w = power_w[pulses.start - 1][pulse]
    after_w = power_w[pulses.stop][pulse]
    rising = sample < pulses.top[pulse]
    falling = sample >= pulses.ebb[pulse]
    base_w = np.select([rising, falling], [before_w, after_w], np.minimum(before_w, after_w))
    own_w = np.nan_to_num(np.clip(power_w[sample] - base_w, 0, most_w[pulse]))

    drawn_w = np.zeros(len(power_w), np.float32)
    np.maximum.at(drawn_w, sample, own_w.astype(np.float32))
    return drawn_w


def _size_w(rise_w: np.ndarray, fall_w: np.ndarray) -> np.ndarray:
    """The mean of edges that agree. Else the smaller: what else switches mostly adds to an edge."""
    agree = np.abs(rise_w / fall_w - 1) < 0.06
    return np.where(agree, (rise_w + fall_w) / 2, np.minimum(rise_w, fall_w))


def _whole_fall_w(rise: Edges, fall: Edges, power_w: np.ndarray) -> np.ndarray:
    """A fall with as much of what goes off just after it as brings it nearest to its rise.

    Whether the two make one edge or two turns on where the samples begin.
    """
    after_w = power_w.take(fall.stop + np.arange(_RUN_ON + 1)[:, None], mode="clip")
    falls_w = power_w[fall.first - 1] - np.fmin.accumulate(after_w)
    nearest = np.abs(falls_w - rise.delta_w).argmin(axis=0)
    return falls_w[nearest, np.arange(len(nearest))]


def _is_tapering(rise: Edges, fall: Edges, step_s: int) -> np.ndarray:
    """Whether a sharp rise is followed by a long top and a smaller, slow fall."""
    fall_length = fall.stop - fall.first
    return (
        (rise.delta_w > -fall.delta_w)
        & (rise.stop - rise.first <= 1)
        & ((fall.first - rise.stop) * step_s >= _SHORTEST_CHARGE_S)
        & (fall_length * step_s >= LONGEST_RAMP_S + step_s)
        & (fall_length >= 4)
    )


def _is_cycling(start: np.ndarray, stop: np.ndarray, size_w: np.ndarray, step_s: int) -> np.ndarray:
    """Whether each pulse is one of three or more of like size with only short pauses between."""
    follower = np.full(len(start), -1)
    for distance in (3, 2, 1):  # the nearest follower is written last
        pause_s = (start[distance:] - stop[:-distance]) * step_s
        ratio = size_w[distance:] / size_w[:-distance]
        soon = (pause_s >= 0) & (pause_s <= _LONGEST_PAUSE_S)
        followed = np.flatnonzero(soon & (ratio > 0.65) & (ratio < 1.55))
        follower[followed] = followed + distance
    firsts = np.flatnonzero((follower >= 0) & (follower[follower] >= 0))
    cycling = np.zeros(len(start), bool)
    cycling[np.r_[firsts, follower[firsts], follower[follower[firsts]]]] = True
    return cycling
