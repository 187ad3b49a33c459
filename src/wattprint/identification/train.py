"""Training an identifier, with its confidence calibrated on rows that it had not seen."""

import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from wattprint.errors import WattprintError
from wattprint.evaluation.labels import confusion, folds_of, overall_scores
from wattprint.identification import features, trainers
from wattprint.identification.examples import Examples, clean, row_marks
from wattprint.identification.methods import AUTO, METHODS, method_named
from wattprint.identification.naming import JOB
from wattprint.modelfile import Card, Model

_FOLDS = 5
_CLEAR_WIN = 0.02
_MOST_CLASSES = 500
_MOST_VALIDATED_ROWS = 60_000
_MOST_MARKS = 500


@dataclass(frozen=True)
class Trial:
    """A method's scores for each row from a model fitted without it; NaN if its class was too."""

    method: str
    scores: np.ndarray
    classes: np.ndarray

    @property
    def tested(self) -> np.ndarray:
        return ~np.isnan(self.scores[:, 0])

    def overall(self) -> dict[str, float]:
        answers = pd.Series(self.scores[self.tested].argmax(axis=1))
        scores = overall_scores(confusion(pd.Series(self.classes[self.tested]), answers))
        return {name: round(scores[name], 4) for name in ("accuracy", "macro_f1")}

    def sharpness(self) -> float:
        """The factor on the scores at which their softmax best predicts being right."""
        scores, classes = self.scores[self.tested], self.classes[self.tested]
        # A spotless trial on a few rows is no ground for certainty.
        doubt = 1 / (len(classes) + 2)

        def loss(log_factor: float) -> float:
            logs = log_softmax(np.exp(log_factor) * scores, axis=1)
            return -((1 - doubt) * logs[np.arange(len(logs)), classes].mean() + doubt * logs.mean())

        return float(np.exp(minimize_scalar(loss, bounds=(-3, 5)).x))


def train_identifier(
    rows: pd.DataFrame,
    *,
    label: str = "label",
    group: str | None = None,
    method: str = AUTO,
    columns: Sequence[str] | None = None,
    rated_w: float | None = None,
    minutes: float | None = None,
    seed: int = 0,
) -> Model:
    """Train on labelled rows of features, as from :func:`wattprint.read_examples`.

    Parameters
    ----------
    group
        A column, such as the house or session, whose values cross-validation keeps whole.
    method
        ``"kelm"``, ``"trees"``, ``"fpca-kelm"``, or ``"auto"`` for the one that cross-validates
        best by macro-F1.
    columns
        The feature columns; by default the electrical quantities.
    rated_w
        Leave out rows above this power. ``"fpca-kelm"`` applies all the paper's cleaning.
    minutes
        With ``"auto"``, no further method is tried once half of this time has passed.
    """
    candidates = list(METHODS) if method == AUTO else [method]
    method_named(candidates[0])
    if method == "fpca-kelm" or rated_w:
        count, rows = len(rows), clean(rows, rated_w=rated_w)
        if len(rows) < count:
            warnings.warn(
                f"Cleaning left out {count - len(rows):,} rows for their power or voltage.",
                stacklevel=2,
            )
    examples = Examples.of(rows, label, group, columns)
    names, classes = _classes_of(examples.labels)
    values = features.select(examples.rows, examples.columns)
    groups = _usable_groups(classes, examples.groups)

    sample = slice(None, None, len(classes) // _MOST_VALIDATED_ROWS + 1)
    sampled_groups = None if groups is None else groups[sample]
    folds = folds_of(classes[sample], sampled_groups, _FOLDS)
    sampled = {name: column[sample] for name, column in values.items()}
    trials, deadline = [], time.monotonic() + 60 * (minutes or math.inf) / 2
    for name in candidates:
        trials.append(cross_validate(name, sampled, classes[sample], sampled_groups, folds, seed))
        if time.monotonic() > deadline:
            break
    # Cross-validation is noisy, so a later method must win clearly over the first.
    top = max(trial.overall()["macro_f1"] for trial in trials)
    best = next(trial for trial in trials if trial.overall()["macro_f1"] >= top - _CLEAR_WIN)

    chosen = METHODS[best.method]
    _, pack = getattr(trainers, chosen.trainer)(chosen.inputs(values), classes, groups, seed)
    fitted = pack()
    split = (
        f"whole values of {group!r}"
        if groups is not None
        else "blocks of rows, which may flatter it"
    )
    card = Card(
        JOB,
        best.method,
        names,
        inputs={"columns": examples.columns},
        settings={**fitted.settings, "sharpness": best.sharpness(), "seed": seed},
        training_data=[
            {
                "name": rows.attrs.get("source", "table"),
                "rows": len(classes),
                "row_marks": row_marks(values)[:_MOST_MARKS],
            }
        ],
        scores={
            "protocol": f"Cross-validated on the training data, split by {split}.",
            **best.overall(),
            "methods": {trial.method: trial.overall() for trial in trials},
        },
    )
    return Model(card, fitted.arrays, fitted.graph)


def cross_validate(
    name: str,
    values: dict[str, np.ndarray],
    classes: np.ndarray,
    groups: np.ndarray | None,
    folds: np.ndarray,
    seed: int,
) -> Trial:
    method = METHODS[name]
    inputs, scores = method.inputs(values), np.full((len(classes), classes.max() + 1), np.nan)
    for fold in np.unique(folds):
        seen = folds != fold
        known, local = np.unique(classes[seen], return_inverse=True)
        unseen = np.flatnonzero(~seen & np.isin(classes, known))
        if len(unseen) and len(known) > 1:
            score, _ = getattr(trainers, method.trainer)(
                inputs[seen], local, None if groups is None else groups[seen], seed
            )
            scores[unseen] = 0
            scores[np.ix_(unseen, known)] = score(inputs[unseen])
    return Trial(name, scores, classes)


def _classes_of(labels: np.ndarray) -> tuple[list[str], np.ndarray]:
    names, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if not 2 <= len(names) <= _MOST_CLASSES:
        raise WattprintError(
            f"The examples have {len(names)} labels; give 2 to {_MOST_CLASSES}, or check --label."
        )
    if counts.min() < 2:
        raise WattprintError(
            f"The label {str(names[counts.argmin()])!r} has one example, "
            "too few to learn and check; add more or remove it."
        )
    return names.tolist(), classes


def _usable_groups(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    if groups is not None and (pd.Series(groups).groupby(classes).nunique() > 1).sum() < 2:
        warnings.warn(
            "Too few labels occur in two groups, so validation ignores the groups.", stacklevel=2
        )
        return None
    return groups
