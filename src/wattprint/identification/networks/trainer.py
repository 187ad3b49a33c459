"""Training one network, in as many stages as its caller likes."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from wattprint.identification.networks.base import Network
from wattprint.identification.networks.batches import DrawBatch, LabelledWaveforms, balanced_batches
from wattprint.identification.networks.losses import PlainLoss
from wattprint.identification.networks.prototypes import pick_prototypes
from wattprint.identification.signal.encoding import Encoding
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.ml.pytorch.export import export_graph, round_weights
from wattprint.ml.pytorch.loop import Batch, Plan, fit
from wattprint.ml.pytorch.optimisers import Optimiser
from wattprint.models import Fitted

_BATCH_SIZE = 32
_PATIENCE = 10


@dataclass(frozen=True)
class Schedule:
    """``steps`` are those of all stages together."""

    steps: int
    learning_rate: float
    seed: int
    progress: bool


class Trainer:
    """Cross-entropy on balanced batches. A subclass changes the batches, the loss or the checks."""

    optimiser: Optimiser = "adamw"

    def __init__(self, network: Network, encoding: Encoding, schedule: Schedule) -> None:
        self.network = network
        self.encoding = encoding
        self.schedule = schedule
        self.loss = PlainLoss(network)

    def learn(
        self,
        events: LabelledWaveforms,
        *,
        share: float,
        seconds: float,
        held_out: LabelledWaveforms | None = None,
    ) -> None:
        """Train for this share of the steps, or until the seconds are up."""
        self.prototypes = events[pick_prototypes(events.seen, events.classes, self.encoding)]
        draw = self.batches(events)
        plan = Plan(
            steps=math.ceil(self.schedule.steps * share),
            seconds=max(seconds, 1e-3),
            learning_rate=self.schedule.learning_rate,
            optimiser=self.optimiser,
            patience=_PATIENCE,
            # The last stage must not draw the first one's batches again.
            seed=self.schedule.seed + (held_out is None),
        )
        fit(
            self.loss,
            self.loss,
            draw,
            plan,
            validation=self.validation(held_out) if held_out else (),
            before_epoch=partial(self.before_epoch, draw),
            progress=self.schedule.progress,
        )
        self.remember_prototypes()

    def batches(self, events: LabelledWaveforms) -> DrawBatch:
        return balanced_batches(events, self.encoding, size=_BATCH_SIZE)

    def validation(self, held_out: LabelledWaveforms) -> list[Batch]:
        """The batches whose loss may stop training early."""
        return []

    def before_epoch(self, draw: DrawBatch) -> None:
        """Work that is not a step of the optimiser."""

    def remember_prototypes(self) -> None:
        self.network.remember(self.as_tensor(self.encoding(self.prototypes.seen)))

    def as_tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(next(self.network.parameters()).device)

    @torch.no_grad()
    def scores(self, seen: Waveforms) -> np.ndarray:
        inputs = (torch.from_numpy(self.encoding(part)) for part in self.encoding.batches(seen))
        return torch.cat([self.network(part) for part in inputs]).numpy()

    def export(self) -> Fitted:
        """The graph, the encoding, and the prototypes that keep old types when new are added."""
        round_weights(self.network)
        self.remember_prototypes()
        example = torch.from_numpy(self.encoding(self.prototypes.seen[np.zeros(2, int)]))
        prototypes = {
            "prototypes": self.prototypes.seen.packed,
            "prototype_classes": self.prototypes.classes,
        }
        graph = export_graph(self.network, example, {0: 1})
        return Fitted(arrays=self.encoding.arrays | prototypes, graph=graph)


class SmoteTrainer(Trainer):
    """Huan and others even out the classes with SMOTE first."""

    def batches(self, events: LabelledWaveforms) -> DrawBatch:
        return super().batches(events.oversample(self.schedule.seed))
