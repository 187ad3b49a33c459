"""Events in a capture, and each one's own current from under whatever else is running."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError
from wattprint.identification.signal.cycles import HIGHEST_HARMONIC, Trace, spectra, trace_power
from wattprint.io.waveforms.capture import Capture, reverse_clamp
from wattprint.timeseries.cusum import Criteria, Steps
from wattprint.timeseries.events import check_thresholds, steps_within
from wattprint.timeseries.pairing import pair_runs

_HOLD_S, _LEAST_W, _UNREST = 1.0, 2.0, 2.5
# A state is measured over its cycles between these times after it settles, past any inrush.
_STATE_S = (0.5, 1.0)
_GUARD_CYCLES = 3
# In fewer cycles than this, an inrush cannot be told from a state that lasts.
_FEWEST_CYCLES = 30


@dataclass(frozen=True, eq=False)
class Signatures:
    """A capture's events with the switched load's own cycle.

    ``events`` has ``time_s``, ``event``, ``delta_w``, ``delta_var``, ``run`` and ``clipped``.
    ``voltage`` and ``current`` are (events, harmonics) complex peak values against the voltage's
    phase, with the current turned so that its power is positive. ``steps`` and ``states`` give
    each switching's place in ``trace``, and the cycles that were measured before and after it.
    """

    capture: Capture
    trace: Trace
    events: pd.DataFrame
    voltage: np.ndarray
    current: np.ndarray
    assumptions: list[str]
    steps: Steps
    states: list[tuple[slice, slice]]

    def features(self) -> pd.DataFrame:
        """A row an event, with the columns of a feature table. See ``docs/identify.md``."""
        volts, amperes = (
            np.linalg.norm(part, axis=1) / math.sqrt(2) for part in (self.voltage, self.current)
        )
        sizes = np.abs(self.current)
        lag, power_w = (
            np.angle(self.voltage[:, 1] * self.current[:, 1].conj()),
            _power(self.voltage, self.current).real,
        )
        columns = {
            "s_va": volts * amperes,
            "p_w": volts * amperes * np.cos(lag),
            "q_var": volts * amperes * np.sin(lag),
            "pf": power_w / (volts * amperes),
            "v_rms": volts,
            "i_rms": amperes,
            "i_peak": np.abs(wave_of(self.current)).max(axis=1, initial=0),
            "thd": np.linalg.norm(sizes[:, 2:], axis=1) / sizes[:, 1],
        }
        orders = range(1, min(HIGHEST_HARMONIC + 1, sizes.shape[1]))
        return pd.DataFrame(columns | {f"h{order}": sizes[:, order] for order in orders})


def find_signatures(
    capture: Capture, min_step_w: float | None = None, min_hold_s: float | None = None
) -> Signatures:
    """A capture in which nothing switches gives one ``steady`` row, if a load is on."""
    check_thresholds(min_step_w, min_hold_s)
    trace = trace_power(capture)
    if not len(trace.begins):
        raise WattprintError(
            f"{capture.source} has no unbroken mains cycle; check the recording and --rate."
        )
    least_w = min_step_w or _LEAST_W
    # The reader looks at a few stretches only, and may have missed the load.
    if -trace.power_w.min() > max(2 * trace.power_w.max(), least_w):
        capture, trace = reverse_clamp(capture), trace._replace(power_w=-trace.power_w)
    stretch = np.r_[0, np.cumsum(trace.begins[1:] - trace.ends[:-1] > 1)]
    hold = int(
        np.clip(round((min_hold_s or _HOLD_S) * capture.mains_hz), 1, max(len(stretch) // 3, 1))
    )
    # The supply's own wandering would otherwise pass for steps of a large load.
    scaled_w = trace.power_w * (np.median(trace.voltage_v) / trace.voltage_v) ** 2
    steps = steps_within(
        scaled_w,
        stretch,
        Criteria(hold, max(hold // 4, 1), least_w, _UNREST, settle=hold),
    )
    if len(stretch) < _FEWEST_CYCLES:
        steps = _one_change(scaled_w, hold, least_w, share=0.1)
    elif not (len(steps.start) or stretch[-1]):
        steps = _one_change(scaled_w, hold, least_w, share=0.75)  # a start too soft to show a step

    windows = _states(steps, stretch, capture.mains_hz)
    times_s = trace.begins[steps.start] / capture.rate_hz
    rows = [_increment(capture, trace, before, after) for before, after in windows]
    steady = not rows and np.median(trace.power_w[-hold:]) >= least_w
    if steady:
        last = slice(len(stretch) - hold, len(stretch))
        rows, times_s = [_mean_cycle(capture, trace, last)], np.zeros(1)
    like = _mean_cycle(capture, trace, slice(0, 1))[0]
    voltage, current = (
        np.array([row[part] for row in rows]).reshape(-1, len(like)) for part in (0, 1)
    )
    change = _power(voltage, current)
    events = pd.DataFrame(
        {
            "time_s": times_s,
            "event": np.where(steady, "steady", np.where(change.real > 0, "on", "off")),
            "delta_w": change.real,
            "delta_var": change.imag,
            "run": pair_runs(times_s, change.real, stretch[[0] if steady else steps.start]),
            "clipped": np.array([row[2] for row in rows], bool),
        }
    )
    assumptions = [*capture.assumptions, *_blind_spots(capture, trace, steps, least_w)]
    current = current * np.sign(change.real)[:, None]
    return Signatures(capture, trace, events, voltage, current, assumptions, steps, windows)


def _blind_spots(capture: Capture, trace: Trace, steps: Steps, least_w: float) -> Iterator[str]:
    lost_s = capture.duration_s - (trace.ends - trace.begins).sum() / capture.rate_hz
    if lost_s > 2.5 / capture.mains_hz:
        yield f"The signal drops out for {lost_s:.2f} s in all; no event is sought there."
    swing_w = 0 if len(steps.start) else np.ptp(median_filter(trace.power_w, 7))
    if swing_w > max(3 * least_w, np.median(trace.power_w) / 4):
        yield f"Power changes by {swing_w:.0f} W too briefly for an event; lower --min-hold."


def wave_of(harmonics: np.ndarray, points: int = 256) -> np.ndarray:
    return np.fft.irfft(harmonics, points) * (points / 2)


def _power(voltage: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Mean power, plus the fundamental's reactive power as the imaginary part."""
    products = voltage * current.conj() / 2
    return products.real.sum(axis=-1) + 1j * products[..., 1].imag


def _one_change(power_w: np.ndarray, hold: int, least_w: float, *, share: float) -> Steps:
    """One event if the capture's ends differ by this share of the higher, or else none."""
    level_w = median_filter(power_w, hold)
    first_w, last_w = np.median(power_w[:hold]), np.median(power_w[-hold:])
    if abs(last_w - first_w) < max(least_w, share * first_w, share * last_w):
        return Steps(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    progress = (level_w - first_w) / (last_w - first_w)
    start, settled = (np.array([np.argmax(progress >= part)]) for part in (0.15, 0.85))
    return Steps(start, settled, np.array([last_w - first_w]))


def _states(steps: Steps, stretch: np.ndarray, mains_hz: int) -> list[tuple[slice, slice]]:
    """For each event, the cycles that stand for the state before it and after it."""
    wait, until = (round(seconds * mains_hz) for seconds in _STATE_S)
    earliest = np.maximum(
        np.r_[0, steps.settled + _GUARD_CYCLES][:-1], stretch.searchsorted(stretch[steps.start])
    )
    latest = np.minimum(
        np.r_[steps.start - _GUARD_CYCLES, len(stretch)][1:],
        stretch.searchsorted(stretch[steps.start], "right"),
    )
    windows = []
    for start, settled, first, last in zip(
        steps.start, steps.settled, earliest, latest, strict=True
    ):
        ending, stop = max(start - _GUARD_CYCLES, 1), max(min(settled + until, last), settled + 1)
        before = slice(min(max(ending - (until - wait), first), ending - 1), ending)
        windows.append((before, slice(max(stop - (until - wait), (settled + stop) // 2), stop)))
    return windows


def _increment(
    capture: Capture, trace: Trace, before: slice, after: slice
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The cycle after less the cycle before, both at the voltage under which the load ran."""
    (voltage_0, current_0, clipped_0), (voltage_1, current_1, clipped_1) = (
        _mean_cycle(capture, trace, cycles) for cycles in (before, after)
    )
    voltage = voltage_1 if trace.power_w[after].mean() > trace.power_w[before].mean() else voltage_0
    # Scaling currents with the voltage scales P and Q with its square.
    current = abs(voltage[1]) * (current_1 / abs(voltage_1[1]) - current_0 / abs(voltage_0[1]))
    return voltage, current, clipped_0 or clipped_1


def _mean_cycle(
    capture: Capture, trace: Trace, cycles: slice
) -> tuple[np.ndarray, np.ndarray, bool]:
    begins, ends = trace.begins[cycles], trace.ends[cycles]
    start, stop = max(int(begins[0]) - 8, 0), int(ends[-1]) + 8
    voltage, current = (
        spectra(capture, wave, begins - start, ends - start) for wave in capture.read(start, stop)
    )
    turn = np.exp(-1j * np.angle(1j * voltage[:, 1:2]) * np.arange(voltage.shape[1]))
    turn[:, 0] = 0  # clamps pass no direct current, so whatever shows as such is offset
    return (
        (voltage * turn).mean(axis=0),
        (current * turn).mean(axis=0),
        capture.is_clipped(start, stop),
    )
