"""The hours in which solar power may hide a home's use, as far as past readings show them."""

import math
import warnings
from collections.abc import Sequence

from wattprint.errors import option

_LEAST_EXPORT_S = 120
_REMEMBERED_S = 21 * 86_400
# Panels give power for some hours before and after they give more than the home uses.
_DAYLIGHT_REACH_H = 3


class ExportHours:
    """``exported_s`` has, for each hour of the UTC day, when the meter last exported in it."""

    def __init__(self, exported_s: Sequence[float]) -> None:
        self.exported_s = list(exported_s)
        self._exporting_since_s = math.inf

    def use_w(self, time_s: float, net_w: float) -> float:
        """Note a reading, and give it back if it is the home's use, or else NaN."""
        hour = int(time_s // 3600 % 24)
        self._exporting_since_s = min(self._exporting_since_s, time_s) if net_w < 0 else math.inf
        if time_s - self._exporting_since_s >= _LEAST_EXPORT_S:
            self._note_export(hour, time_s)
        nearby = range(hour - _DAYLIGHT_REACH_H, hour + _DAYLIGHT_REACH_H + 1)
        last_export_s = max(self.exported_s[one % 24] for one in nearby)
        if net_w < 0 or time_s - last_export_s < _REMEMBERED_S:
            return math.nan
        return net_w

    def _note_export(self, hour: int, time_s: float) -> None:
        if time_s - max(self.exported_s) > _REMEMBERED_S:
            warnings.warn(
                "The meter exports, so daylight hours are left out; "
                f"add the panels' power with {option('generation_topics')}.",
                stacklevel=2,
            )
        self.exported_s[hour] = time_s
