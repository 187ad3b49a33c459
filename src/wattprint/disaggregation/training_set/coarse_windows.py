"""Batches for the coarse network: mixtures as meters of 5 to 30 minutes would read them."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from wattprint.disaggregation.features.coarse import PERIODS_S, SLOT_S, coarse_inputs
from wattprint.disaggregation.features.fine import SAMPLE_S, Slots
from wattprint.disaggregation.training_set.augmenter import Augmentation, Augmenter
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.rounding import counted
from wattprint.simulation.shapes import log_uniform

_WINDOW_SLOTS = 384
_SLOT_SAMPLES = SLOT_S // SAMPLE_S
_MIXTURES_A_BATCH = 12
_METERS_A_MIXTURE = 3
_LONGEST_READING_SLOTS = PERIODS_S[-1] // SLOT_S
_PERIOD_PROBABILITIES = (0.24, 0.12, 0.44, 0.2, 0)
_AUGMENTATION = Augmentation(
    untouched_share=0.1, stretch=1.2, crowding=1.5, noise_share=0.03, use=0.8
)


class CoarseWindows:
    """Mixing days of 6 s samples is slow, so each mixture is read by several meters."""

    def __init__(self, training_set: TrainingSet) -> None:
        assert training_set.pool
        self._augmenter = Augmenter(
            training_set.homes,
            training_set.pool,
            training_set.appliances,
            replace(_AUGMENTATION, synthetic_share=training_set.options.synthetic_share),
            window_samples=(_WINDOW_SLOTS + _LONGEST_READING_SLOTS) * _SLOT_SAMPLES,
        )

    def batch(self, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        """Inputs (windows, channels, slots), and true watts at each window's own period."""
        mixtures_w = [self._mix(rng) for _ in range(_MIXTURES_A_BATCH)] * _METERS_A_MIXTURE
        period_s = rng.choice(PERIODS_S, (len(mixtures_w), 1), p=_PERIOD_PROBABILITIES)
        windows_w = np.stack(
            [
                self._read(rng, mixture_w, reading_slots)
                for mixture_w, reading_slots in zip(
                    mixtures_w, period_s[:, 0] // SLOT_S, strict=True
                )
            ]
        )
        meter_w = windows_w[:, 0]
        slots = Slots(meter_w, meter_w, meter_w, np.broadcast_to(period_s, meter_w.shape))
        truth_w = np.where(np.isnan(meter_w)[:, None], np.nan, windows_w[:, 1:])
        return coarse_inputs(slots), truth_w

    def _mix(self, rng: Generator) -> np.ndarray:
        """5-minute means: the home's in row 0, and the appliances' in the others."""
        mixture = self._augmenter.mix(rng, self._augmenter.draw_home(rng), detailed=False)
        samples_w = np.vstack([mixture.total_w, mixture.truth_w], dtype=np.float32)
        averaging = np.full(_SLOT_SAMPLES, 1 / _SLOT_SAMPLES, np.float32)
        return samples_w.reshape(len(samples_w), -1, _SLOT_SAMPLES) @ averaging

    def _read(self, rng: Generator, mixture_w: np.ndarray, reading_slots: int) -> np.ndarray:
        first = rng.integers(_LONGEST_READING_SLOTS)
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
