"""The table of classification methods, and how a stored one scores curves."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wattprint.classification.days import Days
from wattprint.classification.features.recurrence import recurrence_plots
from wattprint.classification.features.shapes import part_means, unit_range
from wattprint.classification.methods.ensemble import Committee, curve_views
from wattprint.errors import WattprintError
from wattprint.ml.estimators.kernels import expand
from wattprint.models import Fitted
from wattprint.models.runtime import Graph

JOB = "classify"
DEFAULT = "ensemble"
_MOST_PLOTTED = 96
_CELLS_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Method:
    """``trainer`` fits it, trying each of the ``grid``'s settings; ``balance`` is its default.

    ``inputs`` makes what its graph takes from curves and its settings.
    """

    trainer: str
    balance: str
    inputs: Callable[[np.ndarray, Mapping[str, Any]], np.ndarray] = lambda values, _: unit_range(
        values
    )
    grid: list[dict[str, Any]] = field(default_factory=lambda: [{}])


def plots_of(values: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
    """A plot grows with the square of a curve's length, so a long one is averaged first."""
    options = {
        name: settings[name] for name in ("dimension", "delay", "threshold") if name in settings
    }
    return recurrence_plots(part_means(values, _MOST_PLOTTED), **options)


METHODS = {
    DEFAULT: Method("methods.ensemble_training:train_committee", "weights"),
    "rp-cnn": Method("networks.classifiers:train_plot_cnn", "vae", plots_of),
    "cnn-1d": Method("networks.classifiers:train_line_cnn", "vae"),
    "svm": Method(
        "methods.baselines:train_svm",
        "weights",
        grid=[{"C": c, "width": w} for c in (10, 1, 100) for w in (1, 0.5)],
    ),
    "xgboost": Method(
        "methods.baselines:train_xgboost",
        "weights",
        grid=[{"depth": d, "rate": r} for d in (6, 3) for r in (0.3, 0.1)],
    ),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise WattprintError(
            f"There is no classification method {name!r}; use one of {', '.join(METHODS)}."
        )
    return METHODS[name]


def open_scorer(method: str, fitted: Fitted) -> Callable[[Days], np.ndarray]:
    """A function from curves to (curves, classes) scores, which are like logarithms of chances."""
    settings, arrays = fitted.settings, fitted.arrays
    if method == DEFAULT:
        trees = {"curve.trees.graph": np.frombuffer(fitted.graph or b"", np.uint8)}
        committee = Committee("curve", settings["curve_votes"], {**arrays, **trees})
        return lambda days: np.log(
            committee(curve_views(days, settings["sized"], arrays.get("thresholds")))
            * arrays["lift"]
            + 1e-6
        )
    if fitted.graph is None:
        kernel = (arrays["basis"], arrays["weights"], "rbf", settings["kernel_width"])
        return lambda days: expand(unit_range(days.values), *kernel) + arrays["offsets"]
    graph, inputs = Graph(fitted.graph), method_named(method).inputs

    def score(days: Days) -> np.ndarray:
        step = max(1, _CELLS_AT_ONCE // inputs(days.values[:1], settings).size)
        parts = (
            graph(inputs(days.values[at : at + step], settings))[0]
            for at in range(0, len(days), step)
        )
        return np.vstack(list(parts))

    return score
