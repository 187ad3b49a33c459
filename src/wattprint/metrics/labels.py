"""Scores of predicted labels."""

import html
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option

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
            f"The {noun}s have {len(found)} labels; give 2 to {_MOST_CLASSES}, "
            f"or check {option('label')}."
        )
    if counts.min() < 2:
        raise WattprintError(
            f"The label {str(found[counts.argmin()])!r} has one {noun}, "
            "too few to learn and check; add more or remove it."
        )
    spelt = {name.strip().casefold(): name for name in names}
    alike = [name for name in names if name not in spelt.values()]
    if alike:
        warnings.warn(
            f"{alike[0]!r} and {spelt[alike[0].strip().casefold()]!r} are learnt as two labels; "
            "if they are one, spell them alike.",
            stacklevel=2,
        )
    return names, pd.Index(names).get_indexer(found)[places]


def unknown_labels(truth: pd.Series, classes: Sequence[str]) -> list[str]:
    """A warning, if the model could never give some of the true labels."""
    unknown = sorted(set(map(str, truth.unique())) - set(classes))
    if not unknown:
        return []
    return [f"The model has no label {', '.join(map(repr, unknown[:5]))}, so those count as wrong."]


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
    true = counts.sum(axis=1)
    answered = counts.sum()[counts.index]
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
    total = counts.to_numpy().sum()
    hits = np.trace(counts.to_numpy())
    answered = total
    if UNKNOWN in counts.columns and UNKNOWN not in counts.index:
        answered -= counts[UNKNOWN].sum()
    return {
        "accuracy": float(hits / total),
        "macro_f1": float(class_scores(counts)["f1"].mean()),
        "answered": float(answered / total),
        "accuracy_when_answered": float(hits / max(answered, 1)),
    }


@dataclass(frozen=True, eq=False, repr=False)
class LabelEvaluation:
    """A model's labels against the true ones.

    Attributes
    ----------
    answers : pandas.DataFrame
        A row an example: ``true``, ``label`` and ``confidence``.
    warnings : list of str
        Why the scores may mislead.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> answers = pd.DataFrame({"true": list("aabb"), "label": list("abbb"), "confidence": 0.9})
    >>> wattprint.LabelEvaluation(answers, [])
    <LabelEvaluation of 4 answers: accuracy 0.750, macro-F1 0.733>
    """

    answers: pd.DataFrame
    warnings: list[str]

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts with a row a true label and a column an answer."""
        return confusion(self.answers["true"], self.answers["label"])

    @property
    def by_class(self) -> pd.DataFrame:
        """Each true label's examples, precision, recall and F1."""
        return class_scores(self.confusion)

    @property
    def scores(self) -> dict[str, float]:
        """``accuracy``, ``macro_f1``, ``answered`` and ``accuracy_when_answered``."""
        return overall_scores(self.confusion)

    def summary(self) -> dict[str, Any]:
        """The scores, each class's scores and the warnings, fit for JSON."""
        return {
            **self.scores,
            "classes": self.by_class.round(4).to_dict("index"),
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        lines = [self._headline(), *self.warnings]
        paragraphs = "".join(f"<p>{html.escape(line)}</p>" for line in lines)
        return paragraphs + self.by_class.round(3).to_html(max_rows=30)

    def _headline(self) -> str:
        scores = self.scores
        return (
            f"LabelEvaluation of {len(self.answers):,} answers: "
            f"accuracy {scores['accuracy']:.3f}, macro-F1 {scores['macro_f1']:.3f}"
        )
