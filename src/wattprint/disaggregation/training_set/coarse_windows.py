"""Batches for the coarse network: mixtures as meters of 5 to 30 minutes would read them."""

import numpy as np
from numpy.random import Generator

from wattprint.disaggregation.features.coarse import PERIODS_S, SLOT_S, coarse_inputs
from wattprint.disaggregation.features.fine import SAMPLE_S, Slots
from wattprint.disaggregation.training_set.augmenter import Augmentation, Augmenter
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.rounding import counted
from wattprint.simulation.shapes import log_uniform

_WINDOW_SLOTS = 384
_WINDOWS_A_BATCH = 32
_USES_OF_A_MIXTURE = 8
_LONGEST_READING_SLOTS = PERIODS_S[-1] // SLOT_S
_PERIOD_PROBABILITIES = (0.24, 0.12, 0.44, 0.2, 0)
_AUGMENTATION = Augmentation(untouched_share=0.1, synthetic_share=0.6, stretch=1.2, crowding=1.5, noise_share=0.03, use=0.8)


class CoarseWindows:
    """Mixing days of 6 s samples is slow, so each mixture is made once and read by many meters."""

    def __init__(self, training_set: TrainingSet) -> None:
        steps = training_set.options.steps
        assert steps and training_set.pool
        slots = _WINDOW_SLOTS + _LONGEST_READING_SLOTS
        slot_samples = SLOT_S // SAMPLE_S
        augmenter = Augmenter(
            training_set.homes,
            training_set.pool,
            training_set.appliances,
            _AUGMENTATION,
            window_samples=slots * slot_samples,
        )
        rng = np.random.default_rng(training_set.options.seed)
        averaging = np.full(slot_samples, 1 / slot_samples, np.float32)
        count = steps * _WINDOWS_A_BATCH // _USES_OF_A_MIXTURE
        # Row 0 of each is the home's power, and the other rows are the appliances'.
        self._mixtures_w = np.empty((count, 1 + len(training_set.appliances), slots), np.float32)
        for means_w in self._mixtures_w:
            mixture = augmenter.mix(rng, augmenter.draw_home(rng), detailed=False)
            samples_w = np.vstack([mixture.total_w, mixture.truth_w], dtype=np.float32)
            means_w[:] = samples_w.reshape(-1, slots, slot_samples) @ averaging

    def batch(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Inputs (windows, channels, slots), and true watts at each window's own period."""
        period_s = rng.choice(PERIODS_S, (_WINDOWS_A_BATCH, 1), p=_PERIOD_PROBABILITIES)
        windows_w = np.stack([self._read(rng, slots) for slots in period_s[:, 0] // SLOT_S])
        meter_w = windows_w[:, 0]
        slots = Slots(meter_w, meter_w, meter_w, np.broadcast_to(period_s, meter_w.shape))
        truth_w = np.where(np.isnan(meter_w)[:, None], np.nan, windows_w[:, 1:])
        return coarse_inputs(slots), truth_w

    def _read(self, rng: Generator, reading_slots: int) -> np.ndarray:
        first = rng.integers(_LONGEST_READING_SLOTS)
        mixture_w = self._mixtures_w[rng.integers(len(self._mixtures_w))]
        window_w = mixture_w[:, first : first + _WINDOW_SLOTS]
        readings_w = window_w.reshape(len(window_w), -1, reading_slots).mean(axis=2)
        readings_w *= log_uniform(rng, 0.93, 1.07)
        # Utilities round each interval to 1 or 10 Wh, or give a counter in such steps.
        resolution_wh = 10 if rng.random() < 0.3 else 1
        resolution_w = 3600 // SLOT_S / reading_slots * resolution_wh
        meter_w = readings_w[0] + log_uniform(rng, 1, 150)
        if rng.random() < 0.5:
            readings_w[0] = counted(meter_w, resolution_w)
        else:
            readings_w[0] = np.rint(meter_w / resolution_w) * resolution_w
        if rng.random() < 0.1:
            gap_start = rng.integers(readings_w.shape[1])
            gap_readings = int(log_uniform(rng, 12, 150)) // reading_slots
            readings_w[0, gap_start : gap_start + gap_readings] = np.nan
        return np.repeat(readings_w, reading_slots, axis=1)
