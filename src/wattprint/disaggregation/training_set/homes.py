"""A sub-metered home on the 6 s grid, ready to be taken apart and remixed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d, median_filter

from wattprint.disaggregation.features.fine import (
    SAMPLES_PER_SLOT,
    SLOT_S,
    slot_means,
    working_level,
)
from wattprint.timeseries.timeline import Timeline

# Readings this close together show what happens inside a 30 s slot.
DETAILED_PERIOD_S = 15
_KEPT_GAP_SLOTS = 20
_LONGEST_LAG_SAMPLES = 3


@dataclass(frozen=True)
class TrainingHome:
    """Arrays of 6 s samples, with long gaps cut short. NaN is unmeasured.

    ``rest_w`` is the meter without the sub-metered appliances. ``gain`` is how many watts the
    meter shows for one of a sub-meter's: a current clamp sees more of a motor than a plug does.
    """

    name: str
    period_s: float
    aggregate_w: np.ndarray
    rest_w: np.ndarray
    appliance_w: Mapping[str, np.ndarray]
    gain: Mapping[str, float]
    level_w: Mapping[str, float]

    @classmethod
    def of(cls, name: str, readings: pd.DataFrame) -> "TrainingHome":
        """Prepare a table of ``aggregate`` and sub-meter columns."""
        resampler = Resampler(readings.index, readings["aggregate"].to_numpy())
        aggregate_w = resampler(readings["aggregate"].to_numpy())
        ceiling_w = 1.5 * maximum_filter1d(np.nan_to_num(aggregate_w), 15) + 200
        rest_w = aggregate_w.copy()
        switching = np.zeros(len(aggregate_w), bool)
        appliance_w = {}
        gain = {}
        level_w = {}
        for column in readings.columns.drop("aggregate"):
            power_w = resampler(readings[column].to_numpy())
            power_w = np.roll(power_w, _lag_samples(power_w, aggregate_w))
            power_w[power_w > ceiling_w] = np.nan  # a plug's glitch, which the meter never saw
            # Half precision is good to 0.05% and lets many home-years fit in memory.
            appliance_w[column] = np.minimum(power_w, 60_000).astype(np.float16)
            gain[column] = _meter_gain(power_w, aggregate_w)
            level_w[column] = gain[column] * working_level(slot_means(power_w), 20)
            power_w = np.nan_to_num(power_w, copy=False)
            rest_w -= gain[column] * power_w
            switching[1:] |= np.abs(np.diff(power_w)) > 30
        # Two meters never sample at the same instant, so subtraction leaves spikes at switches.
        switching = maximum_filter1d(switching, 7) & ~np.isnan(rest_w)
        rest_w[switching] = median_filter(np.nan_to_num(rest_w), 11)[switching]
        rest_w = np.maximum(rest_w, 0)
        return cls(name, resampler.period_s, aggregate_w, rest_w, appliance_w, gain, level_w)

    @property
    def slots(self) -> int:
        return len(self.rest_w) // SAMPLES_PER_SLOT

    @property
    def detailed(self) -> bool:
        return self.period_s <= DETAILED_PERIOD_S


def pooled_submeter_w(homes: Sequence[TrainingHome], name: str) -> np.ndarray:
    """A sub-meter's 30 s means from all homes, end to end, NaN where there are none."""
    means_w = []
    for home in homes:
        if name in home.appliance_w:
            means_w.append(slot_means(home.appliance_w[name].astype(np.float32)))
        else:
            means_w.append(np.full(home.slots, np.nan, np.float32))
    return np.concatenate(means_w)


def pooled_aggregate_w(homes: Sequence[TrainingHome]) -> np.ndarray:
    """The meters' 30 s means from all homes, end to end."""
    return np.concatenate([slot_means(home.aggregate_w) for home in homes])


class Resampler:
    """Puts columns that share an index on the 6 s grid, skipping where ``reference`` is absent."""

    def __init__(self, index: pd.DatetimeIndex, reference: np.ndarray) -> None:
        self._timeline = Timeline.of(index)
        self.period_s = self._timeline.period_s
        self._slots_per_cell = max(1, round(self.period_s / SLOT_S))
        self._grid = self._timeline.grid(SLOT_S * self._slots_per_cell)
        measured = ~np.isnan(self._timeline.mean(reference, self._grid))
        self._kept = maximum_filter1d(measured, _KEPT_GAP_SLOTS + 1)

    def __call__(self, power_w: np.ndarray) -> np.ndarray:
        if self.period_s > DETAILED_PERIOD_S:
            means_w = self._timeline.mean(power_w, self._grid)[self._kept]
            return sharpen(means_w, SAMPLES_PER_SLOT * self._slots_per_cell)
        samples_w = self._timeline.mean(power_w, self._grid.split(SAMPLES_PER_SLOT))
        return samples_w.reshape(-1, SAMPLES_PER_SLOT)[self._kept].ravel()


def sharpen(means_w: np.ndarray, parts: int) -> np.ndarray:
    """Cut each mean into ``parts`` that average to it, restoring steps that averaging blurred.

    A mean between its two neighbours is read as one switch inside the interval. Without this,
    shifting or stretching a coarse recording would blur its edges a second time.
    """
    before = np.r_[means_w[:1], means_w[:-1]]
    after = np.r_[means_w[1:], means_w[-1:]]
    samples_w = np.repeat(means_w[:, None], parts, axis=1)
    rows = np.flatnonzero((means_w - before) * (after - means_w) > 0)
    step_w = (after - before)[rows, None]
    parts_after = parts * (means_w - before)[rows, None] / step_w
    switched = np.clip(parts_after - np.arange(parts, dtype=np.float32)[::-1], 0, 1)
    samples_w[rows] = before[rows, None] + step_w * switched
    return samples_w.ravel()


def _lag_samples(power_w: np.ndarray, aggregate_w: np.ndarray) -> int:
    """By how many samples the meter trails a sub-meter."""
    reach = _LONGEST_LAG_SAMPLES
    step_w = np.diff(power_w)
    at = np.flatnonzero(np.abs(step_w[reach : -reach - 1]) > 30) + reach
    lags = sorted(range(-reach, reach + 1), key=abs)
    match = [
        np.nansum(np.sign(step_w[at]) * (aggregate_w[at + lag + 1] - aggregate_w[at + lag]))
        for lag in lags
    ]
    return lags[int(np.argmax(match))]


def _meter_gain(power_w: np.ndarray, aggregate_w: np.ndarray) -> float:
    """The median ratio of the meter's change to a sub-meter's, across its larger switches."""
    span = 4 * _LONGEST_LAG_SAMPLES
    step_w = power_w[span:] - power_w[:-span]
    # Only switches between two steady levels count: an inrush spike rarely reaches both meters.
    drift_w = np.abs(power_w[span // 2 :] - power_w[: -span // 2])
    at = np.flatnonzero(np.abs(step_w[span:-span]) > 30) + span
    at = at[drift_w[at - span // 2] + drift_w[at + span] < 0.2 * np.abs(step_w[at])]
    if len(at):
        at = at[np.abs(step_w[at]) >= 0.5 * np.quantile(np.abs(step_w[at]), 0.8)]
    ratios = (aggregate_w[at + span] - aggregate_w[at]) / step_w[at]
    ratios = ratios[~np.isnan(ratios)]
    if len(ratios) < 20:
        return 1.0
    return float(np.clip(np.median(ratios), 0.2, 1.5))
