"""The default method: one U-Net that answers for all appliances over a whole stretch at once."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wattprint.disaggregation.features import fine as features
from wattprint.disaggregation.inputs.appliances import LARGE, STANDARD, kind_of
from wattprint.disaggregation.methods.base import ALIGN_SLOTS, Estimate, Estimator
from wattprint.disaggregation.methods.network import NetworkMethod, output_scales_w
from wattprint.disaggregation.methods.presence import Weights, always_present, stored_weights
from wattprint.disaggregation.training_set.augmenter import Augmentation, Augmenter
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.fine_windows import FineWindows
from wattprint.disaggregation.training_set.pool import ActivationPool
from wattprint.disaggregation.training_set.sources import SIMULATED_KINDS, pool_of_homes
from wattprint.models import Fitted, Model
from wattprint.models.runtime import open_graph

# The network's own reach, which a test measures.
NETWORK_REACH_SLOTS = 17 * ALIGN_SLOTS

_VALIDATION_BATCHES = 6
# Large loads are on for hours and often in doubt, so their loss would drown a microwave's.
_LARGE_IMPORTANCE = 0.5
# A model of many homes must suit others too; in one of a few, their own appliances should prevail.
_GENERAL = Augmentation(untouched_share=0.25, stretch=1.3, crowding=1.6, noise_share=0.03)
_LOCAL = Augmentation(untouched_share=0.5, synthetic_share=0.05, stretch=1.1)
# The probability from which an appliance counts as on, chosen on REFIT homes held out of training.
# It is below a half because the network doubts a home that it has not seen more than it should.
_ON_PROBABILITY = {"microwave": 0.35, "dishwasher": 0.3, "washing_machine": 0.35, "fridge": 0.33}
_USUAL_ON_PROBABILITY = 0.4


class SequenceEstimator(Estimator):
    reach_slots = NETWORK_REACH_SLOTS + features.REACH_SLOTS
    chunk_slots = 24_576

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._graph = open_graph(model.graph)
        self._meter_channels = _stored_meter_channels(model)
        self._on_probability = np.array(model.card.settings["on_chance"])[:, None]
        self.presence = stored_weights(model.card.settings)

    def __call__(self, slots: features.Slots, level_w: np.ndarray) -> Estimate:
        inputs = features.network_inputs(slots, level_w, self._meter_channels)
        probability, running_w, idle_w = (output[0] for output in self._graph(inputs[None]))
        return Estimate.from_states(probability, running_w, idle_w, self._on_probability)


@dataclass(frozen=True)
class SequenceMethod(NetworkMethod):
    """Without ``excite`` the blocks have no squeeze-and-excitation, to measure what that adds."""

    excite: bool = True

    def fit(self, training_set: TrainingSet) -> Fitted:
        from wattprint.disaggregation.networks.fitting import fit_network
        from wattprint.disaggregation.networks.unet import LARGE_LEVELS, LEVELS, UNet

        on_w = [appliance.on_w for appliance in training_set.appliances]
        scale_w = output_scales_w(training_set)
        meter_channels = _meter_channels(training_set)
        build = partial(
            UNet,
            on_w,
            scale_w,
            meter_channels=meter_channels,
            importance=[_LARGE_IMPORTANCE if name in LARGE else 1 for name in training_set.names],
            levels=LEVELS if meter_channels == features.METER_CHANNELS else LARGE_LEVELS,
            excite=self.excite,
        )
        network = fit_network(
            self.name,
            training_set,
            build,
            FineWindows(_augmenter(training_set), meter_channels).batch,
            validation=_validation_batches(training_set),
            learning_rate=_learning_rate(training_set),
            optimiser="muon",
            input_shape=(1, features.channel_count(len(on_w), meter_channels), 4 * ALIGN_SLOTS),
            free_axes={2: ALIGN_SLOTS},
        )
        settings = {
            "scale_w": scale_w,
            "on_chance": _on_probabilities(training_set),
            "presence": _presence_weights(training_set),
            "steps": network.steps,
        }
        return Fitted(
            settings=settings, graph=network.graph, inputs={"meter_channels": meter_channels}
        )

    def load(self, model: Model) -> Estimator:
        return SequenceEstimator(model)


def _stored_meter_channels(model: Model) -> int:
    return int(model.card.inputs.get("meter_channels", features.METER_CHANNELS))


def _meter_channels(training_set: TrainingSet) -> int:
    """A starting model's; otherwise those for large loads, if there is one to learn."""
    if training_set.start_from:
        return _stored_meter_channels(training_set.start_from)
    if any(kind_of(name) in LARGE for name in training_set.names):
        return features.LARGE_METER_CHANNELS
    return features.METER_CHANNELS


def _augmenter(training_set: TrainingSet) -> Augmenter:
    homes = training_set.homes
    appliances = training_set.appliances
    options = training_set.options
    if training_set.pool or (len(homes) > 2 and set(training_set.names) <= set(STANDARD)):
        augmentation = replace(_GENERAL, synthetic_share=options.synthetic_share)
        simulated = list(SIMULATED_KINDS)
    else:
        augmentation = _LOCAL
        # Simulated units keep a starting model's unmetered appliances in practice.
        metered_kinds = {kind_of(name) for name in training_set.metered}
        simulated = [
            name
            for name in training_set.names
            if name in SIMULATED_KINDS and name not in metered_kinds
        ]
    pool = training_set.pool or pool_of_homes(
        homes, appliances, seed=options.seed, simulated=simulated
    )
    return Augmenter(homes, pool, appliances, augmentation)


def _validation_batches(training_set: TrainingSet) -> list[tuple[np.ndarray, np.ndarray]]:
    if not training_set.validation:
        return []
    as_recorded = Augmenter(
        training_set.validation, ActivationPool(), training_set.appliances, Augmentation()
    )
    windows = FineWindows(as_recorded, _meter_channels(training_set))
    rng = np.random.default_rng(training_set.options.seed)
    return [windows.batch(rng) for _ in range(_VALIDATION_BATCHES)]


def _learning_rate(training_set: TrainingSet) -> float:
    if training_set.start_from is None:
        return 2e-3
    gains_appliances = training_set.names != training_set.start_from.card.classes
    return 1e-3 if gains_appliances else 3e-4


def _on_probabilities(training_set: TrainingSet) -> list[float]:
    """A starting model's for its own appliances, and the usual ones for the others."""
    start = training_set.start_from
    kept = list(start.card.settings["on_chance"]) if start else []
    kinds = map(kind_of, training_set.names[len(kept) :])
    return kept + [_ON_PROBABILITY.get(kind, _USUAL_ON_PROBABILITY) for kind in kinds]


def _presence_weights(training_set: TrainingSet) -> list[Weights]:
    """Doubt may only mean brief training, so it rules out no appliance that the user metered."""
    weights = {name: always_present() for name in training_set.names}
    if training_set.start_from:
        card = training_set.start_from.card
        for name, inherited in zip(card.classes, stored_weights(card.settings), strict=True):
            if name not in training_set.metered:
                weights[name] = inherited
    return list(weights.values())
