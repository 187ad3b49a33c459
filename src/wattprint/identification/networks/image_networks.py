"""Networks that see the V-I image alone: Huan and others' AlexNet, a small one, and timm's."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from wattprint.errors import WattprintError, option
from wattprint.identification.networks.base import Network, Pass, image_tower

_IMAGENET_SIZE = 224
_IMAGENET_MEAN = (0.485, 0.456, 0.406)
_IMAGENET_SPREAD = (0.229, 0.224, 0.225)


class AlexNet(Network):
    """Its layers are named as torchvision's are, so that ImageNet weights load as they come."""

    def __init__(self, resolution: int, channels: int, classes: int) -> None:
        super().__init__(resolution, channels)
        layers: list[nn.Module] = []
        for before, after, kernel, stride, padding, pooled in (
            (3, 64, 11, 4, 2, True),
            (64, 192, 5, 1, 2, True),
            (192, 384, 3, 1, 1, False),
            (384, 256, 3, 1, 1, False),
            (256, 256, 3, 1, 1, True),
        ):
            layers += [nn.Conv2d(before, after, kernel, stride, padding), nn.ReLU()]
            if pooled:
                layers.append(nn.MaxPool2d(3, 2))
        self.features = nn.Sequential(*layers)
        self.classifier = nn.Sequential(
            nn.Dropout(0.2),
            nn.Linear(256 * 6 * 6, 4096),
            nn.ReLU(),
            nn.Dropout(0.2),
            nn.Linear(4096, 4096),
            nn.ReLU(),
        )
        self.head = nn.Linear(4096, classes)
        # Without batch norm, PyTorch's default scale lets the signal fade before the last layer.
        for layer in (*self.features, *self.classifier):
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")

    def run(self, inputs: Tensor) -> Pass:
        maps = self.features[:-1](_as_photograph(self.split(inputs)[0], _IMAGENET_SIZE))
        pooled = self.features[-1](maps).flatten(1)
        return Pass(self.head(self.classifier(pooled)), {"image": maps}, {})

    def towers(self) -> list[nn.Module]:
        return [self.features, self.classifier]

    def load_pretrained(self, path: Path) -> None:
        for name, layers in (("features", self.features), ("classifier", self.classifier)):
            _load(layers, path, f"{name}.", "torchvision's AlexNet")


class SmallCnn(Network):
    """Three narrow layers, which a drawing of one line needs no more than."""

    def __init__(self, resolution: int, channels: int, classes: int) -> None:
        super().__init__(resolution, channels)
        self.tower = image_tower(channels + 1, (16, 32, 48))
        self.dense = nn.Sequential(
            nn.MaxPool2d(resolution // 16),
            nn.Flatten(),
            nn.Linear(48 * 16, 96),
            nn.ReLU(),
        )
        self.head = nn.Linear(96, classes)

    def run(self, inputs: Tensor) -> Pass:
        images = self.split(inputs)[0]
        drawn = (images.sum(1, keepdim=True) > 0).to(images.dtype)
        # Small currents differ only in slight departures from mid-red, so those are magnified.
        maps = self.tower(torch.cat([torch.asinh(100 * (images - 0.5)) * drawn / 3, drawn], 1))
        return Pass(self.head(self.dense(maps)), {"image": maps}, {})

    def towers(self) -> list[nn.Module]:
        return [self.tower, self.dense]


class Backbone(Network):
    """A timm model under a new output layer. A convolutional one sees the image at its own size."""

    def __init__(
        self, resolution: int, channels: int, classes: int, name: str, *, download: bool
    ) -> None:
        super().__init__(resolution, channels)
        self.name = name.removeprefix("timm/")
        timm = _import_timm()
        if not timm.is_model(self.name):
            raise WattprintError(
                f"timm has no model {name!r}; give {option('backbone')} one such as "
                "resnet18.a1_in1k."
            )
        try:
            self.body = timm.create_model(self.name, pretrained=download, num_classes=0)
        except Exception as error:  # timm and the hub's client share no narrower base
            raise WattprintError(
                f"Cannot fetch the weights of {name!r} from Hugging Face; check the name and the "
                f"connection, or give {option('weights')} a file."
            ) from error
        wanted = self.body.pretrained_cfg
        self.size = wanted["input_size"][1] if wanted.get("fixed_input_size") else resolution
        with torch.no_grad():
            width = self.body.eval()(torch.zeros(1, 3, self.size, self.size)).shape[1]
        self.head = nn.Linear(width, classes)

    def run(self, inputs: Tensor) -> Pass:
        maps = self.body.forward_features(_as_photograph(self.split(inputs)[0], self.size))
        spatial = maps.ndim == 4 and maps.shape[1] == self.body.num_features
        return Pass(self.head(self.body.forward_head(maps)), {"image": maps} if spatial else {}, {})

    def towers(self) -> list[nn.Module]:
        return [self.body]

    def load_pretrained(self, path: Path) -> None:
        _load(self.body, path, "", f"timm's {self.name}")


def _as_photograph(images: Tensor, size: int) -> Tensor:
    mean = images.new_tensor(_IMAGENET_MEAN)[:, None, None]
    spread = images.new_tensor(_IMAGENET_SPREAD)[:, None, None]
    return functional.interpolate((images - mean) / spread, (size, size), mode="nearest")


def _load(layers: nn.Module, path: Path, prefix: str, kind: str) -> None:
    """Take the layers' weights from a file, which is read as tensors only and runs no code."""
    from safetensors.torch import load_file

    try:
        if path.suffix == ".safetensors":
            stored = load_file(path)
        else:
            stored = torch.load(path, "cpu", weights_only=True)
        layers.load_state_dict({name: stored[prefix + name] for name in layers.state_dict()})
    except OSError as error:
        raise WattprintError(f"Cannot read {path}; check {option('weights')}.") from error
    except Exception as error:  # the two readers raise whatever their parsers hit
        raise WattprintError(
            f"{path.name} does not hold the weights of {kind}; check {option('weights')}."
        ) from error


def _import_timm() -> Any:
    try:
        import torchvision  # noqa: F401
    except RuntimeError:
        # PyPI's torchvision cannot load its detection operators beside a CPU build of PyTorch.
        # No backbone uses them, so declaring them is enough.
        for name in ("nms", "qnms"):
            torch.library.define(f"torchvision::{name}", "(Tensor a, Tensor b, float c) -> Tensor")
    import timm

    return timm
