"""Cross-entropy, and the fusion network's five losses."""

import torch
from pytorch_metric_learning.losses import MarginLoss
from pytorch_metric_learning.miners import DistanceWeightedMiner
from torch import Tensor, nn
from torch.nn import functional

from wattprint.identification.networks.base import Network
from wattprint.identification.networks.fusion import WIDTH, Fusion

_SMOOTHING = 0.05
_MOST_TRIPLETS = 1024


class PlainLoss(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: Tensor, classes: Tensor) -> Tensor:
        return functional.cross_entropy(self.network(inputs), classes, label_smoothing=_SMOOTHING)


class FusionLoss(PlainLoss):
    """Cross-entropy on the output and each tower, and a margin loss on each tower.

    Each has a learnt weight. Validation uses the first alone, as the weights shift the others.
    """

    def __init__(self, network: Fusion, *, metric: bool) -> None:
        super().__init__(network)
        towers = list(network.tower)
        self.heads = nn.ModuleDict({t: nn.Linear(WIDTH, network.head.out_features) for t in towers})
        self.margins = nn.ModuleDict({t: MarginLoss(learn_beta=True) for t in towers if metric})
        self.miner = DistanceWeightedMiner()
        self.spreads = nn.Parameter(torch.ones(1 + len(self.heads) + len(self.margins)))

    def forward(self, inputs: Tensor, classes: Tensor) -> Tensor:
        if not self.training:
            return super().forward(inputs, classes)
        scores, _, embeddings = self.network.run(inputs)
        all_scores = [scores, *(head(embeddings[name]) for name, head in self.heads.items())]
        losses = [
            functional.cross_entropy(s, classes, label_smoothing=_SMOOTHING) for s in all_scores
        ]
        with torch.autocast(inputs.device.type, enabled=False):
            for name, margin in self.margins.items():
                points = embeddings[name].float()
                triplets = self.miner(points, classes)
                kept = torch.randperm(len(triplets[0]))[:_MOST_TRIPLETS]
                losses.append(margin(points, classes, tuple(part[kept] for part in triplets)))
        variances = self.spreads**2
        return (
            torch.stack([loss.reshape(()) for loss in losses]) / (2 * variances) + variances.log1p()
        ).sum()
