"""The mean of base estimators' calibrated probabilities, weighted by held-out accuracy."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from wattprint.classification.features.sets import FeatureSets
from wattprint.classification.methods.base_estimators import (
    Arrays,
    fit_base_estimators,
    load_base_estimators,
)
from wattprint.ml.calibration import probabilities_of
from wattprint.ml.validation import HeldOut

# Each base estimator's [inverse temperature, weight], as a card stores them.
Weights = Mapping[str, list[float]]

# A weight is the held-out accuracy to this power (Large, Lines and Bagnall).
_WEIGHT_POWER = 4
_RARE_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Features:
    """Feature sets, and the class of each of their rows."""

    sets: FeatureSets
    classes: np.ndarray

    def only(self, rows: np.ndarray) -> "Features":
        return Features({name: one[rows] for name, one in self.sets.items()}, self.classes[rows])


@dataclass(frozen=True, eq=False)
class WeightedMean:
    """``class_factors`` multiply the weighted mean of the base estimators' probabilities."""

    weights: Weights
    class_factors: np.ndarray

    @classmethod
    def fit(cls, held_out: Mapping[str, HeldOut], class_factors: np.ndarray) -> "WeightedMean":
        merits = {
            name: (one.scores.argmax(axis=1) == one.classes).mean() ** _WEIGHT_POWER + 1e-6
            for name, one in held_out.items()
        }
        total = sum(merits.values())
        weights = {
            name: [one.inverse_temperature(), float(merits[name] / total)]
            for name, one in held_out.items()
        }
        return cls(weights, class_factors)

    def __call__(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """The ensemble's scores, from each base estimator's."""
        weighted = [
            weight * probabilities_of(scores[name], inverse_temperature)
            for name, (inverse_temperature, weight) in self.weights.items()
        ]
        return np.log(np.sum(weighted, axis=0) * self.class_factors + 1e-6)

    def held_out(self, held_out: Mapping[str, HeldOut]) -> HeldOut:
        """The same for held-out scores, which are all of the same rows."""
        scores = self({name: one.scores for name, one in held_out.items()})
        return replace(next(iter(held_out.values())), scores=scores)


class BaseEstimators:
    """The base estimators that a model stores for one ``level``, "curve" or "customer"."""

    def __init__(self, level: str, arrays: Mapping[str, np.ndarray]) -> None:
        fitted: dict[str, Arrays] = defaultdict(dict)
        for key, array in arrays.items():
            if key.startswith(f"{level}."):
                _, estimator, name = key.split(".")
                fitted[estimator][name] = array
        self._scorers = load_base_estimators(fitted)

    def __call__(self, feature_sets: FeatureSets) -> dict[str, np.ndarray]:
        return {name: score(feature_sets[name]) for name, score in self._scorers.items()}


def fit_level(
    level: str, features: Features, *, class_count: int, seed: int, quick: bool = False
) -> Arrays:
    """Fit the base estimators into the arrays that :class:`BaseEstimators` reads."""
    fitted = fit_base_estimators(
        features.sets, features.classes, class_count=class_count, seed=seed, quick=quick
    )
    return {
        f"{level}.{estimator}.{name}": array
        for estimator, arrays in fitted.items()
        for name, array in arrays.items()
    }


def cross_validate_level(
    whole: Features, folds: Iterable[tuple[Features, np.ndarray]], *, class_count: int, seed: int
) -> dict[str, HeldOut]:
    """Each base estimator's held-out scores. A fold is what to learn, and the rows to test."""
    parts: dict[str, list[HeldOut]] = {name: [] for name in whole.sets}
    for seen, test in folds:
        arrays = fit_level("fold", seen, class_count=class_count, seed=seed, quick=True)
        unseen = whole.only(test)
        for name, scores in BaseEstimators("fold", arrays)(unseen.sets).items():
            parts[name].append(HeldOut(test, unseen.classes, scores.astype(float)))
    return {name: HeldOut.joined(own) for name, own in parts.items()}


def rare_class_factors(counts: np.ndarray) -> np.ndarray:
    """Factors on the probabilities that count a rare class as if it had half an even share.

    Fully grown trees take no notice of weights on their rows, so the ensemble weighs its answers.
    """
    return np.maximum(_RARE_SHARE * counts.mean() / np.maximum(counts, 1), 1)
