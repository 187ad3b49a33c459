"""What every identifying network offers to training and to Grad-CAM++."""

from typing import NamedTuple, Self

from torch import Tensor, nn

from wattprint.identification.signal.encoding import FEATURES


class Pass(NamedTuple):
    """The classes' scores, and by tower its last feature maps and its embedding."""

    scores: Tensor
    maps: dict[str, Tensor]
    embeddings: dict[str, Tensor]


class Network(nn.Module):
    """Takes rows from an ``Encoding`` and gives each class's score."""

    def __init__(self, resolution: int, channels: int) -> None:
        super().__init__()
        self.image_shape = (resolution, resolution, channels)
        self._frozen = False

    def split(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, channels, rows, columns) images and (batch, 2, 25) features with their masks."""
        images = inputs[:, : -2 * FEATURES].unflatten(1, self.image_shape).permute(0, 3, 1, 2)
        return images, inputs[:, -2 * FEATURES :].unflatten(1, (2, FEATURES))

    def run(self, inputs: Tensor) -> Pass:
        raise NotImplementedError

    def towers(self) -> list[nn.Module]:
        """The parts that stay frozen while new types are learnt."""
        raise NotImplementedError

    def freeze_towers(self) -> None:
        """Keep their weights, and their batch norms' statistics too."""
        for tower in self.towers():
            tower.requires_grad_(False)
        self._frozen = True
        self.train(self.training)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        if self._frozen:
            for tower in self.towers():
                tower.eval()
        return self

    def remember(self, prototypes: Tensor) -> None:
        """Take these inputs as the context of every later answer, if the network has one."""

    def forward(self, inputs: Tensor) -> Tensor:
        return self.run(inputs).scores


def image_tower(channels: int, widths: tuple[int, ...]) -> nn.Sequential:
    """Convolution, batch norm and ReLU for each width, with pooling between."""
    layers: list[nn.Module] = []
    for before, after in zip((channels, *widths), widths, strict=False):
        if layers:
            layers.append(nn.MaxPool2d(2))
        layers += [
            nn.Conv2d(before, after, 3, padding=1, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(),
        ]
    return nn.Sequential(*layers)
