"""What the methods that train a network share."""

from dataclasses import dataclass

import numpy as np

from wattprint.disaggregation.inputs.appliances import LARGE
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.homes import pooled_submeter_w
from wattprint.extras import needing_extra


@dataclass(frozen=True)
class NetworkMethod:
    """A method that needs PyTorch to fit, and whose models can be fine-tuned."""

    name: str


def require_pytorch() -> None:
    """Name the extra to install, if a network cannot be trained here."""
    with needing_extra("Training a network"):
        import wattprint.disaggregation.networks.fitting  # noqa: F401


def output_scales_w(training_set: TrainingSet) -> list[float]:
    """Each appliance's mean power while on; a starting model's are kept, to suit its weights."""
    start = training_set.start_from
    scales_w = list(start.card.settings["scale_w"]) if start else []
    for appliance in training_set.appliances[len(scales_w) :]:
        power_w = pooled_submeter_w(training_set.homes, appliance.name)
        if training_set.pool and appliance.name in LARGE:  # few homes meter one, or none
            power_w = np.array([unit.level_w for unit in training_set.pool.units[appliance.name]])
        scales_w.append(round(float(power_w[power_w >= appliance.on_w].mean()), 1))
    return scales_w
