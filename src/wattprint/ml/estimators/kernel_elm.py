"""The kernel extreme learning machine."""

from typing import Any, Self

import numpy as np
import scipy.linalg
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wattprint.ml.estimators.kernels import KERNELS, chunks, expand, kernel_of, squared_distances


class KernelELM(ClassifierMixin, BaseEstimator):
    """A kernel extreme learning machine: ``f(x) = k(x, X) (I / C + K)^-1 Y``, for one-hot ``Y``.

    Parameters
    ----------
    C : float
        The larger, the closer the fit.
    width : float
        The kernel's width, in the features' own units.
    kernel : str
        ``"rbf"`` or ``"matern"``.
    max_exact, n_basis : int
        With more than ``max_exact`` rows, ``n_basis`` of them become a Nystrom basis, so that
        time grows in line with the rows and memory hardly at all.
    random_state : int or numpy.random.RandomState
        The seed that picks that basis.

    Attributes
    ----------
    classes_, basis_, weights_
        A row's outputs, one for each class, are ``k(x, basis_) @ weights_``.

    Examples
    --------
    >>> import wattprint
    >>> from sklearn.datasets import make_circles
    >>> points, rings = make_circles(200, noise=0.03, factor=0.5, random_state=0)
    >>> machine = wattprint.KernelELM(width=0.5).fit(points[:150], rings[:150])
    >>> machine.score(points[150:], rings[150:]) > 0.9
    True
    """

    def __init__(
        self,
        C: float = 100.0,
        width: float = 1.0,
        kernel: str = "rbf",
        max_exact: int = 3000,
        n_basis: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.C = C
        self.width = width
        self.kernel = kernel
        self.max_exact = max_exact
        self.n_basis = n_basis
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        features, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        if self.kernel not in KERNELS or not (self.C > 0 and self.width > 0):
            raise ValueError(f"C and width must be positive, and kernel one of {KERNELS}.")
        weights = (
            np.ones(len(labels)) if sample_weight is None else np.asarray(sample_weight, float)
        )
        if weights.shape != labels.shape or (weights < 0).any() or not weights.any():
            raise ValueError(
                "sample_weight needs a weight for each row, none negative and not all zero."
            )
        self.classes_, classes = np.unique(labels, return_inverse=True)
        used = weights > 0
        features = features[used]
        classes = classes[used]
        weights = weights[used]
        targets = np.eye(len(self.classes_))

        if len(features) <= self.max_exact:
            self.basis_ = features
            system = self._kernel(features, features)
            system[np.diag_indices_from(system)] += 1 / (self.C * weights)
            self.weights_ = scipy.linalg.cho_solve(
                _factor(system), targets[classes], check_finite=False
            )
            return self

        self.basis_ = pick_basis(
            features, classes, self.n_basis, check_random_state(self.random_state)
        )
        whiten = whitening(self._kernel(self.basis_, self.basis_))
        gram = np.zeros((len(self.basis_), len(self.basis_)))
        moment = np.zeros((len(self.basis_), len(targets)))
        for part in chunks(len(features), len(self.basis_)):
            root = np.sqrt(weights[part])[:, None]
            values = self._kernel(features[part], self.basis_) * root
            gram += values.T @ values
            moment += values.T @ (targets[classes[part]] * root)
        system = whiten.T @ gram @ whiten + np.eye(whiten.shape[1]) / self.C
        self.weights_ = whiten @ np.linalg.solve(system, whiten.T @ moment)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self._outputs(X).argmax(axis=1)
        return self.classes_[best]

    def _outputs(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=float, reset=False)
        return expand(features, self.basis_, self.weights_, self.kernel, self.width)

    def _kernel(self, rows: np.ndarray, basis: np.ndarray) -> np.ndarray:
        return kernel_of(squared_distances(rows, basis), self.kernel, self.width)


def pick_basis(
    features: np.ndarray, classes: np.ndarray, count: int, rng: np.random.RandomState
) -> np.ndarray:
    """Random rows, a small class's more often than its share so that it is not left out."""
    weights = np.bincount(classes)[classes] ** -0.5
    count = min(count, len(features))
    return features[rng.choice(len(features), count, replace=False, p=weights / weights.sum())]


def whitening(kernel: np.ndarray) -> np.ndarray:
    """``T`` with ``T' K T = I``, without the directions that rounding has drowned."""
    values, vectors = np.linalg.eigh(kernel)
    kept = values > 1e-8 * values[-1]
    return vectors[:, kept] / np.sqrt(values[kept])


def _factor(system: np.ndarray) -> tuple[np.ndarray, bool]:
    return scipy.linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
