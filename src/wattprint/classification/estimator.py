"""Classifying curves as a scikit-learn estimator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattprint.classification.methods.table import DEFAULT
from wattprint.classification.pipeline import curve_probabilities
from wattprint.classification.training import train_classifier
from wattprint.errors import WattprintError
from wattprint.io.tables.slots import FEWEST_POINTS
from wattprint.metrics.splits import Splitter
from wattprint.ml.estimators.job import JobClassifier, RandomState
from wattprint.models import Model


class CurveClassifier(JobClassifier):
    """:func:`train_classifier` and :func:`classify` as a scikit-learn classifier.

    ``X`` is a (curves, points) array, or a table as from :func:`read_curves`, whose dates are then
    used too. ``fit`` takes each curve's customer as ``groups``. A flat or incomplete curve gets
    the same probability for every class.

    Parameters
    ----------
    method, balance, without, splitter, dimension, delay, threshold, steps, minutes
        As for :func:`train_classifier`.
    random_state : int, numpy.random.RandomState or None
        Gives its ``seed``.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The labels, sorted.
    model_ : Model
        To save, or to give to :func:`classify`.
    n_features_in_, feature_names_in_
        The columns that ``fit`` saw. Any others, or another order, are refused afterwards.

    Examples
    --------
    >>> import numpy as np
    >>> import wattprint
    >>> from sklearn.model_selection import cross_val_score
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> cross_val_score(wattprint.CurveClassifier(method="svm"), values, peaks, cv=2).tolist()
    [1.0, 1.0]
    """

    def __init__(
        self,
        method: str = DEFAULT,
        *,
        balance: str | None = None,
        without: str | Sequence[str] | None = None,
        splitter: Splitter | None = None,
        dimension: int | None = None,
        delay: int | None = None,
        threshold: float | None = None,
        steps: int | None = None,
        minutes: float | None = None,
        random_state: RandomState = 0,
    ) -> None:
        self.method = method
        self.balance = balance
        self.without = without
        self.splitter = splitter
        self.dimension = dimension
        self.delay = delay
        self.threshold = threshold
        self.steps = steps
        self.minutes = minutes
        self.random_state = random_state

    def _train(self, table: pd.DataFrame, labels: np.ndarray, groups: np.ndarray | None) -> Model:
        if self.n_features_in_ < FEWEST_POINTS:
            raise WattprintError(
                f"`X` has {self.n_features_in_} columns; give curves of {FEWEST_POINTS} or more "
                "points, with a column for each."
            )
        trained = train_classifier(
            table.assign(label=labels, group=groups),
            group=None if groups is None else "group",
            **self._training_options(),
        )
        # An estimator gets copied and passed on, so it must not carry the training set.
        return Model(trained.card, trained.arrays, trained.graph)

    def _predict(self, table: pd.DataFrame) -> np.ndarray:
        return curve_probabilities(table, self.model_)
