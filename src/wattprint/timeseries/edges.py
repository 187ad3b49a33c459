"""Edges of power: the detector's steps, each widened over its ramp."""

from typing import NamedTuple

import numpy as np

from wattprint.timeseries.cusum import Criteria, find_steps

LONGEST_RAMP_S = 360
# A ramp goes on while its slope is at least this share of its steepest.
_LEAST_SLOPE_SHARE = 0.05


class Edges(NamedTuple):
    """Power moves one way from sample ``first`` up to ``stop``, by ``delta_w`` in all."""

    first: np.ndarray
    stop: np.ndarray
    delta_w: np.ndarray

    def only(self, rows: np.ndarray) -> "Edges":
        return Edges(self.first[rows], self.stop[rows], self.delta_w[rows])


def find_edges(power_w: np.ndarray, step_s: int, least_w: float) -> Edges:
    """Edges of ``least_w`` or more in evenly spaced means, in order. NaN is a gap."""
    slope_w = np.diff(power_w, prepend=power_w[:1])
    slope_w = np.where(np.isnan(slope_w), 0, slope_w)
    steepest = _steepest_samples(power_w, slope_w, least_w)

    reach = np.arange(1, max(LONGEST_RAMP_S // step_s, 1) + 1)
    first = np.maximum(steepest - _ramp_lengths(slope_w, steepest, -reach), 1)
    stop = np.minimum(steepest + _ramp_lengths(slope_w, steepest, reach), len(power_w) - 1)
    if len(steepest):
        # Several steps on one ramp are one edge.
        apart = first[1:] > stop[:-1]
        turns = slope_w[steepest[1:]] * slope_w[steepest[:-1]] < 0
        leading = np.flatnonzero(np.r_[True, apart | turns])
        first = np.minimum.reduceat(first, leading)
        stop = np.maximum.reduceat(stop, leading)

    delta_w = power_w[stop] - power_w[first - 1]
    return Edges(first, stop, delta_w).only(np.abs(delta_w) >= least_w)


def _steepest_samples(power_w: np.ndarray, slope_w: np.ndarray, least_w: float) -> np.ndarray:
    # In a gap the level stands still, so that only measured changes can be steps.
    last_measured = np.maximum.accumulate(np.where(np.isnan(power_w), 0, np.arange(len(power_w))))
    filled_w = power_w[last_measured]
    criteria = Criteria(hold=1, dip=1, least_w=least_w / 3, noise_factor=0)
    alarms = find_steps(np.nan_to_num(filled_w), criteria).start

    # An alarm may be a sample away from the steepest change.
    near = np.clip(alarms[:, None] + np.arange(-1, 2), 0, len(power_w) - 1)
    direction = np.sign(np.nan_to_num(filled_w[alarms] - filled_w[np.maximum(alarms - 1, 0)]))
    choice = (slope_w[near] * direction[:, None]).argmax(axis=1)
    steepest = np.unique(near[np.arange(len(alarms)), choice])
    return steepest[slope_w[steepest] != 0]


def _ramp_lengths(slope_w: np.ndarray, steepest: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For how many of ``offsets`` from each steepest sample the power keeps moving its way."""
    shares = slope_w.take(steepest[:, None] + offsets, mode="clip") / slope_w[steepest, None]
    return np.logical_and.accumulate(shares > _LEAST_SLOPE_SHARE, axis=1).sum(axis=1)
