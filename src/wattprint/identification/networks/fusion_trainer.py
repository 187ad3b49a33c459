"""Training the fusion network: its losses, its noise, and feature enhancement."""

from dataclasses import dataclass

import numpy as np
import torch

from wattprint.identification.networks.batches import DrawBatch, LabelledWaveforms, balanced_batches
from wattprint.identification.networks.feedback import Feedback, cell_means
from wattprint.identification.networks.fusion import Fusion
from wattprint.identification.networks.gradcam import importance, importances_of
from wattprint.identification.networks.losses import PlainLoss
from wattprint.identification.networks.priors import Prior
from wattprint.identification.networks.trainer import Schedule, Trainer
from wattprint.identification.signal.encoding import Encoding
from wattprint.ml.pytorch.loop import Batch

BATCH_SIZE = 128
NOISY_SHARE = 0.4
_MOST_VALIDATED = 1024
# Each epoch, the prior gives way by this factor to the network's own importances.
_PRIOR_DECAY = 0.9


@dataclass(frozen=True)
class Enhancement:
    """Inputs are scaled by up to ``1 + strength``: at first as the prior says."""

    prior: Prior
    strength: float


class FusionTrainer(Trainer):
    optimiser = "rmsprop"
    network: Fusion

    def __init__(
        self,
        network: Fusion,
        encoding: Encoding,
        schedule: Schedule,
        loss: PlainLoss,
        enhancement: Enhancement | None,
    ) -> None:
        super().__init__(network, encoding, schedule)
        self.loss = loss
        self.enhancement = enhancement
        self.epoch = 0

    def batches(self, events: LabelledWaveforms) -> DrawBatch:
        return balanced_batches(events, self.encoding, size=BATCH_SIZE, noisy_share=NOISY_SHARE)

    def validation(self, held_out: LabelledWaveforms) -> list[Batch]:
        sample = held_out.sample(_MOST_VALIDATED)
        return [(self.encoding(sample.seen), sample.classes)]

    def before_epoch(self, draw: DrawBatch) -> None:
        if self.enhancement:
            inputs, classes = draw(np.random.default_rng([self.schedule.seed, self.epoch]))
            self._enhance(self.enhancement, inputs, classes)
            self.epoch += 1
        self.remember_prototypes()

    def accepted_share(
        self, events: LabelledWaveforms, class_names: list[str], feedback: Feedback
    ) -> float:
        """The share of its explanations of these events that are like the accepted ones."""
        seen = events.sample(_MOST_VALIDATED).seen
        heat, features = importances_of(self.network, self.encoding, seen)
        labels = np.array(class_names)[self.scores(seen).argmax(axis=1)]
        return feedback.accepted_share(labels, np.hstack([features, cell_means(heat)]))

    @torch.no_grad()
    def _enhance(self, enhancement: Enhancement, inputs: np.ndarray, classes: np.ndarray) -> None:
        """Scale up the inputs that the user's prior and the last epoch's explanations stress."""
        network = self.network
        found = importance(network, self.as_tensor(inputs), self.as_tensor(classes))
        prior_share = _PRIOR_DECAY**self.epoch

        def gain(tower: str, stated: np.ndarray) -> torch.Tensor:
            wanted = self.as_tensor(stated.astype(np.float32))
            stress = prior_share * wanted + (1 - prior_share) * found[tower].mean(0)
            return 1 + enhancement.strength * stress

        if "image" in found:
            stated = enhancement.prior.image_at(self.encoding.resolution)
            network.image_gain.copy_(gain("image", stated))
        if "long_term" in found:
            network.feature_gain.copy_(gain("long_term", enhancement.prior.features))
