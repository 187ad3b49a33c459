"""Splits that keep near copies together, and scores of predicted labels."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError

UNKNOWN = "unknown"
_MOST_CLASSES = 500


def classes_of(
    labels: np.ndarray, noun: str, known: Sequence[str] = ()
) -> tuple[list[str], np.ndarray]:
    """The names of the classes, ``known`` ones first, and each label's place among them."""
    found, places, counts = np.unique(labels, return_inverse=True, return_counts=True)
    names = list(dict.fromkeys([*known, *found.tolist()]))
    if not len(found) or not 2 <= len(names) <= _MOST_CLASSES:
        raise WattprintError(
            f"The {noun}s have {len(found)} labels; give 2 to {_MOST_CLASSES}, or check --label."
        )
    if counts.min() < 2:
        raise WattprintError(
            f"The label {str(found[counts.argmin()])!r} has one {noun}, "
            "too few to learn and check; add more or remove it."
        )
    spelt = {name.strip().casefold(): name for name in names}
    if twin := next((name for name in names if name not in spelt.values()), None):
        warnings.warn(
            f"{twin!r} and {spelt[twin.strip().casefold()]!r} are learnt as two labels; "
            "if they are one, spell them alike.",
            stacklevel=2,
        )
    return names, pd.Index(names).get_indexer(found)[places]


def unknown_labels(truth: pd.Series, classes: Sequence[str]) -> list[str]:
    """A warning, if the model could never give some of the true labels."""
    if not (unknown := sorted(set(map(str, truth.unique())) - set(classes))):
        return []
    return [f"The model has no label {', '.join(map(repr, unknown[:5]))}, so those count as wrong."]


def folds_of(classes: np.ndarray, groups: np.ndarray | None, count: int) -> np.ndarray:
    """Each row's fold: by whole groups, or else by consecutive blocks of each class.

    Blocks, not random rows, because neighbouring rows of one recording are near copies.
    """
    if groups is None:
        by_class = pd.Series(classes).groupby(classes)
        return (by_class.cumcount() * count // by_class.transform("size")).to_numpy()
    numbers, _ = pd.factorize(groups)
    sizes, filled = np.bincount(numbers), np.zeros(min(count, numbers.max() + 1))
    fold_of_group = np.zeros(len(sizes), int)
    for group in np.argsort(-sizes, kind="stable"):
        fold_of_group[group] = filled.argmin()
        filled[fold_of_group[group]] += sizes[group]
    return fold_of_group[numbers]


def confusion(truth: pd.Series, predicted: pd.Series) -> pd.DataFrame:
    """Counts with a row a true label and a column an answer, the true labels first."""
    counts = pd.crosstab(
        truth.to_numpy(), predicted.to_numpy(), rownames=["true"], colnames=["predicted"]
    )
    return counts.reindex(
        columns=[*counts.index, *counts.columns.difference(counts.index)], fill_value=0
    )


def class_scores(counts: pd.DataFrame) -> pd.DataFrame:
    hits = pd.Series(np.diag(counts.to_numpy()), counts.index)
    true, answered = counts.sum(axis=1), counts.sum()[counts.index]
    return pd.DataFrame(
        {
            "examples": true,
            "precision": (hits / answered).fillna(0),
            "recall": hits / true,
            "f1": 2 * hits / (true + answered),
        }
    )


def overall_scores(counts: pd.DataFrame) -> dict[str, float]:
    """Accuracy and macro-F1, in which "unknown" is wrong; then how often and well it answers."""
    total, hits = counts.to_numpy().sum(), np.trace(counts.to_numpy())
    answered = total - (
        counts[UNKNOWN].sum() if UNKNOWN in counts.columns.difference(counts.index) else 0
    )
    return {
        "accuracy": float(hits / total),
        "macro_f1": float(class_scores(counts)["f1"].mean()),
        "answered": float(answered / total),
        "accuracy_when_answered": float(hits / max(answered, 1)),
    }


def usable_groups(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    if groups is not None and (pd.Series(groups).groupby(classes).nunique() > 1).sum() < 2:
        warnings.warn(
            "Too few labels occur in two groups, so validation ignores the groups.", stacklevel=2
        )
        return None
    return groups


@dataclass(frozen=True, eq=False)
class LabelEvaluation:
    """``answers`` has a row an example: ``true``, ``label`` and ``confidence``."""

    answers: pd.DataFrame
    warnings: list[str]

    @property
    def confusion(self) -> pd.DataFrame:
        return confusion(self.answers["true"], self.answers["label"])

    @property
    def by_class(self) -> pd.DataFrame:
        return class_scores(self.confusion)

    @property
    def scores(self) -> dict[str, float]:
        return overall_scores(self.confusion)

    def summary(self) -> dict[str, Any]:
        return {
            **self.scores,
            "classes": self.by_class.round(4).to_dict("index"),
            "warnings": self.warnings,
        }
