"""Liu and others' two towers, joined by three layers of attention."""

from collections.abc import Collection

import torch
from torch import Tensor, nn
from torch.nn import functional

from wattprint.identification.networks.base import Network, Pass, image_tower
from wattprint.identification.signal.encoding import FEATURES

WIDTH = 64
_HEADS = 4
_KEY_WIDTH = 8


class Attention(nn.Module):
    """Each sample attends to a context and to itself, and never to the other samples."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, _HEADS * _KEY_WIDTH)
        self.key = nn.Linear(width, _HEADS * _KEY_WIDTH)
        self.value = nn.Linear(width, width)
        # Starting from nothing, it adds only what proves useful.
        nn.init.zeros_(self.value.weight)

    def forward(self, compared: Tensor, mixed: Tensor, context: tuple[Tensor, Tensor]) -> Tensor:
        """Add to ``mixed`` the values of those whose ``compared`` is like the sample's own."""
        query, own_key, keys = (
            part.unflatten(1, (_HEADS, _KEY_WIDTH)).transpose(0, 1)
            for part in (self.query(compared), self.key(compared), self.key(context[0]))
        )
        likeness = torch.cat([(query * own_key).sum(2, keepdim=True), query @ keys.mT], 2)
        weights = (likeness / _KEY_WIDTH**0.5).softmax(2).mean(0)
        return mixed + weights[:, :1] * self.value(mixed) + weights[:, 1:] @ self.value(context[1])


class Fusion(Network):
    """The context is the batch while training, and the prototypes' embeddings afterwards."""

    prototypes: Tensor
    image_gain: Tensor
    feature_gain: Tensor

    def __init__(
        self, resolution: int, channels: int, classes: int, without: Collection[str]
    ) -> None:
        super().__init__(resolution, channels)
        towers: dict[str, nn.Module] = {}
        dense: dict[str, nn.Module] = {}
        if "image" not in without:
            towers["image"] = image_tower(channels, (8, 16, 32))
            dense["image"] = _dense(nn.MaxPool2d(2), 32 * (resolution // 8) ** 2)
        if "long-term" not in without:
            towers["long_term"] = nn.Sequential(nn.Conv1d(2, 24, 1), nn.BatchNorm1d(24), nn.ReLU())
            dense["long_term"] = _dense(_ChannelPool(), 12 * FEATURES)
        self.tower = nn.ModuleDict(towers)
        self.dense = nn.ModuleDict(dense)
        self.attends = "attention" not in without
        if self.attends:
            self.within = nn.ModuleList(Attention(WIDTH) for _ in towers)
            self.across = nn.ModuleList(Attention(WIDTH) for _ in towers)
            self.joined = Attention(WIDTH * len(towers))
        self.head = nn.Linear(WIDTH * len(towers), classes)
        self.register_buffer("prototypes", torch.zeros(1, WIDTH * len(towers)))
        self.register_buffer("image_gain", torch.ones(resolution, resolution))
        self.register_buffer("feature_gain", torch.ones(FEATURES))

    def run(self, inputs: Tensor) -> Pass:
        images, features = self.split(inputs)
        seen = {"image": images * self.image_gain, "long_term": features * self.feature_gain}
        maps = {name: tower(seen[name]) for name, tower in self.tower.items()}
        embeddings = {name: self.dense[name](maps[name]) for name in maps}
        joined = torch.cat(list(embeddings.values()), 1)
        if self.attends:
            joined = self._attend(joined, joined if self.training else self.prototypes)
        return Pass(self.head(joined), maps, embeddings)

    def towers(self) -> list[nn.Module]:
        return [self.tower, self.dense]

    @torch.no_grad()
    def remember(self, prototypes: Tensor) -> None:
        was_training = self.training
        embeddings = self.eval().run(prototypes).embeddings
        self.prototypes = torch.cat(list(embeddings.values()), 1).float()
        self.train(was_training)

    def _attend(self, samples: Tensor, context: Tensor) -> Tensor:
        # The context passes through the layers too, so each layer compares like with like.
        def layer(
            attention: nn.Module, compared: list[Tensor], mixed: list[Tensor]
        ) -> list[Tensor]:
            others = (compared[-1], mixed[-1])
            return [attention(*pair, others) for pair in zip(compared, mixed, strict=True)]

        both = [samples] if context is samples else [samples, context]
        towers = [
            [part[:, at : at + WIDTH] for part in both] for at in range(0, samples.shape[1], WIDTH)
        ]
        towers = [layer(one, own, own) for one, own in zip(self.within, towers, strict=True)]
        towers = [
            layer(one, other, own)
            for one, other, own in zip(self.across, towers[::-1], towers, strict=True)
        ]
        joined = [torch.cat(parts, 1) for parts in zip(*towers, strict=True)]
        return layer(self.joined, joined, joined)[0]


class _ChannelPool(nn.Module):
    """Neighbouring features are unrelated, so pooling pairs up channels and not positions."""

    def forward(self, maps: Tensor) -> Tensor:
        return functional.max_pool1d(maps.mT, 2).mT


def _dense(pool: nn.Module, width: int) -> nn.Sequential:
    return nn.Sequential(
        pool, nn.Flatten(), nn.Linear(width, WIDTH), nn.BatchNorm1d(WIDTH), nn.SiLU()
    )
