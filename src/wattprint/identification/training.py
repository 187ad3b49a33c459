"""Training an identifier, with its confidence calibrated on rows that it had not seen."""

import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, seconds_allowed
from wattprint.extras import needing_extra
from wattprint.identification.examples import Examples, clean, waveforms_of
from wattprint.identification.methods import trainers
from wattprint.identification.methods.table import AUTO, METHODS, NETWORKS, method_named
from wattprint.identification.network_options import NetworkOptions
from wattprint.identification.pipeline import JOB
from wattprint.identification.signal import features
from wattprint.metrics.labels import (
    classes_of,
    confusion,
    folds_of,
    overall_scores,
    usable_groups,
)
from wattprint.metrics.overlap import row_marks
from wattprint.ml.calibration import fit_sharpness
from wattprint.models import Card, Model, ModelLike, load_model

_FOLDS = 5
_CLEAR_WIN = 0.02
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
        return fit_sharpness(self.scores[self.tested], self.classes[self.tested])


def train_identifier(
    rows: pd.DataFrame,
    *,
    label: str = "label",
    group: str | None = None,
    method: str = AUTO,
    columns: Sequence[str] | None = None,
    rated_w: float | None = None,
    start_from: ModelLike | None = None,
    minutes: float | None = None,
    seed: int = 0,
    progress: bool = False,
    **network_options: Any,
) -> Model:
    """Train on labelled rows, as from :func:`wattprint.read_examples`.

    Parameters
    ----------
    group
        A column, such as the house or session, whose values validation keeps whole.
    method
        ``"kelm"``, ``"trees"``, ``"fpca-kelm"``, or ``"auto"`` for the one of these that
        cross-validates best by macro-F1. The networks ``"fusion"``, ``"vi-cnn"`` and
        ``"vi-alexnet"`` need rows from captures, and PyTorch.
    columns
        The feature columns; by default the electrical quantities.
    rated_w
        Leave out rows above this power. ``"fpca-kelm"`` applies all the paper's cleaning.
    start_from
        A network that keeps its towers and labels, and gains these rows' labels.
    minutes
        The most that a network trains for. ``"auto"`` tries no further method after half of it.
    network_options
        ``steps``, ``learning_rate``, ``image``, ``resolution``, ``backbone``, ``weights``,
        ``without``, ``priors`` and ``marks``, as in ``docs/identify.md``.
    """
    options = NetworkOptions(**network_options)
    start = None if start_from is None else load_model(start_from, job=JOB)
    method = _check_request(method, start, options, columns)
    if method == "fpca-kelm" or rated_w:
        count, rows = len(rows), clean(rows, rated_w=rated_w)
        if len(rows) < count:
            warnings.warn(
                f"Cleaning left out {count - len(rows):,} rows for their power or voltage.",
                stacklevel=2,
            )
    # A network takes no columns; these serve to recognise its training rows by, at any rate.
    marked = ["s_va", "p_w", "q_var"] if method in NETWORKS and len(waveforms_of(rows)) else columns
    examples = Examples.of(rows, label, group, marked)
    names, classes = classes_of(examples.labels, "example", start.card.classes if start else ())
    values = features.select(examples.rows, examples.columns)
    groups = usable_groups(classes, examples.groups)
    seconds, scores = seconds_allowed(minutes), {}

    if method in NETWORKS:
        seen, options = (
            waveforms_of(examples.rows),
            options.settled(method, start, len(classes), timed=bool(minutes)),
        )
        held_out, by_group = _one_fold(classes, groups)
        with needing_extra("Training a network"):
            from wattprint.identification.network_training import Lesson, train_network

            lesson = Lesson(method, options, names, seen, classes, start, seed, progress)
            learner, tested, candidates = train_network(lesson, held_out, seconds)
        best, fitted = Trial(method, tested, classes[held_out]), learner.pack(lesson)
        trials, scores = [best], {"candidates": candidates} if candidates else {}
        protocol = f"Scored on {held_out.sum():,} training rows before it learnt from them"
    else:
        trials = _try_methods(method, values, classes, groups, seconds, seed)
        # Cross-validation is noisy, so a later method must win clearly over the first.
        top = max(trial.overall()["macro_f1"] for trial in trials)
        best = next(trial for trial in trials if trial.overall()["macro_f1"] >= top - _CLEAR_WIN)
        chosen = METHODS[best.method]
        fitted = getattr(trainers, chosen.trainer)(chosen.inputs(values), classes, groups, seed)[
            1
        ]()
        protocol, by_group = "Cross-validated on the training data", groups is not None

    split = f"whole values of {group!r}" if by_group else "blocks of rows, which may flatter it"
    record = {
        "name": rows.attrs.get("source", "table"),
        "rows": len(classes),
        "row_marks": row_marks(values)[:_MOST_MARKS],
    }
    card = Card(
        JOB,
        best.method,
        names,
        inputs={"columns": examples.columns},
        settings={**fitted.settings, "sharpness": best.sharpness(), "seed": seed},
        training_data=[*(start.card.training_data if start else []), record],
        scores={
            "protocol": f"{protocol}, split by {split}.",
            **best.overall(),
            "methods": {trial.method: trial.overall() for trial in trials},
            **scores,
        },
    )
    return Model(card, fitted.arrays, fitted.graph)


def _check_request(
    method: str,
    start: Model | None,
    options: NetworkOptions,
    columns: Sequence[str] | None,
) -> str:
    """The method that is meant, once the options are known to suit it."""
    if start and start.card.method not in NETWORKS:
        raise WattprintError(
            f"--from needs a network, and this is a {start.card.method} model; train it afresh on "
            "the old and new examples together."
        )
    if start and method not in (AUTO, start.card.method):
        raise WattprintError(f"--from is a {start.card.method} model; drop --method {method}.")
    method = start.card.method if start else method
    if method in NETWORKS and columns:
        raise WattprintError(f"{method} learns from waveforms, not columns; drop --feature.")
    if method not in (AUTO, *NETWORKS):
        method_named(method)
    if method not in NETWORKS and (given := options.given()):
        raise WattprintError(
            f"--{given[0].replace('_', '-')} is for a network; give --method {', '.join(NETWORKS)}."
        )
    return method


def _one_fold(classes: np.ndarray, groups: np.ndarray | None) -> tuple[np.ndarray, bool]:
    """Rows to hold out while leaving every class some, and whether they are of whole groups."""
    if groups is not None:
        folds = folds_of(classes, groups, _FOLDS)
        options = [(folds == f) & np.isin(classes, classes[folds != f]) for f in np.unique(folds)]
        held_out = max(options, key=lambda rows: (len(set(classes[rows])), -rows.sum()))
        if held_out.any():
            return held_out, True
    return folds_of(classes, None, _FOLDS) == 0, False


def _try_methods(
    method: str,
    values: dict[str, np.ndarray],
    classes: np.ndarray,
    groups: np.ndarray | None,
    seconds: float,
    seed: int,
) -> list[Trial]:
    sample = slice(None, None, len(classes) // _MOST_VALIDATED_ROWS + 1)
    classes, groups = classes[sample], None if groups is None else groups[sample]
    sampled = {name: column[sample] for name, column in values.items()}
    folds, trials, deadline = folds_of(classes, groups, _FOLDS), [], time.monotonic() + seconds / 2
    for name in METHODS if method == AUTO else [method]:
        trials.append(cross_validate(name, sampled, classes, groups, folds, seed))
        if time.monotonic() > deadline:
            break
    return trials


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
