"""The networks that the SERNet paper compares with.

Each maps one appliance's normalised windows (batch, window) to (batch, 1) for the middle point,
or to (batch, window) for them all.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from wattprint.disaggregation.networks.layers import GRU, AsImage, convolution


def _four_wide(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.ZeroPad2d((1, 2, 0, 0)), nn.Conv2d(inputs, outputs, (1, 4)))


class Seq2Point(nn.Sequential):
    """Zhang, Zhong, Wang, Goddard and Sutton (2018)."""

    def __init__(self, window_slots: int) -> None:
        layers: list[nn.Module] = [AsImage()]
        widths = (1, 30, 30, 40, 50, 50)
        kernels = (10, 8, 6, 5, 5)
        for (inputs, outputs), kernel in zip(pairwise(widths), kernels, strict=True):
            layers += [nn.Conv2d(inputs, outputs, (1, kernel)), nn.ReLU()]
        length = window_slots - sum(kernels) + len(kernels)
        dense = [
            nn.Linear(widths[-1] * length, 1024),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(1024, 1),
        ]
        super().__init__(*layers, nn.Flatten(), *dense)


class DenoisingAutoencoder(nn.Sequential):
    """Kelly and Knottenbelt (2015)."""

    def __init__(self, window_slots: int) -> None:
        wide = 8 * window_slots
        layers: list[nn.Module] = [AsImage(), _four_wide(1, 8), nn.Flatten()]
        for inputs, outputs in pairwise((wide, wide, 128, wide)):
            layers += [nn.Linear(inputs, outputs), nn.ReLU()]
        super().__init__(
            *layers, nn.Unflatten(1, (8, 1, window_slots)), _four_wide(8, 1), nn.Flatten()
        )


class WindowGRU(nn.Module):
    """Krystalakos, Nalmpantis and Vrakas (2018), read out at the window's middle."""

    def __init__(self, window_slots: int) -> None:
        super().__init__()
        self.middle = window_slots // 2
        self.stem = nn.Sequential(AsImage(), _four_wide(1, 16), nn.ReLU())
        self.first = GRU(16, 64, bidirectional=True)
        self.forwards = GRU(128, 128)
        self.backwards = GRU(128, 128)
        self.dense = nn.Sequential(
            nn.Dropout(0.5), nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 1)
        )

    def forward(self, windows: Tensor) -> Tensor:
        sequence = self.first.outputs(self.stem(windows).squeeze(2).permute(2, 0, 1).float())
        # Each direction of the second layer need only run as far as the middle.
        before = self.forwards.outputs(sequence[: self.middle + 1])
        after = self.backwards.outputs(sequence[self.middle :].flip(0))
        return self.dense(torch.cat([before[-1], after[-1]], dim=1))


class _PreActivationUnit(nn.Module):
    def __init__(self, inputs: int, outputs: int, dilation: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.BatchNorm2d(inputs),
            nn.ReLU(),
            convolution(inputs, outputs, 3, dilation=dilation),
            nn.BatchNorm2d(outputs),
            nn.ReLU(),
            convolution(outputs, outputs, 3, dilation=dilation),
        )
        self.shortcut = nn.Identity() if inputs == outputs else convolution(inputs, outputs, 1)

    def forward(self, sequence: Tensor) -> Tensor:
        return self.shortcut(sequence) + self.body(sequence)


class DilatedResNet(nn.Sequential):
    """D-ResNet, with one residual unit in each of its four groups."""

    def __init__(self, window_slots: int) -> None:
        widths = (30, 30, 40, 50, 50)
        super().__init__(
            AsImage(),
            convolution(1, widths[0], 7),
            *(_PreActivationUnit(*pair, rate) for rate, pair in enumerate(pairwise(widths), 1)),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(widths[-1] * window_slots, 1024),
            nn.ReLU(),
            nn.Linear(1024, window_slots),
        )
