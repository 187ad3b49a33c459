"""What an identification method says of itself, beyond fitting and loading."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from wattprint.identification.methods.training_set import Observations, TrainingSet
from wattprint.identification.signal.columns import Quantities, select
from wattprint.metrics.splits import BlockedKFold, Splitter
from wattprint.models import Fitted, Model

# From observations to (rows, classes) scores; NaN for a row that lacks a feature.
Scorer = Callable[[Observations], np.ndarray]

_LARGEST_INPUT = 1e30  # still finite in single precision


class IdentificationMethod(ABC):
    """A :class:`wattprint.models.method.Method` with the defaults of one that learns features.

    Attributes
    ----------
    splitter
        How it is validated, unless the user gives another way.
    options
        The names of the ``NetworkOptions`` that it takes.
    needs_waveforms
        Whether it takes events of captures only.
    cleans_readings
        Whether its training rows get the Fisher-PCA paper's cleaning.
    extendable
        Whether one of its models can gain labels.
    """

    name: str
    splitter: Splitter = BlockedKFold(5, most_rows=60_000)
    options: tuple[str, ...] = ()
    needs_waveforms = False
    cleans_readings = False
    extendable = False

    @abstractmethod
    def fit(self, training_set: TrainingSet, /) -> Fitted:
        """Learn from every row."""

    @abstractmethod
    def load(self, model: Model, /) -> Scorer:
        """Make a model of this method ready to run."""

    def columns(self, rows: pd.DataFrame, asked: Sequence[str] | None) -> Sequence[str] | None:
        """The columns for the card to list, or None to leave the choice to the table."""
        return asked

    def observe(self, rows: pd.DataFrame, columns: Sequence[str]) -> Observations:
        """Take what this method needs from a table."""
        return Observations(select(rows, columns))

    def keeps_groups(self, training_set: TrainingSet) -> bool:
        """Whether its own splitter leaves whole groups of these rows out."""
        return training_set.groups is not None

    def novelty(self, model: Model, observations: Observations) -> np.ndarray | float:
        """How far each row is from all that the model was trained on; zero if it cannot tell."""
        return 0


def on_complete_rows(
    function: Callable[[np.ndarray], np.ndarray],
    to_inputs: Callable[[Quantities], np.ndarray],
    observations: Observations,
    shape: tuple[int, ...] = (),
) -> np.ndarray:
    """A function of the inputs, whose values have ``shape``; NaN where an input is missing."""
    with np.errstate(invalid="ignore", over="ignore"):
        inputs = to_inputs(observations.features)
    complete = (np.abs(inputs) < _LARGEST_INPUT).all(axis=1)
    values = np.full((len(inputs), *shape), np.nan)
    if complete.any():
        values[complete] = function(inputs[complete])
    return values
