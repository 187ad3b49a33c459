"""Fisher-PCA (Tong, Li, Lang, Shen and Cao)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data


def fisher_scores(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each feature's scatter between classes over its scatter within them."""
    _, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = (
        np.stack([np.bincount(classes, column) for column in features.T], axis=1) / counts[:, None]
    )
    between = counts @ np.square(means - features.mean(axis=0))
    within = np.square(features - means[classes]).sum(axis=0)
    return np.where(np.ptp(features, axis=0) > 0, between / np.maximum(within, 1e-300), 0)


class FisherPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Keep the features with the best Fisher scores, standardise them and project them by PCA.

    Parameters
    ----------
    keep : float
        Share of the features to keep; 1 turns the selection off.
    variance : float or None
        Share of the variance that the components must hold; None turns PCA off.
    fold : bool
        Take the absolute value times 100, as the paper does. It can fold two classes into one.

    Attributes
    ----------
    scores_, support_
        Each input feature's Fisher score, and whether it was kept.
    mean_, projection_
        The transform before folding is ``(X - mean_) @ projection_``.

    Examples
    --------
    >>> import wattprint
    >>> from sklearn.datasets import load_iris
    >>> features, species = load_iris(return_X_y=True)
    >>> reducer = wattprint.FisherPCA().fit(features, species)
    >>> reducer.support_.tolist()
    [False, False, True, True]
    >>> reducer.transform(features).shape
    (150, 1)
    """

    def __init__(self, keep: float = 0.5, variance: float | None = 0.85, fold: bool = True) -> None:
        self.keep = keep
        self.variance = variance
        self.fold = fold

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        features, labels = validate_data(self, X, y, dtype=float)
        if not 0 < self.keep <= 1 or not (self.variance is None or 0 < self.variance <= 1):
            raise ValueError("keep and variance must be shares above 0 and at most 1.")
        self.scores_ = fisher_scores(features, labels)
        kept = max(1, int(self.keep * len(self.scores_)))
        best = np.argsort(-self.scores_, kind="stable")[:kept]
        self.support_ = np.isin(np.arange(len(self.scores_)), best)
        self.mean_ = features.mean(axis=0)
        spread = features.std(axis=0)
        self.projection_ = np.diag(1 / np.where(spread > 0, spread, 1))[:, self.support_]
        if self.variance is not None:
            standard = (features - self.mean_) @ self.projection_
            variances, axes = np.linalg.eigh(standard.T @ standard)
            held = np.cumsum(variances[::-1])
            count = 1 + int(np.argmax(held >= (self.variance - 1e-12) * held[-1]))
            self.projection_ = self.projection_ @ axes[:, ::-1][:, :count]
        self._n_features_out = self.projection_.shape[1]
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        features = validate_data(self, X, dtype=float, reset=False)
        components = (features - self.mean_) @ self.projection_
        return 100 * np.abs(components) if self.fold else components

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
