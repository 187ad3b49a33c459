"""The table of identification methods, and how a fitted one scores new rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wattprint.errors import WattprintError
from wattprint.estimators.kernels import expand
from wattprint.identification import features

AUTO = "auto"


@dataclass(frozen=True)
class Fitted:
    """A method's share of the model file."""

    settings: dict[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    graph: bytes | None = None


@dataclass(frozen=True)
class Method:
    """``inputs`` makes a matrix of a table's columns, which ``score`` turns into (rows, classes).

    ``trainer`` names the function in ``trainers`` that fits it, imported only to train.
    """

    inputs: Callable[[Mapping[str, np.ndarray]], np.ndarray]
    score: Callable[[Fitted, np.ndarray], np.ndarray]
    trainer: str


def project(fitted: Fitted, inputs: np.ndarray) -> np.ndarray:
    components = (inputs - fitted.arrays["mean"]) @ fitted.arrays["projection"]
    return 100 * np.abs(components) if fitted.settings.get("fold") else components


def _kernel_scores(fitted: Fitted, inputs: np.ndarray) -> np.ndarray:
    basis, weights = fitted.arrays["basis"], fitted.arrays["weights"]
    return expand(
        project(fitted, inputs), basis, weights, fitted.settings["kernel"], fitted.settings["width"]
    )


def _graph_scores(fitted: Fitted, inputs: np.ndarray) -> np.ndarray:
    from wattprint.modelfile.runtime import open_graph

    return open_graph(fitted.graph)(inputs.astype(np.float32))[1]


METHODS = {
    "kelm": Method(features.shape_inputs, _kernel_scores, "train_kelm"),
    "trees": Method(features.all_inputs, _graph_scores, "train_trees"),
    "fpca-kelm": Method(features.paper_inputs, _kernel_scores, "train_fpca_kelm"),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise WattprintError(
            f"There is no identification method {name!r}; use one of {AUTO}, {', '.join(METHODS)}."
        )
    return METHODS[name]
