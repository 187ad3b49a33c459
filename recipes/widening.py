"""A released five-appliance network, laid into the larger one so that it answers as it did."""

from dataclasses import replace

import onnx
import torch

from recipes.training_set import CLASSES
from wattprint import Model
from wattprint.disaggregation.features.fine import (
    LARGE_METER_CHANNELS,
    METER_CHANNELS,
    channel_count,
)
from wattprint.disaggregation.networks.unet import LARGE_LEVELS, UNet
from wattprint.ml.pytorch.export import export_graph


def widened(released: Model, base: Model) -> Model:
    """``base`` with the weights of ``released``. What is new starts with no effect on the five."""
    known = len(released.card.classes)
    scale_w = [*released.card.settings["scale_w"], *base.card.settings["scale_w"][known:]]
    on_w = [appliance.on_w for appliance in CLASSES.values()]
    torch.manual_seed(0)
    network = UNet(on_w, scale_w, meter_channels=LARGE_METER_CHANNELS, levels=LARGE_LEVELS)
    weights = network.state_dict()
    for stored in onnx.load_from_string(released.graph or b"").graph.initializer:
        if stored.name not in weights:
            continue
        old = torch.from_numpy(onnx.numpy_helper.to_array(stored).copy())
        new = weights[stored.name]
        if stored.name == "down.0.0.weight":
            indicators = old[:, METER_CHANNELS : METER_CHANNELS + 3 * known]
            new[:, :METER_CHANNELS] = old[:, :METER_CHANNELS]
            new[:, LARGE_METER_CHANNELS : LARGE_METER_CHANNELS + 3 * known] = indicators
        elif stored.name.startswith("head."):
            heads = new.unflatten(0, (len(on_w), -1))
            heads[:] = 0
            heads[:known, 3:5] = -4 if stored.name == "head.bias" else 0
            heads[:known, [0, 1, 2, 5]] = old.unflatten(0, (known, -1))
        else:
            new[: len(old)] = 0
            new[tuple(map(slice, old.shape))] = old
    example = torch.zeros(1, channel_count(len(on_w), LARGE_METER_CHANNELS), 256)
    model = replace(base, graph=export_graph(network, example, {2: 64}))
    return model.with_card(settings=base.card.settings | {"scale_w": scale_w})
