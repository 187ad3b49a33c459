"""Splitters that keep near copies of a row on one side of a split.

They follow scikit-learn's splitter contract, so each can stand where one of its splitters does,
and the reverse. They do not import it, since a method names its splitter before any training.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

Split = tuple[np.ndarray, np.ndarray]


class Splitter(Protocol):
    """What scikit-learn calls a CV splitter."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterator[Split]:
        """The positions of each split's training rows and test rows."""

    def get_n_splits(self, X: Any, y: Any, groups: Any) -> int:
        """How many splits there are."""


@dataclass(frozen=True)
class BlockedKFold:
    """Folds of whole groups or, without groups, of consecutive blocks of each class.

    Blocks, not random rows, because neighbouring rows of one recording are near copies.
    Unlike ``GroupKFold``, it gives fewer folds where there are too few groups.

    Parameters
    ----------
    n_splits
        The most folds.
    most_rows
        Split only an evenly spaced sample of at most this many rows.

    Examples
    --------
    >>> from wattprint.metrics.splits import BlockedKFold
    >>> labels = ["a", "a", "a", "a", "b", "b"]
    >>> [test.tolist() for train, test in BlockedKFold(2).split(labels, labels)]
    [[0, 1, 4], [2, 3, 5]]
    """

    n_splits: int = 5
    most_rows: int | None = None

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        step = 1 if self.most_rows is None else len(y) // self.most_rows + 1
        rows = np.arange(0, len(y), step)
        sampled_groups = None if groups is None else np.asarray(groups)[rows]
        folds = folds_of(np.asarray(y)[rows], sampled_groups, self.n_splits)
        for fold in np.unique(folds):
            yield rows[folds != fold], rows[folds == fold]

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if y is None:
            return self.n_splits
        return sum(1 for _ in self.split(X, y, groups))


@dataclass(frozen=True)
class FirstFold:
    """One split: the first fold of :class:`BlockedKFold`, less any class that only it has."""

    n_folds: int = 5

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        classes = np.asarray(y)
        tested = _learnable(classes, folds_of(classes, groups, self.n_folds) == 0)
        yield np.flatnonzero(~tested), np.flatnonzero(tested)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1


@dataclass(frozen=True)
class WidestFold:
    """One split: the fold of whole groups that can test the most classes, or else a block."""

    n_folds: int = 5

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Split]:
        classes = np.asarray(y)
        tested = self._whole_groups(classes, groups)
        if not tested.any():
            tested = folds_of(classes, None, self.n_folds) == 0
        yield np.flatnonzero(~tested), np.flatnonzero(tested)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return 1

    def keeps_groups(self, y: Any, groups: Any) -> bool:
        """Whether the split is by groups, and not by blocks."""
        return bool(self._whole_groups(np.asarray(y), groups).any())

    def _whole_groups(self, classes: np.ndarray, groups: Any) -> np.ndarray:
        if groups is None:
            return np.zeros(len(classes), bool)
        folds = folds_of(classes, groups, self.n_folds)
        candidates = [_learnable(classes, folds == fold) for fold in np.unique(folds)]
        return max(candidates, key=lambda tested: (len(set(classes[tested])), -tested.sum()))


def folds_of(classes: np.ndarray, groups: np.ndarray | None, count: int) -> np.ndarray:
    """Each row's fold under :class:`BlockedKFold`."""
    if groups is None:
        by_class = pd.Series(classes).groupby(classes)
        return (by_class.cumcount() * count // by_class.transform("size")).to_numpy()
    numbers, _ = pd.factorize(np.asarray(groups))
    sizes = np.bincount(numbers)
    fold_sizes = np.zeros(min(count, len(sizes)))
    fold_of_group = np.zeros(len(sizes), int)
    # The largest group that is left goes to the emptiest fold.
    for group in np.argsort(-sizes, kind="stable"):
        fold_of_group[group] = fold_sizes.argmin()
        fold_sizes[fold_of_group[group]] += sizes[group]
    return fold_of_group[numbers]


def usable_groups(classes: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    """The groups, unless leaving some out would leave too few classes to test."""
    if groups is not None and (pd.Series(groups).groupby(classes).nunique() > 1).sum() < 2:
        warnings.warn(
            "Too few labels occur in two groups, so validation ignores the groups.", stacklevel=2
        )
        return None
    return groups


def describe_split(group: str | None, splitter: Splitter | None = None) -> str:
    """What follows "split by" on a card: the user's own splitter, the group, or blocks."""
    if splitter is not None:
        return type(splitter).__name__
    if group is not None:
        return f"whole values of {group!r}"
    return "blocks of rows, which may flatter it"


def _learnable(classes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    return fold & np.isin(classes, classes[~fold])
