"""``kelm``: a Matern kernel ELM on standardised shape inputs. Tuning it gains nothing."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from wattprint.identification.methods.kernel import KernelMethod
from wattprint.identification.methods.training_set import TrainingSet
from wattprint.identification.signal.columns import Quantities
from wattprint.identification.signal.features import shape_inputs

if TYPE_CHECKING:
    from wattprint.ml.estimators.fisher_pca import FisherPCA
    from wattprint.ml.estimators.kernel_elm import KernelELM


class Kelm(KernelMethod):
    name = "kelm"

    def inputs_of(self, features: Quantities) -> np.ndarray:
        return shape_inputs(features)

    def fit_estimators(
        self, inputs: np.ndarray, training_set: TrainingSet
    ) -> tuple["FisherPCA", "KernelELM"]:
        from wattprint.ml.estimators.fisher_pca import FisherPCA
        from wattprint.ml.estimators.kernel_elm import KernelELM

        classes = training_set.classes
        scaler = FisherPCA(keep=1, variance=None, fold=False).fit(inputs, classes)
        width = 0.55 * np.sqrt(inputs.shape[1])
        machine = KernelELM(C=100, width=width, kernel="matern", random_state=training_set.seed)
        machine.fit(scaler.transform(inputs), classes, _balanced(classes, training_set.groups))
        return scaler, machine


def _balanced(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Weights that count many rows of one unit, or of one class, for less than their number."""
    units = pd.Series(classes).groupby([classes] if groups is None else [classes, groups])
    weights = units.transform("size").to_numpy() ** -0.5
    weights /= np.sqrt(np.bincount(classes, weights))[classes]
    return weights / weights.mean()
