"""The base of the scikit-learn estimators that train and run a job's models."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from wattprint.errors import WattprintError
from wattprint.models import Model


class JobClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass stores its parameters in ``__init__``, and gives ``_train`` and ``_predict``.

    Attributes
    ----------
    classes_
        The labels, sorted, of the type that ``fit`` was given.
    model_
        The trained :class:`wattprint.Model`, whose labels are these as text.
    """

    @abstractmethod
    def _train(self, X: Any, labels: np.ndarray, groups: np.ndarray | None) -> Model:
        """Train on the rows of ``X``, whose labels are text."""

    @abstractmethod
    def _predict(self, X: Any) -> np.ndarray:
        """(rows, classes) probabilities from ``model_``, in the order of its card."""

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train and calibrate. Validation keeps each value of ``groups`` whole."""
        labels = column_or_1d(y, warn=True)
        check_consistent_length(X, labels, groups)
        if pd.isna(labels).any():
            raise WattprintError("Some labels in `y` are missing; leave those rows out.")
        classes, places = np.unique(labels, return_inverse=True)
        names = classes.astype(str)
        self.model_ = self._train(X, names[places], None if groups is None else np.asarray(groups))
        # A model that started from another also has that one's labels, which are text.
        inherited = np.setdiff1d(self.model_.card.classes, names)
        self.classes_ = np.union1d(names, inherited) if len(inherited) else classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's calibrated probability of each of ``classes_``."""
        check_is_fitted(self)
        by_name = pd.DataFrame(self._predict(X), columns=self.model_.card.classes)
        return by_name.reindex(columns=self.classes_.astype(str), fill_value=0).to_numpy(float)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likeliest label. As scikit-learn requires, it is never "unknown"."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
