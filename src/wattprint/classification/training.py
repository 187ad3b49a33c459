"""Training a classifier of curves, with its confidence calibrated on curves it had not seen."""

import math
import pkgutil
import time
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from wattprint.classification.days import Days, codes_of, split_curves
from wattprint.classification.methods.ensemble_training import train_committee, train_customers
from wattprint.classification.methods.table import DEFAULT, JOB, METHODS, method_named, open_scorer
from wattprint.classification.pipeline import mean_scores
from wattprint.classification.training_set import BALANCES, Lesson
from wattprint.errors import WattprintError, seconds_allowed
from wattprint.extras import needing_extra
from wattprint.metrics.labels import (
    LabelEvaluation,
    classes_of,
    confusion,
    folds_of,
    overall_scores,
    usable_groups,
)
from wattprint.metrics.overlap import row_marks
from wattprint.ml.calibration import chances_of, fit_sharpness
from wattprint.models import Card, Fitted, Model

_MOST_ROWS, _ROWS_A_SECOND = 40_000, 500
_FEWEST_CUSTOMERS, _FEWEST_DAYS = 20, 7
_NETWORK_OPTIONS = {
    "steps": ("rp-cnn", "cnn-1d"),
    **dict.fromkeys(("dimension", "delay", "threshold"), ("rp-cnn",)),
}


@dataclass(frozen=True, eq=False)
class Training:
    """A model, its answers for training data that it had not seen, and the curves it learnt."""

    model: Model
    validation: LabelEvaluation
    lesson: Lesson


def train_classifier(curves: pd.DataFrame, **options: Any) -> Model:
    """Train on the labelled ones of some curves, as from :func:`wattprint.read_curves`.

    Parameters
    ----------
    label, group
        The columns of labels and of customers. Validation keeps each customer whole, and the
        default method also learns from each one's days together.
    method
        ``"ensemble"``, ``"rp-cnn"``, ``"cnn-1d"``, ``"svm"`` or ``"xgboost"``.
    balance
        ``"none"``, ``"weights"``, ``"smote"``, ``"vae"`` or ``"gan"``; by default the VAE for a
        network and weights for the rest.
    names
        New names for labels, such as ``{"shape_1": "shop"}``.
    without
        ``"size"`` or ``"date"``, for the default method to ignore.
    dimension, delay, threshold, steps
        Those of :func:`wattprint.recurrence_plots`, and a network's training steps.
    minutes, seed, progress
        About the most time to take, the seed of all random choices, and whether to show a bar.
    """
    return run_training(curves, **options).model


def run_training(
    curves: pd.DataFrame,
    *,
    label: str = "label",
    group: str | None = None,
    method: str = DEFAULT,
    balance: str | None = None,
    names: Mapping[str, str] | None = None,
    without: Sequence[str] | None = None,
    minutes: float | None = None,
    seed: int = 0,
    progress: bool = False,
    **settings: Any,
) -> Training:
    settings, without = (
        {name: value for name, value in settings.items() if value is not None},
        _listed(without),
    )
    balance, seconds = balance or method_named(method).balance, seconds_allowed(minutes)
    _check_request(method, balance, without, settings)
    about, days = split_curves(curves)
    labels = labels_of(about, label, names or {})
    groups = codes_of(about, group, "--group")[0] if group else None
    used, flat_days = _usable_rows(days, labels, groups)
    days = days if used.all() else days[used]
    class_names, classes = classes_of(labels[used].to_numpy(str), "curve")
    groups = usable_groups(classes, None if groups is None else pd.factorize(groups[used])[0])

    if method == DEFAULT:
        settings["sized"] = "size" not in without
    if method != DEFAULT or "date" in without:
        days = days.undated()
    whole = Lesson(
        days,
        classes,
        len(class_names),
        groups,
        balance,
        settings,
        seed,
        time.monotonic() + seconds,
        progress,
    )
    lesson = whole.only(whole.thinned(int(min(_MOST_ROWS, max(_ROWS_A_SECOND * seconds, 500)))))
    folds = folds_of(lesson.classes, lesson.groups, 3 if len(lesson.days) > 2000 else 5)
    if method == DEFAULT:
        fitted, scores = train_committee(lesson, folds)
        tested = np.ones(len(folds), bool)
    else:
        tested = (folds == 0) & np.isin(lesson.classes, lesson.classes[folds != 0])
        fitted, scores, lesson = _train_rival(method, lesson, tested)
    truth = lesson.classes[: len(tested)][tested]
    sharpness = fit_sharpness(scores, truth)
    fitted = fitted.with_settings(sharpness=sharpness, balance=balance, seed=seed)
    chances, by_curve = chances_of(scores, sharpness), _overall(truth, scores)

    unit, split = (
        "curves",
        f"whole values of {group!r}"
        if groups is not None
        else "blocks of rows, which may flatter it",
    )
    if lesson.groups is not None and (pd.Series(classes).groupby(groups).nunique() == 1).all():
        fitted, truth, chances = _add_customers(
            fitted, whole, lesson, folds, tested, chances, method
        )
        unit = f"values of {group!r}"
    sizes = np.abs(lesson.days.values).mean(axis=1)
    card = Card(
        JOB,
        method,
        class_names,
        inputs={
            "points": days.points,
            "dated": days.dates is not None,
            "sizes": [float(sizes.min()), float(sizes.max())] if settings.get("sized") else None,
            "flat_days": flat_days,
        },
        settings=fitted.settings,
        training_data=[
            {
                "name": curves.attrs.get("source", "table"),
                "rows": len(days),
                "row_marks": curve_marks(days)[:500],
            }
        ],
        scores={
            "protocol": f"Scored on {len(truth):,} {unit} that it had not seen, split by {split}.",
            **_overall(truth, chances),
            "curves": by_curve,
        },
    )
    named = np.array(class_names)
    answers = pd.DataFrame(
        {
            "true": named[truth],
            "label": named[chances.argmax(axis=1)],
            "confidence": chances.max(axis=1),
        }
    )
    return Training(Model(card, fitted.arrays, fitted.graph), LabelEvaluation(answers, []), lesson)


def labels_of(about: pd.DataFrame, label: str, names: Mapping[str, str]) -> pd.Series:
    """Each row's label as text, after any renaming; missing where it has none."""
    codes, cells = codes_of(about, label, "--label")
    texts = [str(cell) for cell in cells]
    if unused := [name for name in names if name not in texts]:
        raise WattprintError(f"No curve has the label {unused[0]!r}; check --name.")
    renamed = [names.get(text, text) if text.strip() else None for text in texts]
    return pd.Series([*renamed, None], dtype="category").iloc[codes].reset_index(drop=True)


def curve_marks(days: Days) -> list[str]:
    return row_marks(dict(enumerate(days.values[:, :: days.points // 8].T)))


def _listed(words: Sequence[str] | None) -> list[str]:
    return [words] if isinstance(words, str) else list(words or ())


def _overall(classes: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    overall = overall_scores(confusion(pd.Series(classes), pd.Series(scores.argmax(axis=1))))
    return {name: round(overall[name], 4) for name in ("accuracy", "macro_f1")}


def _check_request(
    method: str, balance: str, without: list[str], settings: Mapping[str, Any]
) -> None:
    method_named(method)
    if balance not in BALANCES:
        raise WattprintError(f"--balance cannot be {balance!r}; use one of {', '.join(BALANCES)}.")
    if set(without) - {"size", "date"}:
        raise WattprintError("--without takes size or date here; give one of those.")
    for name, value in settings.items():
        if name not in _NETWORK_OPTIONS:
            raise TypeError(f"train_classifier() got an unexpected keyword argument {name!r}")
        if method not in _NETWORK_OPTIONS[name]:
            raise WattprintError(
                f"--{name} is for --method {' or '.join(_NETWORK_OPTIONS[name])}; drop one of them."
            )
        if not 0 < value < math.inf:
            raise WattprintError(f"--{name} cannot be {value}; give a number above zero.")


def _usable_rows(
    days: Days, labels: pd.Series, groups: np.ndarray | None
) -> tuple[np.ndarray, bool]:
    """The rows to learn from, and whether flat ones count, being some class's usual day."""
    incomplete, flat = days.faults()
    flat_days = bool((pd.Series(flat).groupby(labels, observed=True).mean() > 0.5).any())
    faults = {
        "have no label": labels.isna().to_numpy(),
        "have no group": np.zeros(len(days), bool) if groups is None else groups < 0,
        "lack too many points": incomplete,
        "are flat": flat & (not flat_days),
    }
    used = np.ones(len(days), bool)
    for fault, rows in faults.items():
        if (rows & used).any():
            warnings.warn(f"{(rows & used).sum():,} curves {fault} and are left out.", stacklevel=2)
        used &= ~rows
    if flat_days and flat[used].all():
        raise WattprintError("Every curve is flat, so there is no shape to learn; check the file.")
    return used, flat_days


def fit_rival(method: str, lesson: Lesson, settings: Mapping[str, Any]) -> Fitted:
    with needing_extra(f"--method {method}"):
        trainer = pkgutil.resolve_name(f"{__package__}.{METHODS[method].trainer}")
        return trainer(replace(lesson, settings={**lesson.settings, **settings}))


def _train_rival(
    method: str, lesson: Lesson, tested: np.ndarray
) -> tuple[Fitted, np.ndarray, Lesson]:
    """Pick from the grid on one fold, then train on all. Also gives the balanced lesson."""
    if not tested.any() or len(set(lesson.classes[~tested])) < 2:
        raise WattprintError("There are too few curves to hold any out; add more of each label.")
    grid, trials = METHODS[method].grid, list[tuple[float, dict[str, Any], np.ndarray]]()
    METHODS[method].inputs(lesson.days.values[:1], lesson.settings)
    first = lesson.only(~tested).within(0.45).balanced()
    for settings in grid:
        fitted = fit_rival(method, first.within(1 / (len(grid) - len(trials))), settings)
        scores = open_scorer(method, fitted)(lesson.days[tested])
        trials.append((_overall(lesson.classes[tested], scores)["macro_f1"], settings, scores))
        if first.seconds < 0.01:
            break
    _, settings, scores = max(trials, key=lambda trial: trial[0])
    lesson = lesson.balanced()
    return fit_rival(method, lesson, settings), scores, lesson


def _add_customers(
    fitted: Fitted,
    whole: Lesson,
    lesson: Lesson,
    folds: np.ndarray,
    tested: np.ndarray,
    chances: np.ndarray,
    method: str,
) -> tuple[Fitted, np.ndarray, np.ndarray]:
    """Calibrate answers for whole customers. Also gives their classes and held-out chances."""
    assert whole.groups is not None and lesson.groups is not None
    customers, firsts, places = np.unique(
        lesson.groups[: len(tested)][tested], return_index=True, return_inverse=True
    )
    sums = np.zeros((len(customers), lesson.class_count))
    np.add.at(sums, places, chances)
    scores, truth = (
        mean_scores(sums, np.bincount(places)),
        lesson.classes[: len(tested)][tested][firsts],
    )
    sharpness = fit_sharpness(scores, truth)
    fitted = fitted.with_settings(mean_sharpness=sharpness)
    if (
        method == DEFAULT
        and len(customers) >= _FEWEST_CUSTOMERS
        and np.median(np.bincount(whole.groups)) >= _FEWEST_DAYS
    ):
        groups = pd.Index(customers).get_indexer(whole.groups)
        more, scores = train_customers(lesson, whole.days, groups, truth, folds[firsts], scores)
        sharpness = fit_sharpness(scores, truth)
        fitted = replace(fitted, arrays={**fitted.arrays, **more.arrays})
        fitted = fitted.with_settings(**more.settings, customer_sharpness=sharpness)
    return fitted, truth, chances_of(scores, sharpness)
