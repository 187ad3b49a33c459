"""Telling the export of solar panels from that of a battery or a reversed clamp."""

import numpy as np

from wattprint.timeseries.plausibility import busiest_time_s
from wattprint.timeseries.timeline import Timeline

_DAY_S = 86_400
_HOUR_S = 3600
_NIGHT_FROM_NOON_S = 9.5 * _HOUR_S
_MOST_NIGHT_SHARE = 0.05


def exports_by_night(timeline: Timeline, export_w: np.ndarray) -> bool:
    """Whether more of the exported energy lies far from its own noon than panels could explain."""
    exporting = np.flatnonzero(export_w > 0)
    energy = export_w[exporting] * timeline.duration_s[exporting]
    middle_s = timeline.start_s[exporting] + timeline.duration_s[exporting] / 2
    after_midnight_s = (middle_s - busiest_time_s(middle_s, energy) + _DAY_S / 2) % _DAY_S
    at_night = np.abs(after_midnight_s - _DAY_S / 2) > _NIGHT_FROM_NOON_S
    return bool(energy[at_night].sum() > _MOST_NIGHT_SHARE * energy.sum())
