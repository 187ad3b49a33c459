"""Scoring a method on rows that it has not seen, and choosing among candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.metrics.labels import confusion, overall_scores
from wattprint.metrics.splits import Split, Splitter
from wattprint.ml.calibration import fit_inverse_temperature
from wattprint.models import Model
from wattprint.models.method import Method

# From a training set's ``inputs`` to (rows, classes) scores, whose softmax is calibrated.
Scorer = Callable[[Any], np.ndarray]


class LabelledSet(Protocol):
    """The training set of a job that gives labels."""

    @property
    def job(self) -> str:
        """The job, as a card names it."""

    @property
    def class_names(self) -> Sequence[str]:
        """Every class. A method scores them all, even one that a fold lacks."""

    @property
    def classes(self) -> np.ndarray:
        """Each row's place in ``class_names``."""

    @property
    def groups(self) -> np.ndarray | None:
        """Each row's house, session or customer."""

    @property
    def seed(self) -> int:
        """The seed of all random choices."""

    @property
    def inputs(self) -> Any:
        """The rows, as a loaded method takes them."""

    def only(self, rows: np.ndarray, /) -> Self:
        """The same with the rows at these positions."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The positions, true classes and scores of rows that the scoring model had not seen."""

    rows: np.ndarray
    classes: np.ndarray
    scores: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        """Several folds as one, in the order of the rows."""
        if not parts:
            raise too_few_to_hold_out()
        rows = np.concatenate([part.rows for part in parts])
        classes = np.concatenate([part.classes for part in parts])
        scores = np.vstack([part.scores for part in parts])
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], classes[order], scores[order])

    def overall(self) -> dict[str, float]:
        """Accuracy and macro-F1, rounded for a card."""
        counts = confusion(pd.Series(self.classes), pd.Series(self.scores.argmax(axis=1)))
        scores = overall_scores(counts)
        return {name: round(scores[name], 4) for name in ("accuracy", "macro_f1")}

    def inverse_temperature(self) -> float:
        return fit_inverse_temperature(self.scores, self.classes)


def splits_of(training_set: LabelledSet, splitter: Splitter) -> list[Split]:
    """The positions of each split's training rows and test rows."""
    classes = training_set.classes
    return list(splitter.split(classes[:, None], classes, training_set.groups))


def score_held_out(
    method: Method[Any, Scorer], seen: LabelledSet, whole: LabelledSet, test: np.ndarray
) -> HeldOut:
    """Fit on ``seen``, and score the ``test`` rows of ``whole`` just as a saved model would."""
    model = Model.of(seen.job, method.name, seen.class_names, method.fit(seen))
    unseen = whole.only(test)
    return HeldOut(test, unseen.classes, method.load(model)(unseen.inputs))


def cross_validate(
    method: Method[Any, Scorer], training_set: LabelledSet, splits: Sequence[Split]
) -> HeldOut:
    """Score each split's test rows, but for those of a class that its training rows lack."""
    classes = training_set.classes
    parts = []
    for train, test in splits:
        known = np.unique(classes[train])
        learnable = test[np.isin(classes[test], known)]
        if len(learnable) and len(known) > 1:
            parts.append(score_held_out(method, training_set.only(train), training_set, learnable))
    return HeldOut.joined(parts)


def best_of(candidates: Sequence[HeldOut], *, margin: float = 0) -> int:
    """The position of the first candidate whose macro-F1 is within ``margin`` of the best."""
    merits = np.array([held_out.overall()["macro_f1"] for held_out in candidates])
    return int(np.argmax(merits >= merits.max() - margin))


def too_few_to_hold_out() -> WattprintError:
    return WattprintError("There are too few rows to hold any out; add more of each label.")
