"""What every identifying network offers to training and to Grad-CAM++."""

from typing import NamedTuple

from torch import Tensor, nn

from wattprint.identification.encoding import FEATURES


class Pass(NamedTuple):
    """The classes' scores, and by tower its last feature maps and its embedding."""

    scores: Tensor
    maps: dict[str, Tensor]
    embeddings: dict[str, Tensor]


class Identifier(nn.Module):
    """Takes rows from an ``Encoding`` and gives each class's score."""

    def __init__(self, resolution: int, channels: int) -> None:
        super().__init__()
        self.image_shape = (resolution, resolution, channels)

    def split(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, channels, rows, columns) images and (batch, 2, 25) features with their masks."""
        images = inputs[:, : -2 * FEATURES].unflatten(1, self.image_shape).permute(0, 3, 1, 2)
        return images, inputs[:, -2 * FEATURES :].unflatten(1, (2, FEATURES))

    def run(self, inputs: Tensor) -> Pass:
        raise NotImplementedError

    def towers(self) -> list[nn.Module]:
        """The parts that stay frozen while new types are learnt."""
        raise NotImplementedError

    def forward(self, inputs: Tensor) -> Tensor:
        return self.run(inputs).scores


def image_tower(channels: int, widths: tuple[int, ...]) -> nn.Sequential:
    """Convolution, batch norm and ReLU for each width, with pooling between."""
    layers: list[nn.Module] = []
    for before, after in zip((channels, *widths), widths, strict=False):
        layers += [nn.MaxPool2d(2)] * bool(layers)
        layers += [
            nn.Conv2d(before, after, 3, padding=1, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(),
        ]
    return nn.Sequential(*layers)
