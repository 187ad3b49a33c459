"""Switching events in a series of power readings."""

import math

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.timeseries.cusum import Criteria, Steps, find_steps
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.pairing import pair_runs
from wattprint.timeseries.timeline import HELD, Timeline, resample

# Chosen on the first week of an office's power at 1 Hz.
_HOLD_S, _DIP_S, _LEAST_W, _UNREST = 60, 4, 20, 0.3
_BRIEF_S, _LARGE_W = 3, 200


def check_thresholds(min_step_w: float | None, min_hold_s: float | None) -> None:
    for option, value in (("--min-step", min_step_w), ("--min-hold", min_hold_s)):
        if value is not None and not 0 < value < math.inf:
            raise WattprintError(f"{option} cannot be {value}; give a number above zero.")


def steps_within(power_w: np.ndarray, stretch: np.ndarray, criteria: Criteria) -> Steps:
    """Steps in stretches that are laid end to end, less those that only a gap made."""
    steps = find_steps(power_w, criteria)
    inside = stretch.take(steps.start - 2, mode="clip") == stretch.take(
        steps.settled + 1, mode="clip"
    )
    return Steps(*(part[inside] for part in steps))


def power_events(
    readings: pd.Series, min_step_w: float | None = None, min_hold_s: float | None = None
) -> pd.DataFrame:
    """``timestamp`` (``time_s`` for elapsed time), ``delta_w`` and ``run`` of each event."""
    check_thresholds(min_step_w, min_hold_s)
    if (
        not isinstance(getattr(readings, "index", None), pd.DatetimeIndex | pd.TimedeltaIndex)
        or readings.ndim > 1
    ):
        raise WattprintError("Give a capture or a Series of watts indexed by time; see read_meter.")
    source, elapsed = (
        readings.attrs.get("source", "The series"),
        isinstance(readings.index, pd.TimedeltaIndex),
    )
    table = readings.to_frame("power_w").set_axis(
        pd.Timestamp(0) + readings.index if elapsed else readings.index
    )
    if HELD in readings.attrs:  # the detector counts rows, so they must be evenly spaced
        table = resample(readings, max(round(Timeline.of_readings(readings).period_s), 1)).to_frame(
            "power_w"
        )
    table = in_order(table.dropna(), source)
    timeline = Timeline.of(table.index)
    gap_after = np.diff(timeline.start_s) > timeline.duration_s[:-1] + 0.01
    stretch = np.r_[0, np.cumsum(gap_after)]

    def samples(seconds: float, least: int) -> int:
        return int(np.clip(round(seconds / max(timeline.period_s, 1e-3)), least, len(table)))

    hold = samples(min_hold_s or _HOLD_S, 1)
    criteria = Criteria(
        hold=hold,
        dip=min(samples(_DIP_S, 1), hold),
        least_w=min_step_w or _LEAST_W,
        unrest=_UNREST,
        # One fast reading alone may be a motor's inrush.
        brief=samples(_BRIEF_S, 2 if timeline.period_s < 20 else 1),
        large_w=math.inf if min_hold_s else max(_LARGE_W, min_step_w or 0),
    )
    steps = steps_within(table["power_w"].to_numpy(np.float32), stretch, criteria)
    time_s = timeline.start_s[steps.start]
    return pd.DataFrame(
        {
            **({"time_s": time_s} if elapsed else {"timestamp": table.index[steps.start]}),
            "delta_w": steps.delta_w.astype(float),
            "run": pair_runs(time_s, steps.delta_w, stretch[steps.start]),
        }
    )
