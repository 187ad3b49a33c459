"""Training the network for readings that are 5 to 60 minutes apart."""

from functools import partial

import numpy as np
import torch

from wattprint.disaggregation.features import coarse as coarse_features
from wattprint.disaggregation.features.fine import TICK_S, Slots
from wattprint.disaggregation.methods.base import ALIGN_SLOTS
from wattprint.disaggregation.networks.unet import UNet
from wattprint.disaggregation.training.fitting import fit_network
from wattprint.disaggregation.training_set.augmenter import Mixer
from wattprint.disaggregation.training_set.task import Task
from wattprint.ml.pytorch.export import export_graph
from wattprint.ml.pytorch.loop import Batch
from wattprint.simulation.shapes import log_uniform

_SCALE_W = {
    "kettle": 300,
    "microwave": 200,
    "dishwasher": 500,
    "washing_machine": 400,
    "fridge": 60,
}
_LEVELS = ((32, 5, 1, 8), (64, 5, 1, 4), (64, 3, 2, 2), (48, 3, 1, 1))
_WINDOW_SLOTS, _WINDOWS_A_BATCH, _USES_A_WINDOW = 384, 24, 8
_LONGEST_SPAN = coarse_features.PERIODS_S[-1] // coarse_features.SLOT_S
_PERIOD_CHANCES = (0.12, 0.12, 0.48, 0.22, 0.06)


def train_coarse(task: Task) -> bytes:
    """The graph. Mixing days of 6 s ticks is slow, so each mix is read by several meters."""
    assert task.library and task.steps
    rng, ticks = np.random.default_rng(task.seed), coarse_features.SLOT_S // TICK_S
    slots = _WINDOW_SLOTS + _LONGEST_SPAN
    mixer = Mixer(
        task.homes,
        task.library,
        task.appliances,
        untouched=0.1,
        built=0.6,
        stretch=1.2,
        crowding=1.8,
        ticks=slots * ticks,
    )
    mixes = np.empty(
        (task.steps * _WINDOWS_A_BATCH // _USES_A_WINDOW, 1 + len(task.names), slots), np.float32
    )
    for mix in mixes:
        mix[:] = mixer.window(rng).reshape(-1, slots, ticks) @ np.full(ticks, 1 / ticks, np.float32)
    on_w, scale_w = (
        [table[name] for name in task.names] for table in (coarse_features.ON_W, _SCALE_W)
    )
    build = partial(UNet, on_w, scale_w, channels=coarse_features.CHANNELS, levels=_LEVELS)
    network, _ = fit_network(
        task, build, partial(_read, mixes), (), learning_rate=2e-3, optimiser="muon"
    )
    return export_graph(
        network, torch.zeros(1, coarse_features.CHANNELS, 4 * ALIGN_SLOTS), {2: ALIGN_SLOTS}
    )


def _read(mixes: np.ndarray, rng: np.random.Generator) -> Batch:
    """Each window as a meter of some period would give it, beside the truth at that period."""
    means = np.empty((_WINDOWS_A_BATCH, mixes.shape[1], _WINDOW_SLOTS), np.float32)
    period_s = rng.choice(coarse_features.PERIODS_S, (_WINDOWS_A_BATCH, 1), p=_PERIOD_CHANCES)
    for window, span in zip(means, period_s[:, 0] // coarse_features.SLOT_S, strict=True):
        first = rng.integers(_LONGEST_SPAN)
        readings = (
            mixes[rng.integers(len(mixes)), :, first : first + _WINDOW_SLOTS]
            .reshape(len(window), -1, span)
            .mean(axis=2)
        )
        readings *= log_uniform(rng, 0.93, 1.07)
        # Utilities round each interval to 1 or 10 Wh.
        count_w = 12 / span * (10 if span > 2 and rng.random() < 0.25 else 1)
        readings[0] = np.rint((readings[0] + log_uniform(rng, 1, 150)) / count_w) * count_w
        if rng.random() < 0.1:
            start = rng.integers(readings.shape[1])
            readings[0, start : start + int(log_uniform(rng, 12, 150)) // span] = np.nan
        window[:] = np.repeat(readings, span, axis=1)
    meter_w = means[:, 0]
    inputs = coarse_features.coarse_inputs(
        Slots(meter_w, meter_w, meter_w, np.broadcast_to(period_s, meter_w.shape))
    )
    return inputs, np.where(np.isnan(meter_w)[:, None], np.nan, means[:, 1:])
