"""What the methods for curves share, beyond :class:`wattprint.models.method.Method`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from wattprint.classification.features.days import Days
from wattprint.classification.methods.training_set import Customers, TrainingSet
from wattprint.metrics.splits import FirstFold, Split, Splitter
from wattprint.ml.training import Validated
from wattprint.ml.validation import HeldOut, best_of, score_held_out, too_few_to_hold_out
from wattprint.models import Fitted, Model
from wattprint.models.runtime import Graph

# From curves to (curves, classes) scores, which are like logarithms of probabilities.
CurveScorer = Callable[[Days], np.ndarray]

_CELLS_AT_ONCE = 1 << 19
_SEARCH_SHARE = 0.45


@dataclass(frozen=True)
class CurveMethod(ABC):
    """A method gives ``name``, ``fit`` and ``load``, and may replace any of the rest.

    By default it sees only shapes, and its ``candidates`` are compared on one fold.
    ``options`` names the fields that :func:`wattprint.train_classifier` may set.
    """

    name: ClassVar[str]
    options: ClassVar[tuple[str, ...]] = ()
    default_balance: ClassVar[str] = "weights"
    uses_size_and_date: ClassVar[bool] = False

    @abstractmethod
    def fit(self, training_set: TrainingSet, /) -> Fitted:
        """Balance the training set, and learn from it."""

    @abstractmethod
    def load(self, model: Model, /) -> CurveScorer:
        """Make a model of this method ready to run."""

    def with_options(self, options: dict[str, Any]) -> Self:
        return replace(self, **options)

    def candidates(self) -> Sequence[Self]:
        """This method with each of the settings to try, the likeliest first."""
        return [self]

    def splitter(self, training_set: TrainingSet) -> Splitter:
        return FirstFold(fold_count(training_set))

    def fit_validated(self, training_set: TrainingSet, splits: Sequence[Split], /) -> Validated:
        """Pick the best candidate on the splits, and fit that one on all curves."""
        candidates = self.candidates()
        scored: list[list[HeldOut]] = [[] for _ in candidates]
        for done, (train, test) in enumerate(splits):
            if not len(test) or len(set(training_set.classes[train])) < 2:
                raise too_few_to_hold_out()
            # Balancing can take longer than fitting, so the candidates share it.
            seen = training_set.only(train).within(_SEARCH_SHARE / (len(splits) - done)).balanced()
            for place, candidate in enumerate(candidates):
                timed = seen.within(1 / (len(candidates) - place))
                scored[place].append(score_held_out(candidate, timed, training_set, test))
                if seen.out_of_time:
                    break
        # Time may have run out before the later candidates were scored on every split.
        trials = [HeldOut.joined(parts) for parts in scored if len(parts) == len(splits)]
        best = best_of(trials)
        return self.validated(candidates[best].fit(training_set), trials[best], training_set)

    def validated(self, fitted: Fitted, held_out: HeldOut, training_set: TrainingSet) -> Validated:
        """With what the card of every classifier of curves says."""
        return Validated(
            self.name,
            fitted.with_settings(balance=training_set.balance),
            held_out,
            protocol=f"Scored on {len(held_out.rows):,} curves that it had not seen",
            details={"curves": held_out.overall()},
        )

    def fit_customers(self, training_set: TrainingSet, customers: Customers) -> Validated | None:
        """Learn from each customer's days together, if this method can."""
        return None

    def score_customers(
        self, model: Model, days: Days, customer_rows: list[np.ndarray], by_curves: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The positions and scores of the customers that ``fit_customers`` has an answer for."""
        return np.zeros(0, int), by_curves[:0]


def fold_count(training_set: TrainingSet) -> int:
    return 3 if len(training_set.days) > 2000 else 5


@dataclass(frozen=True)
class GraphScorer:
    """Runs a graph on encoded curves, a few at a time."""

    graph: Graph
    encode: Callable[[np.ndarray], np.ndarray]

    def __call__(self, days: Days) -> np.ndarray:
        step = max(1, _CELLS_AT_ONCE // self.encode(days.values[:1]).size)
        batches = (days.values[first : first + step] for first in range(0, len(days), step))
        return np.vstack([self.graph(self.encode(batch))[0] for batch in batches])
