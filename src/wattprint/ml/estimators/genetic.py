"""The genetic search for a kernel ELM's C and width."""

from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wattprint.ml.estimators.kernel_elm import KernelELM, pick_basis, whitening
from wattprint.ml.estimators.kernels import kernel_of, squared_distances

# Powers of ten that the two genes span: C, and the width over the rows' RMS distance apart.
GENE_RANGES = np.array([[-1.0, 5.0], [-2.25, 0.25]])
_WIDTH_RUNGS = 11
_HELD_OUT_SHARE = 0.25
_MOST_SEARCH_ROWS = 6000


def evolve(
    fitness: Callable[[float, float], float],
    population: int,
    generations: int,
    rng: np.random.RandomState,
) -> np.ndarray:
    """The fittest pair of genes, by tournaments, blending and mutation, with the best kept."""
    low, high = GENE_RANGES.T
    genes = rng.uniform(low, high, (population, 2))
    for _ in range(generations):
        scores = np.array([fitness(*pair) for pair in genes])
        best = genes[scores.argmax()]
        contestants = rng.randint(population, size=(2, 2, population))
        parents = genes[np.where(scores[contestants[0]] >= scores[contestants[1]], *contestants)]
        genes = parents[0] + rng.uniform(-0.25, 1.25, (population, 2)) * (parents[1] - parents[0])
        genes += (
            (rng.rand(population, 2) < 0.15) * rng.normal(0, 0.15, (population, 2)) * (high - low)
        )
        genes = np.vstack([best, np.clip(genes[1:], low, high)])
    return genes[0]


def hold_out(
    classes: np.ndarray, groups: np.ndarray | None, rng: np.random.RandomState
) -> np.ndarray:
    """A mask of about a quarter of the rows: whole groups if there are several."""
    units = np.unique(groups, return_inverse=True)[1] if groups is not None else np.zeros(1, int)
    if not units.any():
        units = np.arange(len(classes))
    count = units.max() + 1
    return rng.permutation(count)[units] < max(1, round(_HELD_OUT_SHARE * count))


class GeneticKernelELM(ClassifierMixin, BaseEstimator):
    """A :class:`KernelELM` whose C and width a genetic algorithm picks on held-out training rows.

    The search is quick because all candidates share one table of distances to ``search_basis``
    rows, and because widths lie on a ladder on which one eigendecomposition serves every C.

    Parameters
    ----------
    population, generations : int
        The candidates in each generation, and how many generations.
    kernel : str
        ``"rbf"`` or ``"matern"``.
    search_basis : int
        The rows in the Nystrom basis on which candidates are scored.
    random_state : int or numpy.random.RandomState
        The seed of the split and the search.

    Attributes
    ----------
    best_estimator_
        The machine with the fittest C and width, fitted on all rows.

    Examples
    --------
    >>> import wattprint
    >>> from sklearn.datasets import make_circles
    >>> points, rings = make_circles(200, noise=0.03, factor=0.5, random_state=0)
    >>> machine = wattprint.GeneticKernelELM().fit(points[:150], rings[:150])
    >>> machine.score(points[150:], rings[150:]) > 0.9
    True
    """

    def __init__(
        self,
        population: int = 20,
        generations: int = 20,
        kernel: str = "rbf",
        search_basis: int = 300,
        random_state: Any = 0,
    ) -> None:
        self.population = population
        self.generations = generations
        self.kernel = kernel
        self.search_basis = search_basis
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """With ``groups``, such as houses or sessions, fitness is measured on whole ones."""
        features, labels = validate_data(self, X, y, dtype=float, ensure_min_samples=2)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        rng = check_random_state(self.random_state)
        spread = float(np.sqrt(2 * features.var(axis=0).sum())) or 1.0
        held = hold_out(classes, None if groups is None else np.asarray(groups), rng)
        fitted = rng.permutation(np.flatnonzero(~held))[:_MOST_SEARCH_ROWS]
        scored = rng.permutation(np.flatnonzero(held))[:_MOST_SEARCH_ROWS]
        fitness = self._fitness(features / spread, classes, fitted, scored, rng)

        log_c, log_width = evolve(
            lambda c, width: fitness(c, _on_ladder(width)), self.population, self.generations, rng
        )
        machine = KernelELM(
            10**log_c,
            spread * 10 ** _on_ladder(log_width),
            self.kernel,
            random_state=self.random_state,
        )
        self.best_estimator_ = machine.fit(features, labels)
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        features = self._checked(X)
        return self.best_estimator_.decision_function(features)

    def predict(self, X: ArrayLike) -> np.ndarray:
        features = self._checked(X)
        return self.best_estimator_.predict(features)

    def _checked(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=float, reset=False)

    def _fitness(
        self,
        features: np.ndarray,
        classes: np.ndarray,
        fitted: np.ndarray,
        scored: np.ndarray,
        rng: np.random.RandomState,
    ) -> Callable[[float, float], float]:
        basis = pick_basis(features[fitted], classes[fitted], self.search_basis, rng)
        distances = [
            squared_distances(rows, basis) for rows in (basis, features[fitted], features[scored])
        ]
        targets = np.eye(classes.max() + 1)

        @cache
        def decomposed(log_width: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            among, seen, unseen = (
                kernel_of(part, self.kernel, 10**log_width) for part in distances
            )
            whiten = whitening(among)
            values, vectors = np.linalg.eigh(whiten.T @ (seen.T @ seen) @ whiten)
            axes = whiten @ vectors
            return (
                unseen @ axes,
                np.maximum(values, 0)[:, None],
                axes.T @ (seen.T @ targets[classes[fitted]]),
            )

        def fitness(log_c: float, log_width: float) -> float:
            unseen, values, moment = decomposed(log_width)
            outputs = unseen @ (moment / (values + 10**-log_c))
            # Accuracy often ties, and then the closer fit wins.
            misfit = np.square(outputs - targets[classes[scored]]).mean()
            return float((outputs.argmax(axis=1) == classes[scored]).mean() - 1e-3 * misfit)

        return fitness


def _on_ladder(log_width: float) -> float:
    rungs = np.linspace(GENE_RANGES[1, 0], GENE_RANGES[1, 1], _WIDTH_RUNGS)
    return float(rungs[np.abs(rungs - log_width).argmin()])
