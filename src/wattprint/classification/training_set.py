"""Labelled curves to learn from, and evening out their classes."""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wattprint.classification.days import Days
from wattprint.classification.features.shapes import unit_range
from wattprint.extras import needing_extra

BALANCES = ("none", "weights", "smote", "vae", "gan")
_RARE_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Lesson:
    """``classes`` number from 0 up to ``class_count``; a fold may lack some.

    The last ``generated`` curves are made up. ``groups`` number each curve's customer.
    """

    days: Days
    classes: np.ndarray
    class_count: int
    groups: np.ndarray | None = None
    balance: str = "none"
    settings: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    deadline: float = math.inf
    progress: bool = False
    generated: int = 0

    def only(self, rows: np.ndarray) -> "Lesson":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, days=self.days[rows], classes=self.classes[rows], groups=groups)

    def within(self, share: float) -> "Lesson":
        """The same, with this share of the time that is left."""
        return replace(self, deadline=time.monotonic() + share * self.seconds)

    @property
    def seconds(self) -> float:
        return max(self.deadline - time.monotonic(), 1e-3)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.classes, minlength=self.class_count)

    @property
    def weights(self) -> np.ndarray:
        """Each curve's, so that every class counts alike if the balance is by weights."""
        weights = (
            1 / self.counts[self.classes]
            if self.balance == "weights"
            else np.ones(len(self.classes))
        )
        return weights / weights.mean()

    def thinned(self, most: int) -> np.ndarray:
        """About ``most`` of the rows, in order. A small class keeps more than its share."""
        if len(self.classes) <= most:
            return np.arange(len(self.classes))
        chance = np.maximum(
            most / len(self.classes), most / 8 / self.class_count / self.counts[self.classes]
        )
        return np.flatnonzero(np.random.default_rng(self.seed).random(len(chance)) < chance)

    def balanced(self) -> "Lesson":
        """With curves added to the smaller classes, each given a real one's size and date."""
        if self.balance in ("none", "weights") or len(set(self.counts) - {0}) == 1:
            return self
        shapes, classes = self._resampled(unit_range(self.days.values))
        shapes, added = shapes[len(self.classes) :], classes[len(self.classes) :]
        order, rng = np.argsort(self.classes, kind="stable"), np.random.default_rng(self.seed)
        firsts = np.cumsum(self.counts) - self.counts
        like = order[firsts[added] + rng.integers(self.counts[added])]
        grown = self.only(np.r_[np.arange(len(order)), like])
        made = grown.days.values[len(order) :]
        made[:] = made.min(axis=1, keepdims=True) + np.ptp(made, axis=1, keepdims=True) * shapes
        return replace(grown, generated=len(like))

    def _resampled(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with needing_extra(f"--balance {self.balance}"):
            if self.balance == "smote":
                from wattprint.ml.estimators.balancing import smote

                return smote(shapes, self.classes, self.seed)
            from wattprint.classification.networks.samplers import GANSampler, VAESampler

            sampler = VAESampler if self.balance == "vae" else GANSampler
            return sampler(seconds=self.seconds / 3, random_state=self.seed % 2**32).fit_resample(
                shapes, self.classes
            )


def lift_of(counts: np.ndarray, balance: str) -> np.ndarray:
    """Factors on the classes' chances that count a rare class as if it had half an even share.

    Fully grown trees take no notice of weights on their rows, so the default weighs its answers.
    """
    if balance != "weights":
        return np.ones(len(counts))
    return np.maximum(_RARE_SHARE * counts.mean() / np.maximum(counts, 1), 1)
