"""The published methods: a network for each appliance, which sees one short window at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.network import NetworkMethod, output_scales_w
from wattprint.disaggregation.training_set.base import TrainingSet
from wattprint.disaggregation.training_set.homes import pooled_aggregate_w
from wattprint.disaggregation.training_set.recorded_windows import RecordedWindows
from wattprint.models import Fitted, Model
from wattprint.models.runtime import open_graph

if TYPE_CHECKING:
    from torch import nn

_VALIDATION_BATCHES = 32
_WINDOWS_A_CALL = 128
# A network that outputs its whole window is run this many slots apart and the overlaps averaged.
_HOP_SLOTS = 16


class WindowEstimator(Estimator):
    """For graphs from windows (count, length) to watts (count, appliances, 1 or length)."""

    chunk_slots = 4096

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._graph = open_graph(model.graph)
        self._window_slots = int(model.card.inputs["window_slots"])
        self._outputs_window = bool(model.card.inputs["outputs_window"])
        self.reach_slots = self._window_slots

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        windows_w = sliding_window_view(slots.mean_w, self._window_slots)
        power_w = np.zeros((len(self.appliances), len(slots.mean_w)), np.float32)
        if self._outputs_window:
            starts = np.arange(0, len(windows_w), _HOP_SLOTS)
            outputs_w = self._run(windows_w, starts)
            overlaps = np.zeros(len(slots.mean_w), np.float32)
            for place in range(self._window_slots):
                power_w[:, starts + place] += outputs_w[:, :, place].T
                overlaps[starts + place] += 1
            power_w /= np.maximum(overlaps, 1)
        else:
            middle = self._window_slots // 2
            starts = np.flatnonzero(~np.isnan(windows_w[:, middle]))
            power_w[:, starts + middle] = self._run(windows_w, starts)[:, :, 0].T
        # A regression never quite reaches zero, and its hum would add up to a false bill.
        return Estimate.without_confidence(np.where(power_w >= self.on_w, power_w, 0))

    def _run(self, windows_w: np.ndarray, starts: np.ndarray) -> np.ndarray:
        batches = np.split(starts, range(_WINDOWS_A_CALL, len(starts), _WINDOWS_A_CALL))
        return np.concatenate([self._graph(windows_w[batch])[0] for batch in batches])


@dataclass(frozen=True)
class WindowMethod(NetworkMethod):
    """``build(window_slots)`` makes one appliance's network.

    That maps normalised windows (batch, window_slots) to (batch, 1) for the middle slot, or to
    (batch, window_slots) for them all.
    """

    build: Callable[[int], "nn.Module"]
    window_slots: int = 100

    def fit(self, training_set: TrainingSet) -> Fitted:
        from wattprint.disaggregation.networks.fitting import fit_network
        from wattprint.disaggregation.networks.per_appliance import PerAppliance, count_outputs

        build_one = partial(self.build, self.window_slots)
        outputs_window = count_outputs(build_one(), self.window_slots) > 1
        windows_of = partial(
            RecordedWindows,
            appliances=training_set.appliances,
            window_slots=self.window_slots,
            outputs_window=outputs_window,
        )
        validation = []
        if training_set.validation:
            held_out = windows_of(training_set.validation)
            rng = np.random.default_rng(training_set.options.seed)
            validation = [held_out.batch(rng) for _ in range(_VALIDATION_BATCHES)]

        mean_w, spread_w = _normalisation_w(training_set)
        scale_w = output_scales_w(training_set)
        network = fit_network(
            self.name,
            training_set,
            partial(PerAppliance, build_one, mean_w, spread_w, scale_w),
            windows_of(training_set.homes).batch,
            validation=validation,
            learning_rate=3e-4 if training_set.start_from else 1.5e-3,
            input_shape=(2, self.window_slots),
            free_axes={0: 1},
        )
        settings = {
            "mean_w": mean_w,
            "spread_w": spread_w,
            "scale_w": scale_w,
            "steps": network.steps,
        }
        inputs = {"window_slots": self.window_slots, "outputs_window": outputs_window}
        return Fitted(settings=settings, graph=network.graph, inputs=inputs)

    def load(self, model: Model) -> Estimator:
        return WindowEstimator(model)


def _normalisation_w(training_set: TrainingSet) -> tuple[float, float]:
    """The meter's mean and spread; a starting model's are kept, to suit its weights."""
    if training_set.start_from:
        settings = training_set.start_from.card.settings
        return settings["mean_w"], settings["spread_w"]
    meter_w = pooled_aggregate_w(training_set.homes)
    return float(np.nanmean(meter_w)), float(np.nanstd(meter_w)) or 1.0


# The networks are reached through functions so that running a model does not import PyTorch.


def build_sernet(window_slots: int, *, excite: bool = True) -> "nn.Module":
    from wattprint.disaggregation.networks.sernet import SERNet

    return SERNet(window_slots, excite=excite)


def build_seq2point(window_slots: int) -> "nn.Module":
    from wattprint.disaggregation.networks.baselines import Seq2Point

    return Seq2Point(window_slots)


def build_autoencoder(window_slots: int) -> "nn.Module":
    from wattprint.disaggregation.networks.baselines import DenoisingAutoencoder

    return DenoisingAutoencoder(window_slots)


def build_gru(window_slots: int) -> "nn.Module":
    from wattprint.disaggregation.networks.baselines import WindowGRU

    return WindowGRU(window_slots)


def build_dilated_resnet(window_slots: int) -> "nn.Module":
    from wattprint.disaggregation.networks.baselines import DilatedResNet

    return DilatedResNet(window_slots)
