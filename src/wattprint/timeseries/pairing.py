"""Pairing each rise of power with the fall of the same load.

A rise and a fall are alike when their sizes differ by under a fifth. Two rules choose among the
edges that are alike, because their callers need opposite things:

* :func:`pair_runs` lists events, so each belongs to at most one run. One pairing therefore bears
  on the next, without limit of distance.
* :func:`pair_edges` serves streams and chunks, so each pair follows from the edges near it alone.
  Several rises may therefore share the fall at which their loads went off together.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
import pandas as pd

from wattprint.timeseries.edges import Edges

# A motor or heater draws a little less when it stops than when it started.
_TOLERANCE = 0.2
_MOST_OPEN_RUNS = 30
_LONGEST_RUN_S = 86_400
_MOST_EDGES_BETWEEN = 48


class Pairs(NamedTuple):
    """Places of rises and of their falls among some edges, and whether the two are alike."""

    rise: np.ndarray
    fall: np.ndarray
    alike: np.ndarray


def pair_runs(
    time_s: np.ndarray, delta_w: np.ndarray, stretch: np.ndarray
) -> pd.arrays.IntegerArray:
    """A run's number, counted from 1, for both of its events; missing for an unpaired event.

    A fall takes the open rise that is closest to it in size, or the later of two that are about
    as close. Events in different ``stretch`` numbers have a gap between them and never pair.
    """
    # A Python loop reads lists several times faster than arrays.
    times_s = time_s.tolist()
    deltas_w = delta_w.tolist()
    stretches = stretch.tolist()
    open_rises: deque[int] = deque(maxlen=_MOST_OPEN_RUNS)
    rise_of = np.full(len(deltas_w), -1)
    for event, change_w in enumerate(deltas_w):
        while open_rises and (
            stretches[open_rises[0]] != stretches[event]
            or times_s[event] - times_s[open_rises[0]] > _LONGEST_RUN_S
        ):
            open_rises.popleft()
        if change_w > 0:
            open_rises.append(event)
            continue
        rise = _closest_rise(open_rises, deltas_w, change_w)
        if rise is not None:
            open_rises.remove(rise)
            rise_of[rise] = rise_of[event] = rise

    paired = rise_of >= 0
    numbers = np.zeros(len(deltas_w), np.int64)
    numbers[paired] = 1 + np.unique(rise_of[paired], return_inverse=True)[1]
    return pd.arrays.IntegerArray(numbers, ~paired)


def _closest_rise(rises: deque[int], deltas_w: list[float], fall_w: float) -> int | None:
    closest = None
    least_misfit = _TOLERANCE
    for rise in rises:
        misfit = abs(deltas_w[rise] + fall_w) / deltas_w[rise]
        if misfit <= least_misfit:
            closest = rise
            # Misfits within the noise count as equal, and then the later rise wins.
            least_misfit = max(misfit, _TOLERANCE / 4)
    return closest


def pair_edges(edges: Edges, power_w: np.ndarray, longest: float) -> Pairs:
    """Each rise with the edge that ends it within ``longest`` samples, in the order of the rises.

    That is the first fall of like size, or else the one after which too little power is left.
    """
    rises = np.flatnonzero(edges.delta_w > 0)
    falls = np.flatnonzero(edges.delta_w < 0)
    ends, end_alike = _search(edges, power_w[edges.stop], rises, +1, longest)
    begins, begin_alike = _search(edges, power_w[edges.first - 1], falls, -1, longest)

    # A fall whose own rise was merged with another load's is followed backwards.
    unclaimed = (begins >= 0) & ~begin_alike & ~np.isin(falls, ends[end_alike])
    count = len(edges.first)
    unclaimed &= ~np.isin(begins * count + falls, rises * count + ends)

    ended = ends >= 0
    rise = np.r_[rises[ended], begins[unclaimed]]
    fall = np.r_[ends[ended], falls[unclaimed]]
    alike = np.r_[end_alike[ended], begin_alike[unclaimed]]
    order = np.argsort(rise, kind="stable")
    return Pairs(rise[order], fall[order], alike[order])


def _search(
    edges: Edges, level_w: np.ndarray, origins: np.ndarray, direction: int, longest: float
) -> tuple[np.ndarray, np.ndarray]:
    """The partner (or -1) of each edge in ``origins``, and whether the two are alike.

    ``level_w`` is the power just past each edge, going in ``direction``.
    """
    partner = np.full(len(origins), -1)
    partner_alike = np.zeros(len(origins), bool)
    searching = np.arange(len(origins))
    for distance in range(1, _MOST_EDGES_BETWEEN + 1):
        other = origins[searching] + direction * distance
        inside = (other >= 0) & (other < len(level_w))
        searching = searching[inside]
        other = other[inside]
        origin = origins[searching]

        size_w = np.abs(edges.delta_w[origin])
        share_undone = -edges.delta_w[other] / edges.delta_w[origin]
        in_time = np.abs(edges.first[other] - edges.first[origin]) <= longest
        alike = np.abs(share_undone - 1) < _TOLERANCE
        needed_w = np.maximum(size_w, level_w[origin] - 0.5 * size_w) * (1 - _TOLERANCE / 2)
        too_little_left = (level_w[other] < needed_w) & (share_undone > 0.5)
        found = in_time & (alike | too_little_left)
        partner[searching[found]] = other[found]
        partner_alike[searching[found]] = alike[found]

        may_still_run = level_w[other] >= (1 - _TOLERANCE) * size_w
        searching = searching[~found & in_time & may_still_run]
        if not len(searching):
            break
    return partner, partner_alike
