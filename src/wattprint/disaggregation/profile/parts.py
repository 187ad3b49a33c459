"""A meter's parts, and making them add up to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from wattprint.disaggregation.features.seasonal import PARTS
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.chunks import fit_under
from wattprint.timeseries.timeline import Grid

_LARGE = (*PARTS, "tumble_dryer", "cooking")


@dataclass(frozen=True, eq=False)
class Parts:
    """The meter on ``grid``, with a row of watts and of confidence for each appliance.

    ``meter_w`` holds the means of ``readings``.
    """

    grid: Grid
    meter_w: np.ndarray
    appliances: list[Appliance]
    power_w: np.ndarray
    confidence: np.ndarray
    readings: Meter

    @cached_property
    def names(self) -> list[str]:
        return [appliance.name for appliance in self.appliances]

    def only(self, kept: np.ndarray) -> "Parts":
        if kept.all():
            return self
        return replace(
            self,
            appliances=list(compress(self.appliances, kept)),
            power_w=self.power_w[kept],
            confidence=self.confidence[kept],
        )

    def extended(self, appliances: Sequence[Appliance]) -> "Parts":
        """A copy with further rows, of no power and no confidence."""
        shape = (len(appliances), self.grid.size)
        return replace(
            self,
            appliances=[*self.appliances, *appliances],
            power_w=np.vstack([self.power_w, np.broadcast_to(0 * self.meter_w, shape)]),
            confidence=np.vstack([self.confidence, np.full(shape, np.nan, np.float32)]),
        )


def is_on_plug(appliance: Appliance) -> bool:
    return appliance.name in STANDARD


def is_large(appliance: Appliance) -> bool:
    return appliance.name in _LARGE


def add_up(
    meter_w: np.ndarray, names: Sequence[str], power_w: np.ndarray, always_on_w: np.ndarray | float
) -> dict[str, np.ndarray]:
    """The answer's columns: none is negative, and the parts sum to ``aggregate``.

    ``power_w`` has a row for each of ``names``, and is shrunk in place where it exceeds the meter.
    """
    rest_w = np.maximum(meter_w - fit_under(power_w, meter_w).sum(axis=0), 0)
    steady_w = np.minimum(rest_w, always_on_w)
    return {
        "aggregate": meter_w,
        **dict(zip(names, power_w, strict=True)),
        "always_on": steady_w,
        "unexplained": rest_w - steady_w,
    }
