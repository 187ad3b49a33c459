"""``rp-cnn``, the paper's network on recurrence plots, and ``cnn-1d``, its baseline."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from wattprint.classification.features.recurrence import model_plots
from wattprint.classification.features.shapes import unit_range
from wattprint.classification.methods.base import CurveMethod, CurveScorer, GraphScorer
from wattprint.classification.methods.training_set import TrainingSet
from wattprint.errors import option
from wattprint.extras import needing_extra
from wattprint.metrics.splits import Split
from wattprint.ml.training import Validated
from wattprint.models import Fitted, Model
from wattprint.models.runtime import Graph


@dataclass(frozen=True)
class _Network(CurveMethod):
    """A CNN with ``widths`` filters, on what ``encode`` makes of each curve."""

    default_balance = "vae"
    widths: ClassVar[tuple[int, ...]]

    steps: int | None = None

    @staticmethod
    @abstractmethod
    def encode(values: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        """The network's inputs."""

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def fit_validated(self, training_set: TrainingSet, splits: Sequence[Split], /) -> Validated:
        # Settings that do not suit the curves are refused before the slow balancing.
        self.encode(training_set.days.values[:1], self.settings)
        return super().fit_validated(training_set, splits)

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        balanced = training_set.balanced()
        with needing_extra(option("method", self.name)):
            from wattprint.classification.networks.cnn import train_cnn

            graph = train_cnn(
                balanced.days.values,
                balanced.classes,
                balanced.weights,
                encode=partial(self.encode, settings=self.settings),
                widths=self.widths,
                class_count=balanced.class_count,
                steps=self.steps,
                seconds=balanced.seconds_left,
                seed=balanced.seed,
                progress=balanced.progress,
            )
        return Fitted(self.settings, graph=graph)

    def load(self, model: Model, /) -> CurveScorer:
        return GraphScorer(Graph(model.graph), partial(self.encode, settings=model.card.settings))


@dataclass(frozen=True)
class RecurrenceCnn(_Network):
    """Its options are those of :func:`wattprint.recurrence_plots`."""

    name = "rp-cnn"
    options = ("steps", "dimension", "delay", "threshold")
    widths = (8, 16, 32)

    dimension: int | None = None
    delay: int | None = None
    threshold: float | None = None

    @staticmethod
    def encode(values: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        return model_plots(values, settings)


@dataclass(frozen=True)
class CurveCnn(_Network):
    """The same layers on the curve itself."""

    name = "cnn-1d"
    options = ("steps",)
    widths = (24, 48, 64)

    @staticmethod
    def encode(values: np.ndarray, settings: Mapping[str, Any]) -> np.ndarray:
        return unit_range(values)
