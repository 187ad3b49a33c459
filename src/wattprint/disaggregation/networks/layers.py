"""Layers that several networks use.

Sequences are held as images one row high, because both PyTorch and ONNX Runtime have much
faster kernels for 2-D convolutions than for 1-D ones.
"""

import torch
from torch import Tensor, nn


def convolution(inputs: int, outputs: int, kernel: int, *, dilation: int = 1) -> nn.Conv2d:
    """A convolution of odd ``kernel`` that keeps a sequence's length."""
    padding = (0, dilation * (kernel // 2))
    return nn.Conv2d(inputs, outputs, (1, kernel), padding=padding, dilation=(1, dilation))


class AsImage(nn.Module):
    """From windows (batch, length) to one-channel images (batch, 1, 1, length)."""

    def forward(self, windows: Tensor) -> Tensor:
        return windows[:, None, None]


class GRU(nn.GRU):
    """One layer from (steps, batch, features) to its outputs, exported as ONNX's own operator.

    The exporter would otherwise trace every step, which takes a quarter of a minute a network.
    """

    def outputs(self, sequence: Tensor) -> Tensor:
        if not torch.compiler.is_exporting():
            return self(sequence)[0]
        directions = ["", "_reverse"] if self.bidirectional else [""]

        def gates(name: str) -> Tensor:
            # PyTorch keeps the reset gate first and ONNX the update gate.
            parts = [getattr(self, f"{name}_l0{direction}").chunk(3) for direction in directions]
            return torch.stack([torch.cat([update, reset, new]) for reset, update, new in parts])

        outputs = torch.onnx.ops.symbolic(
            "GRU",
            (
                sequence,
                gates("weight_ih"),
                gates("weight_hh"),
                torch.cat([gates("bias_ih"), gates("bias_hh")], 1),
            ),
            {
                "hidden_size": self.hidden_size,
                "linear_before_reset": 1,
                "direction": "bidirectional" if self.bidirectional else "forward",
            },
            dtype=sequence.dtype,
            shape=(sequence.shape[0], len(directions), sequence.shape[1], self.hidden_size),
        )
        return outputs.transpose(1, 2).flatten(2)
