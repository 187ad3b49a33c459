"""Seq2point with SERNet (Cheng, Chu, Yang, Zhang and Wang): one appliance, one window, one point.

The paper's text gives no sizes. These are five blocks of 32 filters of length 5, a squeeze to 8,
and dense layers of 256 and 64.
"""

from torch import Tensor, nn

from wattprint.disaggregation.networks.layers import AsImage, convolution

_WIDTH, _KERNEL, _BLOCKS, _SQUEEZED = 32, 5, 5, 8


class Block(nn.Module):
    """``s + h * w``, with ``h`` a convolution of ``s`` and ``w`` learnt from its mean over time."""

    def __init__(self, *, excite: bool) -> None:
        super().__init__()
        self.body = nn.Sequential(convolution(_WIDTH, _WIDTH, _KERNEL), nn.ReLU())
        self.gate = None
        if excite:
            self.gate = nn.Sequential(
                nn.Linear(_WIDTH, _SQUEEZED), nn.ReLU(), nn.Linear(_SQUEEZED, _WIDTH), nn.Sigmoid()
            )

    def forward(self, sequence: Tensor) -> Tensor:
        change = self.body(sequence)
        if self.gate is not None:
            change = change * self.gate(change.mean((2, 3)))[:, :, None, None]
        return sequence + change


class SERNet(nn.Sequential):
    window = 100
    excite = True

    def __init__(self) -> None:
        super().__init__(
            AsImage(),
            convolution(1, _WIDTH, _KERNEL),
            nn.ReLU(),
            *(Block(excite=self.excite) for _ in range(_BLOCKS)),
            nn.Flatten(),
            nn.Linear(_WIDTH * self.window, 256),
            nn.ReLU(),
            nn.Linear(256, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )


class PlainResNet(SERNet):
    """The same without squeeze-and-excitation, to measure what that adds."""

    excite = False
