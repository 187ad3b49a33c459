"""What the kernel ELM methods share: how their models are stored and run."""

from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from wattprint.identification.methods.base import IdentificationMethod, Scorer, on_complete_rows
from wattprint.identification.methods.training_set import Observations, TrainingSet
from wattprint.identification.signal.columns import Quantities
from wattprint.ml.estimators.kernels import expand, nearest_distance
from wattprint.models import Fitted, Model

if TYPE_CHECKING:
    from wattprint.ml.estimators.fisher_pca import FisherPCA
    from wattprint.ml.estimators.kernel_elm import KernelELM


class KernelMethod(IdentificationMethod):
    """A projection of the inputs, and a kernel ELM on it. Both run in NumPy alone."""

    @abstractmethod
    def inputs_of(self, features: Quantities) -> np.ndarray:
        """The (rows, inputs) matrix that is projected."""

    @abstractmethod
    def fit_estimators(
        self, inputs: np.ndarray, training_set: TrainingSet
    ) -> tuple["FisherPCA", "KernelELM"]:
        """The fitted projection, and the machine fitted on its output."""

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        inputs = self.inputs_of(training_set.inputs.features)
        projection, machine = self.fit_estimators(inputs, training_set)
        # A fold may lack some classes, and those score zero.
        weights = np.zeros((len(machine.basis_), len(training_set.class_names)))
        weights[:, machine.classes_] = machine.weights_
        settings = {
            "fold": projection.fold,
            "kernel": machine.kernel,
            "width": float(machine.width),
            "C": float(machine.C),
        }
        arrays = {
            "mean": projection.mean_,
            "projection": projection.projection_,
            "basis": machine.basis_,
            "weights": weights,
        }
        return Fitted(settings, arrays)

    def load(self, model: Model, /) -> Scorer:
        score = partial(
            expand,
            basis=model.arrays["basis"],
            weights=model.arrays["weights"],
            kernel=model.card.settings["kernel"],
            width=model.card.settings["width"],
        )
        points_of = partial(self.points_of, model)
        return partial(on_complete_rows, score, points_of, shape=(len(model.card.classes),))

    def novelty(self, model: Model, observations: Observations) -> np.ndarray:
        distance = partial(nearest_distance, basis=model.arrays["basis"])
        return on_complete_rows(distance, partial(self.points_of, model), observations)

    def points_of(self, model: Model, features: Quantities) -> np.ndarray:
        """The rows in the space in which the kernel measures distance."""
        components = (self.inputs_of(features) - model.arrays["mean"]) @ model.arrays["projection"]
        return 100 * np.abs(components) if model.card.settings.get("fold") else components
