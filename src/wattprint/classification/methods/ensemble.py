"""``ensemble``, the default: one weighted mean for single curves, another for whole customers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wattprint.classification.features.days import Days
from wattprint.classification.features.patterns import fit_thresholds
from wattprint.classification.features.sets import curve_feature_sets, customer_feature_sets
from wattprint.classification.features.shapes import standard
from wattprint.classification.methods.base import CurveMethod, CurveScorer, fold_count
from wattprint.classification.methods.training_set import Customers, TrainingSet
from wattprint.classification.methods.weighting import (
    BaseEstimators,
    Features,
    WeightedMean,
    cross_validate_level,
    fit_level,
    rare_class_factors,
)
from wattprint.metrics.splits import BlockedKFold, Split, Splitter
from wattprint.ml.training import Validated
from wattprint.ml.validation import splits_of
from wattprint.models import Fitted, Model

_MOST_PATTERNED_CURVES = 2500
_PATTERNS_A_POINT = 30
_MOST_PATTERNS = 12_000
_MOST_VALIDATED = 12_000
_FOLD_SHARE_OF_TIME = 0.3
_FEWEST_CUSTOMERS = 20
_FEWEST_DAYS = 7
_CUSTOMERS_AT_ONCE = 256
# The curves' trees are the model's own graph, and not one of its arrays.
_MAIN_GRAPH = "curve.trees.graph"


@dataclass(frozen=True)
class Ensemble(CurveMethod):
    """Extra trees, a kernel ELM and, for small sets, a ridge classifier on patterns."""

    name = "ensemble"
    uses_size_and_date = True

    def splitter(self, training_set: TrainingSet) -> Splitter:
        return BlockedKFold(fold_count(training_set))

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        splits = splits_of(training_set, self.splitter(training_set))
        return self.fit_validated(training_set, splits).fitted

    def fit_validated(self, training_set: TrainingSet, splits: Sequence[Split], /) -> Validated:
        class_count = training_set.class_count
        seed = training_set.seed
        features = _CurveFeatures(training_set)
        held_out = cross_validate_level(
            features.real, features.folds(splits), class_count=class_count, seed=seed
        )
        weighted = training_set.balance == "weights"
        factors = rare_class_factors(training_set.counts) if weighted else np.ones(class_count)
        mean = WeightedMean.fit(held_out, factors)

        arrays = fit_level("curve", features.balanced(), class_count=class_count, seed=seed)
        graph = arrays.pop(_MAIN_GRAPH).tobytes()
        arrays["lift"] = factors
        if features.thresholds is not None:
            arrays["thresholds"] = features.thresholds
        fitted = Fitted({"sized": training_set.sized, "curve_votes": mean.weights}, arrays, graph)
        return self.validated(fitted, mean.held_out(held_out), training_set)

    def load(self, model: Model, /) -> CurveScorer:
        return _CurveEnsemble(model)

    def fit_customers(self, training_set: TrainingSet, customers: Customers) -> Validated | None:
        """The mean answer for a customer's curves counts too, as one more base estimator."""
        usual_days = np.median([len(rows) for rows in customers.rows])
        if len(customers.rows) < _FEWEST_CUSTOMERS or usual_days < _FEWEST_DAYS:
            return None
        class_count = training_set.class_count
        seed = training_set.seed
        sets = customer_feature_sets(customers.days, customers.rows, training_set.sized)
        features = Features(sets, customers.classes)
        folds = ((features.only(train), test) for train, test in customers.splits)
        held_out = cross_validate_level(features, folds, class_count=class_count, seed=seed)
        held_out["curves"] = customers.by_curves
        # Customers cannot be made up, so every kind of balance weighs them.
        weighted = training_set.balance != "none"
        counts = np.bincount(customers.classes, minlength=class_count)
        mean = WeightedMean.fit(
            held_out, rare_class_factors(counts) if weighted else np.ones(class_count)
        )

        arrays = fit_level("customer", features, class_count=class_count, seed=seed)
        arrays["customer_lift"] = mean.class_factors
        settings = {"customer_votes": mean.weights, "fewest_days": int(usual_days / 2)}
        return Validated(self.name, Fitted(settings, arrays), mean.held_out(held_out))

    def score_customers(
        self, model: Model, days: Days, customer_rows: list[np.ndarray], by_curves: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        settings = model.card.settings
        if "customer_votes" not in settings:
            return super().score_customers(model, days, customer_rows, by_curves)
        base_estimators = BaseEstimators("customer", model.arrays)
        mean = WeightedMean(settings["customer_votes"], model.arrays["customer_lift"])
        fewest_days = max(settings["fewest_days"], 1)
        scored = np.flatnonzero([len(rows) >= fewest_days for rows in customer_rows])
        scores = np.empty_like(by_curves)
        for first in range(0, len(scored), _CUSTOMERS_AT_ONCE):
            batch = scored[first : first + _CUSTOMERS_AT_ONCE]
            rows = [customer_rows[customer] for customer in batch]
            sets = customer_feature_sets(days, rows, settings["sized"])
            scores[batch] = mean(base_estimators(sets) | {"curves": by_curves[batch]})
        return scored, scores[scored]


class _CurveEnsemble:
    """A stored ensemble, ready to score curves."""

    def __init__(self, model: Model) -> None:
        graph = np.frombuffer(model.graph or b"", np.uint8)
        self._base_estimators = BaseEstimators("curve", {**model.arrays, _MAIN_GRAPH: graph})
        self._mean = WeightedMean(model.card.settings["curve_votes"], model.arrays["lift"])
        self._sized = model.card.settings["sized"]
        self._thresholds = model.arrays.get("thresholds")

    def __call__(self, days: Days) -> np.ndarray:
        sets = curve_feature_sets(days, self._sized, self._thresholds)
        return self._mean(self._base_estimators(sets))


class _CurveFeatures:
    """A training set's features. Those of its real curves are worked out once for all folds."""

    def __init__(self, training_set: TrainingSet) -> None:
        self._training_set = training_set
        days = training_set.days
        self.thresholds = None
        if len(days) <= _MOST_PATTERNED_CURVES:
            count = min(_PATTERNS_A_POINT * days.points, _MOST_PATTERNS)
            rng = np.random.default_rng(training_set.seed)
            self.thresholds = fit_thresholds(standard(days.values), count, rng)
        sets = curve_feature_sets(days, training_set.sized, self.thresholds)
        self.real = Features(sets, training_set.classes)

    def folds(self, splits: Sequence[Split]) -> Iterator[tuple[Features, np.ndarray]]:
        """Each split's training rows, balanced apart from the others, and its test rows."""
        sample = self._training_set.sample(_MOST_VALIDATED)
        for train, test in splits:
            rows = np.intersect1d(sample, train)
            seen = self._training_set.only(rows).within(_FOLD_SHARE_OF_TIME)
            yield self._with_generated(rows, seen.balanced()), test

    def balanced(self) -> Features:
        rows = np.arange(len(self.real.classes))
        return self._with_generated(rows, self._training_set.balanced())

    def _with_generated(self, rows: np.ndarray, balanced: TrainingSet) -> Features:
        real = self.real.only(rows)
        if not balanced.generated:
            return real
        made = curve_feature_sets(balanced.days[len(rows) :], balanced.sized, self.thresholds)
        sets = {name: np.vstack([one, made[name]]) for name, one in real.sets.items()}
        return Features(sets, balanced.classes)
