"""The base of the scikit-learn estimators that train and run a job's models."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    check_random_state,
    column_or_1d,
    validate_data,
)

from wattprint.errors import WattprintError
from wattprint.models import Model

RandomState = int | np.random.RandomState | None


class JobClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A subclass stores its parameters in ``__init__``, and gives ``_train`` and ``_predict``.

    The parameters are those of the job's training function, with ``random_state`` for ``seed``.

    Attributes
    ----------
    classes_
        The labels, sorted, of the type that ``fit`` was given.
    model_
        The trained :class:`wattprint.Model`, whose labels are these as text.
    n_features_in_, feature_names_in_
        The number of columns that ``fit`` was given, and their names if they had any.
    """

    @abstractmethod
    def _train(self, table: pd.DataFrame, labels: np.ndarray, groups: np.ndarray | None) -> Model:
        """Train on the rows of ``table``, whose labels are text."""

    @abstractmethod
    def _predict(self, table: pd.DataFrame) -> np.ndarray:
        """(rows, classes) probabilities from ``model_``, in the order of its card."""

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Train and calibrate. Validation keeps each value of ``groups`` whole."""
        labels = column_or_1d(y, warn=True)
        check_consistent_length(X, labels, groups)
        if pd.isna(labels).any():
            raise WattprintError("Some labels in `y` are missing; leave those rows out.")
        classes, places = np.unique(labels, return_inverse=True)
        names = classes.astype(str)
        groups = None if groups is None else np.asarray(groups)
        self.model_ = self._train(self._as_table(X, reset=True), names[places], groups)
        # A model that started from another also has that one's labels, which are text.
        inherited = np.setdiff1d(self.model_.card.classes, names)
        self.classes_ = np.union1d(names, inherited) if len(inherited) else classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's calibrated probability of each of ``classes_``."""
        check_is_fitted(self, "model_")
        probabilities = self._predict(self._as_table(X, reset=False))
        by_name = pd.DataFrame(probabilities, columns=self.model_.card.classes)
        return by_name.reindex(columns=self.classes_.astype(str), fill_value=0).to_numpy(float)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likeliest label. As scikit-learn requires, it is never "unknown"."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _training_options(self) -> dict[str, Any]:
        """The parameters as the job's training function takes them, with a ``seed``."""
        options = self.get_params(deep=False)
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**16)
        return options | {"seed": int(seed)}

    def _as_table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """``X`` with named columns. Unless ``reset``, they must be those that ``fit`` saw."""
        if isinstance(X, pd.DataFrame):
            # Scikit-learn checks only names that are text.
            return validate_data(self, X.rename(columns=str), reset=reset, skip_check_array=True)
        values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        if hasattr(self, "feature_names_in_"):
            return pd.DataFrame(values, columns=self.feature_names_in_)
        return pd.DataFrame(values).add_prefix("x")
