"""Pulses of power: each rise with the fall that undoes it, after Hart.

Each pulse follows from the readings around it alone, so a recording gives the same pulses however
it is cut.
"""

from typing import NamedTuple

import numpy as np

from wattprint.timeseries.cusum import Criteria, find_steps

LONGEST_PULSE_S = 8 * 3600
_TOLERANCE, _MOST_EDGES_BETWEEN = 0.2, 48
_LONGEST_RAMP_S, _LEAST_SLOPE_SHARE = 360, 0.05
_CYCLE_PAUSE_S, _LEAST_CHARGE_S = 240, 1800


class Edges(NamedTuple):
    """Power moves one way from sample ``first`` up to ``stop``, by ``delta_w`` in all."""

    first: np.ndarray
    stop: np.ndarray
    delta_w: np.ndarray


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


def find_edges(power_w: np.ndarray, step_s: int, least_w: float) -> Edges:
    """The detector's steps, each widened over its ramp and the sample that it fell within."""
    slope_w = np.diff(power_w, prepend=power_w[:1])
    known = ~np.isnan(slope_w)
    # In a gap the level stands still, so that only measured changes can be steps.
    slope_w = np.where(known, slope_w, 0)
    filled_w = power_w[
        np.maximum.accumulate(np.where(np.isnan(power_w), 0, np.arange(len(power_w))))
    ]
    seeds = find_steps(np.nan_to_num(filled_w), Criteria(1, 1, least_w / 3, 0)).start
    # An alarm may be a sample away from the steepest change.
    near = np.clip(seeds[:, None] + np.arange(-1, 2), 0, len(power_w) - 1)
    ways = np.sign(np.nan_to_num(filled_w[seeds] - filled_w[np.maximum(seeds - 1, 0)]))
    seeds = np.unique(near[np.arange(len(seeds)), (slope_w[near] * ways[:, None]).argmax(axis=1)])
    seeds = seeds[slope_w[seeds] != 0]

    reach = np.arange(1, max(_LONGEST_RAMP_S // step_s, 1) + 1)
    before, after = (
        np.logical_and.accumulate(
            slope_w.take(seeds[:, None] + way * reach, mode="clip") / slope_w[seeds, None]
            > _LEAST_SLOPE_SHARE,
            axis=1,
        ).sum(axis=1)
        for way in (-1, 1)
    )
    first, stop = np.maximum(seeds - before, 1), np.minimum(seeds + after, len(power_w) - 1)
    # Several seeds on one ramp are one edge.
    opens = np.r_[True, (first[1:] > stop[:-1]) | (slope_w[seeds[1:]] * slope_w[seeds[:-1]] < 0)][
        : len(seeds)
    ]
    if len(seeds):
        first, stop = (
            np.minimum.reduceat(first, np.flatnonzero(opens)),
            np.maximum.reduceat(stop, np.flatnonzero(opens)),
        )
    delta_w = power_w[stop] - power_w[first - 1]
    large = np.abs(delta_w) >= least_w
    return Edges(first[large], stop[large], delta_w[large])


def find_pulses(power_w: np.ndarray, step_s: int, least_w: float) -> Pulses:
    """Pulses of ``least_w`` or more in evenly spaced means, in order. NaN is a gap."""
    edges = find_edges(power_w, step_s, least_w)
    rises, falls = np.flatnonzero(edges.delta_w > 0), np.flatnonzero(edges.delta_w < 0)
    ends, matched = _partners(edges, power_w[edges.stop], rises, 1, step_s)
    begins, matched_back = _partners(edges, power_w[edges.first - 1], falls, -1, step_s)
    # A fall whose own rise was merged with another load's is followed backwards.
    orphans = (begins >= 0) & ~matched_back & ~np.isin(falls, ends[matched])
    orphans &= ~np.isin(begins * len(edges.first) + falls, rises * len(edges.first) + ends)
    found = ends >= 0
    up, down = np.r_[rises[found], begins[orphans]], np.r_[ends[found], falls[orphans]]
    both = np.r_[matched[found], np.zeros(orphans.sum(), bool)]
    rise_w, fall_w = edges.delta_w[up], -edges.delta_w[down]
    # What else switches at the same time mostly adds to an edge.
    size_w = np.minimum(rise_w, fall_w)
    size_w = np.where(np.abs(rise_w / fall_w - 1) < 0.06, (rise_w + fall_w) / 2, size_w)
    # A charger tapers off, and its fall comes in pieces, so only the rise shows its size.
    tapers = (
        (rise_w > fall_w)
        & (edges.stop[up] - edges.first[up] <= 1)
        & ((edges.first[down] - edges.stop[up]) * step_s >= _LEAST_CHARGE_S)
        & ((edges.stop[down] - edges.first[down]) * step_s >= _LONGEST_RAMP_S + step_s)
        & (edges.stop[down] - edges.first[down] >= 4)
    )
    size_w, both = np.where(tapers, rise_w, size_w), both | tapers

    gaps = np.flatnonzero(np.isnan(power_w))
    missing = gaps.searchsorted(edges.first[down]) - gaps.searchsorted(edges.stop[up])
    order = np.argsort(up, kind="stable")
    order = order[missing[order] * step_s <= _CYCLE_PAUSE_S]
    start, top, ebb, stop = (
        part[order]
        for part in (edges.first[up], edges.stop[up], edges.first[down], edges.stop[down])
    )
    sloping = top - start + stop - ebb
    gradual = (sloping >= 4) & (ebb - top <= sloping / 2)
    clean = both[order] & ((ebb - top >= 2) | gradual)
    return Pulses(
        start,
        top,
        ebb,
        stop,
        size_w[order],
        np.maximum(rise_w, fall_w)[order],
        clean,
        _cycling(start, stop, size_w[order], step_s),
        gradual,
    )


def draw_pulses(pulses: Pulses, power_w: np.ndarray, most_w: np.ndarray) -> np.ndarray:
    """The pulses' own power, each up to its ``most_w``. Where two overlap, the larger counts."""
    lengths = pulses.stop - pulses.start
    own = np.repeat(np.arange(len(lengths)), lengths)
    at = np.arange(len(own)) - np.repeat(np.cumsum(lengths) - lengths - pulses.start, lengths)
    before_w, after_w = power_w[pulses.start - 1][own], power_w[pulses.stop][own]
    base_w = np.select(
        [at < pulses.top[own], at >= pulses.ebb[own]],
        [before_w, after_w],
        np.minimum(before_w, after_w),
    )
    drawn_w = np.zeros(len(power_w), np.float32)
    np.maximum.at(
        drawn_w, at, np.nan_to_num(np.clip(power_w[at] - base_w, 0, most_w[own])).astype(np.float32)
    )
    return drawn_w


def _partners(
    edges: Edges, level_w: np.ndarray, own: np.ndarray, way: int, step_s: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each of some edges, the one that ends its pulse (or -1), and whether their sizes match.

    That is the first of like size, or else the one after which too little power is left.
    """
    partner, matched = np.full(len(own), -1), np.zeros(len(own), bool)
    waiting = np.arange(len(own))
    for distance in range(1, _MOST_EDGES_BETWEEN + 1):
        other = own[waiting] + way * distance
        inside = (other >= 0) & (other < len(level_w))
        waiting, other = waiting[inside], other[inside]
        size_w = np.abs(edges.delta_w[own[waiting]])
        share = -edges.delta_w[other] / edges.delta_w[own[waiting]]
        late = np.abs(edges.first[other] - edges.first[own[waiting]]) * step_s > LONGEST_PULSE_S
        alike = np.abs(share - 1) < _TOLERANCE
        gone = level_w[other] < np.maximum(size_w, level_w[own[waiting]] - 0.5 * size_w) * (
            1 - _TOLERANCE / 2
        )
        ends = ~late & (alike | (gone & (share > 0.5)))
        partner[waiting[ends]], matched[waiting[ends]] = other[ends], alike[ends]
        waiting = waiting[~ends & ~late & (level_w[other] >= (1 - _TOLERANCE) * size_w)]
        if not len(waiting):
            break
    return partner, matched


def _cycling(start: np.ndarray, stop: np.ndarray, size_w: np.ndarray, step_s: int) -> np.ndarray:
    """Whether each pulse is one of three or more of like size with only short pauses between."""
    follower = np.full(len(start), -1)
    for distance in (3, 2, 1):
        pause_s, ratio = (
            (start[distance:] - stop[:-distance]) * step_s,
            size_w[distance:] / size_w[:-distance],
        )
        follows = np.flatnonzero(
            (pause_s >= 0) & (pause_s <= _CYCLE_PAUSE_S) & (ratio > 0.65) & (ratio < 1.55)
        )
        follower[follows] = follows + distance
    firsts = np.flatnonzero((follower >= 0) & (follower[follower] >= 0))
    cycling = np.zeros(len(start), bool)
    cycling[np.r_[firsts, follower[firsts], follower[follower[firsts]]]] = True
    return cycling
