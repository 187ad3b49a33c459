"""What a method's trainer is given, and what it gives back."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from wattprint.disaggregation.features.fine import slot_means
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.pool import Library
from wattprint.models import Model


@dataclass(frozen=True)
class Task:
    """Data and limits for one training run. A network with no limit takes its usual steps.

    ``metered`` names the appliances that have true labels, not a starting model's answers.
    ``library`` replaces the runs that the default network would otherwise cut from ``homes``.
    """

    method: str
    appliances: Sequence[Appliance]
    homes: Sequence[TrainingHome]
    validation: Sequence[TrainingHome] = ()
    start: Model | None = None
    metered: Collection[str] = ()
    library: Library | None = None
    steps: int | None = None
    seconds: float = math.inf
    learning_rate: float | None = None
    seed: int = 0
    checkpoint: Path | None = None
    progress: bool = False

    @property
    def names(self) -> list[str]:
        return [appliance.name for appliance in self.appliances]


@dataclass(frozen=True)
class Trained:
    """A method's share of the model file."""

    inputs: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    graph: bytes | None = None


def pooled_slots(homes: Sequence[TrainingHome], name: str) -> np.ndarray:
    """A sub-meter's 30 s means from all homes, end to end, NaN where there are none."""
    return np.concatenate(
        [
            slot_means(home.appliance_w[name].astype(np.float32))
            if name in home.appliance_w
            else np.full(home.slots, np.nan, np.float32)
            for home in homes
        ]
    )


def pooled_meter(homes: Sequence[TrainingHome]) -> np.ndarray:
    return np.concatenate([slot_means(home.aggregate_w) for home in homes])
