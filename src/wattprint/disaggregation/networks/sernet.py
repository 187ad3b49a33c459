"""Seq2point with SERNet (Cheng, Chu, Yang, Zhang and Wang): one appliance, one window, one point.

The paper's text gives no sizes. These are five blocks of 32 filters of length 5, a squeeze to 8,
and dense layers of 256 and 64.
"""

from torch import Tensor, nn

from wattprint.disaggregation.networks.layers import AsImage, convolution

_WIDTH = 32
_KERNEL = 5
_BLOCKS = 5
_SQUEEZED = 8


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
    """Without ``excite`` it is a plain residual network, to measure what the gates add."""

    def __init__(self, window_slots: int, *, excite: bool = True) -> None:
        super().__init__(
            AsImage(),
            convolution(1, _WIDTH, _KERNEL),
            nn.ReLU(),
            *(Block(excite=excite) for _ in range(_BLOCKS)),
            nn.Flatten(),
            nn.Linear(_WIDTH * window_slots, 256),
            nn.ReLU(),
            nn.Linear(256, 64),
            nn.ReLU(),
            nn.Linear(64, 1),
        )
