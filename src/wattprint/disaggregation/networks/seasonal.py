"""The network for the large loads and solar power, in two halves.

The encoder reads a whole recording as a picture of days by hours, and gives a few numbers for
each hour of the day in each week. They go into the home's profile. The decoder splits each hour
from those and the ten hours to either side, so it can be applied to any window.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from wattprint.disaggregation.features.seasonal import (
    CHANNELS,
    EMBEDDING_CHANNELS,
    MEASURED_CHANNEL,
    PARTS,
    TRAITS,
)
from wattprint.disaggregation.networks.layers import convolution

_FEATURES = 32
_POWER_FEATURES = 16
_WEEK_WIDTH = 64
_HOUR_WIDTH = 48
_ABSENT_WEIGHT = 0.25
_OUTSIDE = 100.0  # beyond any feature, so that an unmeasured hour is never the most or least


def _features(inputs: Tensor) -> Tensor:
    """(batch, features, 1, hours): power both linear and compressed, its steps, and the rest."""
    inputs = inputs.unsqueeze(2)
    quarters_kw = inputs[:, :4]
    measured = inputs[:, MEASURED_CHANNEL : MEASURED_CHANNEL + 1]
    mean_kw = quarters_kw.mean(1, keepdim=True)
    steps_kw = (mean_kw[..., 1:] - mean_kw[..., :-1]) * measured[..., 1:] * measured[..., :-1]
    steps_kw = torch.cat([functional.pad(steps_kw, (1, 0)), functional.pad(steps_kw, (0, 1))], 1)
    small_kw = torch.cat([quarters_kw, mean_kw, quarters_kw - mean_kw, steps_kw, inputs[:, 5:6]], 1)
    compressed = torch.sign(small_kw) * torch.log(1 + 8 * small_kw.abs()) / 2
    linear = torch.cat([quarters_kw, steps_kw], 1).clamp(-20, 20) / 2
    features = torch.cat([compressed, linear, inputs[:, MEASURED_CHANNEL:]], 1)
    return features.contiguous(memory_format=torch.channels_last)


class _HourBlock(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.wide = convolution(width, width, 3, dilation=dilation)
        self.back = convolution(width, width, 1)

    def forward(self, hours: Tensor) -> Tensor:
        return hours + self.back(self.wide(hours).relu())


class _WeekBlock(nn.Module):
    """Each cell hears its neighbours, its whole week, and its hour through the whole recording."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        width = _WEEK_WIDTH
        self.near = nn.Conv2d(width, width, 3, padding=(dilation, 0), dilation=(dilation, 1))
        self.of_week = nn.Conv2d(2 * width, width, 1)
        self.of_hour = nn.Conv2d(3 * width, width, 1)
        self.back = nn.Conv2d(width, width, 1)

    def forward(self, weeks: Tensor, seen: Tensor) -> Tensor:
        around_midnight = torch.cat([weeks[..., -1:], weeks, weeks[..., :1]], 3)
        by_week = torch.cat([weeks.mean(3, keepdim=True), functional.max_pool2d(weeks, (1, 24))], 1)
        mean, most = _over_weeks(weeks, seen)
        by_hour = torch.cat([mean, most, mean.mean(3, keepdim=True).expand_as(mean)], 1)
        heard = self.near(around_midnight) + self.of_week(by_week) + self.of_hour(by_hour)
        return (weeks + self.back(heard.relu())) * seen


def _over_weeks(weeks: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
    mean = weeks.sum(2, keepdim=True) / seen.sum(2, keepdim=True).clamp(min=1)
    return mean, weeks.max(2, keepdim=True).values.relu()


class Encoder(nn.Module):
    """From whole weeks of inputs to (batch, channels, weeks, 24), and the logits of presence."""

    def __init__(self) -> None:
        super().__init__()
        self.hours = nn.Sequential(
            convolution(_FEATURES, _FEATURES, 3), _HourBlock(_FEATURES, 1), _HourBlock(_FEATURES, 2)
        )
        self.days = nn.Conv2d(_FEATURES, _FEATURES, (3, 1), padding=(1, 0))
        self.pooled = nn.Conv2d(3 * _FEATURES + 2 * _POWER_FEATURES, _WEEK_WIDTH, 1)
        self.weeks = nn.ModuleList(_WeekBlock(dilation) for dilation in (1, 2, 4, 8, 1, 1))
        self.embedding = nn.Conv2d(_WEEK_WIDTH, EMBEDDING_CHANNELS, 1)
        self.presence = nn.Sequential(
            nn.Linear(4 * _WEEK_WIDTH, 64), nn.ReLU(), nn.Linear(64, len(PARTS) + len(TRAITS))
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        features = _features(inputs)
        learnt = self.hours(features).reshape(len(inputs), _FEATURES, -1, 24)
        learnt = (learnt + self.days(learnt.relu())).relu()
        plain = features.reshape(len(inputs), _FEATURES, -1, 24)
        measured = inputs[:, MEASURED_CHANNEL].reshape(len(inputs), 1, -1, 24)
        share = functional.avg_pool2d(measured, (7, 1))
        seen = (share.amax(3, keepdim=True) > 0).to(share.dtype)

        learnt = learnt * measured.to(learnt.dtype)
        power = plain[:, :_POWER_FEATURES]
        extremes = torch.cat([power, -power], 1) - _OUTSIDE * (1 - measured)
        pooled = [
            functional.avg_pool2d(learnt, (7, 1)) / share.clamp(min=0.1),
            functional.avg_pool2d(plain * measured, (7, 1)) / share.clamp(min=0.1),
            functional.max_pool2d(learnt, (7, 1)),
            functional.max_pool2d(extremes, (7, 1)) * (share > 0),
        ]
        weeks = self.pooled(torch.cat(pooled, 1))
        seen = seen.to(weeks.dtype)
        weeks = weeks * seen
        for block in self.weeks:
            weeks = block(weeks, seen)
        by_hour = torch.cat(_over_weeks(weeks, seen), 1).flatten(2)
        logits = self.presence(torch.cat([by_hour.mean(2), by_hour.amax(2)], 1))
        return self.embedding(weeks), logits.float()


class Decoder(nn.Module):
    """From each hour's inputs and embedding to kW: (batch, parts and then solar, 4, hours)."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = convolution(_FEATURES, _HOUR_WIDTH, 3)
        self.home = convolution(EMBEDDING_CHANNELS, 2 * _HOUR_WIDTH, 1)
        self.blocks = nn.Sequential(*(_HourBlock(_HOUR_WIDTH, step) for step in (1, 2, 4, 1)))
        self.head = nn.Sequential(
            nn.ReLU(),
            convolution(_HOUR_WIDTH, _HOUR_WIDTH, 1),
            nn.ReLU(),
            convolution(_HOUR_WIDTH, 8 * (len(PARTS) + 1), 1),
        )

    def forward(self, inputs: Tensor) -> Tensor:
        embedding = inputs[:, CHANNELS:, None].contiguous(memory_format=torch.channels_last)
        gain, offset = self.home(embedding).chunk(2, 1)
        hours = self.entry(_features(inputs[:, :CHANNELS])) * (1 + gain) + offset
        raw = (
            self.head(self.blocks(hours))
            .contiguous()
            .float()
            .reshape(len(inputs), 2, len(PARTS) + 1, 4, -1)
        )
        level_kw = functional.softplus(raw[:, 0] - 2.5)
        share = torch.sigmoid(raw[:, 1] - 3)
        net_kw = inputs[:, None, :4]
        export_kw = (-net_kw).relu()
        solar_kw = export_kw + level_kw[:, -1:] + share[:, -1:] * export_kw
        # A large load is easier to copy from the home's use than to rebuild from features.
        parts_kw = level_kw[:, :-1] + share[:, :-1] * (net_kw + solar_kw.detach())
        return torch.cat([parts_kw, solar_kw], 1)


class SeasonalNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.decoder = Decoder()

    def loss(self, inputs: Tensor, truth_kw: Tensor, present: Tensor) -> Tensor:
        """Errors of the quarter hours, days and months, and of presence. NaN is skipped."""
        inputs = inputs.float()
        embedding, logits = self.encoder(inputs)
        # A profile also serves for the weeks after it was learnt.
        earlier = torch.cat([embedding[:, :, :1], embedding[:, :, :-1]], 2)
        stale = torch.rand(len(inputs), 1, 1, 1, device=inputs.device) < 0.1
        embedding = torch.where(stale, earlier, embedding).repeat_interleave(7, 2).flatten(2)
        estimate_kw = self.decoder(torch.cat([inputs, embedding.float()], 1))

        known = ~truth_kw.isnan()
        truth_kw = truth_kw.float().nan_to_num()
        count = known.float().mean((2, 3)).clamp(min=0.05)
        use_kw = ((inputs[:, :4] + truth_kw[:, -1]).mean((1, 2))[:, None] / count).relu()
        own_kw = truth_kw.mean((2, 3)) / count
        # As the monthly error is, against the part's own energy. An absent part counts for little,
        # since its presence switches it off.
        scale_kw = 0.6 * own_kw + 0.12 * use_kw + 0.02
        weight = torch.where(own_kw > 0.005, 1, _ABSENT_WEIGHT) / (count * scale_kw)
        # Under absolute errors alone the outputs sink to zero and stay there.
        ratio = (truth_kw + 1e-4) / (estimate_kw + 1e-4)
        deviance = ((truth_kw + 1e-4) * ratio.log() + estimate_kw - truth_kw) * known
        quarters = (estimate_kw - truth_kw) * known
        hours = quarters.mean(2)
        error = 0.3 * deviance.mean((2, 3)) + 0.3 * quarters.abs().mean((2, 3))
        error = error + 0.3 * functional.avg_pool1d(hours, 24).abs().mean(2)
        month_hours = min(hours.shape[2], 4 * 168)
        error = error + functional.avg_pool1d(hours, month_hours, ceil_mode=True).abs().mean(2)
        presence = functional.binary_cross_entropy_with_logits(
            logits, present.nan_to_num(), reduction="none"
        )
        return (error * weight).mean() + 0.4 * (presence * ~present.isnan()).mean()
