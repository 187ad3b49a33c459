"""Scoring a classifier on labelled curves."""

import pandas as pd

from wattprint.classification.days import codes_of, split_curves
from wattprint.classification.methods.table import JOB
from wattprint.classification.pipeline import classify
from wattprint.classification.training import curve_marks, labels_of
from wattprint.errors import WattprintError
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
    """Score a model on each labelled curve or, with ``group``, on each labelled customer."""
    model = load_model(model, job=JOB)
    about, days = split_curves(curves)
    truth = labels_of(about, label, {})
    if truth.isna().all():
        raise WattprintError(f"No curve has a label in {label!r}; check --label.")
    answers = classify(curves, model, group=group, min_confidence=min_confidence)
    if group:
        codes = codes_of(about, group, "--group")[0]
        by_group = truth[codes >= 0].groupby(codes[codes >= 0])
        if by_group.nunique().max() > 1:
            raise WattprintError(f"Some values of {group!r} have several labels; drop --group.")
        truth = by_group.first()
    answers = answers[["label", "confidence"]].assign(true=truth.astype(object).to_numpy())
    notes = warn_if_seen(curve_marks(days), model.card.training_data)
    notes += unknown_labels(truth.dropna(), model.card.classes)
    return LabelEvaluation(answers.dropna(subset="true"), notes)
