"""Events in a capture, and each one's own current from under whatever else is running."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError, check_positive, option
from wattprint.identification.signal.cycles import HIGHEST_HARMONIC, Trace, spectra, trace_power
from wattprint.io.waveforms.capture import Capture, reverse_clamp
from wattprint.timeseries.cusum import Criteria, Steps
from wattprint.timeseries.events import steps_within
from wattprint.timeseries.pairing import pair_runs

_HOLD_S = 1.0
_LEAST_W = 2.0
_UNREST = 2.5
# A state is measured over its cycles between these times after it settles, past any inrush.
_STATE_FROM_S = 0.5
_STATE_UNTIL_S = 1.0
_GUARD_CYCLES = 3
# In fewer cycles than this, an inrush cannot be told from a state that lasts.
_FEWEST_CYCLES = 30


class States(NamedTuple):
    """The cycles that stand for the state before an event, and for the one after it."""

    before: slice
    after: slice


class _Cycle(NamedTuple):
    """The harmonics of one cycle, as complex peak values."""

    voltage: np.ndarray
    current: np.ndarray
    clipped: bool


@dataclass(frozen=True, eq=False, repr=False)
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
    states: list[States]

    def features(self) -> pd.DataFrame:
        """A row an event, with the columns of a feature table. See ``docs/identify.md``."""
        volts = np.linalg.norm(self.voltage, axis=1) / math.sqrt(2)
        amperes = np.linalg.norm(self.current, axis=1) / math.sqrt(2)
        sizes = np.abs(self.current)
        lag = np.angle(self.voltage[:, 1] * self.current[:, 1].conj())
        power_w = _power(self.voltage, self.current).real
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
    check_positive(min_step_w=min_step_w, min_hold_s=min_hold_s)
    trace = trace_power(capture)
    if not len(trace.begins):
        raise WattprintError(
            f"{capture.source} has no unbroken mains cycle; check the recording and "
            f"{option('rate_hz')}."
        )
    least_w = min_step_w or _LEAST_W
    # The reader looks at a few stretches only, and may have missed the load.
    if -trace.power_w.min() > max(2 * trace.power_w.max(), least_w):
        capture = reverse_clamp(capture)
        trace = trace._replace(power_w=-trace.power_w)
    # A dropout begins a new stretch.
    stretch = np.r_[0, np.cumsum(trace.begins[1:] - trace.ends[:-1] > 1)]
    hold = round((min_hold_s or _HOLD_S) * capture.mains_hz)
    hold = int(np.clip(hold, 1, max(len(stretch) // 3, 1)))
    steps = _find_steps(trace, stretch, hold, least_w)
    states = _states(steps, stretch, capture.mains_hz)

    steady = not states and np.median(trace.power_w[-hold:]) >= least_w
    if steady:
        cycles = [_mean_cycle(capture, trace, slice(len(stretch) - hold, len(stretch)))]
        times_s = np.zeros(1)
        event_stretch = stretch[:1]
    else:
        cycles = [_increment(capture, trace, one) for one in states]
        times_s = trace.begins[steps.start] / capture.rate_hz
        event_stretch = stretch[steps.start]
    harmonics = len(_mean_cycle(capture, trace, slice(0, 1)).voltage)
    voltage = np.array([cycle.voltage for cycle in cycles]).reshape(-1, harmonics)
    current = np.array([cycle.current for cycle in cycles]).reshape(-1, harmonics)
    change = _power(voltage, current)
    direction = np.where(change.real > 0, "on", "off")
    events = pd.DataFrame(
        {
            "time_s": times_s,
            "event": np.where(steady, "steady", direction),
            "delta_w": change.real,
            "delta_var": change.imag,
            "run": pair_runs(times_s, change.real, event_stretch),
            "clipped": np.array([cycle.clipped for cycle in cycles], bool),
        }
    )
    assumptions = [*capture.assumptions, *_blind_spots(capture, trace, steps, least_w)]
    current = current * np.sign(change.real)[:, None]
    return Signatures(capture, trace, events, voltage, current, assumptions, steps, states)


def _find_steps(trace: Trace, stretch: np.ndarray, hold: int, least_w: float) -> Steps:
    # The supply's own wandering would otherwise pass for steps of a large load.
    scaled_w = trace.power_w * (np.median(trace.voltage_v) / trace.voltage_v) ** 2
    if len(stretch) < _FEWEST_CYCLES:
        return _one_change(scaled_w, hold, least_w, share=0.1)
    criteria = Criteria(hold, max(hold // 4, 1), least_w, _UNREST, settle=hold)
    steps = steps_within(scaled_w, stretch, criteria)
    has_dropout = stretch[-1] > 0
    if len(steps.start) or has_dropout:
        return steps
    return _one_change(scaled_w, hold, least_w, share=0.75)  # a start too soft to show a step


def _blind_spots(capture: Capture, trace: Trace, steps: Steps, least_w: float) -> Iterator[str]:
    lost_s = capture.duration_s - (trace.ends - trace.begins).sum() / capture.rate_hz
    if lost_s > 2.5 / capture.mains_hz:
        yield f"The signal drops out for {lost_s:.2f} s in all; no event is sought there."
    swing_w = 0 if len(steps.start) else np.ptp(median_filter(trace.power_w, 7))
    if swing_w > max(3 * least_w, np.median(trace.power_w) / 4):
        yield (
            f"Power changes by {swing_w:.0f} W too briefly for an event; "
            f"lower {option('min_hold_s')}."
        )


def wave_of(harmonics: np.ndarray, points: int = 256) -> np.ndarray:
    """One cycle's samples from its harmonics."""
    return np.fft.irfft(harmonics, points) * (points / 2)


def _power(voltage: np.ndarray, current: np.ndarray) -> np.ndarray:
    """Mean power, plus the fundamental's reactive power as the imaginary part."""
    products = voltage * current.conj() / 2
    return products.real.sum(axis=-1) + 1j * products[..., 1].imag


def _one_change(power_w: np.ndarray, hold: int, least_w: float, *, share: float) -> Steps:
    """One event if the capture's ends differ by this share of the higher, or else none."""
    level_w = median_filter(power_w, hold)
    first_w = np.median(power_w[:hold])
    last_w = np.median(power_w[-hold:])
    if abs(last_w - first_w) < max(least_w, share * first_w, share * last_w):
        return Steps(np.zeros(0, int), np.zeros(0, int), np.zeros(0))
    progress = (level_w - first_w) / (last_w - first_w)
    start = np.array([np.argmax(progress >= 0.15)])
    settled = np.array([np.argmax(progress >= 0.85)])
    return Steps(start, settled, np.array([last_w - first_w]))


def _states(steps: Steps, stretch: np.ndarray, mains_hz: int) -> list[States]:
    until = round(_STATE_UNTIL_S * mains_hz)
    length = until - round(_STATE_FROM_S * mains_hz)
    # A state reaches neither into a neighbouring event nor across a dropout.
    own_stretch = stretch[steps.start]
    after_previous = np.r_[0, steps.settled + _GUARD_CYCLES][:-1]
    before_next = np.r_[steps.start - _GUARD_CYCLES, len(stretch)][1:]
    earliest = np.maximum(after_previous, stretch.searchsorted(own_stretch))
    latest = np.minimum(before_next, stretch.searchsorted(own_stretch, "right"))
    states = []
    for start, settled, first, last in zip(
        steps.start, steps.settled, earliest, latest, strict=True
    ):
        ending = max(start - _GUARD_CYCLES, 1)
        before = slice(min(max(ending - length, first), ending - 1), ending)
        stop = max(min(settled + until, last), settled + 1)
        after = slice(max(stop - length, (settled + stop) // 2), stop)
        states.append(States(before, after))
    return states


def _increment(capture: Capture, trace: Trace, states: States) -> _Cycle:
    """The cycle after less the cycle before, both at the voltage under which the load ran."""
    before = _mean_cycle(capture, trace, states.before)
    after = _mean_cycle(capture, trace, states.after)
    rises = trace.power_w[states.after].mean() > trace.power_w[states.before].mean()
    voltage = after.voltage if rises else before.voltage
    # Scaling currents with the voltage scales P and Q with its square.
    per_volt = after.current / abs(after.voltage[1]) - before.current / abs(before.voltage[1])
    return _Cycle(voltage, abs(voltage[1]) * per_volt, before.clipped or after.clipped)


def _mean_cycle(capture: Capture, trace: Trace, cycles: slice) -> _Cycle:
    begins = trace.begins[cycles]
    ends = trace.ends[cycles]
    start = max(int(begins[0]) - 8, 0)
    stop = int(ends[-1]) + 8
    voltage, current = (
        spectra(capture, wave, begins - start, ends - start) for wave in capture.read(start, stop)
    )
    turn = np.exp(-1j * np.angle(1j * voltage[:, 1:2]) * np.arange(voltage.shape[1]))
    turn[:, 0] = 0  # clamps pass no direct current, so whatever shows as such is offset
    return _Cycle(
        (voltage * turn).mean(axis=0),
        (current * turn).mean(axis=0),
        capture.is_clipped(start, stop),
    )
