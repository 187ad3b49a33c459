"""Scoring an identifier on labelled rows, or a method with one group left out at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.identification.examples import Examples
from wattprint.identification.methods.table import AUTO
from wattprint.identification.pipeline import JOB, SHIPPED_NAME, name_rows
from wattprint.identification.signal import features
from wattprint.io.tables.examples import find_column
from wattprint.io.tables.units import words
from wattprint.metrics.labels import LabelEvaluation, folds_of, unknown_labels
from wattprint.metrics.overlap import row_marks, warn_if_seen
from wattprint.models import ModelLike, load_model


def evaluate_identifier(
    rows: pd.DataFrame,
    model: ModelLike = SHIPPED_NAME,
    *,
    label: str = "label",
    min_confidence: float | None = None,
) -> LabelEvaluation:
    """Score a model on labelled rows, warning if it was trained on some of them."""
    model = load_model(model, job=JOB)
    values = features.select(rows, model.card.inputs["columns"])
    truth = rows[find_column(rows, label, "--label")]
    if not truth.notna().any():
        raise WattprintError(f"No row has a label in {label!r}; check --label.")
    answers, _ = name_rows(model, rows[truth.notna()], min_confidence)
    truth = truth.dropna().astype(str)
    # "Air Conditioner" in a table is the shipped model's air_conditioner.
    spelled = {tuple(words(name)): name for name in model.card.classes}
    renamed = {
        name: name if name in model.card.classes else spelled.get(tuple(words(name)), name)
        for name in truth.unique()
    }
    answers.insert(0, "true", truth.map(renamed).to_numpy())
    notes = warn_if_seen(row_marks(values), model.card.training_data)
    notes += unknown_labels(answers["true"], model.card.classes)
    return LabelEvaluation(answers[["true", "label", "confidence"]], notes)


def leave_one_group_out(
    rows: pd.DataFrame,
    group: str,
    *,
    label: str = "label",
    method: str = AUTO,
    columns: Sequence[str] | None = None,
    min_confidence: float | None = None,
    folds: int | None = None,
    **training_options: Any,
) -> LabelEvaluation:
    """Score a method on each house or session, with all of training redone on the others.

    With ``folds``, the groups are left out in that many sets. ``training_options`` are those of
    :func:`wattprint.train_identifier`.
    """
    from wattprint.identification.training import train_identifier

    examples = Examples.of(rows, label, group, columns)
    if examples.groups is None or len(set(examples.groups)) < 2:
        raise WattprintError(
            f"Leaving one out needs two values or more in {group!r}; check --group."
        )
    parts = []
    if folds is not None and folds < 2:
        raise WattprintError(f"--folds cannot be {folds}; give 2 or more.")
    numbers = folds_of(examples.labels, examples.groups, folds or len(examples.groups))
    for number in np.unique(numbers):
        seen = numbers != number
        # A label with one example left cannot be learnt; its held-out rows count as missed.
        learnable = (
            pd.Series(examples.labels)
            .map(pd.Series(examples.labels[seen]).value_counts())
            .to_numpy()
            > 1
        )
        model = train_identifier(
            examples.rows[seen & learnable],
            label=label,
            group=group,
            method=method,
            columns=columns,
            **training_options,
        )
        parts.append(
            name_rows(model, examples.rows[~seen], min_confidence)[0].assign(
                true=examples.labels[~seen]
            )
        )
    return LabelEvaluation(pd.concat(parts).sort_index()[["true", "label", "confidence"]], [])
