"""Huang and others' CNN, in two dimensions for recurrence plots or in one for curves."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wattprint.ml.pytorch.export import export_graph
from wattprint.ml.pytorch.loop import Batch, Plan, fit

_BATCH = 32
_EPOCHS = 20
_FEWEST_STEPS = 400
_MOST_STEPS = 4000
_LEARNING_RATE = 3e-3


class Cnn(nn.Module):
    """Three convolutions of size 3, each with ReLU and pooling by 2, and then dense layers."""

    def __init__(self, shape: tuple[int, ...], widths: tuple[int, ...], classes: int) -> None:
        super().__init__()
        block = _block_1d if len(shape) == 1 else _block_2d
        layers: list[nn.Module] = [nn.Unflatten(1, (1, shape[0]))]
        for before, after in pairwise((1, *widths)):
            layers += block(before, after)
        cells = widths[-1] * int(np.prod([-(-side // 8) for side in shape]))
        self.layers = nn.Sequential(
            *layers,
            nn.Flatten(),
            nn.Linear(cells, 64),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(64, classes),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs)


def train_cnn(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    *,
    encode: Callable[[np.ndarray], np.ndarray],
    widths: tuple[int, ...],
    class_count: int,
    steps: int | None,
    seconds: float,
    seed: int,
    progress: bool,
) -> bytes:
    """The graph of a network trained on encoded curves, each drawn as often as its weight."""
    example = encode(values[:2])
    cumulative_weights = np.cumsum(weights)
    torch.manual_seed(seed)
    network = Cnn(example.shape[1:], widths, class_count)

    def draw(rng: np.random.Generator) -> Batch:
        rows = cumulative_weights.searchsorted(rng.uniform(0, cumulative_weights[-1], _BATCH))
        return encode(values[rows]), classes[rows]

    def loss(inputs: Tensor, targets: Tensor) -> Tensor:
        return functional.cross_entropy(network(inputs), targets)

    steps = steps or int(np.clip(_EPOCHS * len(values) // _BATCH, _FEWEST_STEPS, _MOST_STEPS))
    fit(network, loss, draw, Plan(steps, seconds, _LEARNING_RATE, seed=seed), progress=progress)
    return export_graph(network, torch.from_numpy(example), {0: 1})


def _block_1d(before: int, after: int) -> list[nn.Module]:
    convolution = nn.Conv1d(before, after, 3, padding=1)
    return [convolution, nn.MaxPool1d(2, ceil_mode=True), nn.BatchNorm1d(after), nn.ReLU()]


def _block_2d(before: int, after: int) -> list[nn.Module]:
    convolution = nn.Conv2d(before, after, 3, padding=1)
    return [convolution, nn.MaxPool2d(2, ceil_mode=True), nn.BatchNorm2d(after), nn.ReLU()]
