"""``vi-cnn``: a small network on the V-I image alone."""

from typing import TYPE_CHECKING

from wattprint.identification.methods.network import NetworkMethod
from wattprint.identification.methods.training_set import NetworkOptions
from wattprint.identification.signal.encoding import Encoding

if TYPE_CHECKING:
    from wattprint.identification.networks.base import Network


class ViCnn(NetworkMethod):
    name = "vi-cnn"
    image = "colour"
    resolution = 32
    steps = 1000

    def build(self, encoding: Encoding, class_count: int, options: NetworkOptions) -> "Network":
        from wattprint.identification.networks.image_networks import SmallCnn

        return SmallCnn(encoding.resolution, encoding.channels, class_count)
