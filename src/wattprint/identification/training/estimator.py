"""An identifier as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import validate_data

from wattprint.errors import WattprintError
from wattprint.identification.answers import name_rows, open_identifier
from wattprint.identification.methods.table import MethodLike
from wattprint.identification.training.train import train_identifier
from wattprint.io.tables.options import PathLike
from wattprint.metrics.splits import Splitter
from wattprint.ml.estimators.job import JobClassifier
from wattprint.models import Model, ModelLike


class ApplianceIdentifier(JobClassifier):
    """:func:`wattprint.train_identifier` and :func:`wattprint.identify` as a classifier.

    ``X`` is a table of features, the rows of :func:`wattprint.measure_events`, or an array.
    Only a table's named columns are taken as electrical quantities.

    Parameters
    ----------
    method, columns, rated_w, start_from, splitter, minutes, seed, progress
        As in :func:`wattprint.train_identifier`.
    steps, learning_rate, image, resolution, backbone, weights, without, priors, marks
        Likewise, for a network.

    Attributes
    ----------
    classes_
        The labels, sorted.
    model_
        The trained :class:`wattprint.Model`, which can be saved.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.impute import SimpleImputer
    >>> from sklearn.pipeline import make_pipeline
    >>> import wattprint
    >>> X = pd.DataFrame({"p": [2000, 90, 2200, 80, 1900, 100], "q": [5, 60, 0, 55, None, 70]})
    >>> imputer = SimpleImputer().set_output(transform="pandas")
    >>> pipeline = make_pipeline(imputer, wattprint.ApplianceIdentifier(method="kelm"))
    >>> pipeline = pipeline.fit(X, ["kettle", "fridge"] * 3)
    >>> pipeline.predict(pd.DataFrame({"p": [85], "q": [62]})).tolist()
    ['fridge']
    """

    def __init__(
        self,
        method: MethodLike = "auto",
        *,
        columns: Sequence[str] | None = None,
        rated_w: float | None = None,
        start_from: ModelLike | None = None,
        splitter: Splitter | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        learning_rate: float | None = None,
        image: str | None = None,
        resolution: int | None = None,
        backbone: str | None = None,
        weights: PathLike | None = None,
        without: Sequence[str] | None = None,
        priors: PathLike | None = None,
        marks: PathLike | None = None,
        seed: int = 0,
        progress: bool = False,
    ) -> None:
        self.method = method
        self.columns = columns
        self.rated_w = rated_w
        self.start_from = start_from
        self.splitter = splitter
        self.minutes = minutes
        self.steps = steps
        self.learning_rate = learning_rate
        self.image = image
        self.resolution = resolution
        self.backbone = backbone
        self.weights = weights
        self.without = without
        self.priors = priors
        self.marks = marks
        self.seed = seed
        self.progress = progress

    def _train(self, X: Any, labels: np.ndarray, groups: np.ndarray | None) -> Model:
        rows = self._as_table(X, reset=True).assign(label=labels)
        if groups is None:
            return train_identifier(rows, **self.get_params(deep=False))
        rows = rows.assign(groups=groups)
        return train_identifier(rows, group="groups", **self.get_params(deep=False))

    def _predict(self, X: Any) -> np.ndarray:
        model, method = open_identifier(self.model_, self.method)
        rows = self._as_table(X, reset=False)
        probabilities = name_rows(model, method, rows, 0).probabilities.to_numpy()
        incomplete = np.isnan(probabilities).any(axis=1)
        if incomplete.any():
            raise WattprintError(
                f"Row {incomplete.argmax()} of `X` lacks a feature; impute it or leave the row out."
            )
        return probabilities

    def _as_table(self, X: Any, *, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, reset=reset, skip_check_array=True).rename(columns=str)
        return pd.DataFrame(validate_data(self, X, reset=reset)).add_prefix("x")
