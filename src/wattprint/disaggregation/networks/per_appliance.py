"""A network for each appliance, held as one model from watts to watts."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn


def count_outputs(network: nn.Module, window_slots: int) -> int:
    """For how many slots of a window a network answers: one, or all of them."""
    return network(torch.zeros(2, window_slots)).shape[1]


class PerAppliance(nn.Module):
    """Maps windows (batch, length) to (batch, appliances, 1 or length). A gap reads as the mean."""

    scale_w: Tensor

    def __init__(
        self,
        build: Callable[[], nn.Module],
        mean_w: float,
        spread_w: float,
        scale_w: Sequence[float],
    ) -> None:
        super().__init__()
        self.networks = nn.ModuleList(build() for _ in scale_w)
        self.mean_w = mean_w
        self.spread_w = spread_w
        self.register_buffer("scale_w", torch.tensor(scale_w).float()[:, None], persistent=False)

    def _normalise(self, windows_w: Tensor) -> Tensor:
        return torch.where(windows_w.isnan(), 0, (windows_w - self.mean_w) / self.spread_w)

    def forward(self, windows_w: Tensor) -> Tensor:
        windows = self._normalise(windows_w)
        return torch.stack([network(windows) for network in self.networks], dim=1) * self.scale_w

    def loss(self, windows_w: Tensor, truth_w: Tensor) -> Tensor:
        """Mean squared error, each appliance on its own windows: (appliances, batch, ...)."""
        pairs = zip(self.networks, self._normalise(windows_w), strict=True)
        outputs = torch.stack([network(windows) for network, windows in pairs]).float()
        error = outputs - truth_w.nan_to_num() / self.scale_w[:, None]
        return (error * ~truth_w.isnan()).square().mean()
