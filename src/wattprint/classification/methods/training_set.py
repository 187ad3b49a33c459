"""Labelled curves to learn from, and evening out their classes."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from wattprint.classification.features.days import Days
from wattprint.classification.features.shapes import unit_range
from wattprint.errors import option
from wattprint.extras import needing_extra
from wattprint.metrics.splits import Split
from wattprint.ml.validation import HeldOut

JOB = "classify"
BALANCES = ("none", "weights", "smote", "vae", "gan")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What every method learns from. See :class:`wattprint.ml.validation.LabelledSet`.

    ``sized`` says whether a curve's size may be used, and ``deadline`` is on ``time.monotonic``.
    The last ``generated`` curves are made up.
    """

    days: Days
    classes: np.ndarray
    class_names: Sequence[str]
    groups: np.ndarray | None = None
    balance: str = "none"
    sized: bool = False
    seed: int = 0
    deadline: float = math.inf
    progress: bool = False
    generated: int = 0

    @property
    def job(self) -> str:
        return JOB

    @property
    def inputs(self) -> Days:
        return self.days

    @property
    def class_count(self) -> int:
        return len(self.class_names)

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 1e-3)

    @property
    def out_of_time(self) -> bool:
        return self.seconds_left < 0.01

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.classes, minlength=self.class_count)

    @property
    def weights(self) -> np.ndarray:
        """Each curve's, so that every class counts alike if the balance is by weights."""
        if self.balance != "weights":
            return np.ones(len(self.classes))
        weights = 1 / self.counts[self.classes]
        return weights / weights.mean()

    def only(self, rows: np.ndarray) -> "TrainingSet":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, days=self.days[rows], classes=self.classes[rows], groups=groups)

    def within(self, share: float) -> "TrainingSet":
        """The same, with this share of the time that is left."""
        return replace(self, deadline=time.monotonic() + share * self.seconds_left)

    def sample(self, most: int) -> np.ndarray:
        """About ``most`` of the rows, in order. A small class keeps more than its share."""
        if len(self.classes) <= most:
            return np.arange(len(self.classes))
        least_kept = most / 8 / self.class_count
        kept_share = np.maximum(most / len(self.classes), least_kept / self.counts[self.classes])
        return np.flatnonzero(np.random.default_rng(self.seed).random(len(kept_share)) < kept_share)

    def balanced(self) -> "TrainingSet":
        """With curves generated for the smaller classes, if the balance is of that kind."""
        is_even = len(set(self.counts) - {0}) == 1
        return self if self.balance in ("none", "weights") or is_even else self._oversampled

    # Cached so that a report can show the very curves that were learnt from.
    @cached_property
    def _oversampled(self) -> "TrainingSet":
        real = len(self.classes)
        shapes, classes = self._resampled(unit_range(self.days.values))
        added = classes[real:]

        # Each new shape takes the size, date and customer of a random real curve of its class.
        by_class = np.argsort(self.classes, kind="stable")
        firsts = np.cumsum(self.counts) - self.counts
        picks = np.random.default_rng(self.seed).integers(self.counts[added])
        grown = self.only(np.r_[np.arange(real), by_class[firsts[added] + picks]])
        made = grown.days.values[real:]
        span = np.ptp(made, axis=1, keepdims=True)
        made[:] = made.min(axis=1, keepdims=True) + span * shapes[real:]
        return replace(grown, generated=len(added))

    def _resampled(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with needing_extra(option("balance", self.balance)):
            if self.balance == "smote":
                from wattprint.ml.estimators.balancing import smote

                return smote(shapes, self.classes, self.seed)
            from wattprint.classification.networks.samplers import GANSampler, VAESampler

            kind = VAESampler if self.balance == "vae" else GANSampler
            sampler = kind(seconds=self.seconds_left / 3, random_state=self.seed % 2**32)
            return sampler.fit_resample(shapes, self.classes)


@dataclass(frozen=True, eq=False)
class Customers:
    """Whole customers to learn from. ``rows`` gives each one's positions among ``days``.

    ``by_curves`` scores the customers that ``splits`` test, by the mean answer for their curves.
    """

    days: Days
    rows: list[np.ndarray]
    classes: np.ndarray
    splits: list[Split]
    by_curves: HeldOut
