"""The ensemble's base estimators: extra trees, a kernel ELM and a ridge classifier.

Each is fitted into named arrays, and runs from those alone.
"""

from collections.abc import Callable, Mapping

import numpy as np

from wattprint.classification.features.sets import FeatureSets
from wattprint.ml.estimators.kernels import expand
from wattprint.models.runtime import Graph

Arrays = dict[str, np.ndarray]
FeatureScorer = Callable[[np.ndarray], np.ndarray]
_MOST_DEVIATIONS = 4
_MANY_ROWS = 3000


def fit_base_estimators(
    feature_sets: FeatureSets, classes: np.ndarray, *, class_count: int, seed: int, quick: bool
) -> dict[str, Arrays]:
    """One for each feature set. ``quick`` grows a fifth of the trees, which does for a fold."""
    seed %= 2**32
    trees, importances = _fit_trees(feature_sets["trees"], classes, class_count, seed, quick)
    shares_features = feature_sets["kernel"].shape == feature_sets["trees"].shape
    kernel = _fit_kernel(
        feature_sets["kernel"], classes, class_count, seed, importances if shares_features else None
    )
    fitted = {"trees": trees, "kernel": kernel}
    if "linear" in feature_sets:
        fitted["linear"] = _fit_linear(feature_sets["linear"], classes, class_count)
    return fitted


def load_base_estimators(fitted: Mapping[str, Arrays]) -> dict[str, FeatureScorer]:
    kinds: dict[str, Callable[[Arrays], FeatureScorer]] = {
        "trees": _Trees,
        "kernel": _Kernel,
        "linear": _Linear,
    }
    return {name: kinds[name](arrays) for name, arrays in fitted.items()}


def _fit_trees(
    rows: np.ndarray, classes: np.ndarray, class_count: int, seed: int, quick: bool
) -> tuple[Arrays, np.ndarray]:
    """Also gives each feature's importance."""
    from sklearn.ensemble import ExtraTreesClassifier

    from wattprint.models.trees import forest_graph

    many = len(rows) > _MANY_ROWS
    tree_count = 200 if many else 300
    forest = ExtraTreesClassifier(
        tree_count // 5 if quick else tree_count,
        min_samples_leaf=len(rows) // 10_000 + 1,
        max_features=0.12 if many else 0.3,
        n_jobs=-1,
        random_state=seed,
    )
    mean = _fit_scaling(rows)["mean"]
    forest.fit(np.where(np.isnan(rows), mean, rows), classes)
    graph = np.frombuffer(forest_graph(forest, class_count), np.uint8)
    return {"mean": mean, "graph": graph}, forest.feature_importances_


class _Trees:
    def __init__(self, arrays: Arrays) -> None:
        self._mean = arrays["mean"]
        self._graph = Graph(arrays["graph"].tobytes())

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        probabilities = self._graph(np.where(np.isnan(rows), self._mean, rows))[0]
        return np.log(probabilities + 0.01)


def _fit_kernel(
    rows: np.ndarray,
    classes: np.ndarray,
    class_count: int,
    seed: int,
    importances: np.ndarray | None,
) -> Arrays:
    from wattprint.ml.estimators.kernel_elm import KernelELM

    arrays = _fit_scaling(rows)
    if importances is not None:
        # Most features say nothing of any one task, and would blur the distances.
        feature_weights = importances + 0.01 / rows.shape[1]
        arrays["stress"] = np.sqrt(feature_weights / feature_weights.mean(), dtype=np.float32)
    machine = KernelELM(
        C=30, width=rows.shape[1] ** 0.5, kernel="matern", max_exact=2000, random_state=seed
    )
    machine.fit(_standardise(rows, arrays), classes)
    arrays["basis"] = machine.basis_.astype(np.float32)
    arrays["weights"] = machine.weights_ @ np.eye(class_count)[machine.classes_]
    return arrays


class _Kernel:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        arrays = self._arrays
        width = len(arrays["mean"]) ** 0.5
        scaled = _standardise(rows, arrays)
        return expand(scaled, arrays["basis"], arrays["weights"], "matern", width)


def _fit_linear(rows: np.ndarray, classes: np.ndarray, class_count: int) -> Arrays:
    from sklearn.linear_model import RidgeCV

    arrays = _fit_scaling(rows)
    ridge = RidgeCV(rows.shape[1] * np.logspace(-3, 0.5, 8))
    ridge.fit(_standardise(rows, arrays).astype(float), np.eye(class_count)[classes])
    arrays["weights"] = ridge.coef_.T.astype(np.float32)
    arrays["offsets"] = ridge.intercept_
    return arrays


class _Linear:
    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        arrays = self._arrays
        return _standardise(rows, arrays) @ arrays["weights"] + arrays["offsets"]


def _fit_scaling(rows: np.ndarray) -> Arrays:
    known = np.ma.masked_invalid(rows) if np.isnan(rows.sum()) else rows
    mean = np.ma.filled(known.mean(axis=0), 0)
    spread = np.ma.filled(known.std(axis=0), 1) + 1e-3
    return {"mean": mean.astype(np.float32), "spread": spread.astype(np.float32)}


def _standardise(rows: np.ndarray, arrays: Arrays) -> np.ndarray:
    """A missing feature is taken as the training set's mean. "stress" weighs the features."""
    scaled = np.nan_to_num((rows - arrays["mean"]) / arrays["spread"], copy=False)
    return np.clip(scaled, -_MOST_DEVIATIONS, _MOST_DEVIATIONS) * arrays.get("stress", 1)
