"""Fitting each identification method.

A trainer returns a function that scores rows and another that packs the result for the model
file, since cross-validation needs only the first and exporting trees is slow.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier

from wattprint.identification.methods.table import METHODS
from wattprint.ml.estimators.fisher_pca import FisherPCA
from wattprint.ml.estimators.genetic import GeneticKernelELM
from wattprint.ml.estimators.kernel_elm import KernelELM
from wattprint.models import Fitted

Result = tuple[Callable[[np.ndarray], np.ndarray], Callable[[], Fitted]]


def train_kelm(
    inputs: np.ndarray, classes: np.ndarray, groups: np.ndarray | None, seed: int
) -> Result:
    """A Matern kernel ELM on standardised shape inputs. Tuning it gains nothing."""
    scaler = FisherPCA(keep=1, variance=None, fold=False).fit(inputs, classes)
    machine = KernelELM(
        C=100, width=0.55 * np.sqrt(inputs.shape[1]), kernel="matern", random_state=seed
    )
    return _kernel_result(
        scaler, machine.fit(scaler.transform(inputs), classes, _balanced(classes, groups))
    )


def train_fpca_kelm(
    inputs: np.ndarray, classes: np.ndarray, groups: np.ndarray | None, seed: int
) -> Result:
    reducer = FisherPCA().fit(inputs, classes)
    search = GeneticKernelELM(random_state=seed).fit(reducer.transform(inputs), classes, groups)
    return _kernel_result(reducer, search.best_estimator_)


def train_trees(
    inputs: np.ndarray, classes: np.ndarray, groups: np.ndarray | None, seed: int
) -> Result:
    # Leaves of several rows outvote a few wrong labels, and keep a large table's model small.
    leaf = int(np.clip(len(classes) / 6000, 1, 200))
    forest = ExtraTreesClassifier(
        100, min_samples_leaf=leaf, max_features=0.3, n_jobs=-1, random_state=seed
    )
    forest.fit(inputs, classes)

    def pack() -> Fitted:
        from skl2onnx import to_onnx

        graph = to_onnx(forest, inputs[:1].astype(np.float32), "trees", options={"zipmap": False})
        return Fitted(graph=graph.SerializeToString())

    return forest.predict_proba, pack


def _balanced(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    """Weights that count many rows of one unit, or of one class, for less than their number."""
    units = pd.Series(classes).groupby(
        [classes, np.zeros(len(classes)) if groups is None else groups]
    )
    weights = units.transform("size").to_numpy() ** -0.5
    weights /= np.sqrt(np.bincount(classes, weights))[classes]
    return weights / weights.mean()


def _kernel_result(reducer: Any, machine: KernelELM) -> Result:
    fitted = Fitted(
        {
            "fold": reducer.fold,
            "kernel": machine.kernel,
            "width": float(machine.width),
            "C": float(machine.C),
        },
        {
            "mean": reducer.mean_,
            "projection": reducer.projection_,
            "basis": machine.basis_,
            "weights": machine.weights_,
        },
    )
    return partial(METHODS["kelm"].score, fitted), lambda: fitted
