"""The five methods that Liu and others compare with, on fusion's batches and number of steps."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from sklearn.ensemble import BaggingClassifier
from torch import Tensor, nn

from wattprint.identification.networks.base import image_tower
from wattprint.identification.networks.batches import LabelledWaveforms, balanced_batches
from wattprint.identification.networks.fusion_trainer import BATCH_SIZE, NOISY_SHARE
from wattprint.identification.networks.losses import PlainLoss
from wattprint.identification.signal.encoding import FEATURES, Encoding
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.ml.pytorch.loop import Plan, fit

Namer = Callable[[Waveforms], np.ndarray]
_SIZE = 32


class Towers(nn.Module):
    """Each tower takes its own slice of a row, in its own shape; dense layers join them."""

    def __init__(self, towers: list[tuple[tuple[int, ...], nn.Module]], classes: int) -> None:
        super().__init__()
        self.shapes = [shape for shape, _ in towers]
        self.towers = nn.ModuleList(nn.Sequential(tower, nn.Flatten()) for _, tower in towers)
        self.dense = nn.Sequential(
            nn.LazyLinear(120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, classes)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        parts = inputs.split([int(np.prod(shape)) for shape in self.shapes], 1)
        joined = [
            tower(part.unflatten(1, shape))
            for tower, part, shape in zip(self.towers, parts, self.shapes, strict=True)
        ]
        return self.dense(torch.cat(joined, 1))


def _line_tower(channels: int, pool: int) -> nn.Module:
    return nn.Sequential(
        *(nn.Conv1d(channels, 16, 5, padding=2), nn.BatchNorm1d(16), nn.ReLU(), nn.MaxPool1d(pool)),
        *(nn.Conv1d(16, 32, 3, padding=1), nn.BatchNorm1d(32), nn.ReLU(), nn.MaxPool1d(pool)),
    )


def _shape_of(seen: Waveforms) -> np.ndarray:
    return seen.current / (np.abs(seen.current).max(axis=1, keepdims=True) + 1e-9)


def _recurrence_graph(seen: Waveforms) -> np.ndarray:
    """Faustine and Pereira's weighted recurrence graph: distances in steps of 10 mA, to 1,000."""
    means = seen.current.reshape(len(seen), _SIZE, -1).mean(axis=2)
    steps = np.minimum(np.abs(means[:, :, None] - means[:, None]) // 0.01, 1000)
    return np.log1p(steps).reshape(len(seen), -1)


def train_baseline(name: str, events: LabelledWaveforms, steps: int, seed: int = 0) -> Namer:
    batches = partial(balanced_batches, events, size=BATCH_SIZE, noisy_share=NOISY_SHARE)
    encoding = Encoding.fit(events.seen, "continuous", _SIZE)
    if name == "bagged trees":
        rng = np.random.default_rng(seed)
        draw = batches(encoding.features)
        rows, classes = map(np.concatenate, zip(*(draw(rng) for _ in range(30)), strict=True))
        trees = BaggingClassifier(n_estimators=50, random_state=seed).fit(rows, classes)
        return lambda seen: trees.predict(encoding.features(seen))

    def image_and_power(seen: Waveforms) -> np.ndarray:
        return np.hstack([encoding.images(seen).reshape(len(seen), -1), np.arcsinh(seen.level)])

    def wave_and_features(seen: Waveforms) -> np.ndarray:
        return np.hstack([_shape_of(seen), encoding.features(seen)])

    torch.manual_seed(seed)
    image = (1, _SIZE, _SIZE)
    wave = (1, events.seen.current.shape[1])
    features = (2, FEATURES)
    lenet = nn.Sequential(
        *(nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(6, 16, 5), nn.ReLU(), nn.MaxPool2d(2)),
    )
    encode, towers = {
        "recurrence graph CNN": (
            _recurrence_graph,
            [(image, nn.Sequential(image_tower(1, (8, 16, 32)), nn.MaxPool2d(2)))],
        ),
        "LeNet-5": (image_and_power, [(image, lenet), ((2,), nn.Identity())]),
        "MLP": (wave_and_features, [(wave, nn.Identity()), (features, nn.Identity())]),
        "two 1-D towers": (
            wave_and_features,
            [(wave, _line_tower(1, 3)), (features, _line_tower(2, 1))],
        ),
    }[name]
    network = Towers(towers, events.classes.max() + 1)
    network(torch.from_numpy(encode(events.seen[:2])))
    loss = PlainLoss(network)
    fit(loss, loss, batches(encode), Plan(steps, learning_rate=5e-3, seed=seed))
    return lambda seen: network(torch.from_numpy(encode(seen))).argmax(1).numpy()


BASELINES = ("bagged trees", "recurrence graph CNN", "LeNet-5", "MLP", "two 1-D towers")
