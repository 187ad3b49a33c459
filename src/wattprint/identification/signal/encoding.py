"""From waveforms to a network's inputs, with constants that the training set fixes."""

from dataclasses import dataclass

import numpy as np

from wattprint.identification.signal.images import COLOURED_STYLES, MOST_SIZE, Scales, rasterise
from wattprint.identification.signal.long_term import NAMES, compress, long_term_features
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.models import Model

FEATURES = len(NAMES)
RESOLUTIONS = range(16, MOST_SIZE + 1, 16)
_PIXELS_AT_ONCE = 1 << 19
_LEAST_SPREAD = 0.3
_MOST_DEVIATIONS = 5


@dataclass(frozen=True, eq=False)
class Encoding:
    """A feature's ``spread`` is zero if training never saw it, and then it is always masked."""

    image: str
    resolution: int
    scales: Scales
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, seen: Waveforms, image: str, resolution: int) -> "Encoding":
        features = np.ma.masked_invalid(compress(long_term_features(seen)))
        spread = np.maximum(features.std(0).filled(0), _LEAST_SPREAD) * (features.count(0) > 1)
        scales = Scales.of(seen.voltage, seen.current)
        return cls(image, resolution, scales, features.mean(0).filled(0), spread)

    @classmethod
    def of(cls, model: Model) -> "Encoding":
        """The encoding that a stored network was trained with."""
        settings = model.card.settings
        if settings["resolution"] not in RESOLUTIONS:
            raise ValueError(f"resolution is {settings['resolution']!r}")
        arrays = model.arrays
        scales = Scales(arrays["span_v"], arrays["least_w"], arrays["most_w"])
        return cls(
            settings["image"], settings["resolution"], scales, arrays["mean"], arrays["spread"]
        )

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {**self.scales._asdict(), "mean": self.mean, "spread": self.spread}

    @property
    def channels(self) -> int:
        return 3 if self.image in COLOURED_STYLES else 1

    def images(self, seen: Waveforms) -> np.ndarray:
        return rasterise(
            seen.voltage, seen.current, size=self.resolution, style=self.image, scales=self.scales
        )

    def features(self, seen: Waveforms) -> np.ndarray:
        """(events, 50): each standardised feature or zero, then whether each is known."""
        features = compress(long_term_features(seen))
        known = np.isfinite(features) & (self.spread > 0)
        standard = np.where(known, features - self.mean, 0) / np.maximum(self.spread, _LEAST_SPREAD)
        return np.hstack(
            [standard.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS), known], dtype=np.float32
        )

    def __call__(self, seen: Waveforms) -> np.ndarray:
        """A row an event: its image's pixels, then its long-term features."""
        return np.hstack([self.images(seen).reshape(len(seen), -1), self.features(seen)])

    def batches(self, seen: Waveforms) -> list[Waveforms]:
        """Pieces whose images take a bounded amount of memory."""
        step = max(1, _PIXELS_AT_ONCE // max(self.resolution, 64) ** 2)
        return [seen[first : first + step] for first in range(0, len(seen), step)]
