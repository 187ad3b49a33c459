"""Giving each curve, or each customer, its class."""

import os
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from wattprint.classification.columns import groups_of, source_of, split_curves
from wattprint.classification.customers import customer_probabilities, mean_scores
from wattprint.classification.features.days import Days, rows_by_code
from wattprint.classification.methods.table import METHODS
from wattprint.classification.methods.training_set import JOB
from wattprint.errors import WattprintError, option
from wattprint.metrics.labels import UNKNOWN
from wattprint.ml.calibration import INVERSE_TEMPERATURE, check_min_confidence, probabilities_of
from wattprint.models import Card, Model, ModelLike, explaining_damage, load_model

_SIZE_TOLERANCE = 10
_MOST_SIZED = 2000
_MOST_THREADS = 8


def classify(
    curves: pd.DataFrame,
    model: ModelLike,
    *,
    group: str | None = None,
    min_confidence: float | None = None,
) -> pd.DataFrame:
    """Give each curve, or each customer, its class.

    Parameters
    ----------
    curves : pandas.DataFrame
        A row a curve, as from :func:`read_curves`.
    model : Model or path
        From :func:`train_classifier`.
    group : str, optional
        A column, such as the customer's id, whose every value gets one label from all its curves.
    min_confidence : float, optional
        Answer ``"unknown"`` below this.

    Returns
    -------
    pandas.DataFrame
        ``label``, ``confidence``, and a ``note`` on why a label is unknown: a row a curve on the
        same index or, with ``group``, a row a group after its id and with the ``curves`` used.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> import wattprint
    >>> peaks = np.repeat([8, 19], 10)
    >>> noise = np.random.default_rng(0).uniform(0, 0.2, (20, 24))
    >>> values = np.exp(-((np.arange(24) - peaks[:, None]) ** 2) / 8) + noise
    >>> curves = pd.DataFrame(values).add_prefix("h")
    >>> curves["label"] = np.where(peaks == 8, "bakery", "home")
    >>> model = wattprint.train_classifier(curves[::2], method="svm")
    >>> wattprint.classify(curves.iloc[[1, 19]], model)["label"].tolist()
    ['bakery', 'home']
    """
    model = load_model(model, job=JOB)
    check_min_confidence(min_confidence)
    about, days = split_curves(curves, model.card)
    source = source_of(curves)
    if not group:
        return pd.DataFrame(_classify_curves(model, days, source, min_confidence), curves.index)
    owners, ids = groups_of(about, group)
    answers = _classify_customers(model, days, source, min_confidence, owners, len(ids))
    _warn_skipped(owners < 0, f"have no {group}")
    id_column = f"{ids.name}_id" if ids.name in answers else ids.name
    return pd.DataFrame({id_column: ids, **answers})


def curve_probabilities(curves: pd.DataFrame, model: Model) -> np.ndarray:
    """(curves, classes) probabilities, which are all equal for a curve that cannot be used."""
    _, days = split_curves(curves, model.card)
    class_count = len(model.card.classes)
    probabilities = np.full((len(days), class_count), 1 / class_count)
    for rows, scored in _Scoring(model, days, source_of(curves)).probabilities():
        probabilities[rows] = scored
    return probabilities


class _Scoring:
    """The curves of a table that a model can score, and why the others are left out."""

    def __init__(
        self, model: Model, days: Days, source: str, wanted: np.ndarray | bool = True
    ) -> None:
        card = model.card
        self.incomplete, self.flat = days.faults()
        self.flat &= not card.inputs["flat_days"]
        self.used = ~self.incomplete & ~self.flat & wanted
        _check_suited(days, self.used, card, source)
        self.days = days if card.inputs["dated"] else days.undated()
        self._score = METHODS[card.method].load(model)
        self._inverse_temperature = card.settings[INVERSE_TEMPERATURE]
        _warn_skipped(self.incomplete, "lack too many points")
        _warn_skipped(self.flat, "are flat")

    def probabilities(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Rows and their probabilities, in chunks so that memory does not grow with the table."""
        chunks = [chunk for chunk in self.days.chunks() if self.used[chunk].any()]
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
            yield from pool.map(self._chunk_probabilities, chunks)

    def _chunk_probabilities(self, chunk: slice) -> tuple[np.ndarray, np.ndarray]:
        rows = chunk.start + np.flatnonzero(self.used[chunk])
        return rows, probabilities_of(self._score(self.days[rows]), self._inverse_temperature)


@explaining_damage()
def _classify_curves(
    model: Model, days: Days, source: str, min_confidence: float | None
) -> dict[Any, Any]:
    scoring = _Scoring(model, days, source)
    likeliest = np.zeros(len(days), np.int16)
    confidence = np.zeros(len(days), np.float32)
    for rows, probabilities in scoring.probabilities():
        likeliest[rows] = probabilities.argmax(axis=1)
        confidence[rows] = probabilities.max(axis=1)
    faults = {"too many points are missing": scoring.incomplete, "the day is flat": scoring.flat}
    return _answers(model.card, likeliest, confidence, faults, min_confidence)


@explaining_damage()
def _classify_customers(
    model: Model,
    days: Days,
    source: str,
    min_confidence: float | None,
    owners: np.ndarray,
    customer_count: int,
) -> dict[Any, Any]:
    scoring = _Scoring(model, days, source, wanted=owners >= 0)
    sums = np.zeros((customer_count, len(model.card.classes)))
    for rows, probabilities in scoring.probabilities():
        np.add.at(sums, owners[rows], probabilities)

    customer_rows = rows_by_code(np.where(scoring.used, owners, -1), customer_count)
    counts = np.array([len(rows) for rows in customer_rows], int)
    probabilities = customer_probabilities(
        METHODS[model.card.method], model, scoring.days, customer_rows, mean_scores(sums, counts)
    )
    confidence = np.where(counts, probabilities.max(axis=1), 0)
    faults = {"it has no usable curve": counts == 0}
    answers = _answers(model.card, probabilities.argmax(axis=1), confidence, faults, min_confidence)
    return answers | {"curves": counts}


def _answers(
    card: Card,
    likeliest: np.ndarray,
    confidence: np.ndarray,
    faults: Mapping[str, np.ndarray],
    min_confidence: float | None,
) -> dict[Any, Any]:
    """The columns of an answer. A row with a fault is unknown, and notes the first."""
    faults = {**faults, "too unsure": confidence < (min_confidence or 0)}
    numbers = np.arange(1, len(faults) + 1, dtype=np.int8)
    fault = np.select(list(faults.values()), numbers, np.int8(0))
    labels = pd.Series([*card.classes, UNKNOWN]).array
    return {
        "label": labels.take(np.where(fault, len(card.classes), likeliest)),
        "confidence": confidence,
        "note": pd.Series(["", *faults]).array.take(fault),
    }


def _warn_skipped(skipped: np.ndarray, reason: str) -> None:
    if skipped.any():
        warnings.warn(f"{skipped.sum():,} curves {reason} and were not classified.", stacklevel=2)


def _check_suited(days: Days, used: np.ndarray, card: Card, source: str) -> None:
    if days.points != card.inputs["points"]:
        raise WattprintError(
            f"The curves in {source} have {days.points} points and the model's have "
            f"{card.inputs['points']}; bring them to that length, or train on curves like these."
        )
    if card.inputs["dated"] and days.dates is None:
        raise WattprintError(
            f"The model uses each curve's date, and {source} lacks some or all; add them, or train "
            f"with {option('without', 'date')}."
        )
    if card.inputs["sizes"] and used.any():
        rows = np.flatnonzero(used)
        size = np.median(days[rows[:: len(rows) // _MOST_SIZED + 1]].sizes())
        least, most = card.inputs["sizes"]
        if not least / _SIZE_TOLERANCE <= size <= most * _SIZE_TOLERANCE:
            raise WattprintError(
                f"The curves in {source} are typically {size:.3g} and the model's were "
                f"{least:.3g} to {most:.3g}; give them the same unit, or train with "
                f"{option('without', 'size')}."
            )
