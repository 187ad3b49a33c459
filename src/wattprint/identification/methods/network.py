"""What the network methods share: training on most rows for a score, and then on all."""

import os
import time
from abc import abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, check_positive, option
from wattprint.extras import needing_extra
from wattprint.identification.methods.base import IdentificationMethod, Scorer
from wattprint.identification.methods.training_set import NetworkOptions, Observations, TrainingSet
from wattprint.identification.networks.batches import LabelledWaveforms
from wattprint.identification.signal.encoding import RESOLUTIONS, Encoding
from wattprint.identification.signal.images import MOST_SIZE, STYLES
from wattprint.identification.signal.waveforms import Waveforms, waveforms_of
from wattprint.metrics.splits import Split, WidestFold
from wattprint.ml.training import Validated
from wattprint.ml.validation import HeldOut, splits_of
from wattprint.models import Fitted, Model, explaining_damage

if TYPE_CHECKING:
    from wattprint.identification.networks.base import Network
    from wattprint.identification.networks.trainer import Schedule, Trainer

# The share of the steps and of the time that is spent before the held-out rows are scored.
FIRST_STAGE = 0.6
_SCHEDULE_OPTIONS = ("steps", "learning_rate")
_NEW_TYPE_STEPS = 400
# The default steps suit this many rows, and grow with more.
_FEW_ROWS = 500
_MOST_GROWTH = 5


class NetworkMethod(IdentificationMethod):
    """A subclass gives its defaults and :meth:`build`. PyTorch is imported only to train."""

    image: str
    resolution: int
    steps: int
    splitter: WidestFold = WidestFold()
    options: tuple[str, ...] = (*_SCHEDULE_OPTIONS, "image", "resolution")
    needs_waveforms = True
    extendable = True

    @abstractmethod
    def build(self, encoding: Encoding, class_count: int, options: NetworkOptions) -> "Network":
        """The network, with random weights."""

    def check(self, options: NetworkOptions) -> None:
        """Refuse values that it cannot train with."""
        check_positive(steps=options.steps, learning_rate=options.learning_rate)
        if options.image not in (None, *STYLES):
            raise WattprintError(
                f"{option('image')} cannot be {options.image!r}; use one of {', '.join(STYLES)}."
            )
        if options.resolution not in (None, *RESOLUTIONS):
            raise WattprintError(
                f"{option('resolution')} cannot be {options.resolution}; "
                f"give a multiple of 16 up to {MOST_SIZE}."
            )

    def default_rate(self, training_set: TrainingSet) -> float:
        return 5e-3

    def initial_network(
        self, encoding: Encoding, class_count: int, options: NetworkOptions
    ) -> "Network":
        """The network that training starts from, when it adds to no model."""
        return self.build(encoding, class_count, options)

    def trainer(self, training_set: TrainingSet) -> "Trainer":
        from wattprint.identification.networks.trainer import Trainer

        return Trainer(*self.prepare(training_set))

    def first_stage(
        self, training_set: TrainingSet, held_out: LabelledWaveforms, deadline: float
    ) -> tuple["Trainer", dict[str, Any]]:
        """A network that has not learnt from ``held_out``, and what its card should add."""
        trainer = self.trainer(training_set)
        seconds = deadline - time.monotonic()
        events = events_to_learn(training_set)
        trainer.learn(events, share=FIRST_STAGE, seconds=seconds, held_out=held_out)
        return trainer, {}

    def sees_long_term_features(self, model: Model) -> bool:
        return False

    def prepare(self, training_set: TrainingSet) -> tuple["Network", Encoding, "Schedule"]:
        """What a trainer starts with."""
        import torch

        from wattprint.identification.networks.trainer import Schedule

        options = training_set.options
        class_count = len(training_set.class_names)
        torch.manual_seed(training_set.seed)
        if training_set.start:
            with explaining_damage():
                encoding = Encoding.of(training_set.start)
                network = self.restore(training_set.start, class_count)
            network.freeze_towers()
        else:
            image = options.image or self.image
            resolution = options.resolution or self.resolution
            encoding = Encoding.fit(_labelled(training_set).seen, image, resolution)
            network = self.initial_network(encoding, class_count, options)
        assert options.steps
        rate = options.learning_rate or self.default_rate(training_set)
        schedule = Schedule(options.steps, rate, training_set.seed, training_set.progress)
        return network, encoding, schedule

    def restore(self, model: Model, class_count: int | None = None) -> "Network":
        """A stored network, with room for ``class_count`` labels of which its own come first."""
        import torch

        from wattprint.ml.pytorch.export import restore_weights

        encoding = Encoding.of(model)
        options = _with_architecture_of(model, NetworkOptions())
        network = self.build(encoding, class_count or len(model.card.classes), options)
        # This makes room for the prototypes' embeddings.
        network.remember(torch.from_numpy(encoding(_prototypes_of(model).seen)))
        restore_weights(network, model.graph or b"")
        return network.eval()

    def fit_validated(self, training_set: TrainingSet, splits: Sequence[Split], /) -> Validated:
        training_set = replace(training_set, options=self._settled_options(training_set))
        train, test = splits[0]
        held_out = _labelled(training_set)[test]
        with needing_extra("Training a network"):
            # Loading PyTorch is no part of the time that the user allows.
            import wattprint.identification.networks.trainer  # noqa: F401

            started = time.monotonic()
            first_deadline = started + FIRST_STAGE * training_set.seconds
            trainer, details = self.first_stage(training_set.only(train), held_out, first_deadline)
            scores = trainer.scores(held_out.seen)
            seconds = started + training_set.seconds - time.monotonic()
            trainer.learn(events_to_learn(training_set), share=1 - FIRST_STAGE, seconds=seconds)
        fitted = trainer.export().with_settings(
            image=trainer.encoding.image,
            resolution=trainer.encoding.resolution,
            backbone=training_set.options.backbone,
            without=list(training_set.options.without),
        )
        protocol = f"Scored on {len(test):,} training rows before it learnt from them"
        tested = HeldOut(test, held_out.classes, scores)
        return Validated(self.name, fitted, tested, protocol, details)

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        return self.fit_validated(training_set, splits_of(training_set, self.splitter)).fitted

    def load(self, model: Model, /) -> Scorer:
        from wattprint.models.runtime import open_graph

        encoding = Encoding.of(model)
        graph = open_graph(model.graph)

        def score_batch(seen: Waveforms) -> np.ndarray:
            return graph(encoding(seen))[0]

        def score(observations: Observations) -> np.ndarray:
            assert observations.waveforms is not None
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                parts = pool.map(score_batch, encoding.batches(observations.waveforms))
                return np.vstack([np.zeros((0, len(model.card.classes)), np.float32), *parts])

        return score

    def columns(self, rows: pd.DataFrame, asked: Sequence[str] | None) -> Sequence[str]:
        if asked:
            raise WattprintError(
                f"{self.name} learns from waveforms, not columns; drop {option('columns')}."
            )
        waveforms_of(rows)  # a table of features should hear of this, not of a missing column
        # These serve only to recognise its training rows by.
        return ["s_va", "p_w", "q_var"]

    def observe(self, rows: pd.DataFrame, columns: Sequence[str]) -> Observations:
        return Observations({}, waveforms_of(rows))

    def keeps_groups(self, training_set: TrainingSet) -> bool:
        return self.splitter.keeps_groups(training_set.classes, training_set.groups)

    def _settled_options(self, training_set: TrainingSet) -> NetworkOptions:
        """The user's options, checked, with the steps and any starting model's architecture."""
        options = training_set.options
        default_steps = self.steps
        if training_set.start:
            fixed = [name for name in options.given() if name not in _SCHEDULE_OPTIONS]
            if fixed:
                raise WattprintError(
                    f"{option('start_from')} keeps the model's towers as they are; "
                    f"drop {option(fixed[0])}."
                )
            with explaining_damage():
                options = _with_architecture_of(training_set.start, options)
            default_steps = _NEW_TYPE_STEPS
        self.check(options)
        growth = min(max(len(training_set.classes) / _FEW_ROWS, 1), _MOST_GROWTH)
        if np.isfinite(training_set.seconds):  # a user who names a time would have it used
            growth = _MOST_GROWTH
        return replace(options, steps=options.steps or round(growth * default_steps))


def events_to_learn(training_set: TrainingSet) -> LabelledWaveforms:
    """The starting model's prototypes join the rows, so that its own types are not forgotten."""
    events = _labelled(training_set)
    if not training_set.start:
        return events
    with explaining_damage():
        return events.join(_prototypes_of(training_set.start))


def _labelled(training_set: TrainingSet) -> LabelledWaveforms:
    assert training_set.inputs.waveforms is not None
    return LabelledWaveforms(training_set.inputs.waveforms, training_set.classes)


def _prototypes_of(model: Model) -> LabelledWaveforms:
    seen = Waveforms(model.arrays["prototypes"])
    return LabelledWaveforms(seen, model.arrays["prototype_classes"])


def _with_architecture_of(model: Model, options: NetworkOptions) -> NetworkOptions:
    settings = model.card.settings
    return replace(options, backbone=settings["backbone"], without=settings["without"])
