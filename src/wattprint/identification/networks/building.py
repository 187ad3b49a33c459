"""Making the network that a card describes."""

from collections.abc import Mapping
from typing import Any

import torch

from wattprint.identification.encoding import Encoding
from wattprint.identification.networks.base import Identifier
from wattprint.identification.networks.fusion import Fusion
from wattprint.identification.networks.image_networks import AlexNet, Backbone, SmallCnn
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.ml.pytorch.export import restore_weights
from wattprint.models import Model


def build(
    method: str,
    settings: Mapping[str, Any],
    encoding: Encoding,
    classes: int,
    *,
    download: bool = False,
) -> Identifier:
    shape = (encoding.resolution, encoding.channels, classes)
    if method == "fusion":
        return Fusion(*shape, settings["without"])
    if settings["backbone"]:
        return Backbone(*shape, settings["backbone"], download=download)
    return AlexNet(*shape) if method == "vi-alexnet" else SmallCnn(*shape)


def rebuild(model: Model, classes: int) -> Identifier:
    """A stored network, with room for ``classes`` labels of which its own come first."""
    assert model.graph is not None
    encoding = Encoding.stored(model.card.settings, model.arrays)
    network = build(model.card.method, model.card.settings, encoding, classes)
    if isinstance(network, Fusion):  # makes room for their embeddings
        network.remember(torch.from_numpy(encoding(Waveforms(model.arrays["prototypes"]))))
    restore_weights(network, model.graph)
    return network.eval()
