"""The default network: a U-Net of squeeze-and-excitation residual blocks, for all appliances."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from wattprint.disaggregation.features.fine import METER_CHANNELS, channel_count
from wattprint.disaggregation.networks.layers import convolution

STRIDE = 4
# Width, kernel, blocks on the way down and squeeze span, at 30 s, 2 min, 8 min and 32 min a step.
LEVELS = ((32, 3, 1, 16), (64, 3, 1, 8), (96, 5, 1, 2), (112, 3, 3, 1))
# Large loads are told apart over hours, where width costs little time.
LARGE_LEVELS = ((32, 3, 1, 16), (64, 3, 1, 8), (112, 5, 1, 2), (160, 3, 3, 1))


def _stretch(sequence: Tensor, factor: int) -> Tensor:
    return functional.interpolate(sequence, scale_factor=(1.0, float(factor)))


class Block(nn.Module):
    """``s + h * w``, where ``w`` comes from the mean of ``h`` over three spans, not all time."""

    def __init__(self, width: int, kernel: int, span: int, *, excite: bool) -> None:
        super().__init__()
        self.span = span
        self.body = nn.Sequential(
            convolution(width, width, kernel), nn.ReLU(), convolution(width, width, kernel)
        )
        self.gate = None
        if excite:
            self.gate = nn.Sequential(
                convolution(width, 16, 3), nn.ReLU(), convolution(16, width, 1), nn.Sigmoid()
            )

    def forward(self, sequence: Tensor) -> Tensor:
        change = self.body(sequence)
        if self.gate is None:
            return sequence + change
        weight = self.gate(functional.avg_pool2d(change, (1, self.span)))
        return sequence + change * _stretch(weight, self.span)


class UNet(nn.Module):
    """Maps inputs (batch, channels, slots) to each appliance's state and power in every slot.

    ``importance`` weighs each appliance's share of the loss.
    """

    importance: Tensor
    scale_w: Tensor
    on_w: Tensor

    def __init__(
        self,
        on_w: Sequence[float],
        scale_w: Sequence[float],
        *,
        channels: int | None = None,
        meter_channels: int = METER_CHANNELS,
        importance: Sequence[float] | None = None,
        levels: Sequence[tuple[int, ...]] = LEVELS,
        excite: bool = True,
    ) -> None:
        super().__init__()
        self.register_buffer("on_w", torch.tensor(on_w).float()[:, None], persistent=False)
        self.register_buffer("scale_w", torch.tensor(scale_w).float()[:, None], persistent=False)
        weights = torch.tensor(importance or [1] * len(on_w)).float()
        self.register_buffer("importance", weights, persistent=False)
        # The inputs in kW, of which an appliance's power may be a share.
        self.copied_channels = [0, *range(METER_CHANNELS, meter_channels)]
        channels = channels or channel_count(len(on_w), meter_channels)
        self.down = nn.ModuleList()
        self.lift = nn.ModuleList()
        self.up = nn.ModuleList()
        finer = 0
        for level, (width, kernel, blocks, span) in enumerate(levels):
            if level:
                entry = nn.Conv2d(finer, width, (1, STRIDE + 2), stride=(1, STRIDE), padding=(0, 1))
            else:
                entry = convolution(channels, width, 5)
            body = [Block(width, kernel, span, excite=excite) for _ in range(blocks)]
            self.down.append(nn.Sequential(entry, nn.ReLU(), *body))
            if level:
                self.lift.append(convolution(width, finer, 1))
            if level < len(levels) - 1:
                self.up.append(Block(width, kernel, span, excite=excite))
            finer = width
        self.head = convolution(levels[0][0], (3 + len(self.copied_channels)) * len(on_w), 1)
        # From zero, the inputs of an appliance that is added later disturb nothing.
        self.get_parameter("down.0.0.weight").data[:, meter_channels:] = 0

    def heads(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The logit of being on, and the power if on and if off: (batch, appliances, slots)."""
        sequence = inputs.unsqueeze(2)
        skips = []
        for stage in self.down:
            sequence = stage(sequence)
            skips.append(sequence)
        for lift, block, skip in zip(self.lift[::-1], self.up[::-1], skips[-2::-1], strict=True):
            sequence = block(skip + _stretch(lift(sequence), STRIDE))
        raw = self.head(sequence.relu()).squeeze(2).float().contiguous()
        logit, level, *shares, idle = raw.unflatten(1, (len(self.on_w), -1)).unbind(2)
        # A heater's power is easier to copy from the meter than to rebuild from features.
        running_w = self.on_w + self.scale_w * functional.softplus(level - 1)
        for share, channel in zip(shares, self.copied_channels, strict=True):
            source_w = 1000 * inputs[:, channel : channel + 1]
            running_w = running_w + torch.sigmoid(share - 2) * source_w
        return logit - 2, running_w, self.on_w * torch.sigmoid(idle - 3)

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        logit, running_w, idle_w = self.heads(inputs)
        return torch.sigmoid(logit), running_w, idle_w

    def loss(self, inputs: Tensor, truth_w: Tensor) -> Tensor:
        """Cross-entropy of the state plus absolute errors of the power; NaN truth is skipped."""
        logit, running_w, idle_w = self.heads(inputs)
        known = ~truth_w.isnan()
        truth_w = truth_w.nan_to_num()
        on = truth_w >= self.on_w
        state = functional.binary_cross_entropy_with_logits(logit, on.float(), reduction="none")
        given_state = (torch.where(on, running_w, idle_w) - truth_w).abs()
        blended = (torch.lerp(idle_w, running_w, torch.sigmoid(logit)) - truth_w).abs()
        error = state + (given_state + 0.5 * blended) / self.scale_w
        # Without this a fridge, on half the time, would drown a kettle.
        weight = (on.sum((0, 2)) + 100) / (known.sum((0, 2)) + 1000)
        return (error * known * (self.importance * weight.rsqrt())[:, None]).mean()
