"""What a method is given: observations to name, or labelled ones to learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from wattprint.identification.signal.columns import Quantities
from wattprint.identification.signal.waveforms import Waveforms
from wattprint.io.tables.options import PathLike
from wattprint.models import Model

JOB = "identify"


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows as a method sees them. ``waveforms`` are there only for a method that needs them."""

    features: Quantities
    waveforms: Waveforms | None = None

    def __getitem__(self, rows: np.ndarray) -> "Observations":
        features = {name: column[rows] for name, column in self.features.items()}
        return Observations(features, None if self.waveforms is None else self.waveforms[rows])


@dataclass(frozen=True)
class NetworkOptions:
    """See :func:`wattprint.train_identifier`. What is not given is the method's to choose."""

    steps: int | None = None
    learning_rate: float | None = None
    image: str | None = None
    resolution: int | None = None
    backbone: str | None = None
    weights: PathLike | None = None
    without: Sequence[str] = ()
    priors: PathLike | None = None
    marks: PathLike | None = None

    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value not in (None, [], ())]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled rows, and how to learn them.

    ``classes`` are places in ``class_names``, which begin with those of ``start``, the model to
    add to.
    """

    job: ClassVar[str] = JOB

    inputs: Observations
    class_names: list[str]
    classes: np.ndarray
    groups: np.ndarray | None = None
    seed: int = 0
    seconds: float = math.inf
    progress: bool = False
    start: Model | None = None
    options: NetworkOptions = NetworkOptions()

    def only(self, rows: np.ndarray, /) -> "TrainingSet":
        groups = None if self.groups is None else self.groups[rows]
        return replace(self, inputs=self.inputs[rows], classes=self.classes[rows], groups=groups)
