"""The Fisher-PCA paper's comparisons: ``python -m benchmarks.fisher_pca PART``."""

import sys
import time
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.common import best_seconds, main, print_table, run_process
from recipes.shared_data import DATA
from wattprint import FisherPCA, GeneticKernelELM, KernelELM
from wattprint.identification.signal.cleaning import clean
from wattprint.identification.signal.features import paper_inputs
from wattprint.identification.training.examples import Examples
from wattprint.ml.estimators.genetic import evolve, hold_out
from wattprint.ml.estimators.kernels import expand

SETS = {
    "tabanelli_states": ("states", "session"),
    "dinar_appliances": ("states", "session"),
    "plaid_features": ("waveforms", "house"),
}
TRAINING_ROWS = 3000
FOLDS = 4
REDUCERS = {
    "all features": {"keep": 1, "variance": None, "fold": False},
    "PCA": {"keep": 1, "fold": False},
    "Fisher": {"variance": None, "fold": False},
    "Fisher and PCA": {"fold": False},
    "the same, folded (the paper)": {},
}


class Rprop:
    """One hidden layer of 30, trained on whole batches by resilient backpropagation."""

    def fit(self, inputs: np.ndarray, classes: np.ndarray, groups: Any) -> Self:
        import torch

        torch.manual_seed(0)
        self.scaler = StandardScaler().fit(inputs)
        layers = (
            torch.nn.Linear(inputs.shape[1], 30),
            torch.nn.Tanh(),
            torch.nn.Linear(30, classes.max() + 1),
        )
        network = torch.nn.Sequential(*layers)
        scaled = torch.tensor(self.scaler.transform(inputs)).float()
        optimiser = torch.optim.Rprop(network.parameters())
        for _ in range(300):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network(scaled), torch.tensor(classes)).backward()
            optimiser.step()
        self.weights = [weight.detach().numpy() for weight in network.parameters()]
        return self

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        first, first_bias, second, second_bias = self.weights
        return (
            np.tanh(self.scaler.transform(inputs) @ first.T + first_bias) @ second.T + second_bias
        ).argmax(axis=1)


class Grnn:
    """A general regression network: a kernel-weighted vote, its spread picked on held-out rows."""

    def fit(self, inputs: np.ndarray, classes: np.ndarray, groups: Any) -> Self:
        self.inputs = inputs
        self.targets = np.eye(classes.max() + 1)[classes]
        held = hold_out(classes, groups, np.random.RandomState(0))

        def accuracy(width: float) -> float:
            return (
                expand(inputs[held], inputs[~held], self.targets[~held], "rbf", width).argmax(
                    axis=1
                )
                == classes[held]
            ).mean()

        self.width = max(np.sqrt(inputs.var(axis=0).sum()) * np.logspace(-2.5, 0, 8), key=accuracy)
        return self

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return expand(inputs, self.inputs, self.targets, "rbf", self.width).argmax(axis=1)


class Svm:
    """An RBF machine, grid-searched on held-out rows."""

    def fit(self, inputs: np.ndarray, classes: np.ndarray, groups: Any) -> Self:
        split = PredefinedSplit(hold_out(classes, groups, np.random.RandomState(0)) - 1)
        grid = {"C": [1, 30, 1000], "gamma": np.array([0.3, 3, 30, 300]) / inputs.var(axis=0).sum()}
        self.predict = GridSearchCV(SVC(), grid, cv=split).fit(inputs, classes).predict
        return self


CLASSIFIERS = {"genetic kernel ELM": GeneticKernelELM, "RPROP": Rprop, "GRNN": Grnn, "SVM": Svm}


def load(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    folder, group = SETS[name]
    examples = Examples.of(
        clean(pd.read_parquet(DATA / folder / f"{name}.parquet")), "label", group, None
    )
    inputs = paper_inputs(examples.features)
    return inputs, np.unique(examples.labels, return_inverse=True)[1], np.asarray(examples.groups)


def splits(
    classes: np.ndarray, groups: np.ndarray, grouped: bool
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    splitter = (
        GroupKFold(FOLDS) if grouped else StratifiedKFold(FOLDS, shuffle=True, random_state=0)
    )
    rng = np.random.default_rng(0)
    for seen, unseen in splitter.split(classes, classes, groups if grouped else None):
        yield rng.permutation(seen)[:TRAINING_ROWS], rng.permutation(unseen)[:TRAINING_ROWS]


def comparisons() -> None:
    """Accuracy with a random split / on unseen groups; 3,000 training rows at most, four folds."""
    data = {name: load(name) for name in SETS}

    def accuracy(name: str, reducing: dict[str, Any], classifier: Any, grouped: bool) -> float:
        inputs, classes, groups = data[name]
        right = []
        for seen, unseen in splits(classes, groups, grouped):
            reducer = FisherPCA(**reducing).fit(inputs[seen], classes[seen])
            fitted = classifier().fit(
                reducer.transform(inputs[seen]), classes[seen], groups[seen] if grouped else None
            )
            right.append(fitted.predict(reducer.transform(inputs[unseen])) == classes[unseen])
        return float(np.concatenate(right).mean())

    def row(title: str, reducing: dict[str, Any], classifier: Any) -> list[str]:
        cells = (
            " / ".join(
                f"{accuracy(name, reducing, classifier, grouped):.3f}" for grouped in (False, True)
            )
            for name in SETS
        )
        return [title, *cells]

    print_table(
        ["kernel ELM on", *SETS],
        (row(title, reducing, GeneticKernelELM) for title, reducing in REDUCERS.items()),
    )
    baselines = list(CLASSIFIERS.items())[1:]
    print_table(
        ["on the paper's features", *SETS],
        (row(title, {}, classifier) for title, classifier in baselines),
    )


def reduced_rows(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """``count`` training rows of tabanelli_states, drawn again if need be, and 5,000 others."""
    inputs, classes, _ = load("tabanelli_states")
    rng = np.random.default_rng(0)
    unseen, pool = np.split(rng.permutation(len(classes)), [5000])
    seen = np.resize(pool, count)
    reducer = FisherPCA().fit(inputs[pool[:count]], classes[pool[:count]])
    return (
        reducer.transform(inputs[seen]),
        classes[seen],
        reducer.transform(inputs[unseen]),
        classes[unseen],
    )


def time_against_rows() -> None:
    def row(count: int) -> list[Any]:
        inputs, classes, *_ = reduced_rows(count)
        seconds = (
            best_seconds(lambda kind=kind: kind().fit(inputs, classes, None), 1)
            for kind in CLASSIFIERS.values()
        )
        return [count, *(f"{one:.2f}" for one in seconds)]

    Rprop().fit(*reduced_rows(100)[:2], None)  # importing PyTorch is not its training
    print_table(["rows", *CLASSIFIERS], map(row, (1000, 3000, 10_000)))


def search() -> None:
    """The same genetic algorithm with one dense solve for each candidate, beside ours."""
    inputs, classes, test_inputs, test_classes = reduced_rows(3000)
    spread = np.sqrt(2 * inputs.var(axis=0).sum())
    rng = np.random.RandomState(0)
    held = hold_out(classes, None, rng)

    def machine(log_c: float, log_width: float) -> KernelELM:
        return KernelELM(10**log_c, spread * 10**log_width)

    def dense() -> KernelELM:
        def fitness(*genes: float) -> float:
            return (
                machine(*genes)
                .fit(inputs[~held], classes[~held])
                .score(inputs[held], classes[held])
            )

        return machine(*evolve(fitness, 20, 20, rng)).fit(inputs, classes)

    def row(title: str, fit: Any) -> list[str]:
        started = time.perf_counter()
        fitted = fit()
        return [
            title,
            f"{time.perf_counter() - started:.2f}",
            f"{fitted.score(test_inputs, test_classes):.4f}",
        ]

    print_table(
        ["", "seconds", "accuracy"],
        [row("dense", dense), row("ours", lambda: GeneticKernelELM().fit(inputs, classes))],
    )
    seconds, megabytes = run_process(
        sys.executable, "-m", "benchmarks.fisher_pca", "fit-rows", "500000"
    )
    print(
        f"500,000 rows (the set repeated): {seconds:.0f} s and {megabytes:.0f} MB for the "
        "whole process"
    )


def fit_rows(count: str) -> None:
    GeneticKernelELM().fit(*reduced_rows(int(count))[:2])


if __name__ == "__main__":
    main(comparisons, time_against_rows, search, fit_rows)
