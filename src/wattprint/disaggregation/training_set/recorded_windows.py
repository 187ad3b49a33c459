"""Batches for the published networks: short windows of the meter, as it was recorded."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.training_set.homes import (
    TrainingHome,
    pooled_aggregate_w,
    pooled_submeter_w,
)

_WINDOWS_A_BATCH = 64
# Drawn evenly, most batches would hold no kettle at all, and a short run would learn only zeros.
_ON_SHARE = 0.06


class RecordedWindows:
    """Batches for each appliance, gathered from views of the meter's one array.

    The truth is that of a window's middle, or with ``outputs_window`` that of all its slots.
    """

    def __init__(
        self,
        homes: Sequence[TrainingHome],
        appliances: Sequence[Appliance],
        *,
        window_slots: int,
        outputs_window: bool,
    ) -> None:
        aggregate_w = pooled_aggregate_w(homes)
        home_ends = np.cumsum([home.slots for home in homes])
        self.meter_w = _centred_windows(aggregate_w, window_slots)
        self._truth_w = []
        self._known_places = []
        self._on_places = []
        for appliance in appliances:
            power_w = pooled_submeter_w(homes, appliance.name)
            power_w[np.isnan(aggregate_w)] = np.nan
            known = _places_by_home(~np.isnan(power_w), home_ends) or [np.zeros(1, np.int32)]
            on = _places_by_home(power_w >= appliance.on_w, home_ends) or known
            self._truth_w.append(_centred_windows(power_w, window_slots if outputs_window else 1))
            self._known_places.append(known)
            self._on_places.append(on)

    def batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Windows of the meter and of the truth, each (appliances, windows, slots)."""
        on_count = round(_ON_SHARE * _WINDOWS_A_BATCH)
        middles = [
            np.r_[_draw(rng, on, on_count), _draw(rng, known, _WINDOWS_A_BATCH - on_count)]
            for on, known in zip(self._on_places, self._known_places, strict=True)
        ]
        truth_w = [power_w[rows] for power_w, rows in zip(self._truth_w, middles, strict=True)]
        return self.meter_w[np.array(middles)], np.stack(truth_w)


def _centred_windows(power_w: np.ndarray, length: int) -> np.ndarray:
    padding = (length // 2, (length - 1) // 2)
    return sliding_window_view(np.pad(power_w, padding, constant_values=np.nan), length)


def _places_by_home(mask: np.ndarray, home_ends: np.ndarray) -> list[np.ndarray]:
    """Where ``mask`` holds, for each home in which it ever does."""
    places = np.flatnonzero(mask).astype(np.int32)
    return [part for part in np.split(places, places.searchsorted(home_ends)) if len(part)]


def _draw(rng: np.random.Generator, homes: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Places from each home in proportion to its length^0.3, as for the default network."""
    weights = np.array([len(places) for places in homes]) ** 0.3
    counts = rng.multinomial(count, weights / weights.sum())
    return np.concatenate(
        [places[rng.integers(len(places), size=n)] for places, n in zip(homes, counts, strict=True)]
    )
