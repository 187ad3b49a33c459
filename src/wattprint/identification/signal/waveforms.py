"""What the networks see of an event: its load's own cycle, and its power through the run."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from wattprint.errors import WattprintError
from wattprint.identification.signal.cycles import reactive_power
from wattprint.identification.signal.signatures import Signatures, wave_of

COLUMN = "waveforms"
POINTS = 128
START_STEP_S = 0.02
_SHORTEST_START_S = 0.5
_SHORTEST_RUN_S = 2
_LONGEST_RUN_S = 600
_SETTLING_S = 0.5
_SMOOTHING_S = 0.1
_ALIKE = 0.2


@dataclass(frozen=True, eq=False)
class Waveforms:
    """A row of numbers an event, seen through named views. NaN is what a capture cannot show."""

    packed: np.ndarray

    @classmethod
    def blank(cls, count: int) -> "Waveforms":
        return cls(np.full((count, 5 * POINTS + 4), np.nan, np.float32))

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, rows: np.ndarray | slice) -> "Waveforms":
        return Waveforms(self.packed[rows])

    @property
    def voltage(self) -> np.ndarray:
        """One cycle, from its rising zero crossing."""
        return self.packed[:, :POINTS]

    @property
    def current(self) -> np.ndarray:
        return self.packed[:, POINTS : 2 * POINTS]

    @property
    def start_w(self) -> np.ndarray:
        """Power every ``START_STEP_S`` from switching on."""
        return self.packed[:, 2 * POINTS : 3 * POINTS]

    @property
    def run(self) -> np.ndarray:
        """(events, 2, points): watts and vars at even steps through the run."""
        return self.packed[:, 3 * POINTS : 5 * POINTS].reshape(-1, 2, POINTS)

    @property
    def level(self) -> np.ndarray:
        """(events, 2): watts and vars of the cycle, which even the shortest capture gives."""
        return self.packed[:, -4:-2]

    @property
    def timing(self) -> np.ndarray:
        """(events, 2): the run's seconds, and their share of the time until the load's next run."""
        return self.packed[:, -2:]


def waveforms_of(rows: pd.DataFrame) -> Waveforms:
    """The waveforms that a table of events holds."""
    if COLUMN not in rows or not all(isinstance(cell, np.ndarray) for cell in rows[COLUMN]):
        raise WattprintError(
            f"{rows.attrs.get('source', 'The table')} holds features, and a network needs "
            "waveforms; give captures, or use the method kelm or trees."
        )
    return Waveforms(np.stack(rows[COLUMN].tolist())) if len(rows) else Waveforms.blank(0)


def observe(signatures: Signatures) -> Waveforms:
    """The waveforms of each of a capture's events. A switch-off shares its switch-on's run."""
    events = signatures.events
    seen = Waveforms.blank(len(events))
    seen.voltage[:] = wave_of(signatures.voltage[:, : POINTS // 2], POINTS)
    seen.current[:] = wave_of(signatures.current[:, : POINTS // 2], POINTS)
    change = (events["delta_w"] + 1j * events["delta_var"]).to_numpy(complex)
    size = change * np.sign(change.real)
    seen.level[:] = np.column_stack([size.real, size.imag])
    if not len(events):
        return seen

    trace = signatures.trace
    power = trace.power_w + 1j * reactive_power(signatures.capture)
    power *= (np.median(trace.voltage_v) / trace.voltage_v) ** 2
    if signatures.states:
        _follow_runs(seen, signatures, power, change)
    else:
        _keep_run(seen.run[0], power, signatures.capture.mains_hz)
    return seen


def _follow_runs(
    seen: Waveforms, signatures: Signatures, power: np.ndarray, change: np.ndarray
) -> None:
    """Fill in each event's start, run and timing, from complex power a cycle."""
    mains_hz = signatures.capture.mains_hz
    starts = signatures.steps.start
    before = np.array([power[states.before].mean() for states in signatures.states])
    after = np.array([power[states.after].mean() for states in signatures.states])
    # What is left once every step is taken out is the wavering of whatever runs.
    stepped = np.zeros_like(power)
    stepped[starts] = after - before
    wavering = power - np.cumsum(stepped)
    settled = np.ones(len(power), bool)
    for start, end in zip(starts, signatures.steps.settled, strict=True):
        settled[max(start - 3, 0) : end + round(_SETTLING_S * mains_hz)] = False

    runs = signatures.events["run"].to_numpy(float, na_value=np.nan)
    time_s = signatures.events["time_s"].to_numpy()
    longest = _LONGEST_RUN_S * mains_hz
    opener: dict[float, int] = {}
    for event, start in enumerate(starts):
        if runs[event] in opener:
            first = opener[runs[event]]
            seen.start_w[event] = seen.start_w[first]
            seen.run[event] = seen.run[first]
            seen.timing[[first, event]] = _timing(time_s, change, first, event)
            continue
        if not np.isnan(runs[event]):
            opener[runs[event]] = event
        # A larger load's own wavering would drown this one's, so the view ends at such an event.
        near = slice(*starts.searchsorted([start - longest, start + longest]))
        large = starts[near][np.abs(change[near]) > np.abs(change[event]) / 2]
        if change[event].real > 0:
            span = slice(start, min([start + longest, *large[large > start][:1]]))
            stop = min([start + longest, *starts[event + 1 : event + 2]])
            _keep_start(seen.start_w[event], (power[start:stop] - before[event]).real, mains_hz)
            off = signatures.states[event].before
            level = after[event] - before[event]
        else:
            span = slice(max([start - longest, 0, *large[large < start][-1:]]), start)
            off = signatures.states[event].after
            level = before[event] - after[event]
        own = wavering[span] - wavering[off].mean() + level
        _keep_run(seen.run[event], own[settled[span]], mains_hz)


def _keep_start(into: np.ndarray, power_w: np.ndarray, mains_hz: int) -> None:
    if len(power_w) >= _SHORTEST_START_S * mains_hz:
        cycles = np.rint(np.arange(POINTS) * START_STEP_S * mains_hz).astype(int)
        # The last cycles may already hold the next event.
        into[:] = power_w[:-3].take(cycles, mode="clip")


def _keep_run(into: np.ndarray, power: np.ndarray, mains_hz: int) -> None:
    if len(power) >= _SHORTEST_RUN_S * mains_hz:
        smooth = uniform_filter1d([power.real, power.imag], round(_SMOOTHING_S * mains_hz))
        into[:] = smooth[:, np.linspace(0, len(power) - 1, POINTS).astype(int)]


def _timing(time_s: np.ndarray, change: np.ndarray, on: int, off: int) -> tuple[float, float]:
    """The duty cycle needs another start of the same size: the next, or else the last."""
    working_s = time_s[off] - time_s[on]
    alike = np.abs(change - change[on]) < _ALIKE * np.abs(change[on])
    later_s = time_s[off:][alike[off:]]
    earlier_s = time_s[:on][alike[:on]]
    if len(later_s):
        period_s = later_s[0] - time_s[on]
    elif len(earlier_s):
        period_s = time_s[on] - earlier_s[-1]
    else:
        period_s = np.nan
    return working_s, np.minimum(working_s / period_s, 1)
