"""The table of identification methods, and how a fitted one scores new rows."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from wattprint.errors import WattprintError
from wattprint.identification.signal import features
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.ml.estimators.kernels import expand
from wattprint.models import Fitted

AUTO = "auto"
# These learn from waveforms and need PyTorch to train; the others learn from features.
NETWORKS = ("fusion", "vi-cnn", "vi-alexnet")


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
    from wattprint.models.runtime import open_graph

    return open_graph(fitted.graph)(inputs.astype(np.float32))[1]


def network_scores(fitted: Fitted, seen: Waveforms) -> np.ndarray:
    from wattprint.identification.encoding import Encoding
    from wattprint.models.runtime import open_graph

    encoding, graph = Encoding.stored(fitted.settings, fitted.arrays), open_graph(fitted.graph)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return np.vstack(
            list(pool.map(lambda part: graph(encoding(part))[0], encoding.batches(seen)))
        )


METHODS = {
    "kelm": Method(features.shape_inputs, _kernel_scores, "train_kelm"),
    "trees": Method(features.all_inputs, _graph_scores, "train_trees"),
    "fpca-kelm": Method(features.paper_inputs, _kernel_scores, "train_fpca_kelm"),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise WattprintError(
            f"There is no identification method {name!r}; use one of {AUTO}, "
            f"{', '.join([*METHODS, *NETWORKS])}."
        )
    return METHODS[name]
