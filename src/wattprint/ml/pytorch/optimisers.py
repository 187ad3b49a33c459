"""Optimisers for the training loop."""

from typing import Literal

import torch
from torch import nn

Optimiser = Literal["adamw", "muon", "rmsprop"]


def build_optimisers(
    network: nn.Module, learning_rate: float, kind: Optimiser
) -> list[torch.optim.Optimizer]:
    """One optimiser for all weights, or Muon for the wide convolutions and AdamW for the rest.

    Muon moves a weight matrix equally in all directions, which gets a convolutional network
    further in the few thousand steps that a CPU allows.
    """
    if kind == "rmsprop":
        return [torch.optim.RMSprop(network.parameters(), learning_rate, eps=1e-6, foreach=True)]
    kernels = []
    others = []
    for weight in network.parameters():
        if kind == "muon" and weight.ndim == 4 and min(weight.shape[:2]) >= 32:
            kernels.append(weight)
        else:
            others.append(weight)
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(others, learning_rate, betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    ]
    if kernels:
        optimisers.append(_KernelMuon(kernels, learning_rate))
    return optimisers


class _KernelMuon(torch.optim.Muon):
    """Muon takes only matrices, so it is given a flat view of each channels-last kernel."""

    def __init__(self, kernels: list[nn.Parameter], learning_rate: float) -> None:
        self._pairs = [(kernel, _as_matrix(kernel.detach())) for kernel in kernels]
        matrices = [matrix for _, matrix in self._pairs]
        super().__init__(
            matrices, learning_rate, weight_decay=0.1, ns_steps=4, adjust_lr_fn="match_rms_adamw"
        )
        self.register_step_pre_hook(lambda *_: self._share_gradients())

    def _share_gradients(self) -> None:
        for kernel, matrix in self._pairs:
            matrix.grad = None if kernel.grad is None else _as_matrix(kernel.grad)


def _as_matrix(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
