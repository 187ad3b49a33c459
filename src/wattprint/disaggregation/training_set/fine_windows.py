"""Batches for the default network: the augmenter's mixtures, each read by another meter."""

import numpy as np
from numpy.random import Generator

from wattprint.disaggregation.features.fine import (
    METER_CHANNELS,
    SAMPLE_S,
    SAMPLES_PER_SLOT,
    Slots,
    network_inputs,
    slot_means,
)
from wattprint.disaggregation.training_set.augmenter import Augmenter, WeightedChoice
from wattprint.disaggregation.training_set.rounding import counted, written_on_change
from wattprint.simulation.shapes import log_uniform

_WINDOWS_A_BATCH = 16
# Sampling periods, in 6 s samples, of the meters that read detailed mixtures and the others.
_FAST_PERIODS = WeightedChoice([1, 2, 3], [0.6, 0.3, 0.1])
_SLOW_PERIODS = WeightedChoice([5, 8, 10, 15, 20], [0.62, 0.03, 0.22, 0.03, 0.1])
_COUNTER_SHARE = 0.27
_ON_CHANGE_SHARE = 0.1


class FineWindows:
    """Windows as meters of 6 s to 2 minutes would give them, mixed afresh for every batch."""

    def __init__(self, augmenter: Augmenter, meter_channels: int = METER_CHANNELS) -> None:
        self._augmenter = augmenter
        self._meter_channels = meter_channels

    def batch(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Inputs (windows, channels, slots) and true watts (windows, appliances, slots)."""
        mixtures = []
        readings_w = []
        periods_s = []
        for _ in range(_WINDOWS_A_BATCH):
            home = self._augmenter.draw_home(rng)
            detailed = (home is None or home.detailed) and rng.random() < 0.55
            mixture = self._augmenter.mix(rng, home, detailed=detailed)
            period_samples = (_FAST_PERIODS if detailed else _SLOW_PERIODS).draw(rng)
            if home:
                period_samples = max(period_samples, round(home.period_s / SAMPLE_S))
            mixtures.append(mixture)
            readings_w.append(_simulate_meter(rng, mixture.total_w, period_samples))
            # Some loggers write every few seconds a value that they refresh far less often.
            seems_fast = period_samples == 1 or rng.random() < 0.08
            periods_s.append(SAMPLE_S * (rng.uniform(0.8, 1.9) if seems_fast else period_samples))

        truth_w = slot_means(np.stack([mixture.truth_w for mixture in mixtures]))
        period_s = np.repeat(np.array(periods_s, np.float32)[:, None], truth_w.shape[-1], axis=1)
        slots = Slots.of_samples(np.array(readings_w, np.float32), period_s)
        np.copyto(truth_w, np.nan, where=np.isnan(slots.mean_w)[:, None])
        level_w = _as_learnt(rng, np.stack([mixture.level_w for mixture in mixtures]))
        return network_inputs(slots, level_w, self._meter_channels), truth_w


def _as_learnt(rng: Generator, level_w: np.ndarray) -> np.ndarray:
    """In use the levels come from a first pass without them: rough, often missing, or wrong."""
    spread = np.where(rng.random(level_w.shape) < 0.1, 0.3, 0.035)
    level_w = level_w * rng.lognormal(-0.03, spread)
    one_unknown = rng.random(level_w.shape) < 0.2
    all_unknown = rng.random((len(level_w), 1)) < 0.3
    return np.where(one_unknown | all_unknown, np.nan, level_w)


def _simulate_meter(rng: Generator, total_w: np.ndarray, period_samples: int) -> np.ndarray:
    """What a meter of this sampling period would show, with noise, rounding and dropouts."""
    length = len(total_w)
    noise = rng.standard_normal(length, np.float32)
    total_w = total_w + noise * (log_uniform(rng, 0.3, 5) + total_w * rng.uniform(0, 0.008))
    is_fast = period_samples < SAMPLES_PER_SLOT
    # Whole watt-hours are of little use in under 30 s, so few counters are read that often.
    is_counter = period_samples > 1 and rng.random() < _COUNTER_SHARE / (4 if is_fast else 1)
    phase = 0 if rng.random() < (0.5 if is_counter else 0.8) else int(rng.integers(period_samples))
    starts = np.arange(phase - period_samples if phase else 0, length, period_samples).clip(0)
    lengths = np.diff(starts, append=length)
    if period_samples == 1 or (not is_counter and rng.random() < (0.7 if is_fast else 0.25)):
        readings_w = total_w[starts]
    else:
        readings_w = np.add.reduceat(total_w, starts) / lengths
    if is_counter:
        readings_w = counted(readings_w, 3600 / (SAMPLE_S * period_samples))
    elif rng.random() < _ON_CHANGE_SHARE:
        band_share = rng.choice([0, log_uniform(rng, 0.01, 0.1)])
        readings_w = written_on_change(readings_w, log_uniform(rng, 3, 60), band_share)
    total_w = np.repeat(readings_w, lengths)
    if rng.random() < 0.15:
        gap_start = rng.integers(length)
        total_w[gap_start : gap_start + int(log_uniform(rng, 5, 2000))] = np.nan
    return np.maximum(total_w, 0)
