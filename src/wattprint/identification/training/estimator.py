"""An identifier as a scikit-learn estimator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.identification.answers import name_rows, open_identifier
from wattprint.identification.methods.table import MethodLike
from wattprint.identification.training.train import train_identifier
from wattprint.io.tables.options import PathLike
from wattprint.metrics.splits import Splitter
from wattprint.ml.estimators.job import JobClassifier, RandomState
from wattprint.models import Model, ModelLike


class ApplianceIdentifier(JobClassifier):
    """:func:`wattprint.train_identifier` and :func:`wattprint.identify` as a classifier.

    ``X`` is a table of features, the rows of :func:`wattprint.measure_events`, or an array.
    Only a table's named columns are taken as electrical quantities.

    Parameters
    ----------
    method, columns, rated_w, start_from, splitter, minutes, progress
        As in :func:`wattprint.train_identifier`.
    steps, learning_rate, image, resolution, backbone, weights, without, priors, marks
        Likewise, for a network.
    random_state : int, numpy.random.RandomState or None
        Gives its ``seed``.

    Attributes
    ----------
    classes_
        The labels, sorted.
    model_
        The trained :class:`wattprint.Model`, which can be saved.
    n_features_in_, feature_names_in_
        The columns that ``fit`` saw. Any others, or another order, are refused afterwards.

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
        random_state: RandomState = 0,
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
        self.random_state = random_state
        self.progress = progress

    def _train(self, table: pd.DataFrame, labels: np.ndarray, groups: np.ndarray | None) -> Model:
        rows = table.assign(label=labels)
        if groups is None:
            return train_identifier(rows, **self._training_options())
        rows = rows.assign(groups=groups)
        return train_identifier(rows, group="groups", **self._training_options())

    def _predict(self, table: pd.DataFrame) -> np.ndarray:
        model, method = open_identifier(self.model_, self.method)
        probabilities = name_rows(model, method, table, 0).probabilities.to_numpy()
        incomplete = np.isnan(probabilities).any(axis=1)
        if incomplete.any():
            raise WattprintError(
                f"Row {incomplete.argmax()} of `X` lacks a feature; impute it or leave the row out."
            )
        return probabilities
