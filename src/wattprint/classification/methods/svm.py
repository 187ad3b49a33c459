"""``svm``: the paper's support vector machine, on each curve's points."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wattprint.classification.features.days import Days
from wattprint.classification.features.shapes import unit_range
from wattprint.classification.methods.base import CurveMethod, CurveScorer
from wattprint.classification.methods.training_set import TrainingSet
from wattprint.ml.estimators.kernels import expand
from wattprint.models import Fitted, Model

# An SVM's time grows with the square of its rows.
_MOST_ROWS = 6000
_ABSENT_CLASS_MARGIN = -2.0


@dataclass(frozen=True)
class Svm(CurveMethod):
    """An RBF machine for each class against the rest, whose margins serve as scores.

    ``width`` is relative to the spread of the training curves.
    """

    name = "svm"

    C: float = 10
    width: float = 1

    def candidates(self) -> list["Svm"]:
        return [Svm(C, width) for C in (10, 1, 100) for width in (1, 0.5)]

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        balanced = training_set.balanced()
        sample = balanced.only(balanced.sample(_MOST_ROWS))
        shapes = unit_range(sample.days.values)
        gamma = 1 / (self.width**2 * shapes.var(axis=0).sum() + 1e-9)
        kernel = rbf_kernel(shapes, gamma=gamma).astype(float)
        weights = np.zeros((len(shapes), sample.class_count))
        offsets = np.full(sample.class_count, _ABSENT_CLASS_MARGIN)
        for kind in np.unique(sample.classes):
            machine = SVC(C=self.C, kernel="precomputed")
            machine.fit(kernel, sample.classes == kind, sample.weights)
            weights[machine.support_, kind] = machine.dual_coef_[0]
            offsets[kind] = machine.intercept_[0]
        support = weights.any(axis=1)
        return Fitted(
            {"C": self.C, "width": self.width, "kernel_width": float(2 * gamma) ** -0.5},
            {"basis": shapes[support], "weights": weights[support], "offsets": offsets},
        )

    def load(self, model: Model, /) -> CurveScorer:
        return partial(_margins, model)


def _margins(model: Model, days: Days) -> np.ndarray:
    arrays = model.arrays
    width = model.card.settings["kernel_width"]
    sums = expand(unit_range(days.values), arrays["basis"], arrays["weights"], "rbf", width)
    return sums + arrays["offsets"]
