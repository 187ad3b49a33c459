"""Keeping a watched meter's daylight up to date, between the days on which its home is learnt."""

import math
import warnings

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.checks import MOST_POWER_W
from wattprint.disaggregation.inputs.solar import Daylight, learn_daylight
from wattprint.errors import WattprintError, option
from wattprint.timeseries.timeline import Grid, Timeline

_DAY_S = 86_400
_LEAST_WAIT_S = 300
# The stored readings show an export for two weeks, so it is remembered for three.
_KEPT_DAYS = 7


class DaylightTracker:
    """Says when :func:`learn_daylight` is to be asked again, and keeps its answer."""

    def __init__(self, daylight: Daylight | None) -> None:
        self.daylight = daylight
        self._updated_s = -math.inf

    def is_due(self, time_s: float, power_w: float) -> bool:
        """Once a day while there is daylight, and at an export that is not well inside it."""
        waited_s = time_s - self._updated_s
        if self.daylight and waited_s >= _DAY_S:
            return True
        if not (power_w < 0 and waited_s >= _LEAST_WAIT_S):
            return False
        hour_either_side = Timeline.of_grid(Grid(int(time_s) - 3600, 60, 120))
        return not (self.daylight and self.daylight.covers(hour_either_side).all())

    def update(self, time_s: float, meter: pd.Series) -> None:
        """Learn from the stored readings, which end at ``time_s``."""
        self._updated_s = time_s
        if len(meter) < 2:
            return
        today = int(time_s // _DAY_S)
        net_w = meter.to_numpy()
        export_w = np.where((net_w < 0) & (net_w >= -MOST_POWER_W), -net_w, 0)
        try:
            learnt = learn_daylight(Timeline.of_readings(meter), export_w, "The meter")
        except WattprintError as error:
            warnings.warn(f"Every hour is left out: {error}", stacklevel=2)
            self.daylight = Daylight(noon_s=0, first_day=today, reach_s=(_DAY_S,))
            return
        if learnt and not self.daylight:
            warnings.warn(
                "The meter exports, so daylight hours are left out; "
                f"add the panels' power with {option('generation_topics')}.",
                stacklevel=2,
            )
        if learnt or self._is_forgotten(today):
            self.daylight = learnt

    def own_use(self, meter: pd.Series) -> pd.Series:
        """The readings that show the home's use, with NaN for the others."""
        hidden = meter.to_numpy() < 0
        if self.daylight and len(meter) > 1:
            hidden |= self.daylight.covers(Timeline.of_readings(meter))
        return meter.mask(hidden)

    def _is_forgotten(self, today: int) -> bool:
        daylight = self.daylight
        return daylight is None or today >= daylight.first_day + len(daylight.reach_s) + _KEPT_DAYS
