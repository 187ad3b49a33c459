"""Switching events in a series of power readings."""

import math

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, check_positive
from wattprint.timeseries.cusum import Criteria, Steps, find_steps
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.pairing import pair_runs
from wattprint.timeseries.timeline import Timeline, has_closing_rows, resample

# Chosen on the first week of an office's power at 1 Hz.
_HOLD_S = 60
_DIP_S = 4
_LEAST_W = 20
_NOISE_FACTOR = 0.3
_BRIEF_S = 3
_LARGE_W = 200


def steps_within(power_w: np.ndarray, stretch: np.ndarray, criteria: Criteria) -> Steps:
    """Steps in stretches that are laid end to end, less those that only a gap made."""
    steps = find_steps(power_w, criteria)
    stretch_before = stretch.take(steps.start - 2, mode="clip")
    stretch_after = stretch.take(steps.settled + 1, mode="clip")
    inside = stretch_before == stretch_after
    return Steps(steps.start[inside], steps.settled[inside], steps.delta_w[inside])


def power_events(
    readings: pd.Series, min_step_w: float | None = None, min_hold_s: float | None = None
) -> pd.DataFrame:
    """``timestamp`` (``time_s`` for elapsed time), ``delta_w`` and ``run`` of each event."""
    check_positive(min_step_w=min_step_w, min_hold_s=min_hold_s)
    is_series = isinstance(readings, pd.Series)
    if not is_series or not isinstance(readings.index, pd.DatetimeIndex | pd.TimedeltaIndex):
        raise WattprintError("Give a capture or a Series of watts indexed by time; see read_meter.")
    power_w = _measured_samples(readings)
    timeline = Timeline.of(power_w.index)
    gap_after = np.diff(timeline.start_s) > timeline.duration_s[:-1] + 0.01
    stretch = np.r_[0, np.cumsum(gap_after)]

    criteria = _criteria(timeline.period_s, len(power_w), min_step_w, min_hold_s)
    steps = steps_within(power_w.to_numpy(np.float32), stretch, criteria)
    time_s = timeline.start_s[steps.start]
    runs = pair_runs(time_s, steps.delta_w, stretch[steps.start])
    if isinstance(readings.index, pd.TimedeltaIndex):
        when = {"time_s": time_s}
    else:
        when = {"timestamp": power_w.index[steps.start]}
    return pd.DataFrame({**when, "delta_w": steps.delta_w.astype(float), "run": runs})


def _measured_samples(readings: pd.Series) -> pd.Series:
    """The readings in order and without empty rows. Elapsed time counts from 1970."""
    source = readings.attrs.get("source", "The series")
    if isinstance(readings.index, pd.TimedeltaIndex):
        readings = readings.set_axis(pd.Timestamp(0) + readings.index)
    if not readings.index.is_monotonic_increasing:
        readings = readings.sort_index(kind="stable")
    if has_closing_rows(readings):  # the detector counts rows, so they must be evenly spaced
        period_s = max(round(Timeline.of_readings(readings).period_s), 1)
        readings = resample(readings, period_s)
    return in_order(readings.dropna().to_frame("power_w"), source)["power_w"]


def _criteria(
    period_s: float, length: int, min_step_w: float | None, min_hold_s: float | None
) -> Criteria:
    def samples(seconds: float, least: int = 1) -> int:
        return int(np.clip(round(seconds / max(period_s, 1e-3)), least, length))

    hold = samples(min_hold_s or _HOLD_S)
    return Criteria(
        hold=hold,
        dip=min(samples(_DIP_S), hold),
        least_w=min_step_w or _LEAST_W,
        noise_factor=_NOISE_FACTOR,
        # One fast reading alone may be a motor's inrush.
        brief=samples(_BRIEF_S, least=2 if period_s < 20 else 1),
        large_w=math.inf if min_hold_s else max(_LARGE_W, min_step_w or 0),
    )
