"""Grad-CAM++ (Chattopadhay and others): which inputs speak for a class."""

import torch
from torch import Tensor
from torch.nn import functional

from wattprint.identification.networks.base import Identifier


def importance(
    network: Identifier, inputs: Tensor, classes: Tensor | None = None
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
