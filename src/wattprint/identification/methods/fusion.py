"""``fusion``: Liu and others' network of the V-I image and long-term features, with guidance."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wattprint.errors import WattprintError, option
from wattprint.identification.methods.network import FIRST_STAGE, NetworkMethod, events_to_learn
from wattprint.identification.methods.training_set import NetworkOptions, TrainingSet
from wattprint.identification.networks.batches import LabelledWaveforms
from wattprint.identification.networks.feedback import read_feedback
from wattprint.identification.networks.priors import Prior, read_priors
from wattprint.identification.signal.encoding import Encoding
from wattprint.models import Model

if TYPE_CHECKING:
    from wattprint.identification.networks.base import Network
    from wattprint.identification.networks.fusion_trainer import FusionTrainer
    from wattprint.identification.networks.trainer import Trainer

PARTS = ("image", "long-term", "attention", "metric", "enhancement")
_STRENGTH = 0.5
_STRENGTHS_TRIED = (_STRENGTH, 0.25, 0.9)


class FusionMethod(NetworkMethod):
    name = "fusion"
    image = "power"
    resolution = 32
    steps = 600
    options = (*NetworkMethod.options, "without", "priors", "marks")

    def build(self, encoding: Encoding, class_count: int, options: NetworkOptions) -> "Network":
        from wattprint.identification.networks.fusion import Fusion

        return Fusion(encoding.resolution, encoding.channels, class_count, options.without)

    def check(self, options: NetworkOptions) -> None:
        super().check(options)
        without = set(options.without)
        if without - set(PARTS) or {"image", "long-term"} <= without:
            raise WattprintError(
                f"{option('without')} takes {', '.join(PARTS)}, and must leave one tower."
            )
        if (options.priors or options.marks) and "enhancement" in without:
            raise WattprintError(
                f"Priors and marks act through enhancement; drop it from {option('without')}."
            )

    def sees_long_term_features(self, model: Model) -> bool:
        return "long-term" not in model.card.settings["without"]

    def trainer(self, training_set: TrainingSet) -> "Trainer":
        return self._guided_trainer(training_set, _prior_of(training_set.options), _STRENGTH)

    def first_stage(
        self, training_set: TrainingSet, held_out: LabelledWaveforms, deadline: float
    ) -> tuple["Trainer", dict[str, Any]]:
        """With feedback, train a candidate for each strength of enhancement.

        The one with the best mean of accuracy and accepted share goes on.
        """
        options = training_set.options
        if not options.marks:
            return super().first_stage(training_set, held_out, deadline)
        feedback = read_feedback(Path(options.marks))
        prior = feedback.shift(_prior_of(options))
        events = events_to_learn(training_set)
        trainers = {}
        merits = {}
        for place, strength in enumerate(_STRENGTHS_TRIED):
            trainer = self._guided_trainer(training_set, prior, strength)
            seconds = (deadline - time.monotonic()) / (len(_STRENGTHS_TRIED) - place)
            trainer.learn(events, share=FIRST_STAGE, seconds=seconds, held_out=held_out)
            right = trainer.scores(held_out.seen).argmax(axis=1) == held_out.classes
            accepted = trainer.accepted_share(held_out, training_set.class_names, feedback)
            trainers[strength] = trainer
            merits[strength] = {"accuracy": float(right.mean()), "accepted_share": accepted}
        best = max(merits, key=lambda strength: sum(merits[strength].values()))
        candidates = [
            {"strength": strength, "chosen": strength == best, **merits[strength]}
            for strength in merits
        ]
        return trainers[best], {"candidates": candidates}

    def _guided_trainer(
        self, training_set: TrainingSet, prior: Prior, strength: float
    ) -> "FusionTrainer":
        from wattprint.identification.networks.fusion import Fusion
        from wattprint.identification.networks.fusion_trainer import Enhancement, FusionTrainer
        from wattprint.identification.networks.losses import FusionLoss, PlainLoss

        network, encoding, schedule = self.prepare(training_set)
        assert isinstance(network, Fusion)
        if training_set.start:  # frozen towers need no losses of their own, and keep their gains
            return FusionTrainer(network, encoding, schedule, PlainLoss(network), None)
        without = training_set.options.without
        loss = FusionLoss(network, metric="metric" not in without)
        enhancement = None if "enhancement" in without else Enhancement(prior, strength)
        return FusionTrainer(network, encoding, schedule, loss, enhancement)


def _prior_of(options: NetworkOptions) -> Prior:
    return read_priors(Path(options.priors)) if options.priors else Prior()
