"""Training an identifying network: on most rows first, to score it, and then on all."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from wattprint.identification.encoding import Encoding
from wattprint.identification.explanations import coarse, importances_of
from wattprint.identification.guidance import Marks, Prior, read_marks, read_priors
from wattprint.identification.network_options import NetworkOptions
from wattprint.identification.networks.base import Identifier
from wattprint.identification.networks.building import build, rebuild
from wattprint.identification.networks.fusion import Fusion
from wattprint.identification.networks.image_networks import AlexNet, Backbone
from wattprint.identification.networks.losses import FusionLoss, PlainLoss, enhance
from wattprint.identification.prototypes import pick_prototypes
from wattprint.identification.signal.noise import blend, paper_noise, vary
from wattprint.identification.signal.waveforms import POINTS, Waveforms
from wattprint.ml.estimators.balancing import smote
from wattprint.ml.pytorch.export import export_graph, round_weights
from wattprint.ml.pytorch.loop import Batch, Plan, fit
from wattprint.models import Fitted, Model

_FIRST_SHARE = 0.6
_MOST_VALIDATED = 1024
_STRENGTHS, _PRIOR_DECAY = (0.5, 0.25, 0.9), 0.9
_NOISY_SHARE = 0.4


@dataclass(frozen=True, eq=False)
class Lesson:
    """Labelled events, and how to learn them. ``names`` start with those of ``start``."""

    method: str
    options: NetworkOptions
    names: list[str]
    seen: Waveforms
    classes: np.ndarray
    start: Model | None = None
    seed: int = 0
    progress: bool = False

    def only(self, rows: np.ndarray) -> "Lesson":
        return replace(self, seen=self.seen[rows], classes=self.classes[rows])

    @property
    def settings(self) -> dict:
        return {
            name: getattr(self.options, name)
            for name in ("image", "resolution", "backbone", "without")
        }

    def with_old_types(self) -> "Lesson":
        """The starting model's prototypes keep its own types from being forgotten."""
        if not self.start:
            return self
        return replace(
            self,
            seen=Waveforms(np.vstack([self.seen.packed, self.start.arrays["prototypes"]])),
            classes=np.r_[self.classes, self.start.arrays["prototype_classes"]],
        )


class Learner:
    """One network with its encoding, which may be trained more than once."""

    def __init__(self, lesson: Lesson, prior: Prior, strength: float) -> None:
        options, start = lesson.options, lesson.start
        self.prior, self.strength, self.epoch = prior, strength, 0
        torch.manual_seed(lesson.seed)
        if start:
            self.encoding = Encoding.stored(start.card.settings, start.arrays)
            self.network = rebuild(start, len(lesson.names))
        else:
            assert options.image and options.resolution
            self.encoding = Encoding.fit(lesson.seen, options.image, options.resolution)
            self.network = build(
                lesson.method,
                lesson.settings,
                self.encoding,
                len(lesson.names),
                download=not options.weights,
            )
            if options.weights and isinstance(self.network, AlexNet | Backbone):
                self.network.load_pretrained(Path(options.weights))
        self.loss = PlainLoss(self.network)
        if start:
            for tower in self.network.towers():
                _freeze(tower)
        elif isinstance(self.network, Fusion):
            self.loss = FusionLoss(self.network, metric="metric" not in (options.without or ()))

    def learn(
        self, lesson: Lesson, share: float, seconds: float, checked: Lesson | None = None
    ) -> None:
        """Train for this share of the steps. With ``checked`` rows, stop once they gain no more."""
        lesson, network, options = lesson.with_old_types(), self.network, lesson.options
        picked = pick_prototypes(lesson.seen, lesson.classes, self.encoding)
        self.prototypes = lesson.only(picked)
        draw = batches_of(lesson, self.encoding)
        enhances = not lesson.start and "enhancement" not in (options.without or ())

        def end_epoch() -> None:
            if isinstance(network, Fusion):
                device = network.image_gain.device
                if enhances:
                    batch = draw(np.random.default_rng([lesson.seed, self.epoch]))
                    inputs, classes = (torch.from_numpy(part).to(device) for part in batch)
                    share = _PRIOR_DECAY**self.epoch
                    enhance(
                        network,
                        inputs,
                        classes,
                        self.prior,
                        strength=self.strength,
                        prior_share=share,
                    )
                    self.epoch += 1
                self._remember()

        assert options.steps
        plan = Plan(
            math.ceil(options.steps * share),
            max(seconds, 1e-3),
            options.learning_rate or _default_rate(network, lesson),
            optimiser="rmsprop" if isinstance(network, Fusion) else "adamw",
            patience=10,
            seed=lesson.seed + (checked is None),
        )
        validation: list[Batch] = []
        if checked and isinstance(network, Fusion):
            checked = checked.only(
                np.arange(len(checked.classes))[:: len(checked.classes) // _MOST_VALIDATED + 1]
            )
            validation = [(self.encoding(checked.seen), checked.classes)]
        fit(
            self.loss,
            self.loss,
            draw,
            plan,
            validation=validation,
            before_epoch=end_epoch,
            progress=lesson.progress,
        )
        self._remember()

    def scores(self, seen: Waveforms) -> np.ndarray:
        with torch.no_grad():
            parts = [
                self.network(torch.from_numpy(self.encoding(p)))
                for p in self.encoding.batches(seen)
            ]
        return torch.cat(parts).numpy()

    def accepted_share(self, lesson: Lesson, marks: Marks) -> float:
        seen = lesson.seen[:: len(lesson.seen) // _MOST_VALIDATED + 1]
        heat, features = importances_of(self.network, self.encoding, seen)
        labels = np.array(lesson.names)[self.scores(seen).argmax(axis=1)]
        return marks.accepted_share(labels, np.hstack([features, coarse(heat)]))

    def pack(self, lesson: Lesson) -> Fitted:
        round_weights(self.network)
        self._remember()
        example = torch.from_numpy(self.encoding(self.prototypes.seen[np.zeros(2, int)]))
        arrays = {
            "prototypes": self.prototypes.seen.packed,
            "prototype_classes": self.prototypes.classes,
        }
        return Fitted(
            lesson.settings,
            self.encoding.arrays | arrays,
            export_graph(self.network, example, {0: 1}),
        )

    def _remember(self) -> None:
        if isinstance(self.network, Fusion):
            inputs = torch.from_numpy(self.encoding(self.prototypes.seen))
            self.network.remember(inputs.to(self.network.image_gain.device))


def train_network(
    lesson: Lesson, held_out: np.ndarray, seconds: float
) -> tuple[Learner, np.ndarray, list[dict[str, float]]]:
    """The trained network, its scores for the ``held_out`` rows before it saw them, and its rivals.

    With marks, one candidate is trained for each strength of enhancement. The one with the best
    mean of accuracy and accepted share goes on.
    """
    options, deadline = lesson.options, time.monotonic() + seconds
    prior = read_priors(Path(options.priors)) if options.priors else Prior()
    marks = read_marks(Path(options.marks)) if options.marks else None
    strengths = _STRENGTHS if marks else _STRENGTHS[:1]
    first, checked = lesson.only(~held_out), lesson.only(held_out)
    candidates: list[tuple[Learner, np.ndarray, dict[str, float]]] = []
    for strength in strengths:
        learner = Learner(first, marks.shift(prior) if marks else prior, strength)
        left_s = deadline - time.monotonic() - (1 - _FIRST_SHARE) * min(seconds, 1e9)
        learner.learn(first, _FIRST_SHARE, left_s / (len(strengths) - len(candidates)), checked)
        scores = learner.scores(checked.seen)
        merits = {"accuracy": float((scores.argmax(axis=1) == checked.classes).mean())}
        if marks:
            merits["accepted_share"] = learner.accepted_share(checked, marks)
        candidates.append((learner, scores, merits))
    learner, scores, _ = max(candidates, key=lambda candidate: sum(candidate[2].values()))
    learner.learn(lesson, 1 - _FIRST_SHARE, deadline - time.monotonic())
    rivals = [
        {"strength": one.strength, "chosen": one is learner, **merits}
        for one, _, merits in candidates
    ]
    return learner, scores, rivals if marks else []


def batches_of(
    lesson: Lesson, encode: Callable[[Waveforms], np.ndarray]
) -> Callable[[np.random.Generator], Batch]:
    """Batches with each class as often as any other, and each event a little changed."""
    seen, classes, fuses = lesson.seen, lesson.classes, lesson.method == "fusion"
    if lesson.method == "vi-alexnet":
        cycles, classes = smote(seen.packed[:, : 2 * POINTS], classes, lesson.seed)
        seen = Waveforms.blank(len(classes))
        seen.packed[:, : 2 * POINTS] = cycles
    order, size = np.argsort(classes, kind="stable"), 128 if fuses else 32
    kinds, firsts, counts = np.unique(classes[order], return_index=True, return_counts=True)

    def draw(rng: np.random.Generator) -> Batch:
        # The margin loss needs pairs, so no class comes alone.
        places = np.resize(rng.permutation(len(kinds))[: size // 2], size)
        one, other = (seen[order[firsts[places] + rng.integers(counts[places])]] for _ in range(2))
        varied = vary(blend(one, other, rng), rng)
        if fuses:
            noisy = rng.random(size) < _NOISY_SHARE
            varied.packed[noisy] = paper_noise(varied, places, rng).packed[noisy]
        return encode(varied), kinds[places]

    return draw


def _default_rate(network: Identifier, lesson: Lesson) -> float:
    if isinstance(network, AlexNet):
        return 3e-4 if lesson.start else 1e-4
    return 1e-3 if isinstance(network, Backbone) else 5e-3


def _freeze(tower: nn.Module) -> None:
    """Keep its weights, and its batch norm's statistics too."""
    tower.requires_grad_(False).eval()
    tower.train = lambda mode=True: tower  # type: ignore[method-assign]
