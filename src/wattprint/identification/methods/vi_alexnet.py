"""``vi-alexnet``: Huan and others' AlexNet on the V-I image, or a timm model in its place."""

from pathlib import Path
from typing import TYPE_CHECKING

from wattprint.identification.methods.network import NetworkMethod
from wattprint.identification.methods.training_set import NetworkOptions, TrainingSet
from wattprint.identification.signal.encoding import Encoding

if TYPE_CHECKING:
    from wattprint.identification.networks.image_networks import AlexNet, Backbone
    from wattprint.identification.networks.trainer import Trainer


class ViAlexNet(NetworkMethod):
    name = "vi-alexnet"
    image = "colour"
    resolution = 128
    steps = 300
    options = (*NetworkMethod.options, "backbone", "weights")

    def build(
        self, encoding: Encoding, class_count: int, options: NetworkOptions, download: bool = False
    ) -> "AlexNet | Backbone":
        from wattprint.identification.networks.image_networks import AlexNet, Backbone

        shape = (encoding.resolution, encoding.channels, class_count)
        if options.backbone:
            return Backbone(*shape, options.backbone, download=download)
        return AlexNet(*shape)

    def initial_network(
        self, encoding: Encoding, class_count: int, options: NetworkOptions
    ) -> "AlexNet | Backbone":
        network = self.build(encoding, class_count, options, download=not options.weights)
        if options.weights:
            network.load_pretrained(Path(options.weights))
        return network

    def default_rate(self, training_set: TrainingSet) -> float:
        if training_set.options.backbone:
            return 1e-3
        return 3e-4 if training_set.start else 1e-4

    def trainer(self, training_set: TrainingSet) -> "Trainer":
        from wattprint.identification.networks.trainer import SmoteTrainer

        return SmoteTrainer(*self.prepare(training_set))
