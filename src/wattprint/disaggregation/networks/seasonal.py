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
    WEEK_HOURS,
)
from wattprint.disaggregation.networks.layers import convolution

_FEATURES = 32
_LEVELS = 8  # the embedding begins with these plain statistics
_WEEK_WIDTH = 64
_HOUR_WIDTH = 48
_ABSENT_WEIGHT = 0.3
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
    linear = torch.cat([quarters_kw, steps_kw[:, :1]], 1).clamp(-20, 20) / 2
    near_zero = 2 * measured * torch.exp(-40 * quarters_kw.abs()).mean(1, keepdim=True)
    features = torch.cat([_compress(small_kw), linear, near_zero, inputs[:, MEASURED_CHANNEL:]], 1)
    return features.contiguous(memory_format=torch.channels_last)


def _compress(power_kw: Tensor) -> Tensor:
    return torch.sign(power_kw) * torch.log(1 + 8 * power_kw.abs()) / 2


def _levels(hourly_kw: Tensor, measured: Tensor, share: Tensor) -> Tensor:
    """From days by hours to (batch, levels, weeks, 24) in kW: what an analyst would look at first.

    They are the mildest weeks' mean and low at that hour and their floor; the week's own mean, low
    and high at that hour; and how far its whole day's mean and low lie above the mildest weeks'.
    """
    known = (share > 0).to(share.dtype)
    outside = _OUTSIDE * (1 - measured)
    mean = functional.avg_pool2d(hourly_kw, (7, 1)) / share.clamp(min=0.1)
    low = -functional.max_pool2d(-hourly_kw - outside, (7, 1)) * known
    high = functional.max_pool2d(hourly_kw - outside, (7, 1)) * known
    bought = (mean.relu() * share).sum(3, keepdim=True) / share.sum(3, keepdim=True).clamp(min=0.1)
    weight = share.mean(3, keepdim=True)
    usual = (bought * weight).sum(2, keepdim=True) / weight.sum(2, keepdim=True).clamp(min=0.01)
    # The lower a week, the more it counts, but only so far: the lowest are holidays.
    mild = share * torch.sigmoid(12 * (0.85 - bought / (usual + 0.01))) + 1e-4 * share
    mild = mild / mild.sum(2, keepdim=True).clamp(min=1e-6)
    mild_mean = (mean * mild).sum(2, keepdim=True)
    mild_low = (low * mild).sum(2, keepdim=True)
    floor = mild_low.relu().mean(3, keepdim=True)
    hours = known.sum(3, keepdim=True).clamp(min=1)
    above_mean = ((mean - mild_mean) * known).sum(3, keepdim=True) / hours
    above_low = ((low - mild_low) * known).sum(3, keepdim=True) / hours
    levels = (mild_mean, mild_low, floor, mean, low, high, above_mean, above_low)
    return torch.cat([level.expand_as(mean) for level in levels], 1)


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
        self.hours = nn.Sequential(convolution(_FEATURES, _FEATURES, 3), _HourBlock(_FEATURES, 2))
        self.days = nn.Conv2d(_FEATURES, _FEATURES, (3, 1), padding=(1, 0))
        self.pooled = nn.Conv2d(3 * _FEATURES + 2 * _LEVELS, _WEEK_WIDTH, 1)
        self.weeks = nn.ModuleList(_WeekBlock(dilation) for dilation in (1, 2, 4, 1))
        self.embedding = nn.Conv2d(_WEEK_WIDTH, EMBEDDING_CHANNELS - _LEVELS, 1)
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
        hourly_kw = inputs[:, :4].mean(1).reshape(len(inputs), 1, -1, 24)
        levels_kw = _levels(hourly_kw, measured, share)
        pooled = [
            functional.avg_pool2d(learnt, (7, 1)) / share.clamp(min=0.1),
            functional.avg_pool2d(plain * measured, (7, 1)) / share.clamp(min=0.1),
            functional.max_pool2d(learnt, (7, 1)),
            _compress(levels_kw),
            _compress(levels_kw[:, 3:4] - levels_kw[:, :3]),
            _compress(levels_kw[:, 4:5] - levels_kw[:, :3]),
            _compress(levels_kw[:, 5:6] - levels_kw[:, 3:5]),
        ]
        weeks = self.pooled(torch.cat(pooled, 1))
        seen = seen.to(weeks.dtype)
        weeks = weeks * seen
        for block in self.weeks:
            weeks = block(weeks, seen)
        by_hour = torch.cat(_over_weeks(weeks, seen), 1).flatten(2)
        logits = self.presence(torch.cat([by_hour.mean(2), by_hour.amax(2)], 1))
        return torch.cat([levels_kw, self.embedding(weeks).float()], 1), logits.float()


class Decoder(nn.Module):
    """From each hour's inputs and embedding to kW: (batch, parts and then solar, 4, hours)."""

    def __init__(self) -> None:
        super().__init__()
        self.entry = convolution(_FEATURES, _HOUR_WIDTH, 3)
        self.home = convolution(EMBEDDING_CHANNELS + 16, 2 * _HOUR_WIDTH, 1)
        self.blocks = nn.Sequential(*(_HourBlock(_HOUR_WIDTH, step) for step in (1, 2, 4, 1)))
        self.head = nn.Sequential(nn.ReLU(), convolution(_HOUR_WIDTH, 12 * (len(PARTS) + 1), 1))

    def forward(self, inputs: Tensor) -> Tensor:
        net_kw = inputs[:, None, :4]
        levels_kw = inputs[:, CHANNELS : CHANNELS + _LEVELS]
        above_kw = net_kw.mean(2) - levels_kw[:, :6]
        known = [
            _compress(torch.cat([levels_kw, above_kw], 1)),
            torch.cat([above_kw, levels_kw[:, 4:]], 1).clamp(-12, 12) / 2,
            inputs[:, CHANNELS + _LEVELS :],
        ]
        home = torch.cat(known, 1).unsqueeze(2).contiguous(memory_format=torch.channels_last)
        gain, offset = self.home(home).chunk(2, 1)
        hours = self.entry(_features(inputs[:, :CHANNELS])) * (1 + gain) + offset
        raw = self.head(self.blocks(hours)).contiguous().float()
        raw = raw.reshape(len(inputs), 3, len(PARTS) + 1, 4, -1)
        level_kw = functional.softplus(raw[:, 0] - 3.5)
        shares = torch.sigmoid(raw[:, 1:] - 2.5)

        # Power is easier to copy from what lies above or below the usual than to build.
        export_kw = (-net_kw).relu()
        dip_kw = (levels_kw[:, None, 2:3] - net_kw.relu()).relu()
        solar_kw = export_kw + level_kw[:, -1:] + shares[:, 0, -1:] * export_kw
        solar_kw = solar_kw + 4 * shares[:, 1, -1:] * dip_kw
        use_kw = net_kw + solar_kw.detach()
        over_mild_kw = (use_kw - levels_kw[:, None, :1].relu()).relu()
        over_floor_kw = (use_kw - levels_kw[:, None, 2:3]).relu()
        parts_kw = level_kw[:, :-1] + shares[:, 0, :-1] * over_mild_kw
        parts_kw = parts_kw + shares[:, 1, :-1] * over_floor_kw
        return torch.cat([parts_kw, solar_kw], 1)


class SeasonalNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.decoder = Decoder()

    def loss(self, inputs: Tensor, truth_kw: Tensor, present: Tensor) -> Tensor:
        """Errors of the quarter hours, days and weeks, and of presence. NaN is skipped."""
        embedding, logits = self.encoder(inputs)
        # A profile also serves for the weeks after it was learnt.
        earlier = torch.cat([embedding[:, :, :1], embedding[:, :, :-1]], 2)
        stale = torch.rand(len(inputs), 1, 1, 1, device=inputs.device) < 0.1
        embedding = torch.where(stale, earlier, embedding)

        # Neighbouring weeks teach much the same, so only some are decoded.
        apart = min(embedding.shape[2], 3)
        weeks = slice(int(torch.randint(apart, ())), None, apart)
        some_inputs = inputs.unflatten(2, (-1, WEEK_HOURS))[:, :, weeks].flatten(2)
        embedding = embedding[:, :, weeks].repeat_interleave(7, 2).flatten(2)
        estimate_kw = self.decoder(torch.cat([some_inputs, embedding], 1))
        truth_kw = truth_kw.unflatten(3, (-1, WEEK_HOURS))[:, :, :, weeks].flatten(3)
        known = ~truth_kw.isnan()
        truth_kw = truth_kw.nan_to_num()

        # Under absolute errors alone the outputs sink to zero and stay there.
        ratio = (truth_kw + 1e-4) / (estimate_kw + 1e-4)
        deviance = ((truth_kw + 1e-4) * ratio.log() + estimate_kw - truth_kw) * known
        quarters = (estimate_kw - truth_kw) * known
        hours = quarters.mean(2)
        error = 0.5 * deviance.mean((2, 3)) + 0.3 * quarters.abs().mean((2, 3))
        error = error + 0.3 * functional.avg_pool1d(hours, 24).abs().mean(2)
        error = error + 0.7 * functional.avg_pool1d(hours, WEEK_HOURS).abs().mean(2)

        # Against the home's size and not the part's, which would reward guessing low.
        measured = inputs[:, MEASURED_CHANNEL].sum(1).clamp(min=1)
        size_kw = inputs[:, :4].abs().mean(1).sum(1) / measured + 0.25
        weight = torch.where(present[:, : len(PARTS)] == 0, _ABSENT_WEIGHT, 1)
        weight = functional.pad(weight, (0, 1), value=1) / size_kw[:, None]
        presence = functional.binary_cross_entropy_with_logits(
            logits, present.nan_to_num(), reduction="none"
        )
        return 4 * (error * weight).mean() + 0.8 * (presence * ~present.isnan()).mean()
