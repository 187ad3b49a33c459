"""Grad-CAM++ (Chattopadhay and others): which inputs speak for a class."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wattprint.errors import WattprintError
from wattprint.identification.networks.base import Network
from wattprint.identification.signal.encoding import FEATURES, Encoding
from wattprint.identification.signal.waveforms import Waveforms


def importances_of(
    network: Network, encoding: Encoding, seen: Waveforms
) -> tuple[np.ndarray, np.ndarray]:
    """Heat maps and the long-term features' importances; zero for a tower that is absent."""
    parts = [
        importance(network, torch.from_numpy(encoding(part))) for part in encoding.batches(seen)
    ]
    if not parts[0]:
        raise WattprintError(
            "This backbone has no feature maps to explain; use a convolutional one."
        )

    def of_tower(name: str, shape: tuple[int, ...]) -> np.ndarray:
        if name not in parts[0]:
            return np.zeros((len(seen), *shape))
        return np.concatenate([part[name].numpy() for part in parts])

    heat = of_tower("image", (encoding.resolution, encoding.resolution))
    return heat, of_tower("long_term", (FEATURES,))


def importance(
    network: Network, inputs: Tensor, classes: Tensor | None = None
) -> dict[str, Tensor]:
    """By tower, each pixel's or feature's importance, with each sample's highest at 1.

    They explain ``classes``, or else the network's own answers. A masked feature gets none.
    """
    was_training = network.training
    with torch.enable_grad():
        scores, maps, _ = network.eval().run(inputs.detach().requires_grad_())
        chosen = scores.argmax(1) if classes is None else classes
        # Raising every class alike would explain nothing, so a score counts from their mean.
        margin = scores.gather(1, chosen[:, None]).sum() - scores.mean(1).sum()
        gradients = torch.autograd.grad(margin, list(maps.values())) if maps else ()
    network.train(was_training)

    images, features = network.split(inputs)
    found = {}
    for (name, activations), gradient in zip(maps.items(), gradients, strict=True):
        heat = _weighted(activations.detach().float(), gradient.float())
        if name == "image":
            heat = functional.interpolate(heat[:, None], images.shape[2:], mode="bilinear")[:, 0]
        else:
            heat = heat * features[:, 1]
        found[name] = heat / (heat.amax(tuple(range(1, heat.ndim)), keepdim=True) + 1e-12)
    return found


def _weighted(activations: Tensor, gradient: Tensor) -> Tensor:
    places = tuple(range(2, activations.ndim))
    rising = gradient.relu()
    alpha = 1 / (2 + activations.sum(places, keepdim=True).relu() * rising)
    return ((alpha * rising).sum(places, keepdim=True) * activations).sum(1).relu()
