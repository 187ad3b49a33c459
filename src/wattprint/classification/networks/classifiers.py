"""Huang and others' CNN on recurrence plots, and its rival on the curve itself."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from wattprint.classification.features.shapes import unit_range
from wattprint.classification.methods.table import plots_of
from wattprint.classification.training_set import Lesson
from wattprint.ml.pytorch.export import export_graph
from wattprint.ml.pytorch.loop import Batch, Plan, fit
from wattprint.models import Fitted

_BATCH, _EPOCHS, _STEPS = 32, 20, (400, 4000)


class Cnn(nn.Module):
    """Three convolutions of size 3, each with ReLU and pooling by 2, and then dense layers."""

    def __init__(self, shape: tuple[int, ...], widths: tuple[int, ...], classes: int) -> None:
        super().__init__()
        kinds = {
            1: (nn.Conv1d, nn.BatchNorm1d, nn.MaxPool1d),
            2: (nn.Conv2d, nn.BatchNorm2d, nn.MaxPool2d),
        }
        convolution, norm, pool = kinds[len(shape)]
        layers: list[nn.Module] = [nn.Unflatten(1, (1, shape[0]))]
        for before, after in zip((1, *widths), widths, strict=False):
            layers += [
                convolution(before, after, 3, padding=1),
                pool(2, ceil_mode=True),
                norm(after),
                nn.ReLU(),
            ]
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


def train_plot_cnn(lesson: Lesson) -> Fitted:
    return _train(lesson, partial(plots_of, settings=lesson.settings), (8, 16, 32))


def train_line_cnn(lesson: Lesson) -> Fitted:
    return _train(lesson, unit_range, (24, 48, 64))


def _train(
    lesson: Lesson, encode: Callable[[np.ndarray], np.ndarray], widths: tuple[int, ...]
) -> Fitted:
    example, chances = encode(lesson.days.values[:2]), np.cumsum(lesson.weights)
    torch.manual_seed(lesson.seed)
    network = Cnn(example.shape[1:], widths, lesson.class_count)

    def draw(rng: np.random.Generator) -> Batch:
        rows = chances.searchsorted(rng.uniform(0, chances[-1], _BATCH))
        return encode(lesson.days.values[rows]), lesson.classes[rows]

    steps = lesson.settings.get("steps") or int(
        np.clip(_EPOCHS * len(lesson.days) // _BATCH, *_STEPS)
    )
    plan = Plan(steps, lesson.seconds, 3e-3, seed=lesson.seed)
    fit(
        network,
        lambda x, y: functional.cross_entropy(network(x), y),
        draw,
        plan,
        progress=lesson.progress,
    )
    return Fitted(lesson.settings, graph=export_graph(network, torch.from_numpy(example), {0: 1}))
