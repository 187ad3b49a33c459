"""Scoring a classifier on labelled curves."""

import pandas as pd

from wattprint.classification.columns import curve_fingerprints, groups_of, labels_of, split_curves
from wattprint.classification.methods.training_set import JOB
from wattprint.classification.pipeline import classify
from wattprint.errors import WattprintError, option
from wattprint.metrics.labels import LabelEvaluation, unknown_labels
from wattprint.metrics.overlap import warn_if_seen
from wattprint.models import ModelLike, load_model


def evaluate_classifier(
    curves: pd.DataFrame,
    model: ModelLike,
    *,
    label: str = "label",
    group: str | None = None,
    min_confidence: float | None = None,
) -> LabelEvaluation:
    """Score a model on labelled curves, warning if it was trained on some of them.

    Parameters
    ----------
    curves : pandas.DataFrame
        A row a curve, as from :func:`read_curves`. Those with no label are left out.
    model : Model or path
        From :func:`train_classifier`.
    label : str
        The column of true labels.
    group : str, optional
        The column of customers, to score each customer and not each curve.
    min_confidence : float, optional
        Answer ``"unknown"``, which counts as wrong, below this.

    Returns
    -------
    LabelEvaluation
        The answers, the scores and the confusion matrix.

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
    >>> wattprint.evaluate_classifier(curves[1::2], model)
    <LabelEvaluation of 10 answers: accuracy 1.000, macro-F1 1.000>
    """
    model = load_model(model, job=JOB)
    about, days = split_curves(curves, model.card)
    truth = labels_of(about, label, {})
    if truth.isna().all():
        raise WattprintError(f"No curve has a label in {label!r}; check {option('label')}.")
    if group:
        truth = _customer_labels(truth, about, group)
    answers = classify(curves, model, group=group, min_confidence=min_confidence)
    answers = answers[["label", "confidence"]].assign(true=truth.astype(object).to_numpy())
    notes = warn_if_seen(curve_fingerprints(days), model.card.training_data)
    notes += unknown_labels(truth.dropna(), model.card.classes)
    return LabelEvaluation(answers.dropna(subset="true"), notes)


def _customer_labels(labels: pd.Series, about: pd.DataFrame, group: str) -> pd.Series:
    owners, _ = groups_of(about, group)
    by_customer = labels[owners >= 0].groupby(owners[owners >= 0])
    if by_customer.nunique().max() > 1:
        raise WattprintError(
            f"Some values of {group!r} have several labels; drop {option('group')}."
        )
    return by_customer.first()
