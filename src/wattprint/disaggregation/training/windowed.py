"""Training the published networks, which see one short window of the meter at a time."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.networks.per_appliance import PerAppliance
from wattprint.disaggregation.training.fitting import fit_network, output_scales
from wattprint.disaggregation.training_set.homes import TrainingHome
from wattprint.disaggregation.training_set.task import Task, Trained, pooled_meter, pooled_slots
from wattprint.ml.pytorch.export import export_graph

_WINDOWS_A_BATCH = 64
_VALIDATION_BATCHES = 32
# Drawn evenly, most batches would hold no kettle at all, and a short run would learn silence.
_ON_SHARE = 0.06


class Windows:
    """Batches for each appliance, gathered from views of the meter's one array."""

    def __init__(
        self,
        homes: Sequence[TrainingHome],
        appliances: Sequence[Appliance],
        length: int,
        outputs: int,
    ) -> None:
        def windows_of(power_w: np.ndarray) -> np.ndarray:
            padding = (length // 2, (length - 1) // 2)
            return sliding_window_view(np.pad(power_w, padding, constant_values=np.nan), length)

        meter_w = pooled_meter(homes)
        self.meter_w = windows_of(meter_w)
        self._lengths = [home.slots for home in homes]
        self._truth_w, self._known, self._on = [], [], []
        for appliance in appliances:
            power_w = np.where(np.isnan(meter_w), np.nan, pooled_slots(homes, appliance.name))
            self._truth_w.append(windows_of(power_w) if outputs > 1 else power_w[:, None])
            self._known.append(self._by_home(~np.isnan(power_w)) or [np.zeros(1, np.int32)])
            self._on.append(self._by_home(power_w >= appliance.on_w) or self._known[-1])

    def _by_home(self, mask: np.ndarray) -> list[np.ndarray]:
        places = np.flatnonzero(mask).astype(np.int32)
        return [
            part
            for part in np.split(places, places.searchsorted(np.cumsum(self._lengths)))
            if len(part)
        ]

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Windows of the meter and of the truth, each (appliances, windows, ...)."""
        on_count = round(_ON_SHARE * _WINDOWS_A_BATCH)
        middles = [
            np.r_[_draw(rng, on, on_count), _draw(rng, known, _WINDOWS_A_BATCH - on_count)]
            for on, known in zip(self._on, self._known, strict=True)
        ]
        truth_w = [power_w[rows] for power_w, rows in zip(self._truth_w, middles, strict=True)]
        return self.meter_w[np.array(middles)], np.stack(truth_w)


def _draw(rng: np.random.Generator, homes: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Places from each home in proportion to its length^0.3, as for the default network."""
    weights = np.array([len(places) for places in homes]) ** 0.3
    counts = rng.multinomial(count, weights / weights.sum())
    return np.concatenate(
        [places[rng.integers(len(places), size=n)] for places, n in zip(homes, counts, strict=True)]
    )


def train(task: Task, network: Any) -> Trained:
    example = torch.zeros(2, network.window)
    outputs = network()(example).shape[1]
    windows = Windows(task.homes, task.appliances, network.window, outputs)
    validation = []
    if task.validation:
        held_out = Windows(task.validation, task.appliances, network.window, outputs)
        rng = np.random.default_rng(task.seed)
        validation = [held_out.batch(rng) for _ in range(_VALIDATION_BATCHES)]

    meter_w = windows.meter_w[:, network.window // 2]
    settings = {"mean_w": float(np.nanmean(meter_w)), "spread_w": float(np.nanstd(meter_w)) or 1.0}
    if task.start:
        settings = {name: task.start.card.settings[name] for name in settings}
    scale_w = output_scales(task)
    build = partial(PerAppliance, network, settings["mean_w"], settings["spread_w"], scale_w)
    trained, steps = fit_network(
        task, build, windows.batch, validation, learning_rate=3e-4 if task.start else 1.5e-3
    )
    return Trained(
        inputs={"window_slots": network.window, "outputs_window": outputs > 1},
        settings={**settings, "scale_w": scale_w, "steps": steps},
        graph=export_graph(trained, example, {0: 1}),
    )
