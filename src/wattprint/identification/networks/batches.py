"""Labelled waveforms, and the augmented batches that a network draws from them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wattprint.identification.signal.noise import blend, paper_noise, vary
from wattprint.identification.signal.waveforms import POINTS, Waveforms
from wattprint.ml.estimators.balancing import smote

DrawBatch = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class LabelledWaveforms:
    seen: Waveforms
    classes: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "LabelledWaveforms":
        return LabelledWaveforms(self.seen[rows], self.classes[rows])

    def sample(self, most: int) -> "LabelledWaveforms":
        """At most this many, evenly spaced."""
        return self[:: len(self.classes) // most + 1]

    def join(self, others: "LabelledWaveforms") -> "LabelledWaveforms":
        seen = Waveforms(np.vstack([self.seen.packed, others.seen.packed]))
        return LabelledWaveforms(seen, np.r_[self.classes, others.classes])

    def oversample(self, seed: int) -> "LabelledWaveforms":
        """The cycles alone, with SMOTE's added until the classes are even."""
        cycles, classes = smote(self.seen.packed[:, : 2 * POINTS], self.classes, seed)
        seen = Waveforms.blank(len(classes))
        seen.packed[:, : 2 * POINTS] = cycles
        return LabelledWaveforms(seen, classes)


def balanced_batches(
    events: LabelledWaveforms,
    encode: Callable[[Waveforms], np.ndarray],
    *,
    size: int,
    noisy_share: float = 0,
) -> DrawBatch:
    """Batches with each class as often as any other, and each event a little changed.

    ``noisy_share`` of the events also get the fusion paper's noise.
    """
    order = np.argsort(events.classes, kind="stable")
    kinds, firsts, counts = np.unique(events.classes[order], return_index=True, return_counts=True)

    def pick(places: np.ndarray, rng: np.random.Generator) -> Waveforms:
        return events.seen[order[firsts[places] + rng.integers(counts[places])]]

    def draw(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        # The margin loss needs pairs, so no class comes alone.
        places = np.resize(rng.permutation(len(kinds))[: size // 2], size)
        varied = vary(blend(pick(places, rng), pick(places, rng), rng), rng)
        if noisy_share:
            noisy = rng.random(size) < noisy_share
            varied.packed[noisy] = paper_noise(varied, places, rng).packed[noisy]
        return encode(varied), kinds[places]

    return draw
