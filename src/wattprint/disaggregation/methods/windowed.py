"""Running the published networks, which answer for one short window at a time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wattprint.disaggregation.features.fine import Slots
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.models import Model
from wattprint.models.runtime import open_graph

_WINDOWS_A_CALL = 128
# A network that outputs its whole window is run this many slots apart and the overlaps averaged.
_HOP_SLOTS = 16


class WindowEstimator(Estimator):
    """For graphs from windows (count, length) to watts (count, appliances, 1 or length)."""

    chunk_slots = 4096

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._graph = open_graph(model.graph)
        self._length = int(model.card.inputs["window_slots"])
        self._whole = bool(model.card.inputs["outputs_window"])
        self.reach_slots = self._length

    def __call__(self, slots: Slots, level_w: np.ndarray) -> Estimate:
        windows = sliding_window_view(slots.mean_w, self._length)
        power_w = np.zeros((len(self.appliances), len(slots.mean_w)), np.float32)
        if self._whole:
            starts = np.arange(0, len(windows), _HOP_SLOTS)
            outputs, overlaps = self._run(windows, starts), np.zeros(len(slots.mean_w), np.float32)
            for place in range(self._length):
                power_w[:, starts + place] += outputs[:, :, place].T
                overlaps[starts + place] += 1
            power_w /= np.maximum(overlaps, 1)
        else:
            middle = self._length // 2
            starts = np.flatnonzero(~np.isnan(windows[:, middle]))
            power_w[:, starts + middle] = self._run(windows, starts)[:, :, 0].T
        # A regression never quite reaches zero, and its hum would add up to a false bill.
        return Estimate.without_confidence(np.where(power_w >= self.on_w, power_w, 0))

    def _run(self, windows: np.ndarray, starts: np.ndarray) -> np.ndarray:
        batches = np.split(starts, range(_WINDOWS_A_CALL, len(starts), _WINDOWS_A_CALL))
        return np.concatenate([self._graph(windows[batch])[0] for batch in batches])
