"""Scoring an identifier on labelled rows, or a method with one group left out at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.identification.answers import SHIPPED_NAME, name_rows, open_identifier
from wattprint.identification.methods.table import MethodLike
from wattprint.identification.signal.columns import select
from wattprint.identification.training.examples import Examples
from wattprint.identification.training.train import train_identifier
from wattprint.io.tables.examples import find_column
from wattprint.io.tables.names import words
from wattprint.io.tables.options import PathLike
from wattprint.metrics.labels import LabelEvaluation, unknown_labels
from wattprint.metrics.overlap import row_fingerprints, warn_if_seen
from wattprint.metrics.splits import BlockedKFold, Splitter
from wattprint.ml.calibration import check_min_confidence
from wattprint.models import ModelLike, explaining_damage

_ANSWER_COLUMNS = ["true", "label", "confidence"]


def evaluate_identifier(
    rows: pd.DataFrame,
    model: ModelLike = SHIPPED_NAME,
    *,
    label: str = "label",
    min_confidence: float | None = None,
    method: MethodLike | None = None,
) -> LabelEvaluation:
    """Score a model on labelled rows, warning if it was trained on some of them.

    Parameters
    ----------
    rows
        Labelled rows, as from :func:`wattprint.read_examples`. Those with no label are passed over.
    model
        An identifier, or its file.
    label
        The column of labels.
    min_confidence, method
        As in :func:`wattprint.identify`.

    Returns
    -------
    LabelEvaluation
        Each answer, the confusion matrix and the scores.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["laptop"], runs=1)
    >>> rows = wattprint.measure_events(capture).assign(label="laptop")
    >>> wattprint.evaluate_identifier(rows).answers[["true"]]
         true
    0  laptop
    1  laptop
    """
    model, method = open_identifier(model, method)
    truth = rows[find_column(rows, label, option("label"))]
    labelled = truth.notna()
    if not labelled.any():
        raise WattprintError(f"No row has a label in {label!r}; check {option('label')}.")
    answers = name_rows(model, method, rows[labelled], min_confidence).labels
    answers["true"] = _spelt_as(model.card.classes, truth[labelled].astype(str))
    with explaining_damage():
        fingerprints = row_fingerprints(select(rows, model.card.inputs["columns"]))
        notes = warn_if_seen(fingerprints, model.card.training_data)
    notes += unknown_labels(answers["true"], model.card.classes)
    return LabelEvaluation(answers[_ANSWER_COLUMNS], notes)


def leave_one_group_out(
    rows: pd.DataFrame,
    group: str,
    *,
    label: str = "label",
    method: MethodLike = "auto",
    columns: Sequence[str] | None = None,
    min_confidence: float | None = None,
    folds: int | None = None,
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
) -> LabelEvaluation:
    """Score a method on each house or session, with all of training redone on the others.

    Parameters
    ----------
    rows
        Labelled rows, as from :func:`wattprint.read_examples`.
    group
        The column whose values are left out in turn.
    min_confidence
        Answer ``"unknown"`` below this.
    folds
        Leave the groups out in this many sets, and not one by one.
    label, method, columns, rated_w, start_from, splitter, minutes, seed, progress
        As in :func:`wattprint.train_identifier`, for each training.
    steps, learning_rate, image, resolution, backbone, weights, without, priors, marks
        Likewise, for a network.

    Returns
    -------
    LabelEvaluation
        Each row's answer from the model that did not see its group, and the scores.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> rows = pd.DataFrame(
    ...     {
    ...         "house": [1, 1, 2, 2, 3, 3],
    ...         "label": ["kettle", "fridge"] * 3,
    ...         "p": [2000, 90, 2200, 80, 1900, 100],
    ...         "q": [5, 60, 0, 55, 9, 70],
    ...     }
    ... )
    >>> wattprint.leave_one_group_out(rows, "house", method="kelm").scores["accuracy"]
    1.0
    """
    train = partial(
        train_identifier,
        label=label,
        group=group,
        method=method,
        columns=columns,
        rated_w=rated_w,
        start_from=start_from,
        splitter=splitter,
        minutes=minutes,
        steps=steps,
        learning_rate=learning_rate,
        image=image,
        resolution=resolution,
        backbone=backbone,
        weights=weights,
        without=without,
        priors=priors,
        marks=marks,
        seed=seed,
        progress=progress,
    )
    check_min_confidence(min_confidence)
    examples = Examples.of(rows, label, group, columns)
    group_count = 0 if examples.groups is None else len(set(examples.groups))
    if group_count < 2:
        raise WattprintError(
            f"Leaving one out needs two values or more in {group!r}; check {option('group')}."
        )
    if folds is not None and folds < 2:
        raise WattprintError(f"{option('folds')} cannot be {folds}; give 2 or more.")

    labels = examples.labels
    parts = []
    for seen, unseen in BlockedKFold(folds or group_count).split(labels, labels, examples.groups):
        # A label with one example left cannot be learnt; its held-out rows count as missed.
        learnable = seen[pd.Series(labels[seen]).duplicated(keep=False)]
        model, runner = open_identifier(train(examples.rows.iloc[learnable]), method)
        answers = name_rows(model, runner, examples.rows.iloc[unseen], min_confidence).labels
        parts.append(answers.assign(true=labels[unseen]))
    return LabelEvaluation(pd.concat(parts).sort_index()[_ANSWER_COLUMNS], [])


def _spelt_as(classes: Sequence[str], truth: pd.Series) -> np.ndarray:
    """The labels in the model's spelling: "Air Conditioner" is its air_conditioner."""
    by_words = {tuple(words(name)): name for name in classes}
    spelling = {
        name: name if name in classes else by_words.get(tuple(words(name)), name)
        for name in truth.unique()
    }
    return truth.map(spelling).to_numpy()
