"""What a disaggregation method is given to learn from."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.pool import ActivationPool
from wattprint.models import Model


@dataclass(frozen=True)
class TrainingOptions:
    """How one run goes. A network with no limit takes its usual steps at its own rate.

    ``workers`` processes draw batches ahead. For a model of many homes, ``synthetic_share`` is the
    share of windows without a recorded home.
    """

    steps: int | None = None
    seconds: float = math.inf
    learning_rate: float | None = None
    seed: int = 0
    checkpoint: Path | None = None
    progress: bool = False
    workers: int = 0
    synthetic_share: float = 0.5


@dataclass(frozen=True)
class TrainingSet:
    """The data and options of one training run.

    Attributes
    ----------
    appliances
        What to learn, in the order of the model's outputs.
    homes, validation
        The homes to learn from, and those that only decide when to stop.
    start_from
        A model to fine-tune. Its appliances come first in ``appliances``.
    metered
        The appliances that have true labels, and not the answers of ``start_from``.
    pool
        Runs to augment with, in place of those that would be cut from ``homes``.
    """

    appliances: Sequence[Appliance]
    homes: Sequence[TrainingHome] = field(repr=False)
    validation: Sequence[TrainingHome] = field(default=(), repr=False)
    start_from: Model | None = None
    metered: Collection[str] = ()
    pool: ActivationPool | None = field(default=None, repr=False)
    options: TrainingOptions = TrainingOptions()

    @property
    def names(self) -> list[str]:
        return [appliance.name for appliance in self.appliances]
