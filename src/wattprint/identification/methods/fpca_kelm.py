"""``fpca-kelm``: Tong and others' Fisher-PCA, and a kernel ELM tuned by a genetic search."""

from typing import TYPE_CHECKING

import numpy as np

from wattprint.identification.methods.kernel import KernelMethod
from wattprint.identification.methods.training_set import TrainingSet
from wattprint.identification.signal.columns import Quantities
from wattprint.identification.signal.features import paper_inputs

if TYPE_CHECKING:
    from wattprint.ml.estimators.fisher_pca import FisherPCA
    from wattprint.ml.estimators.kernel_elm import KernelELM


class FpcaKelm(KernelMethod):
    name = "fpca-kelm"
    cleans_readings = True

    def inputs_of(self, features: Quantities) -> np.ndarray:
        return paper_inputs(features)

    def fit_estimators(
        self, inputs: np.ndarray, training_set: TrainingSet
    ) -> tuple["FisherPCA", "KernelELM"]:
        from wattprint.ml.estimators.fisher_pca import FisherPCA
        from wattprint.ml.estimators.genetic import GeneticKernelELM

        reducer = FisherPCA().fit(inputs, training_set.classes)
        search = GeneticKernelELM(random_state=training_set.seed)
        search.fit(reducer.transform(inputs), training_set.classes, training_set.groups)
        return reducer, search.best_estimator_
